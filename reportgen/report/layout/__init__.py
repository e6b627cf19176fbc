"""Puts the sections in order, and fits them to the paper."""
