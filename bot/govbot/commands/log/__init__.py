"""A dataset's past, replayed with the code that checks a change."""
