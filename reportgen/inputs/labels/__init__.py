"""The classes that the labels of all tables add up to."""
