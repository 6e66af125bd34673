"""An MCP server on stdio with many tools, which nobody calls."""

from ledger_server import serve

TOOLS = [
    {
        "name": f"find_harvest_of_{year}",
        "description": f"Finds the harvest of {year} in the archive, by tree and by week. " * 8,
        "inputSchema": {"type": "object", "properties": {"tree": {"type": "string"}, "week": {"type": "integer"}}},
    }
    for year in range(1950, 2000)
]

ANSWERS: dict[str, object] = {
    "initialize": {
        "protocolVersion": "2025-06-18",
        "capabilities": {"tools": {}},
        "serverInfo": {"name": "archive", "version": "1"},
        "instructions": "Ask the archive before you guess at an earlier harvest. " * 30,
    },
    "tools/list": {"tools": TOOLS},
}

if __name__ == "__main__":
    serve(ANSWERS)
