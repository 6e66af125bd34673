#!/bin/sh
# Makes a virtual environment with these packages, unless it has them. Usage: python-tools.sh FOLDER PACKAGE...
set -eu
venv=$1
shift
[ "$(cat "$venv/installed" 2>/dev/null)" != "$*" ] || exit 0
"$(dirname "$0")/need.sh" python3
python3 -m venv --clear "$venv"
"$venv/bin/pip" install --quiet --disable-pip-version-check "$@"
echo "$*" >"$venv/installed"
