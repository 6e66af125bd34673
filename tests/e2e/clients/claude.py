"""Claude Code, with its OTLP export."""

import re
from pathlib import Path

import orchard
from client import CHILDREN, Client, Moves, Run
from replies import Call, Json, Outcome, Play, Row, call, reply
from scenario import prompt

CHILD_AGENT = "general-purpose"
API_KEY = "dummy"
SUMMARY_PHRASE = "create a detailed summary of the conversation"
MCP_TOOL = f"mcp__{orchard.MCP_SERVER}__post"


def bash(command: str, outcome: Outcome = "ok") -> Call:
    return call("Bash", {"command": command}, Row("Bash", "shell", outcome, command=command))


def load(tool: str) -> Call:
    return call("ToolSearch", {"query": f"select:{tool}"}, Row("ToolSearch", "search"))


def output_file(conversation: str) -> Json:
    return {"file_path": re.findall(r"written to: (\S+\.output)", conversation)[-1]}


def agent(play: str, outcome: Outcome, in_background: bool = False) -> Call:
    input: Json = {"description": play, "prompt": prompt(play), "subagent_type": CHILD_AGENT}
    return call("Agent", {**input, "run_in_background": in_background}, Row("Agent", "dispatch", outcome))


def connect(home: Path, url: str, servers: Json) -> dict[str, str]:
    state: Json = {
        "hasCompletedOnboarding": True,
        "customApiKeyResponses": {"approved": [API_KEY]},
        "projects": {str(home / orchard.NAME): {"hasTrustDialogAccepted": True}},
        "mcpServers": servers,
    }
    orchard.write(home / ".claude.json", state)
    return {
        "ANTHROPIC_BASE_URL": url,
        "ANTHROPIC_API_KEY": API_KEY,
        "DISABLE_AUTOUPDATER": "1",
        "DISABLE_TELEMETRY": "1",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    }


def configure(home: Path, url: str) -> dict[str, str]:
    project = home / orchard.NAME
    orchard.write(project / "CLAUDE.md", orchard.INSTRUCTIONS)
    orchard.write(project / f".claude/skills/{orchard.SKILL}/SKILL.md", orchard.SKILL_TEXT)
    orchard.write(project / ".claude/commands/taste.md", f"---\ndescription: Taste a pear.\n---\n{prompt('slash')}")
    commands = ["printf *", "exit *", orchard.SLOW_COMMAND, orchard.ENDLESS_COMMAND]
    allowed = ["Edit", "Skill", MCP_TOOL, *(f"Bash({command})" for command in commands)]
    permissions = {"allow": allowed, "deny": [f"Bash({orchard.DENIED_COMMAND})"]}
    settings: Json = {"permissions": permissions, "hooks": orchard.HOOKS, "promptCacheTtl": "1h"}
    orchard.write(home / ".claude/settings.json", settings)
    return {
        **connect(home, url, {orchard.MCP_SERVER: orchard.MCP_COMMAND}),
        "CLAUDE_CODE_ENABLE_TODO_TOOLS": "1",
        "ENABLE_TOOL_SEARCH": "true",
        "CLAUDE_CODE_ENABLE_TELEMETRY": "1",
        "OTEL_LOGS_EXPORTER": "otlp",
        "OTEL_METRICS_EXPORTER": "otlp",
        "OTEL_LOGS_EXPORT_INTERVAL": "500",
        "OTEL_LOG_TOOL_DETAILS": "1",
        **orchard.otlp_environment(home, url),
    }


