"""What page 1 and summary.md say."""
