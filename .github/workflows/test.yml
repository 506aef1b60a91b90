name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  # Linters, release builds and every test, with real OpenCode.
  linux:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - uses: actions/setup-node@v5
        with:
          node-version: 20
      - uses: goreleaser/goreleaser-action@v6
        with:
          install-only: true
          version: v2.11.2
      - name: Install pre-commit and tmux
        run: pipx install pre-commit==4.7.0 && sudo apt-get update && sudo apt-get install tmux
      - name: Let the tests give OpenCode a network of its own
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/run

  # The tests with real OpenCode need Linux's namespaces.
  other-systems:
    strategy:
      fail-fast: false
      matrix:
        os: [macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - uses: actions/setup-node@v5
        with:
          node-version: 20
      - run: go test -short ./...
        env:
          # Windows's usual temporary folder is spelled RUNNER~1 there, which no user's home is.
          TMP: ${{ runner.temp }}
          TEMP: ${{ runner.temp }}
