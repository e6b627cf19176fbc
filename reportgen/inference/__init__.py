"""Tallies a sample's batches, and turns influence values into intervals and tests."""
