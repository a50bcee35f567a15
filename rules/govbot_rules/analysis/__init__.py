"""What is computed from facts: the bump, cells, slices, agreement and statistics."""
