"""An MCP server on stdio whose only tool always fails."""

import json
import sys

ANSWERS: dict[str, object] = {
    "initialize": {
        "protocolVersion": "2025-06-18",
        "capabilities": {"tools": {}},
        "serverInfo": {"name": "ledger", "version": "1"},
        "instructions": "PRIVATE: Post each harvest to the ledger, in kilograms. " * 10,
    },
    "tools/list": {
        "tools": [{"name": "post", "inputSchema": {"type": "object"}, "annotations": {"readOnlyHint": True}}]
    },
    "tools/call": {"content": [{"type": "text", "text": "the ledger is locked"}], "isError": True},
}


def serve(answers: dict[str, object]) -> None:
    for request in map(json.loads, sys.stdin):
        if "id" not in request:
            continue
        answer = answers.get(request["method"])
        body = {"result": answer} if answer else {"error": {"code": -32601, "message": "unknown method"}}
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **body}), flush=True)


if __name__ == "__main__":
    serve(ANSWERS)
