"""pi, with the extension pi-subagents and a small one of our own that guards commands."""

import json
from pathlib import Path

import orchard
from api_messages import ONE_TOKEN
from client import CHILDREN, Client, Moves, Run
from replies import Call, Json, Outcome, Play, Reply, Row, call, reply
from scenario import prompt

MODEL = "claude-sonnet-4-6"
CHILD_AGENT = "delegate"
SUBAGENTS = "pi-subagents"
MCP_TOOL = f"mcp__{orchard.MCP_SERVER}__post"
QUESTION = "May it run?"

# pi refreshes a cache ten seconds before the end of its lifetime.
CACHE_S = 14

WORKFLOW_FILE = "both.js"
WORKFLOW_CHILDREN = {"fresh": "planted", "fork": "grafted"}

# pi asks for no permission by itself. These reasons are those of the guards that it ships as examples.
GUARD = f"""
export default (pi) => pi.on("tool_call", async ({{ input }}, context) => {{
  if (input.command === "{orchard.DENIED_COMMAND}") return {{ block: true, reason: "Dangerous command blocked" }};
  if (input.command === "{orchard.APPROVED_COMMAND}" && !(await context.ui.confirm("{QUESTION}", input.command)))
    return {{ block: true, reason: "Blocked by user" }};
}});
"""


def bash(command: str, outcome: Outcome = "ok") -> Call:
    return call("bash", {"command": command}, Row("bash", "shell", outcome, command=command))


def read(file: Path) -> Call:
    return call("read", {"path": str(file)}, Row("read", "read", file=file.name))


def subagent(play: str, outcome: Outcome, in_background: bool = False) -> Call:
    input: Json = {"agent": CHILD_AGENT, "task": prompt(play), "async": in_background}
    return call("subagent", input, Row("subagent", "dispatch", outcome))


def script(*calls: Call) -> Call:
    """pi offers MCP tools only inside a script."""
    code = "".join(f"await tools.{it.name}({json.dumps(it.input)}).then(text, () => {{}});\n" for it in calls)
    return call("codemode", {"code": code}, *(row for it in calls for row in it.rows))


def configure(home: Path, url: str) -> dict[str, str]:
    project, folder = home / orchard.NAME, home / ".pi/agent"
    orchard.write(project / "AGENTS.md", orchard.INSTRUCTIONS)
    orchard.write(project / f".pi/skills/{orchard.SKILL}/SKILL.md", orchard.SKILL_TEXT)
    orchard.write(folder / "extensions/guard.js", GUARD)
    orchard.write(folder / "mcp.json", {"mcpServers": {orchard.MCP_SERVER: orchard.MCP_COMMAND}})
    provider: Json = {"baseUrl": url, "modelOverrides": {MODEL: {"promptCache": {"short": CACHE_S}}}}
    orchard.write(folder / "models.json", {"providers": {"anthropic": provider}})
    steps = [
        {"key": play, "agent": CHILD_AGENT, "task": prompt(play), "context": context}
        for context, play in WORKFLOW_CHILDREN.items()
    ]
    orchard.write(project / WORKFLOW_FILE, f"return (await runs.all({json.dumps(steps)})).length;")
    settings: Json = {
        "defaultProvider": "anthropic",
        "defaultModel": MODEL,
        "defaultProjectTrust": "always",
        "packages": [str(home / orchard.PACKAGES / SUBAGENTS)],
        "compaction": {"keepRecentTokens": 1},
        "retry": {"enabled": False},
    }
    orchard.write(folder / "settings.json", settings)
    return {"ANTHROPIC_API_KEY": "dummy", "PI_OFFLINE": "1", "PI_TELEMETRY": "0"}


