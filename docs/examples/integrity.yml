# Copy this to .github/workflows/. Replace OWNER with the account that hosts integrity, and main with a commit.
name: integrity

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read
  # For the upload. A private repository's needs both, and code scanning switched on; without that, drop the last step.
  security-events: write
  actions: read

jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: OWNER/integrity@main
        id: integrity
        with:
          fail-on: loosened,accepted,unpinned
      - uses: github/codeql-action/upload-sarif@v4
        if: ${{ !cancelled() && steps.integrity.outputs.sarif-file != '' }}
        with:
          sarif_file: ${{ steps.integrity.outputs.sarif-file }}
          category: integrity
