"""Evaluation results: where they come from, and their sums by slice."""
