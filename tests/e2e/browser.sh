#!/bin/sh
# Opens the demo's report in headless Chromium. Usage: browser.sh BINARY WORK_FOLDER
set -eu
binary=$1
mkdir -p "$2"
work=$(cd "$2" && pwd)

[ -d "$work/node_modules/playwright-core" ] || npm install --silent --no-package-lock --prefix "$work" playwright-core@1.64.1
browser=${CHROMIUM:-$(command -v chromium || command -v chromium-browser || command -v google-chrome || true)}
[ -n "$browser" ] || {
    echo "error: no Chromium on PATH; install it, or set CHROMIUM to its path" >&2
    exit 1
}

"$binary" demo --out "$work/demo" >/dev/null
NODE_PATH="$work/node_modules" node "$(dirname "$0")/browser.cjs" "$browser" "$work/demo/report.html" "$work"
