name: govbot-fix

on: # zizmor: ignore[dangerous-triggers] govbot runs nothing from a pull request
  issue_comment:
    types: [created]

permissions: {}

jobs:
  # govbot checks that whoever asks has write access.
  fix:
    if: github.event.issue.pull_request && startsWith(github.event.comment.body, '/govbot')
    runs-on: ubuntu-latest
    timeout-minutes: 20
    concurrency:
      group: govbot-fix-${{ github.event.issue.number }}-${{ github.event.comment.user.id }}
    permissions:
      contents: write # the commit
      actions: read # the slice-report artifact
      pull-requests: write # the comment
      statuses: write # the required status
    steps:
      - uses: OWNER/govbot@main
        with:
          teams-token: ${{ secrets.GOVBOT_TEAMS_TOKEN }} # only needed for teams
