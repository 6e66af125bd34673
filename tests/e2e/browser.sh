#!/bin/sh
# Opens the sample's pages, or the given reports, in headless Chromium. Usage: browser.sh BINARY WORK_FOLDER [REPORT.html...]
set -eu
binary=$1
mkdir -p "$2"
work=$(cd "$2" && pwd)
shift 2

[ -d "$work/node_modules/playwright-core" ] || npm install --silent --no-package-lock --prefix "$work" playwright-core@1.64.1
browser=${CHROMIUM:-$(command -v chromium || command -v chromium-browser || command -v google-chrome || true)}
[ -n "$browser" ] || {
    echo "error: no Chromium on PATH; install it, or set CHROMIUM to its path" >&2
    exit 1
}

bare() { env -i HOME="$work/no-home" PATH="$work/no-programs" TZ=UTC "$binary" "$@" >/dev/null; }
sample() { bare "$@" --home "$work/demo/home" --project tidepool --now 2026-12-21; }

if [ $# = 0 ]; then
    bare demo --out "$work/demo"
    sample report --week last --source yakos --out "$work/fleet"
    sample report --week last --redact --out "$work/redacted"
    sample show last --out "$work/session.html"

    # The same sessions, with markup in the name of a file and of a branch.
    rm -rf "$work/markup-home"
    mkdir -p "$work/markup-home"
    cp -R "$work/demo/home/.claude" "$work/markup-home/"
    markup='</script><img src=x onerror=alert(1)>\&#=+%'
    find "$work/markup-home" -name '*.jsonl' -exec sed -i.old -e "s|sailings.ts|$markup|g" -e "s|waitlist|$markup|g" {} +
    find "$work/markup-home" -name '*.old' -delete
    bare report --home "$work/markup-home" --all-projects --now 2026-12-21 --week last --out "$work/markup"
fi
NODE_PATH="$work/node_modules" node "$(dirname "$0")/browser/main.cjs" "$browser" "$work" "$@"
