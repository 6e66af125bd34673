"""Codex, with one model that calls its tools from scripts and one that calls them directly."""

import json
import re
from pathlib import Path

import orchard
from api_responses import PLAN_USED_PERCENT, PLAN_WINDOW_MINUTES
from client import CHILDREN, Client, Moves, Run
from replies import Call, Json, Outcome, Play, Reply, Row, call, reply
from scenario import prompt

SCRIPTING_MODEL = "gpt-6.2-sol"
DIRECT_MODEL = "gpt-5.5"

# A context of this size makes Codex compact it.
FULL_CONTEXT = 90_000

CONFIG = """
model_provider = "mock"
approval_policy = "never"
sandbox_mode = "danger-full-access"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
features = {{ apps = false, plugins = false }}
projects.{project}.trust_level = "trusted"
mcp_servers.{server} = {{ command = {command}, args = {args}, required = true }}
{settings}

[model_providers.mock]
name = "mock"
base_url = "{url}/v1"
env_key = "MOCK_API_KEY"
request_max_retries = 0
stream_max_retries = 0
"""

SETTINGS = f"""
compact_prompt = "play:summary"
model_auto_compact_token_limit = {FULL_CONTEXT}
tools.update_plan.enabled = true
"""

MCP_TOOL = f"mcp__{orchard.MCP_SERVER}__post"
PLAN: Json = {"plan": [{"step": "PRIVATE", "status": "pending"}]}
SLOW: Json = {"cmd": orchard.SLOW_COMMAND, "yield_time_ms": 250}
FAILED_ROW = Row("exec_command", "shell", "failed", 3, orchard.FAILING_SHAPE, signature=orchard.FAILING_SIGNATURE)
SLOW_ROW = Row("exec_command", "shell", "failed", 2, orchard.SLOW_COMMAND)
POLL_ROW = Row("write_stdin", "shell")
MCP_ROW = Row(MCP_TOOL, "mcp", "failed", signature=orchard.MCP_ERROR)


def patch(*lines: str) -> str:
    return "\n".join(["*** Begin Patch", *lines, "*** End Patch"])


def patched(file: str, added: int, removed: int) -> Row:
    return Row("apply_patch", "edit", file=file, lines_added=added, lines_removed=removed)


def command(cmd: str, outcome: Outcome = "ok") -> Call:
    return call("exec_command", {"cmd": cmd}, Row("exec_command", "shell", outcome, command=cmd))


def script(*calls: Call, header: str = "") -> Call:
    def code(conversation: str) -> str:
        inputs = [(call.name, json.dumps(call.input_after(conversation))) for call in calls]
        return header + "".join(f"text(await tools.{tool}({input}));" for tool, input in inputs)

    return call("exec", code, *(row for call in calls for row in call.rows))


def unreported(cmd: str, outcome: Outcome) -> Call:
    """Codex reports a script's command only when it has run to its end, so the row is named after the script."""
    return script(call("exec_command", {"cmd": cmd}, Row("exec", "shell", outcome, command=cmd)))


def poll(conversation: str) -> Json:
    return {"session_id": int(re.findall(r'session(?: ID |_id\\*":)(\d+)', conversation)[-1]), "yield_time_ms": 30_000}


def wait_for_script(conversation: str) -> Json:
    return {"cell_id": re.findall(r"cell ID (\w+)", conversation)[-1], "yield_time_ms": 30_000}


def collaborate(tool: str, input: Json, outcome: Outcome = "ok") -> Call:
    return call(tool, input, Row(tool, "dispatch", outcome), namespace="collaboration")


def connect(home: Path, url: str, server: str, server_command: Json, settings: str) -> dict[str, str]:
    quoted = {key: json.dumps(value) for key, value in {**server_command, "project": str(home / orchard.NAME)}.items()}
    orchard.write(home / ".codex/config.toml", CONFIG.format(server=server, url=url, settings=settings, **quoted))
    return {"MOCK_API_KEY": "dummy"}


def configure(home: Path, url: str) -> dict[str, str]:
    project = home / orchard.NAME
    orchard.write(project / "AGENTS.md", orchard.INSTRUCTIONS)
    orchard.write(project / f".agents/skills/{orchard.SKILL}/SKILL.md", orchard.SKILL_TEXT)
    orchard.write(home / ".codex/hooks.json", {"hooks": orchard.HOOKS})
    decisions = {orchard.DENIED_COMMAND: "forbidden", orchard.APPROVED_COMMAND: "prompt"}
    rules = [f'prefix_rule(pattern={words.split()}, decision="{what}")\n' for words, what in decisions.items()]
    orchard.write(home / ".codex/rules/default.rules", "".join(rules))
    return connect(home, url, orchard.MCP_SERVER, orchard.MCP_COMMAND, SETTINGS)


