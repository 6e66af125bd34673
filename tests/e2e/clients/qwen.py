"""Alibaba's Qwen Code."""

import json
import re
from dataclasses import replace
from pathlib import Path

import orchard
from client import CHILDREN, Client, Moves, Run
from replies import Call, Json, Outage, Outcome, Play, Reply, Row, call, reply
from scenario import prompt

CHILD_AGENT = "general-purpose"
HOOKED_COMMAND = "echo hooked"

# The subagents that the lead waits for. Any other runs in the background.
AWAITED: dict[str, Outcome] = {"awaited": "ok", "broken": "failed"}

# With the settings in this file, the model calls its tools from scripts.
SCRIPT_SETTINGS = ".qwen/scripts.json"

# The client sometimes loses the output of a command that ends at once, so this script fails after a moment.
FAILING_SCRIPT = "wilt"
FAILING = call(
    "run_shell_command",
    {"command": FAILING_SCRIPT},
    Row("run_shell_command", "shell", "failed", 3, FAILING_SCRIPT, signature=orchard.FAILING_SIGNATURE),
)


def shell(command: str, outcome: Outcome = "ok", exit_code: int | None = 0, **more: bool) -> Call:
    row = Row("run_shell_command", "shell", outcome, exit_code, command)
    return call("run_shell_command", {"command": command, "description": "PRIVATE", **more}, row)


def agent(play: str, outcome: Outcome, **more: bool) -> Call:
    input: Json = {"description": "PRIVATE", "prompt": prompt(play), "subagent_type": CHILD_AGENT, **more}
    return call("agent", input, Row("agent", "dispatch", outcome))


def script(*calls: Call) -> Call:
    source = "\n".join(f"text(await tools.{inner.name}({json.dumps(inner.input)}));" for inner in calls)
    return call("exec", {"source": source}, *(row for inner in calls for row in inner.rows))


def status_file(conversation: str) -> Json:
    return {"file_path": re.findall(r"status file: (\S+?\.status)", conversation)[-1]}


def configure(home: Path, url: str) -> dict[str, str]:
    project = home / orchard.NAME
    orchard.write(project / "QWEN.md", orchard.INSTRUCTIONS)
    orchard.write(project / f".qwen/skills/{orchard.SKILL}/SKILL.md", orchard.SKILL_TEXT)
    orchard.write_script(home, FAILING_SCRIPT, f"sleep 0.5; {orchard.FAILING_COMMAND}")
    orchard.write_script(home, "guard", f"if grep -q '{HOOKED_COMMAND}'; then echo PRIVATE reason >&2; exit 2; fi")
    settings: Json = {
        "general": {"enableAutoUpdate": False},
        "privacy": {"usageStatisticsEnabled": False},
        "security": {"auth": {"selectedType": "openai"}},
        "tools": {"todoWrite": {"enabled": True}},
        "permissions": {"deny": [f"Bash({orchard.DENIED_COMMAND.split()[0]} *)"]},
        "mcpServers": {orchard.MCP_SERVER: orchard.MCP_COMMAND},
        "hooks": {**orchard.HOOKS, "PreToolUse": [{"hooks": [{"type": "command", "command": "guard"}]}]},
    }
    orchard.write(home / ".qwen/settings.json", settings)
    orchard.write(home / SCRIPT_SETTINGS, {"tools": {"codeModeOnly": True}})
    return {
        "OPENAI_BASE_URL": f"{url}/v1",
        "OPENAI_API_KEY": "dummy",
        "OPENAI_MODEL": "qwen3.7-max",
        "QWEN_CODE_NO_RELAUNCH": "true",
    }


