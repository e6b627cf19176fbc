"""Labels, the classes that they add up to, and the classes' scores."""
