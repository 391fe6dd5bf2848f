# Publishes the main branch's report, red or green. A Pages site is usually public, so outputs are left out.
name: Publish the promptjury report

on:
  push:
    branches: [main]

permissions:
  contents: read

concurrency: pages

jobs:
  prompts:
    runs-on: ubuntu-latest
    outputs:
      report-dir: ${{ steps.promptjury.outputs.report-dir }}
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false

      - id: promptjury
        uses: <owner>/promptjury@<commit> # your copy of promptjury's repository
        with:
          omit-outputs: true
        env:
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}

      - uses: actions/upload-pages-artifact@v5
        if: ${{ !cancelled() && steps.promptjury.outputs.report-dir }}
        with:
          path: ${{ steps.promptjury.outputs.report-dir }}

  publish:
    needs: prompts
    if: ${{ !cancelled() && needs.prompts.outputs.report-dir }}
    runs-on: ubuntu-latest
    permissions:
      id-token: write
      pages: write
    environment:
      name: github-pages
      url: ${{ steps.pages.outputs.page_url }}
    steps:
      - id: pages
        uses: actions/deploy-pages@v5
