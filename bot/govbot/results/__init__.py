"""Evaluation results: `select` picks the files for a dataset's version, and `scoring` scores them on its rows."""
