"""Compares the rows of two versions."""
