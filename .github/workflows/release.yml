# Builds self-contained binaries for a tag, into a draft release. This workflow has not been run yet.
name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    strategy:
      matrix:
        include:
          - { os: ubuntu-22.04, target: x86_64-unknown-linux-gnu }
          - { os: ubuntu-22.04-arm, target: aarch64-unknown-linux-gnu }
          - { os: macos-latest, target: aarch64-apple-darwin }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 180
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install 1.95.0 --profile minimal && rustup default 1.95.0
      - run: cargo build --release --locked
      - run: target/release/retrolog demo --out "$RUNNER_TEMP/demo"
      - name: Pack
        run: |
          name="retrolog-$GITHUB_REF_NAME-${{ matrix.target }}"
          mkdir "$name"
          cp target/release/retrolog README.md LICENSE "$name"
          target/release/retrolog man > "$name/retrolog.1"
          tar -czf "$name.tar.gz" "$name"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: retrolog-*.tar.gz

  publish:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - run: sha256sum retrolog-*.tar.gz > SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --draft --generate-notes retrolog-*.tar.gz SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
