"""The report as a pull request's comment, in GitHub's Markdown."""
