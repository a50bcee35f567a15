"""What each command does, callable without click. `cli` holds the options, and `render` the output."""
