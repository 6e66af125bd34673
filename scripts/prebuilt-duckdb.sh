#!/bin/sh
# Prints the folder that holds DuckDB's prebuilt library, fetching and checking it on first use.
# Prints nothing and says why on stderr when the library cannot be had on this machine.
set -eu

version=2.0.0-r.1

give_up() {
    echo "note: $1, so DuckDB will be compiled from source (slow; see the README)" >&2
    exit 0
}

case "$(uname -s)-$(uname -m)" in
Linux-x86_64) platform=linux-x64 sha512=0VdXZQlCnD6oWwJABkp3ihZGBic/6Ora4PQekHv9jwa4Fe2OVcgm0hGtn6yyNGhURVDzZllMITEF98zdo6ussQ== ;;
Linux-aarch64) platform=linux-arm64 sha512=V+oOWVY8qq7t5Uh+j8Hf+iwb4pLx2GsxAso1oGBP7ubf38QN1FGoPclJ8ByZob+ZcLdSDgwlS7QUbMB9pnCi2A== ;;
Darwin-arm64) platform=darwin-arm64 sha512=vay0TmtEaUM7Dm7z1nXlxy2KOcwlY3Xq+wAHRbkuOYmJu//qjcZBT7ijT4qE6m5qGyuLSOiq3w36ShCYApL4yg== ;;
Darwin-x86_64) platform=darwin-x64 sha512=mkPKjf7YR6xk8r5nVyHYjbybrQxMW+mfXJwl2otSKi8bireJV+xaOodyxqzP2cqPB95rpIg1owfYjFfUyLi7NQ== ;;
*) give_up "DuckDB has no prebuilt library for $(uname -sm)" ;;
esac

cache="${XDG_CACHE_HOME:-$HOME/.cache}/retrolog"
folder="$cache/duckdb-$version-$platform"

if [ ! -d "$folder" ]; then
    "$(dirname "$0")/need.sh" npm || give_up "without npm, DuckDB's prebuilt library cannot be fetched"
    mkdir -p "$cache"
    scratch=$(mktemp -d "$cache/download.XXXXXX")
    trap 'rm -rf "$scratch"' EXIT
    echo "Fetching DuckDB $version for $platform" >&2
    archive=$(cd "$scratch" && npm pack --silent "@duckdb/node-bindings-$platform@$version") ||
        give_up "npm could not fetch DuckDB's prebuilt library"
    # npm needs Node.js, so it is there to hash with on every platform.
    actual=$(node -p 'crypto.createHash("sha512").update(fs.readFileSync(process.argv[1])).digest("base64")' "$scratch/$archive")
    [ "$actual" = "$sha512" ] || give_up "the fetched DuckDB library does not match its pinned checksum"
    tar -xzf "$scratch/$archive" -C "$scratch"
    mkdir "$scratch/lib"
    mv "$scratch"/package/libduckdb.* "$scratch/package/LICENSE" "$scratch/lib/"
    mv "$scratch/lib" "$folder"
fi

echo "$folder"
