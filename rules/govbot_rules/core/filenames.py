"""The names of govbot's two configuration files."""

POLICY_FILE = ".govbot.yml"
MANIFEST_FILE = "dataset.yml"
