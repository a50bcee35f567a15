name: evaluate

on:
  pull_request:
  push:
    branches: [main] # the default branch, so that the base has results to compare with

permissions:
  contents: read

jobs:
  evaluate:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@9c091bb21b7c1c1d1991bb908d89e4e9dddfe3e0 # v7.0.0
        with:
          ref: ${{ github.event.pull_request.head.sha || github.sha }} # the rows that govbot judges
          persist-credentials: false
      - run: ./evaluate --output results.jsonl # your own evaluation
      - if: always() # many harnesses exit with an error when an example fails
        uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: slice-report # or slice-report-DATASET
          path: results.jsonl