def moves(project: Path) -> Moves:
    two_files = patch("*** Add File: pear.txt", "+PRIVATE", "+b", "*** Update File: old.txt", "@@", "-old", "+new")
    misfit = patch("*** Update File: absent.txt", "@@", "-a", "+b")
    failing = call("exec_command", {"cmd": orchard.FAILING_COMMAND}, FAILED_ROW)
    edit = call("apply_patch", two_files, patched("old.txt", 1, 1), patched("pear.txt", 2, 0))
    failing_edit = call("apply_patch", misfit, Row("apply_patch", "edit", "failed", file="absent.txt"))
    outlasting = call("exec_command", {**SLOW, "yield_time_ms": 30_000}, SLOW_ROW)
    spawns = [collaborate("spawn_agent", {"task_name": play, "message": prompt(play)}) for play in CHILDREN]
    return Moves(
        plan=[reply("plan", script(call("update_plan", PLAN, Row("update_plan", "plan"))))],
        read=[reply("shell", script(command("cat old.txt"), command("cat trees.txt")))],
        edit=[
            reply("edit", script(failing, edit, call(MCP_TOOL, {}, MCP_ROW))),
            reply("edit", script(failing_edit)),
        ],
        failing_command=[reply("shell", script(failing))],
        denied_command=[reply("shell", unreported(orchard.DENIED_COMMAND, "blocked"))],
        failing_mcp_call=[reply("other", script(call(MCP_TOOL, {}, MCP_ROW)))],
        skill=[reply("shell", script(command(f"cat .agents/skills/{orchard.SKILL}/SKILL.md")))],
        # First the command outlasts its wait, and then a script does.
        slow_command=[
            reply("shell", script(call("exec_command", SLOW, SLOW_ROW))),
            reply("wait", script(call("write_stdin", poll, POLL_ROW))),
            reply("shell", script(outlasting, header='// @exec: {"yield_time_ms": 250}\n')),
            reply("wait", call("wait", wait_for_script, Row("wait", "shell"))),
        ],
        # `wait_agent` returns when either child ends, so the lead then gives the other one time.
        delegate=[
            reply("dispatch", *spawns),
            reply("wait", collaborate("wait_agent", {"timeout_ms": 10_000})),
            reply("shell", script(command("sleep 3"))),
        ],
        child_command=[reply("shell", script(command(orchard.CHILD_COMMAND)))],
        endless_command=[reply("shell", unreported(orchard.ENDLESS_COMMAND, "unfinished"))],
        approved_command=[reply("shell", script(command(orchard.APPROVED_COMMAND)))],
        last_answer=Reply(extra_input=FULL_CONTEXT),
    )


def own_plays() -> dict[str, Play]:
    # Some providers number the calls of each response.
    first = {"call_id": "call_0"}
    return {
        "refusal": [reply("shell", script(command(orchard.APPROVED_COMMAND, "refused")))],
        "direct": [
            reply("plan", call("update_plan", PLAN, Row("update_plan", "plan"))),
            reply("shell", call("exec_command", {"cmd": orchard.FAILING_COMMAND}, FAILED_ROW, **first)),
            reply("shell", command(orchard.DENIED_COMMAND, "blocked")),
            reply("edit", call("apply_patch", patch("*** Delete File: pear.txt"), patched("pear.txt", 0, 2))),
            reply("other", call("post", {}, MCP_ROW, namespace=f"mcp__{orchard.MCP_SERVER}", **first)),
            reply("shell", call("exec_command", SLOW, SLOW_ROW, **first)),
            reply("wait", call("write_stdin", poll, POLL_ROW)),
        ],
    }


def runs() -> list[Run]:
    scripting = ["--dangerously-bypass-hook-trust", "--model", SCRIPTING_MODEL]
    direct = ["--dangerously-bypass-hook-trust", "--model", DIRECT_MODEL]
    asking = [*scripting, "--ask-for-approval", "on-request"]
    return [
        Run("work", "work", 1, ["exec", *scripting, prompt("work")]),
        Run("resumed", "work", 2, ["exec", *scripting, "resume", "--last", prompt("resumed")]),
        Run("direct", "direct", 1, ["exec", *direct, prompt("direct")]),
        Run("open", "open", 1, ["exec", *scripting, prompt("open")], "stays open"),
        Run("approval", "approval", 1, [*asking, prompt("approval")], "is approved"),
        Run("refusal", "refusal", 1, [*asking, prompt("refusal")], "is refused"),
    ]


CLIENT = Client(
    name="codex",
    source="codex",
    package="@openai/codex",
    version="0.177.4",
    program="@openai/codex-linux-*/vendor/*/bin/codex",
    logs=[".codex/sessions/**/*.jsonl"],
    child_agent="default",
    errands={"Generate a concise": "title"},
    unlogged=["title"],
    start_parts=[("instructions", "AGENTS.md"), ("skill", orchard.SKILL), ("mcp", orchard.MCP_SERVER)],
    plan_windows=[(PLAN_WINDOW_MINUTES * 60, PLAN_USED_PERCENT)],
    approval_question="Would you like to run the following command?",
    refusal_interrupts=True,
    configure=configure,
    moves=moves,
    runs=runs(),
    own_plays=own_plays(),
)
