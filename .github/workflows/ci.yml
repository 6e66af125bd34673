# This workflow has not been run yet.
name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  ci:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v6
      - run: rustup toolchain install 1.95.0 --profile minimal --component rustfmt,clippy && rustup default 1.95.0
      - uses: actions/cache@v5
        with:
          path: |
            ~/.cargo/registry
            ~/.cache/retrolog
          key: ci-${{ runner.os }}-${{ hashFiles('Cargo.lock', 'scripts/prebuilt-duckdb.sh') }}
      - run: bash .ci/run
