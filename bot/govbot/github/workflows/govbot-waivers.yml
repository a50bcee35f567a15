name: govbot-waivers

on:
  schedule:
    - cron: "7 0 * * *" # a waiver's last day ends at midnight, UTC

permissions: {}

jobs:
  recheck:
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
