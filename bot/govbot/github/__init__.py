"""GitHub: the API, fetching, reviews and publishing. Only `action` and `local` read the environment."""
