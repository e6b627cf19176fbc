"""Tables and figures that the tasks with classes share. It is not a task itself."""
