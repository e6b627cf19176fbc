"""Files of any format, seen as tables with named columns."""
