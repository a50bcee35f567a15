name: govbot-audit

on:
  schedule:
    - cron: "17 6 * * 1"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  audit:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@9c091bb21b7c1c1d1991bb908d89e4e9dddfe3e0 # v7.0.0
        with:
          fetch-depth: 0
          lfs: true
          persist-credentials: false
      - run: pipx install git+https://github.com/OWNER/govbot@main
      - run: govbot audit --html "$RUNNER_TEMP/govbot-audit.html"
      - if: always()
        uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: govbot-audit
          path: ${{ runner.temp }}/govbot-audit.html
