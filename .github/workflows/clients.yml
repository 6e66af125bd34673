# This workflow has not been run yet.
# The clients change their logs without notice. A failure here names the client, its version and the rows that differ.
name: Newest clients

on:
  schedule:
    - cron: "17 5 * * 1"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  drift:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    steps:
      # The newest packages have not been reviewed, so they get no token and cannot write the cache.
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-node@v6
        with:
          node-version: 24
      - run: rustup toolchain install 1.95.0 --profile minimal && rustup default 1.95.0
      - uses: actions/cache/restore@v5
        with:
          path: |
            ~/.cargo/registry
            ~/.cache/retrolog
          key: ci-${{ runner.os }}-${{ hashFiles('Cargo.lock', 'scripts/prebuilt-duckdb.sh') }}
      - name: Allow the user namespaces that the clients run in
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: make e2e-clients CLIENTS=latest CARGO_TARGET_DIR="$HOME/.cache/retrolog/target"
      - name: Keep the clients' logs
        if: failure()
        uses: actions/upload-artifact@v6
        with:
          name: logs
          path: ~/.cache/retrolog/target/e2e-clients/*/stages
          include-hidden-files: true
