# Builds binaries and wheels, and keeps them as artifacts of the run. It publishes nothing.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  binary:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, ubuntu-24.04-arm, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v5
      - run: rustup default 1.95
      - if: matrix.os == 'ubuntu-latest'
        run: sudo apt-get update && sudo apt-get install -y valgrind
      - run: cargo xtask dist
      - run: target/dist/wavesmith as examples/vector_add.s -o vector_add.co
      # An archive keeps the permission to execute, which an artifact alone would lose.
      - run: tar -czf "wavesmith-$(rustc --print host-tuple).tar.gz" -C target/dist .
      - uses: actions/upload-artifact@v4
        with:
          name: binary-${{ matrix.os }}
          path: wavesmith-*.tar.gz

  wheel:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, ubuntu-24.04-arm, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - run: rustup default 1.95
      - run: pip install 'cibuildwheel==3.*'
      - run: cibuildwheel --output-dir wheels
        env:
          # One wheel serves CPython 3.10 and later.
          CIBW_BUILD: cp310-*
          CIBW_SKIP: "*-musllinux_*"
          CIBW_ARCHS: native
          # Linux wheels are built in a container with an old glibc, which has no Rust.
          CIBW_BEFORE_ALL_LINUX: >-
            curl --proto '=https' -sSf https://sh.rustup.rs |
            sh -s -- -y --profile minimal --default-toolchain 1.95
          CIBW_ENVIRONMENT_LINUX: PATH=$HOME/.cargo/bin:$PATH
          CIBW_TEST_REQUIRES: pytest
          CIBW_TEST_COMMAND: pytest {project}/bindings/python/tests
      - uses: actions/upload-artifact@v4
        with:
          name: wheel-${{ matrix.os }}
          path: wheels/*.whl
