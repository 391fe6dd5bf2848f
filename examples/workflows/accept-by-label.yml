# The label `accept-regression` lets a pull request through with its regressions shown. Thresholds and rules still gate.
name: promptjury

on:
  pull_request:
    types: [opened, synchronize, reopened, labeled, unlabeled]

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  prompts:
    runs-on: ubuntu-latest
    permissions:
      contents: read
      pull-requests: write
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false

      - uses: <owner>/promptjury@<commit> # your copy of promptjury's repository
        with:
          regression: ${{ contains(github.event.pull_request.labels.*.name, 'accept-regression') && 'report' || '' }}
        env:
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
