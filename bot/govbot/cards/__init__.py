"""Parses a dataset's card and changelog."""
