"""Renders each output format, and writes the files."""
