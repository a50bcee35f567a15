"""What was read about a dataset. Facts hold ids, names, groups and counts, never a row's content."""
