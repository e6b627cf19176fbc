"""Which column plays which role, and its checked values."""
