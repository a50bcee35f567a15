"""How the GitHub Action installs govbot. It is no part of the distribution."""
