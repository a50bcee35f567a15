"""govbot does: it reads git, GitHub and files, and hands facts to `govbot_rules`."""
