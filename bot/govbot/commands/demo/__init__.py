"""A sample repository with a faulty change."""
