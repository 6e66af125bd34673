"""An MCP server on the official Python SDK. Over HTTP it listens on 127.0.0.1 and prints its port."""

import socket
import sys

import uvicorn
from mcp.server.auth.provider import AccessToken
from mcp.server.auth.settings import AuthSettings
from mcp.server.mcpserver import MCPServer

SCOPES_BY_TOKEN: dict[str, list[str]] = {"good-token": ["read"], "narrow-token": []}


class Verifier:
    async def verify_token(self, token: str) -> AccessToken | None:
        scopes = SCOPES_BY_TOKEN.get(token)
        return None if scopes is None else AccessToken(token=token, client_id="e2e", scopes=scopes)


def make_server(origin: str | None) -> MCPServer:
    """With an origin, the server demands a token."""
    if origin is None:
        server = MCPServer("ferries", log_level="WARNING")
    else:
        auth = AuthSettings(issuer_url=origin, resource_server_url=None, required_scopes=["read"])
        server = MCPServer("ferries", token_verifier=Verifier(), auth=auth, log_level="WARNING")

    @server.tool()
    def next_sailing() -> str:
        return "09:15"

    return server


def main(mode: str) -> None:
    if mode == "stdio":
        make_server(None).run()
        return
    listener = socket.create_server(("127.0.0.1", 0))
    port: int = listener.getsockname()[1]
    server = make_server(f"http://127.0.0.1:{port}" if mode == "auth" else None)
    app = server.sse_app() if mode == "sse" else server.streamable_http_app()
    print(port, flush=True)
    uvicorn.Server(uvicorn.Config(app, log_level="warning")).run(sockets=[listener])


if __name__ == "__main__":
    main(sys.argv[1])
