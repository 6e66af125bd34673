"""GitHub's Copilot CLI. One session writes its own OpenTelemetry file, and the others export OTLP."""

from pathlib import Path

import orchard
from client import CHILDREN, TELEMETRY, Client, Moves, Run
from replies import Call, Json, Outcome, Play, Row, call, reply
from scenario import prompt

CHILD_AGENT = "general-purpose"
HEADLESS = ["--allow-all", f"--deny-tool=shell({orchard.DENIED_COMMAND.split()[0]})"]


def bash(command: str, outcome: Outcome = "ok", exit_code: int | None = 0, **more: str) -> Call:
    input: Json = {"command": command, "description": "PRIVATE", **more}
    return call("bash", input, Row("bash", "shell", outcome, exit_code, command))


def task(play: str, outcome: Outcome, mode: str = "sync") -> Call:
    input: Json = {"name": play, "description": play, "prompt": prompt(play), "agent_type": CHILD_AGENT}
    return call("task", {**input, "mode": mode}, Row("task", "dispatch", outcome))


def configure(home: Path, url: str) -> dict[str, str]:
    project = home / orchard.NAME
    orchard.write(project / "AGENTS.md", orchard.INSTRUCTIONS)
    orchard.write(project / f".github/skills/{orchard.SKILL}/SKILL.md", orchard.SKILL_TEXT)
    server = {**orchard.MCP_COMMAND, "type": "local", "tools": ["*"]}
    orchard.write(home / ".copilot/mcp-config.json", {"mcpServers": {orchard.MCP_SERVER: server}})
    hooks = {
        event: [{"type": "command", "bash": command}]
        for event, command in [("sessionStart", "greet"), ("agentStop", "sweep")]
    }
    orchard.write(home / ".copilot/hooks/orchard.json", {"version": 1, "hooks": hooks})
    orchard.write(home / ".copilot/config.json", {"trustedFolders": [str(project)]})
    return {
        "COPILOT_PROVIDER_TYPE": "anthropic",
        "COPILOT_PROVIDER_BASE_URL": url,
        "COPILOT_PROVIDER_API_KEY": "dummy",
        "COPILOT_MODEL": "claude-sonnet-4.6",
        "COPILOT_OFFLINE": "true",
        "COPILOT_AUTO_UPDATE": "false",
        "OTEL_BSP_SCHEDULE_DELAY": "500",
        **orchard.otlp_environment(home, url),
    }


def moves(project: Path) -> Moves:
    def view(file: str) -> Call:
        return call("view", {"path": str(project / file)}, Row("view", "read", file=file))

    todo: Json = {"description": "PRIVATE", "query": "insert into todos (id, title) values ('a', 'PRIVATE')"}
    change: Json = {"path": str(project / "old.txt"), "old_str": "old", "new_str": "PRIVATE\nnew"}
    edited = Row("edit", "edit", file="old.txt", lines_added=2, lines_removed=1)
    error = f"MCP server '{orchard.MCP_SERVER}': {orchard.MCP_ERROR}"
    posted = Row(f"mcp__{orchard.MCP_SERVER}__post", "mcp", "failed", signature=error)
    failed = Row("bash", "shell", "failed", 3, orchard.FAILING_SHAPE, signature=orchard.FAILING_SIGNATURE)
    return Moves(
        # The to-do list is a table in the session's database.
        plan=[reply("plan", call("sql", todo, Row("sql", "plan")))],
        read=[reply("read", view("old.txt"), view("trees.txt"))],
        edit=[reply("edit", call("edit", change, edited), bash("ls"))],
        failing_command=[
            reply("shell", call("bash", {"command": orchard.FAILING_COMMAND, "description": "PRIVATE"}, failed))
        ],
        denied_command=[reply("shell", bash(orchard.DENIED_COMMAND, "blocked", None))],
        failing_mcp_call=[reply("other", call(f"{orchard.MCP_SERVER}-post", {}, posted))],
        skill=[reply("other", call("skill", {"skill": orchard.SKILL}, Row("skill", "skill")))],
        slow_command=[
            reply("shell", bash(orchard.SLOW_COMMAND, "failed", 2, mode="async", shellId="slow")),
            reply("wait", call("read_bash", {"shellId": "slow", "delay": 30}, Row("read_bash", "shell"))),
        ],
        delegate=[reply("dispatch", *(task(play, outcome) for play, outcome in CHILDREN.items()))],
        child_command=[reply("shell", bash(orchard.CHILD_COMMAND))],
        endless_command=[reply("shell", bash(orchard.ENDLESS_COMMAND, "unfinished", None))],
        approved_command=[reply("shell", bash(orchard.APPROVED_COMMAND))],
    )


def runs() -> list[Run]:
    own_file = {"COPILOT_OTEL_FILE_EXPORTER_PATH": f"../{TELEMETRY}/copilot.jsonl"}
    return [
        Run("work", "work", 1, [*HEADLESS, "-p", prompt("work")]),
        Run("summary", "work", 1, [*HEADLESS, "--continue", "-p", "/compact"]),
        Run("resumed", "work", 2, [*HEADLESS, "--continue", "-p", prompt("resumed")]),
        Run("filed", "filed", 1, [*HEADLESS, "-p", prompt("filed")], env=own_file),
        Run("open", "open", 1, [*HEADLESS, "-p", prompt("open")], "stays open"),
        Run("approval", "approval", 1, ["-i", prompt("approval")], "is approved"),
        Run("refusal", "refusal", 1, ["-i", prompt("refusal")], "is refused"),
        Run("many", "many", 1, [*HEADLESS, "-p", prompt("many")]),
    ]


def own_plays() -> dict[str, Play]:
    return {
        "filed": [reply("shell", bash("ls"))],
        "refusal": [reply("shell", bash(orchard.APPROVED_COMMAND, "refused", None))],
        "many": [reply("dispatch", task("aside", "ok", "background")), reply("shell", bash("sleep 3"))],
        "aside": [reply("shell", bash(orchard.CHILD_COMMAND))],
    }


CLIENT = Client(
    name="copilot",
    source="copilot",
    package="@github/copilot",
    version="1.0.102",
    program="@github/copilot-linux-*/copilot",
    logs=[".copilot/session-state/*/events.jsonl", ".copilot/session-state/*/*.yaml", ".copilot/session-store.db*"],
    child_agent=CHILD_AGENT,
    children={**CHILDREN, "aside": "ok"},
    errands={"detailed summary": "summary"},
    start_parts=[("instructions", None), ("skill", orchard.SKILL)],
    lacks=["hook output"],
    has_telemetry=True,
    logs_hook_time=True,
    approval_question="Do you want to run this command?",
    refusal_interrupts=True,
    configure=configure,
    moves=moves,
    runs=runs(),
    own_plays=own_plays(),
)
