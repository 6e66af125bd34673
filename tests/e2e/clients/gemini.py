"""Google's Gemini CLI."""

import json
import re
from pathlib import Path

import orchard
from client import CHILDREN, Client, Moves, Run
from replies import Call, Json, Outcome, Play, Reply, Row, call, reply
from scenario import prompt

CHILD_AGENT = "generalist"

# Later models get no tool for a to-do list.
MODEL = "gemini-2.5-pro"

# `/compress` needs a terminal, so the run that resumes sets this variable to make the client compact by itself.
THRESHOLD_VARIABLE = "COMPACT_AT"

HOOKED_COMMAND = "echo hooked"
POLICY = f"""
[[rule]]
toolName = "run_shell_command"
commandPrefix = "{orchard.DENIED_COMMAND.split()[0]}"
decision = "deny"
priority = 500
"""


def shell(command: str, outcome: Outcome = "ok", exit_code: int | None = 0, **more: bool) -> Call:
    row = Row("run_shell_command", "shell", outcome, exit_code, command)
    return call("run_shell_command", {"command": command, "description": "PRIVATE", **more}, row)


def invoke(play: str, outcome: Outcome) -> Call:
    input: Json = {"agent_name": CHILD_AGENT, "prompt": prompt(play)}
    return call("invoke_agent", input, Row("invoke_agent", "dispatch", outcome))


def poll(conversation: str) -> Json:
    return {"pid": int(re.findall(r"PID: (\d+)", conversation)[-1]), "delay_ms": (orchard.SLOW_S + 1) * 1000}


def configure(home: Path, url: str) -> dict[str, str]:
    project = home / orchard.NAME
    orchard.write(project / "GEMINI.md", orchard.INSTRUCTIONS)
    orchard.write(project / f".gemini/skills/{orchard.SKILL}/SKILL.md", orchard.SKILL_TEXT)
    orchard.write(home / ".gemini/policies/orchard.toml", POLICY)
    orchard.write_script(home, "guard", f"if grep -q '{HOOKED_COMMAND}'; then echo PRIVATE reason >&2; exit 2; fi")
    greeting = {"hookSpecificOutput": {"additionalContext": orchard.GREETING}}
    orchard.write_script(home, "greet", f"echo '{json.dumps(greeting)}'")
    hooks = {
        event: [{"hooks": [{"type": "command", "command": command}]}]
        for event, command in [("SessionStart", "greet"), ("BeforeTool", "guard"), ("AfterAgent", "sweep")]
    }
    settings: Json = {
        "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        "privacy": {"usageStatisticsEnabled": False},
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "model": {"name": MODEL, "compressionThreshold": f"${{{THRESHOLD_VARIABLE}:-0.5}}"},
        "mcpServers": {orchard.MCP_SERVER: orchard.MCP_COMMAND},
        "hooks": hooks,
    }
    orchard.write(home / ".gemini/settings.json", settings)
    orchard.write(home / ".gemini/trustedFolders.json", {str(project): "TRUST_FOLDER"})
    return {"GOOGLE_GEMINI_BASE_URL": url, "GEMINI_API_KEY": "dummy", "GEMINI_CLI_NO_RELAUNCH": "true"}


