"""What the classification tasks share. It is not a task itself."""
