name: Advisories

on:
  schedule:
    - cron: "17 6 * * 1"
  pull_request:
    paths: [Cargo.lock, deny.toml]

permissions:
  contents: read

jobs:
  advisories:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: EmbarkStudios/cargo-deny-action@v2
        with:
          command: check advisories
