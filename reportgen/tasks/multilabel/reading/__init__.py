"""How a multilabel task's files are read: sets of labels, a score for each label, or both."""
