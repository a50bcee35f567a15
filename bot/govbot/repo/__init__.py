"""A commit or the working tree, behind one interface."""
