# Hands junit.xml to a test viewer, which lists every case in a check of its own.
name: promptjury

on: pull_request

permissions:
  contents: read

jobs:
  prompts:
    runs-on: ubuntu-latest
    permissions:
      checks: write
      contents: read
      pull-requests: write
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false

      - id: promptjury
        uses: <owner>/promptjury@<commit> # your copy of promptjury's repository
        env:
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}

      - uses: mikepenz/action-junit-report@v6
        if: ${{ !cancelled() && steps.promptjury.outputs.report-dir }}
        with:
          report_paths: ${{ steps.promptjury.outputs.report-dir }}/junit.xml
