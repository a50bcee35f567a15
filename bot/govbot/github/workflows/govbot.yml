name: govbot

on: # zizmor: ignore[dangerous-triggers] govbot runs nothing from a pull request
  pull_request:
    types: [opened, synchronize, reopened, edited, ready_for_review, stacked]
  pull_request_review:
    types: [submitted, dismissed]
  merge_group:
  workflow_run:
    workflows: [evaluate] # the workflow that uploads your results
    types: [completed]

permissions: {}

concurrency:
  group: govbot-${{ github.event.pull_request.head.sha || github.event.workflow_run.head_sha || github.sha }}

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
