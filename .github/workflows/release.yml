# Builds and tests the packages for four platforms, and publishes them for a tag. This workflow has not been run yet.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    strategy:
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm, macos-15-intel, macos-15]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v6
      - name: Check that the tag is the version
        if: github.ref_type == 'tag'
        run: grep -qx "version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml
      - run: rustup toolchain install 1.95.0 --profile minimal && rustup default 1.95.0
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - run: make e2e-dist
      - uses: actions/upload-artifact@v6
        with:
          name: ${{ matrix.os }}
          path: dist/retrolog-*

  # PyPI and npm must each name this workflow and the environment `release` as a trusted publisher.
  publish:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-24.04
    environment: release
    permissions:
      contents: write
      id-token: write
    steps:
      - uses: actions/download-artifact@v7
        with:
          path: platforms
      - name: Gather the packages
        run: |
          mkdir dist wheels
          for platform in platforms/*; do cp "$platform"/* dist; done
          cp dist/*.whl wheels
          cd dist && sha256sum retrolog-* > SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --generate-notes dist/*
        env:
          GH_TOKEN: ${{ github.token }}
      - uses: pypa/gh-action-pypi-publish@release/v1
        with:
          packages-dir: wheels
      - uses: actions/setup-node@v6
        with:
          node-version: 24
      - name: Publish to npm, the launcher last
        run: |
          for package in ./dist/retrolog-linux-*.tgz ./dist/retrolog-darwin-*.tgz "./dist/retrolog-${GITHUB_REF_NAME#v}.tgz"; do
            npm publish --access public "$package"
          done