def moves(project: Path) -> Moves:
    change: Json = {"path": "old.txt", "edits": [{"oldText": "old", "newText": "PRIVATE\nnew"}]}
    edited = Row("edit", "edit", file="old.txt", lines_added=2, lines_removed=1)
    failed = Row("bash", "shell", "failed", 3, orchard.FAILING_SHAPE, signature=orchard.FAILING_SIGNATURE)
    failing = call("bash", {"command": orchard.FAILING_COMMAND}, failed)
    post = call(MCP_TOOL, {}, Row(MCP_TOOL, "mcp", "failed", signature=orchard.MCP_ERROR))
    denied = bash(orchard.DENIED_COMMAND, "blocked")
    return Moves(
        plan=[],
        read=[reply("read", read(project / "old.txt"), read(project / "trees.txt"))],
        edit=[reply("edit", call("edit", change, edited), bash("ls"))],
        failing_command=[reply("shell", failing)],
        denied_command=[reply("shell", denied)],
        failing_mcp_call=[reply("other", script(post)), reply("shell", script(failing, bash("ls"), denied))],
        skill=[reply("read", read(project / f".pi/skills/{orchard.SKILL}/SKILL.md"))],
        slow_command=[],
        delegate=[reply("dispatch", subagent(play, outcome)) for play, outcome in CHILDREN.items()],
        child_command=[reply("shell", bash(orchard.CHILD_COMMAND))],
        endless_command=[reply("shell", bash(orchard.ENDLESS_COMMAND, "unfinished"))],
        approved_command=[reply("shell", bash(orchard.APPROVED_COMMAND))],
        last_answer=Reply(extra_input=990_000),
    )


def own_plays() -> dict[str, Play]:
    def ask(tool: str, **input: object) -> Call:
        return call(tool, input, Row(tool, "other"))

    rows = [Row("subagent", "dispatch"), *(Row("subagent_launch", "other") for _ in WORKFLOW_CHILDREN)]
    workflow = call("subagent", {"workflow": f"./{WORKFLOW_FILE}", "async": False}, *rows)
    return {
        "refusal": [reply("shell", bash(orchard.APPROVED_COMMAND, "refused"))],
        "many": [
            reply("other", ask("subagent", action="list")),
            reply("dispatch", subagent("aside", "ok", in_background=True)),
            reply("wait", ask("subagent", action="status")),
            reply("wait", ask("bg_wait")),
            reply("dispatch", workflow),
        ],
        "aside": [reply("shell", bash("sleep 2"))],
        # pi refreshes a cache while a command runs, if the context is large enough to be worth it.
        "idle": [Reply("shell", (bash(f"sleep {CACHE_S - 5}"),), extra_input=100_000)],
    }


def runs() -> list[Run]:
    return [
        Run("work", "work", 1, ["-p", prompt("work")]),
        Run("resumed", "work", 2, ["-c", "-p", prompt("resumed")]),
        Run("many", "many", 1, ["-p", prompt("many")]),
        Run("idle", "idle", 1, ["-p", prompt("idle")]),
        Run("approval", "approval", 1, [prompt("approval")], "is approved"),
        Run("refusal", "refusal", 1, [prompt("refusal")], "is refused"),
        Run("open", "open", 1, ["-p", prompt("open")], "stays open"),
    ]


CLIENT = Client(
    name="pi",
    source="pi",
    package="@earendil-works/pi-coding-agent",
    version="1.11.0",
    extensions={SUBAGENTS: "0.88.1"},
    program="@earendil-works/pi-coding-agent/dist/bundle/cli.js",
    logs=[".pi/agent/sessions/**/*.jsonl"],
    copies=[".pi/agent/sessions/*/subagent-artifacts/*.jsonl"],
    child_agent=CHILD_AGENT,
    children={**CHILDREN, **dict.fromkeys(["aside", *WORKFLOW_CHILDREN.values()], "ok")},
    errands={"context summarization assistant": "summary", ONE_TOKEN: "warming"},
    start_parts=[("instructions", "AGENTS.md"), ("skill", orchard.SKILL)],
    lacks=["branch", "version", "compaction time", "hook output"],
    approval_question=QUESTION,
    quit_command="/quit",
    configure=configure,
    moves=moves,
    runs=runs(),
    own_plays=own_plays(),
)
