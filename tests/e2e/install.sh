#!/bin/sh
# Installs the committed tree by each route, deletes the sources, and runs the demo. It compiles
# DuckDB once. Usage: install.sh TARGET_FOLDER
set -eu
mkdir -p "$1"
target=$(cd "$1" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
git clone --quiet "$(dirname "$0")/../.." "$work/checkout"

make -C "$work/checkout" install PREFIX="$work/make" CARGO_TARGET_DIR="${PREBUILT_TARGET_DIR:-$target/prebuilt}"

unset DUCKDB_LIB_DIR
export CARGO_TARGET_DIR="$target"
(cd "$work/checkout" && cargo package --locked --no-verify)
mkdir "$work/archive"
tar -xzf "$target"/package/retrolog-*.crate -C "$work/archive" --strip-components 1
cargo install --locked --root "$work/package" --path "$work/archive"
cargo install --locked --root "$work/git" --git "file://$work/checkout" retrolog
rm -rf "$work/checkout" "$work/archive"

for route in make package git; do
    binary=$work/$route/bin/retrolog
    linked=$( (ldd "$binary" || otool -L "$binary") 2>/dev/null | grep duckdb || true)
    case $route:$linked in
    make:*"$work/make/"* | make:*@rpath* | *:) ;;
    *) echo "error: the $route route links $linked" >&2 && exit 1 ;;
    esac
    mkdir "$work/$route/home"
    (cd "$work/$route/home" && env -i HOME="$PWD" PATH="$PWD" "$binary" demo >/dev/null)
    grep -q 'Do these first' "$work/$route/home/retrolog-demo/report.html"
    echo "ok: $route"
done
