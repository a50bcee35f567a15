"""GitHub: the API, fetching, reviews and publishing."""