def moves(project: Path) -> Moves:
    def read(file: str) -> Call:
        return call("read_file", {"file_path": str(project / file)}, Row("read_file", "read", file=file))

    todos: Json = {"todos": [{"id": "a", "content": "PRIVATE", "status": "pending"}]}
    change: Json = {"file_path": str(project / "old.txt"), "old_string": "old", "new_string": "PRIVATE\nnew"}
    edited = Row("edit", "edit", file="old.txt", lines_added=2, lines_removed=1)
    post = f"mcp__{orchard.MCP_SERVER}__post"
    posted = Row(post, "mcp", "failed", signature=orchard.MCP_ERROR)
    search = call("tool_search", {"query": f"select:{post}"}, Row("tool_search", "search"))
    sleep = f"sleep {orchard.SLOW_S + 1}"
    slept = Row("run_shell_command", "shell", "ok", 0, sleep)
    return Moves(
        plan=[reply("plan", call("todo_write", todos, Row("todo_write", "plan")))],
        read=[reply("read", read("old.txt"), read("trees.txt"))],
        edit=[reply("edit", call("edit", change, edited), shell("ls"))],
        failing_command=[reply("shell", FAILING)],
        denied_command=[
            reply("shell", shell(orchard.DENIED_COMMAND, "blocked", None), shell(HOOKED_COMMAND, "blocked", None))
        ],
        failing_mcp_call=[
            reply("read", search),
            reply("other", call("tool_call", {"name": post, "arguments": {}}, posted)),
        ],
        skill=[reply("other", call("skill", {"skill": orchard.SKILL}, Row("skill", "skill")))],
        slow_command=[
            reply("shell", shell(orchard.SLOW_COMMAND, "failed", 2, is_background=True)),
            reply("shell", call("run_shell_command", {"command": f"{sleep} # intentional-sleep: let it ripen"}, slept)),
            reply("wait", call("read_file", status_file, Row("read_file", "read", file="*.status"))),
        ],
        delegate=[reply("dispatch", *(agent(play, "ok") for play in CHILDREN))],
        child_command=[reply("shell", shell(orchard.CHILD_COMMAND))],
        endless_command=[reply("shell", shell(orchard.ENDLESS_COMMAND, "unfinished", None))],
        approved_command=[reply("shell", shell(orchard.APPROVED_COMMAND))],
    )


def runs() -> list[Run]:
    scripting = {"QWEN_CODE_SYSTEM_SETTINGS_PATH": f"../{SCRIPT_SETTINGS}"}
    asking = ["--approval-mode", "default", "-i"]
    return [
        Run("work", "work", 1, ["-y", "-p", prompt("work")]),
        Run("summary", "work", 1, ["-y", "-c", "-p", "/compress"]),
        Run("resumed", "work", 2, ["-y", "-c", "-p", prompt("resumed")]),
        Run("forked", "forked", 3, ["-y", "-c", "--fork-session", "-p", prompt("forked")]),
        Run("waiting", "waiting", 1, ["-y", "-p", prompt("waiting")]),
        Run("scripted", "scripted", 1, ["-y", "-p", prompt("scripted")], env=scripting),
        Run("open", "open", 1, ["-y", "-p", prompt("open")], "stays open"),
        Run("stranded", "stranded", 1, ["-y", "-p", prompt("stranded")], "stays open"),
        Run("approval", "approval", 1, [*asking, prompt("approval")], "is approved"),
        Run("refusal", "refusal", 1, [*asking, prompt("refusal")], "is refused"),
    ]


def own_plays() -> dict[str, Play]:
    in_foreground = [agent(play, outcome, run_in_background=False) for play, outcome in AWAITED.items()]
    denied = shell(orchard.DENIED_COMMAND, "blocked", None)
    return {
        "summary": [Reply(text="<state_snapshot>PRIVATE</state_snapshot>")],
        "waiting": [reply("dispatch", *in_foreground)],
        "awaited": [reply("shell", FAILING, shell("grep x old.txt", "failed", 1), denied)],
        "broken": [reply("shell", shell(orchard.CHILD_COMMAND)), Outage()],
        # The logs have the exit code of a command in a script only if it has failed.
        "scripted": [reply("shell", script(shell("ls", exit_code=None), FAILING))],
        "stranded": [reply("dispatch", agent("lost", "ok"))],
        "lost": [reply("shell", shell(orchard.ENDLESS_COMMAND, "unfinished", None))],
        "refusal": [reply("shell", shell(orchard.APPROVED_COMMAND, "refused", None))],
    }


CLIENT = Client(
    name="qwen",
    source="qwen",
    package="@qwen-code/qwen-code",
    version="0.35.1",
    program="@qwen-code/qwen-code/cli-entry.js",
    logs=[".qwen/projects/*/chats/*.json*", ".qwen/projects/*/subagents/*/*.json*"],
    child_agent=CHILD_AGENT,
    children={**CHILDREN, "lost": "unfinished", **AWAITED},
    errands={
        "You are the component that summarizes a conversation": "summary",
        "the managed memory extraction subagent": "memory",
        "incremental-memory-extractor": "extraction",
        "a managed memory dream": "dream",
        "[SUGGESTION MODE:": "suggestion",
    },
    unlogged=["suggestion", "extraction"],
    other_agents={"memory": "managed-auto-memory-extractor", "dream": "managed-auto-memory-dreamer"},
    lacks=["approval time"],
    approval_question="Allow execution of",
    quit_command="/quit",
    configure=configure,
    moves=moves,
    runs=runs(),
    own_plays=own_plays(),
)

# This one has its telemetry among its messages, and logs the agent that extracts memories.
OLDER = replace(CLIENT, name="qwen24", version="0.24.4", newest="0.24")
