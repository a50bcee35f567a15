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
      - name: govbot audit
        uses: OWNER/govbot@main
        with:
          audit: ${{ runner.temp }}/govbot-audit.html
      - name: Keep the page # Enterprise Server lacks this version of the action
        if: always()
        uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: govbot-audit
          path: ${{ runner.temp }}/govbot-audit.html
