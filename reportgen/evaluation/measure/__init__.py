"""Runs every metric over the runs, their classes and their slices."""
