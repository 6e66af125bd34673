#!/bin/sh
# Installs each package of `make dist`, and runs the demo and a report with it. Usage: dist.sh DIST UV DUCKDB_FOLDER
set -eu

# Where namespaces are allowed, an empty folder is laid over the build's copy of DuckDB.
if [ -z "${CACHE_IS_HIDDEN:-}" ] && unshare --map-root-user --mount true 2>/dev/null; then
    # shellcheck disable=SC2016
    CACHE_IS_HIDDEN=1 exec unshare --map-root-user --mount sh -c 'mount -t tmpfs none "$3" && exec "$0" "$@"' "$0" "$@"
fi
dist=$(cd "$1" && pwd)
work=$(cd "$(mktemp -d)" && pwd -P)
trap 'rm -rf "$work"' EXIT
(cd "$dist" && shasum --algorithm 256 --check --quiet SHA256SUMS)

python3 -m venv "$work/pip"
"$work/pip/bin/pip" install --quiet --disable-pip-version-check --no-index "$dist"/*.whl
UV_TOOL_DIR="$work/uv/tools" UV_TOOL_BIN_DIR="$work/uv/bin" "$2" tool install --quiet --offline --no-cache --python python3 "$dist"/*.whl
npm install --silent --offline --global --cache "$work/npm-cache" --prefix "$work/npm" "$dist"/*.tgz
mkdir "$work/tar" "$work/path"
tar -xzf "$dist"/*.tar.gz -C "$work/tar" --strip-components 1
ln -s "$(command -v node)" "$work/path/node"

for route in pip uv npm tar; do
    home=$work/home-$route
    mkdir "$home"
    run() { (cd "$home" && env -i HOME="$home" PATH="$work/path" "$work/$route/bin/retrolog" "$@"); }
    run demo >/dev/null 2>&1
    run report --home retrolog-demo/home --all-projects --week 2026-W50 --out report >/dev/null
    grep -q 'Where the money went' "$home/report/report.html"
    status=0
    run show no-such-session 2>/dev/null || status=$?
    [ "$status" = 2 ]
    [ -n "$(find "$work/$route" -name LICENSE-DuckDB)" ]
    if command -v ldd >/dev/null; then
        binary=$(find "$work/$route" -type f -name retrolog -size +1000k | head -n 1)
        env -i "$(command -v ldd)" "$binary" | grep -q "libduckdb.so => $work/$route/"
    fi
    echo "ok: $route${CACHE_IS_HIDDEN:+, with the cache of the build hidden}"
done
