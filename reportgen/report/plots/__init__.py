"""Draws charts as SVG, and prepares what the page's script needs to show and hide runs."""
