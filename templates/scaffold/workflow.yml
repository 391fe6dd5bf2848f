name: promptjury

on:
  pull_request:
  merge_group:
  push:
    branches: [main] # fills the cache that pull requests restore
  schedule:
    - cron: "17 5 * * 1" # asks every question afresh, so that a model's drift shows

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  prompts:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions:
      contents: read
      pull-requests: write # for the comment
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false

      # Replies and history. Forks can read this cache: if the cases are private, set `omit-outputs: true` below.
      - uses: actions/cache/restore@v6
        with:
          path: .promptjury
          key: promptjury-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: promptjury-

      - uses: promptjury/promptjury@v0
        env:
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}

      - uses: actions/cache/save@v6
        if: always()
        with:
          path: .promptjury
          key: promptjury-${{ github.run_id }}-${{ github.run_attempt }}

      - uses: actions/upload-artifact@v7
        if: always()
        with:
          name: promptjury-report
          path: promptjury-report
          if-no-files-found: ignore
          overwrite: true
