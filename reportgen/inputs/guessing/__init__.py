"""Settings for files that come with no config, for `compare` and `init`."""
