"""OpenCode 1.x, which logs an MCP tool under a name that only its config explains."""

from functools import partial
from pathlib import Path

import opencode
import orchard
from client import CHILDREN, Client, Moves
from opencode import CHILD_AGENT
from replies import Call, Json, Outcome, Play, Reply, Row, call, reply
from scenario import prompt


def bash(command: str, outcome: Outcome = "ok", exit_code: int | None = 0, **more: object) -> Call:
    return call("bash", {"command": command, **more}, Row("bash", "shell", outcome, exit_code, command))


def task(play: str, outcome: Outcome, **more: object) -> Call:
    input: Json = {"description": play, "prompt": prompt(play), "subagent_type": CHILD_AGENT, **more}
    return call("task", input, Row("task", "dispatch", outcome))


def configure(name: str, home: Path, url: str) -> dict[str, str]:
    config: Json = {
        "mcp": {orchard.MCP_SERVER: opencode.SERVER},
        "snapshot": False,
        "permission": {"bash": opencode.COMMAND_RULES},
    }
    # The client lists a skill's other files with ripgrep, which it would download. This skill has none.
    orchard.write_script(home, "rg", "exit 1")
    # The client loads its list of all models only after it has logged the prompt, which would count as the model's time.
    orchard.write(home / "models.json", {})
    return {**opencode.set_up(name, home, url, config), f"{name.upper()}_MODELS_PATH": str(home / "models.json")}


def moves(project: Path) -> Moves:
    def read(file: str) -> Call:
        return call("read", {"filePath": str(project / file)}, Row("read", "read", file=file))

    change: Json = {"filePath": str(project / "old.txt"), "oldString": "old", "newString": "PRIVATE\nnew"}
    return Moves(
        plan=[reply("plan", opencode.todo())],
        read=[reply("read", read("old.txt"), read("trees.txt"))],
        edit=[reply("edit", call("edit", change, opencode.EDITED), bash("ls"))],
        failing_command=[reply("shell", opencode.failing("bash"))],
        denied_command=[reply("shell", bash(orchard.DENIED_COMMAND, "blocked", None))],
        failing_mcp_call=[reply("other", call(f"{orchard.MCP_SERVER}_post", {}, opencode.POSTED))],
        skill=[reply("other", call("skill", {"name": orchard.SKILL}, Row("skill", "skill")))],
        # No command can be left running, so the slow one runs into its time limit.
        slow_command=[reply("shell", bash(orchard.SLOW_COMMAND, "failed", None, timeout=1000))],
        delegate=[Reply("dispatch", tuple(task(*child) for child in CHILDREN.items()), opencode.FULL_CONTEXT)],
        child_command=[reply("shell", bash(orchard.CHILD_COMMAND))],
        endless_command=[reply("shell", bash(orchard.ENDLESS_COMMAND, "unfinished", None))],
        approved_command=[reply("shell", bash(orchard.APPROVED_COMMAND))],
    )


def own_plays() -> dict[str, Play]:
    return {
        "summary": [opencode.SUMMARY],
        "forked": [reply("shell", bash("ls"))],
        "detached": [
            reply("dispatch", task("errand", "ok", background=True)),
            reply("shell", bash(orchard.SLOW_COMMAND, "failed", 2)),
        ],
        "errand": [reply("shell", bash(orchard.CHILD_COMMAND))],
        "scripted": [reply("other", call("execute", {"code": "return await tools.ledger.post({})"}, opencode.POSTED))],
        "unattended": [reply("shell", bash(opencode.REFUSED_COMMAND, "blocked", None))],
        "refusal": [reply("shell", bash(opencode.REFUSED_COMMAND, "refused", None))],
        "deserted": [reply("shell", bash("ls")), reply("dispatch", task("stuck", "unfinished"))],
        "stuck": [reply("shell", bash("ls")), reply("shell", bash(orchard.ENDLESS_COMMAND, "unfinished", None))],
    }


CLIENT = Client(
    name="opencode1",
    source="opencode",
    package="opencode-ai",
    version="1.19.5",
    newest="1",
    program="opencode-linux-*64/bin/opencode",
    logs=opencode.logs("opencode"),
    child_agent=CHILD_AGENT,
    children={**CHILDREN, "errand": "ok", "stuck": "unfinished"},
    errands={"You are a title generator": "title", "Create a new anchored summary": "summary"},
    unlogged=["title"],
    lacks=["branch", "approval time", "counts of open calls"],
    approval_question=opencode.QUESTION,
    configure=partial(configure, "opencode"),
    moves=moves,
    runs=opencode.runs("opencode"),
    own_plays=own_plays(),
)
