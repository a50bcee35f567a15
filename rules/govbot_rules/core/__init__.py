"""Vocabulary and small helpers that every other layer uses."""
