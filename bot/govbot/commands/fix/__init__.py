"""What govbot writes into a repository. Nothing here decides: the rules do."""
