name: govbot

on: # zizmor: ignore[dangerous-triggers] govbot runs nothing from a pull request
  workflow_run:
    workflows: [govbot-signal, evaluate]
    types: [completed]
  merge_group:

permissions: {}

concurrency:
  group: govbot-${{ github.event.workflow_run.head_sha || github.sha }}

jobs:
  # Require the status "govbot", not this job.
  judge:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    permissions:
      contents: read
      actions: read # the slice-report artifact
      pull-requests: write # the comment
      statuses: write # the required status
    steps:
      - uses: OWNER/govbot@main
        with:
          teams-token: ${{ secrets.GOVBOT_TEAMS_TOKEN }} # only needed for teams
