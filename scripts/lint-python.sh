#!/usr/bin/env bash
# Runs ruff and mypy on the repository's Python. It installs both into the folder that it is given.
set -euo pipefail
mkdir -p "$1"
venv=$(cd "$1" && pwd)
cd "$(dirname "$0")/.."

# PySpark is there for its types.
scripts/python-tools.sh "$venv" ruff==0.17.8 mypy==2.5.0 "$(cat deploy/spark/requirements.txt)"

# These are older than the checks.
untyped='benches/(bench|inputs|memory_repo)|scripts/(make_sample|score_memory)|tests/e2e/(mcp_server|probe_mcp)'
files=()
while IFS= read -r file; do
    files+=("$file")
done < <(git ls-files --cached --others --exclude-standard '*.py' | grep -Ev "^($untyped)\.py$")

"$venv/bin/ruff" check --no-cache --line-length 120 --extend-select B,I,UP "${files[@]}"
"$venv/bin/ruff" format --no-cache --line-length 120 --check "${files[@]}"
"$venv/bin/mypy" --strict --follow-imports silent --cache-dir "$venv/mypy-cache" "${files[@]}"
