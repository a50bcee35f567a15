"""The outputs of `govbot diff`: terminal text, Markdown and a page. Unlike a report, they show what rows hold."""
