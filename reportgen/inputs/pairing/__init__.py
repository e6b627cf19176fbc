"""Finds the same row in every table, and lines the runs up."""
