"""Editing files in a repository, for `init` and `fix`: in memory first, then on disk all at once."""
