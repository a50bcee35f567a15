"""What a check covers: the changed datasets, the policy in force and the code owners."""
