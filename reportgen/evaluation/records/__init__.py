"""What a build records beside its numbers: its origin, its look and its place in the history."""
