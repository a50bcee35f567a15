name: govbot-signal

on:
  pull_request:
    types: [opened, synchronize, reopened, edited, ready_for_review, stacked]
  pull_request_review:
    types: [submitted, dismissed]

permissions: {}

jobs:
  signal:
    runs-on: ubuntu-latest
    timeout-minutes: 5
    steps:
      - run: echo "The govbot workflow starts when this one ends."
