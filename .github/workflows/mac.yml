# Runs on a real Mac what the tests otherwise run on a mock of one.
name: mac
on:
  schedule:
    - cron: "17 5 * * 3"
  workflow_dispatch:
permissions:
  contents: read
jobs:
  daily-work:
    runs-on: macos-latest
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - uses: cachix/install-nix-action@v31
      - uses: astral-sh/setup-uv@v6
      - run: scripts/test-mac