def moves(project: Path) -> Moves:
    def read(file: str) -> Call:
        return call("read_file", {"file_path": file}, Row("read_file", "read", file=file))

    todos: Json = {"todos": [{"description": "PRIVATE", "status": "pending"}]}
    change: Json = {"file_path": "old.txt", "instruction": "PRIVATE", "old_string": "old", "new_string": "PRIVATE\nnew"}
    edited = Row("replace", "edit", file="old.txt", lines_added=2, lines_removed=1)
    failed = Row("run_shell_command", "shell", "failed", 3, orchard.FAILING_SHAPE, signature=orchard.FAILING_SIGNATURE)
    posted = Row(f"mcp__{orchard.MCP_SERVER}__post", "mcp", "failed", signature=orchard.MCP_ERROR)
    return Moves(
        plan=[reply("plan", call("write_todos", todos, Row("write_todos", "plan")))],
        read=[reply("read", read("old.txt"), read("trees.txt"))],
        edit=[reply("edit", call("replace", change, edited), shell("ls"))],
        failing_command=[reply("shell", call("run_shell_command", {"command": orchard.FAILING_COMMAND}, failed))],
        denied_command=[
            reply("shell", shell(orchard.DENIED_COMMAND, "blocked", None), shell(HOOKED_COMMAND, "blocked", None))
        ],
        failing_mcp_call=[reply("other", call(f"mcp_{orchard.MCP_SERVER}_post", {}, posted))],
        skill=[reply("other", call("activate_skill", {"name": orchard.SKILL}, Row("activate_skill", "skill")))],
        slow_command=[
            reply("shell", shell(orchard.SLOW_COMMAND, "failed", 2, is_background=True)),
            reply("wait", call("read_background_output", poll, Row("read_background_output", "shell"))),
            # Only this list tells how a command in the background has ended.
            reply("wait", call("list_background_processes", {}, Row("list_background_processes", "shell"))),
        ],
        delegate=[reply("dispatch", *(invoke(play, outcome) for play, outcome in CHILDREN.items()))],
        child_command=[reply("shell", shell(orchard.CHILD_COMMAND))],
        endless_command=[reply("shell", shell(orchard.ENDLESS_COMMAND, "unfinished", None))],
        approved_command=[reply("shell", shell(orchard.APPROVED_COMMAND))],
    )


def runs() -> list[Run]:
    return [
        Run("work", "work", 1, ["-y", "-p", prompt("work")]),
        Run("resumed", "work", 2, ["-y", "-r", "latest", "-p", prompt("resumed")], env={THRESHOLD_VARIABLE: "0.001"}),
        Run("open", "open", 1, ["-y", "-p", prompt("open")], "stays open"),
        Run("stranded", "stranded", 1, ["-y", "-p", prompt("stranded")], "stays open"),
        Run("approval", "approval", 1, ["-i", prompt("approval")], "is approved"),
        Run("refusal", "refusal", 1, ["-i", prompt("refusal")], "is refused"),
    ]


def own_plays() -> dict[str, Play]:
    done = call("complete_task", {"result": {"response": "PRIVATE"}}, Row("complete_task", "other"))
    snapshot = Reply(text="<state_snapshot>PRIVATE</state_snapshot>")
    return {
        # A subagent must end with this call.
        "survey": [reply("shell", shell(orchard.CHILD_COMMAND)), reply("other", done)],
        # The client asks for a summary, and then for a better one.
        "summary": [snapshot, snapshot],
        "stranded": [reply("dispatch", invoke("lost", "unfinished"))],
        "lost": [reply("shell", shell(orchard.ENDLESS_COMMAND, "unfinished", None))],
        "refusal": [reply("shell", shell(orchard.APPROVED_COMMAND, "refused", None))],
    }


CLIENT = Client(
    name="gemini",
    source="gemini",
    package="@google/gemini-cli",
    version="0.72.0",
    program="@google/gemini-cli/bundle/gemini.js",
    logs=[".gemini/tmp/*/chats/**/*.json*", ".gemini/tmp/*/.project_root"],
    child_agent=CHILD_AGENT,
    children={**CHILDREN, "lost": "unfinished"},
    errands={"distilling chat history": "summary", "Summarize the user's primary intent": "title"},
    unlogged=["summary", "title"],
    start_parts=[("instructions", "GEMINI.md")],
    lacks=["branch", "version", "compaction time", "approval time", "system prompt"],
    approval_question="Allow execution of",
    refusal_interrupts=True,
    quit_command="/quit",
    configure=configure,
    moves=moves,
    runs=runs(),
    own_plays=own_plays(),
)
