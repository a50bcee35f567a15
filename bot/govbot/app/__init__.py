"""The GitHub App: `webhook` stores a task in the `backlog`, and a `worker` has a capped process do its `work`."""
