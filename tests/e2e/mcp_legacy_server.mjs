// @ts-check
// An MCP server on the official TypeScript SDK, which knows only the `initialize` era. It listens
// on 127.0.0.1 and prints its port. It is copied next to node_modules before it is run.
import { randomUUID } from "node:crypto";
import { createServer } from "node:http";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";

const server = new McpServer({ name: "ferries", version: "1" });
server.registerTool("next_sailing", {}, async () => ({ content: [] }));
const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: randomUUID });
await server.connect(transport);

const listener = createServer((request, response) => transport.handleRequest(request, response));
listener.listen(0, "127.0.0.1", () => {
    const address = /** @type {import("node:net").AddressInfo} */ (listener.address());
    console.log(String(address.port));
});
