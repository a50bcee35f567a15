"""Everything that talks to GitHub: the Action, the API client, and publishing the comment and the status."""
