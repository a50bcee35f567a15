"""What each command does beyond the check. `cli` holds only their options."""
