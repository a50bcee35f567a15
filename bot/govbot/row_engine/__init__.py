"""One version's rows: which files hold them, the single pass over them, and their counts by group."""
