// @ts-check
// Drives `retrolog mcp` on the demo's sample with the official TypeScript SDK's client. It is copied
// next to node_modules before it is run. Usage: mcp_client.mjs RETROLOG HOME
import assert from "node:assert/strict";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

const [command, home] = process.argv.slice(2);
const args = ["mcp", "--home", home, "--now", "2026-12-21", "--tz", "UTC", "--project", "tidepool"];
const client = new Client({ name: "e2e", version: "1" });
await client.connect(new StdioClientTransport({ command, args, cwd: home, env: { HOME: home, PATH: home } }));

/** @type {[string, Record<string, unknown>, RegExp][]} */
const calls = [
    ["audit", { audits: ["waste"], week: "last" }, /waste\/idle-rebuilds/],
    ["compare", { at: "2026-12-07" }, /tokens at the start .* worse/],
    ["cost", { by: "branch" }, /waitlist .*\$/],
    ["schema", {}, /^time_ledger: session_id/m],
    ["show", { session: "last" }, /Money by cause/],
    ["sql", { query: "select distinct source from window_model_calls order by 1" }, /^source\nclaude\ncodex\nOutside this scope: .* in 1 other project;.*$/],
    ["tune", { week: "last" }, /"promptCacheTtl": "1h"/],
    ["whatif", { levers: ["cache=1h"], week: "last" }, /would have saved \$\d/],
];
const { tools } = await client.listTools();
assert.deepEqual(tools.map((tool) => tool.name).sort(), calls.map(([name]) => name));
// A client may send its requests all at once.
await Promise.all(
    calls.map(async ([name, parameters, expected]) => {
        const result = await client.callTool({ name, arguments: parameters });
        const [{ text }] = /** @type {{text: string}[]} */ (result.content);
        assert.match(text, expected);
        assert(!result.isError && text.length < 8000, `${name} answered with ${text.length} characters`);
        console.log(`ok ${name}: ${text.length} characters`);
    }),
);
const refused = await client.callTool({ name: "sql", arguments: { query: `from read_text('${home}/.claude/agents/*')` } });
assert.equal(refused.isError, true);
await client.close();
