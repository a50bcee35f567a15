"""Who owns a file, and whose approval counts."""
