"""Fetches commits, files and Git LFS objects from a remote, only as a check needs them."""
