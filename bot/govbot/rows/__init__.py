"""One version's rows: which files hold them, and their counts by id and group."""
