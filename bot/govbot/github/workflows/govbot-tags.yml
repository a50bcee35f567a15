name: govbot-tags

on:
  push:
    branches: ["**"] # the job runs only for the default branch, whatever its name

permissions: {}

jobs:
  tag:
    if: github.ref_name == github.event.repository.default_branch
    runs-on: ubuntu-latest
    timeout-minutes: 20
    concurrency:
      group: govbot-tags
    permissions:
      contents: write # the tags
    steps:
      - uses: OWNER/govbot@main
