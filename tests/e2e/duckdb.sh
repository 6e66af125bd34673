#!/usr/bin/env bash
# Checks that DuckDB's stock client opens the sample's store and its export, and gets retrolog's totals.
# Usage: duckdb.sh RETROLOG VENV, where VENV is a folder to install the client in.
set -euo pipefail

retrolog=$1
venv=$2
version=2.0.1

if [ ! -e "$venv/installed-$version" ]; then
    python3 -m venv "$venv"
    "$venv/bin/pip" install --quiet "duckdb-cli==$version"
    touch "$venv/installed-$version"
fi

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

bare() { env -i HOME="$scratch" PATH="$scratch/no-programs" TZ=UTC "$@"; }
bare "$retrolog" demo --out demo >/dev/null 2>log || { cat log >&2; exit 1; }
store=$(find demo -name '*.duckdb')
ours() { bare "$retrolog" --db "$store" --no-ingest "$@" 2>log || { cat log >&2; exit 1; }; }
stock() { bare "$venv/bin/duckdb" -csv -noheader -nullvalue '' "$@"; }
ours export lake >/dev/null

tokens='sum(input_tokens), sum(output_tokens), sum(cache_read_tokens), sum(cache_write_tokens)'
totals="select * from (
    select 'dispatches', count(*), $tokens, round(sum(api_equivalent_usd), 6), round(sum(cost_usd), 6), max(ts) from dispatches
    union all
    select 'usage', count(*), $tokens, round(sum(api_equivalent_usd), 6), round(sum(cost_usd), 6), max(ts) from usage
    union all
    select 'model_calls', count(*), $tokens, round(sum(api_equivalent_usd), 6), null, max(ts) from model_calls
) order by all;"
views=
for folder in lake/*/; do
    table=$(basename "$folder")
    totals+="select '$table', count(*) from $table;"
    views+="create view $table as from read_parquet('$folder**/*.parquet');"
done

ours sql --format csv "$totals" | grep -v "^'" >expected
if ! grep -Eq '^dispatches,[1-9][0-9]*,[1-9]' expected; then
    echo "the sample has no dispatches to compare" >&2
    exit 1
fi
stock -readonly "$store" "$totals" | diff expected -
stock :memory: "$views $totals" | diff expected -
echo "DuckDB $version agrees on the store and the export: $(wc -l <expected) rows of totals"
