name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  systems:
    name: Test on ${{ matrix.os }}
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.10"
      - run: rustup default 1.95
      - run: cargo test --workspace --locked --no-fail-fast
      - run: pip install "--config-settings=build-args=--profile dev" .
      - run: pip install pytest
      - run: pytest

  everything:
    name: Lint, and compare with LLVM
    runs-on: ubuntu-latest
    container: rust:1.95-bookworm
    steps:
      - uses: actions/checkout@v5
        with:
          # cargo semver-checks builds the latest release.
          fetch-depth: 0
      - run: git config --global --add safe.directory "$PWD"
      - run: rustup component add clippy rustfmt
      # With it, .ci/run fetches the tools that Debian lacks.
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: .ci/run
