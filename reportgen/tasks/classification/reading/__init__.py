"""How a classifier's files are read: labels, the classes that they add up to, and the classes' scores."""
