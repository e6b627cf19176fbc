"""Draws charts as images. Only this package knows matplotlib."""
