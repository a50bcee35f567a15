"""Finds the rows that differ between two versions, pairs them, and compares their fields."""
