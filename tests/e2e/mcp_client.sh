#!/bin/sh
# Drives `retrolog mcp` with the official SDK's client. Usage: mcp_client.sh BINARY WORK_FOLDER
set -eu
mkdir -p "$2"
work=$(cd "$2" && pwd)

[ -d "$work/node_modules/@modelcontextprotocol/sdk" ] ||
    npm install --silent --no-package-lock --ignore-scripts --prefix "$work" @modelcontextprotocol/sdk@1.32.3
"$1" demo --out "$work/demo" >/dev/null
cp "$(dirname "$0")/mcp_client.mjs" "$work"
node "$work/mcp_client.mjs" "$1" "$work/demo/home"
