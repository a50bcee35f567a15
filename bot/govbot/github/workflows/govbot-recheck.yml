name: govbot-recheck

on:
  push:
    branches: ["**"] # the job runs only for a branch that can require the status

permissions: {}

jobs:
  recheck:
    if: github.ref_protected || github.ref_name == github.event.repository.default_branch
    runs-on: ubuntu-latest
    timeout-minutes: 60
    permissions:
      contents: read
      actions: read # the slice-report artifact
      pull-requests: write # the comment
      statuses: write # the required status
    steps:
      - uses: OWNER/govbot@main
        with:
          recheck: true
          teams-token: ${{ secrets.GOVBOT_TEAMS_TOKEN }} # only needed for teams