def moves(project: Path) -> Moves:
    def read(file: str) -> Call:
        return call("Read", {"file_path": str(project / file)}, Row("Read", "read", file=file))

    task: Json = {"subject": "PRIVATE task", "description": "PRIVATE"}
    change: Json = {"file_path": str(project / "old.txt"), "old_string": "old", "new_string": "PRIVATE\nnew"}
    edited = Row("Edit", "edit", file="old.txt", lines_added=2, lines_removed=1)
    failed = Row("Bash", "shell", "failed", 3, orchard.FAILING_SHAPE, signature=orchard.FAILING_SIGNATURE)
    slow = Row("Bash", "shell", "failed", 2, orchard.SLOW_COMMAND)
    return Moves(
        plan=[
            reply("read", load("TaskCreate")),
            reply("plan", call("TaskCreate", task, Row("TaskCreate", "plan"))),
        ],
        read=[reply("read", read("old.txt"), read("trees.txt"))],
        edit=[reply("edit", call("Edit", change, edited), bash("ls"))],
        failing_command=[reply("shell", call("Bash", {"command": orchard.FAILING_COMMAND}, failed))],
        denied_command=[reply("shell", bash(orchard.DENIED_COMMAND, "blocked"))],
        failing_mcp_call=[
            reply("read", load(MCP_TOOL)),
            reply("other", call(MCP_TOOL, {}, Row(MCP_TOOL, "mcp", "failed", signature=orchard.MCP_ERROR))),
        ],
        skill=[reply("other", call("Skill", {"skill": orchard.SKILL}, Row("Skill", "skill")))],
        # No tool waits for a command. The model reads its output file, and is told when it has ended.
        slow_command=[
            reply("shell", call("Bash", {"command": orchard.SLOW_COMMAND, "run_in_background": True}, slow)),
            reply("read", call("Read", output_file, Row("Read", "read", file="*.output"))),
        ],
        delegate=[reply("dispatch", *(agent(play, outcome) for play, outcome in CHILDREN.items()))],
        child_command=[reply("shell", bash(orchard.CHILD_COMMAND))],
        endless_command=[reply("shell", bash(orchard.ENDLESS_COMMAND, "unfinished"))],
        approved_command=[reply("shell", bash(orchard.APPROVED_COMMAND))],
    )


def own_plays() -> dict[str, Play]:
    return {
        "refusal": [reply("shell", bash(orchard.APPROVED_COMMAND, "refused"))],
        "many": [reply("dispatch", agent("aside", "ok", in_background=True)), reply("shell", bash("sleep 3"))],
        "aside": [reply("shell", bash(orchard.CHILD_COMMAND))],
    }


def runs() -> list[Run]:
    return [
        Run("work", "work", 1, ["-p", prompt("work")]),
        Run("summary", "work", 1, ["--continue", "-p", "/compact"]),
        Run("resumed", "work", 2, ["--continue", "-p", prompt("resumed")]),
        Run("slash", "work", 3, ["--continue", "-p", "/taste"]),
        Run("approval", "approval", 1, ["--permission-mode", "default", prompt("approval")], "is approved"),
        Run("refusal", "refusal", 1, ["--permission-mode", "default", prompt("refusal")], "is refused"),
        Run("many", "many", 1, ["-p", prompt("many")]),
        Run("open", "open", 1, ["-p", prompt("open")], "stays open"),
    ]


CLIENT = Client(
    name="claude",
    source="claude",
    package="@anthropic-ai/claude-code",
    version="2.1.358",
    program="@anthropic-ai/claude-code-linux-*/claude",
    logs=[".claude/projects/**/*.json*"],
    child_agent=CHILD_AGENT,
    children={**CHILDREN, "aside": "ok"},
    errands={SUMMARY_PHRASE: "summary", "You are naming a coding session": "title"},
    unlogged=["title"],
    side_threads={"summary": "(compaction)"},
    start_parts=[("instructions", "CLAUDE.md"), ("skill", orchard.SKILL), ("mcp", orchard.MCP_SERVER)],
    has_telemetry=True,
    logs_hook_time=True,
    approval_question="Do you want to proceed?",
    refusal_interrupts=True,
    configure=configure,
    moves=moves,
    runs=runs(),
    own_plays=own_plays(),
)
