# Splits every suite across four jobs. Make `verdict` the required check: a shard decides no gate.
name: promptjury

on:
  pull_request:
  merge_group:
  push:
    branches: [main]

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  shard:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false

      - uses: actions/cache/restore@v6
        with:
          path: .promptjury
          key: promptjury-shard-${{ matrix.shard }}-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: promptjury-shard-${{ matrix.shard }}-

      - uses: <owner>/promptjury@<commit> # your copy of promptjury's repository
        with:
          shard: ${{ matrix.shard }}/${{ strategy.job-total }}
        env:
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}

      - uses: actions/cache/save@v6
        if: always()
        with:
          path: .promptjury
          key: promptjury-shard-${{ matrix.shard }}-${{ github.run_id }}-${{ github.run_attempt }}

      - uses: actions/upload-artifact@v7
        if: always()
        with:
          name: promptjury-shard-${{ matrix.shard }}
          path: promptjury-report/results.json
          overwrite: true

  verdict:
    needs: shard
    if: always() # GitHub counts a required job that was skipped as passed
    runs-on: ubuntu-latest
    permissions:
      contents: read
      pull-requests: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          pattern: promptjury-shard-*
          path: shards

      - uses: <owner>/promptjury@<commit> # your copy of promptjury's repository
        with:
          merge: shards

      - uses: actions/upload-artifact@v7
        if: always()
        with:
          name: promptjury-report
          path: promptjury-report
          if-no-files-found: ignore
          overwrite: true
