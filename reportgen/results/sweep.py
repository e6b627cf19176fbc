"""What many runs show together."""

MANY_RUNS = 8  # from here on, a report is that of a sweep
