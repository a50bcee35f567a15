"""A dataset's folder: finding it, and reading its manifest, card and rows at each version."""
