"""OpenCode 2.x, whose model calls MCP tools from scripts."""

from dataclasses import replace
from pathlib import Path

import opencode
import orchard
from client import CHILDREN, Client, Moves
from opencode import CHILD_AGENT
from replies import Call, Json, Outcome, Play, Reply, Row, call, reply
from scenario import prompt

POST = f"tools.{orchard.MCP_SERVER}.post({{}})"
RESOURCES = "tools.opencode.list_mcp_resources({})"


def shell(command: str, outcome: Outcome = "ok", exit_code: int | None = 0, **more: object) -> Call:
    return call("shell", {"command": command, **more}, Row("shell", "shell", outcome, exit_code, command))


def subagent(play: str, outcome: Outcome, **more: object) -> Call:
    input: Json = {"description": play, "prompt": prompt(play), "agent": CHILD_AGENT, **more}
    return call("subagent", input, Row("subagent", "dispatch", outcome))


def script(code: str, *rows: Row) -> Call:
    return call("execute", {"code": code}, *rows)


def configure(home: Path, url: str) -> dict[str, str]:
    direct = {**opencode.SERVER, "codemode": False}
    servers = {orchard.MCP_SERVER: opencode.SERVER, "safe": opencode.SERVER, "day.book": direct}
    config: Json = {
        "mcp": {"servers": servers},
        "permission": {"bash": opencode.COMMAND_RULES, "safe_post": "ask"},
        # A terminal that takes the prompt before the config has loaded would choose a model of the client's makers.
        "enabled_providers": ["anthropic"],
        "agent": {"build": {"model": f"anthropic/{opencode.MODEL}"}},
        "experimental": {"todo": True},
    }
    return opencode.set_up("opencode", home, url, config)


def moves(project: Path) -> Moves:
    def read(file: str) -> Call:
        return call("read", {"path": str(project / file)}, Row("read", "read", file=file))

    change: Json = {"path": str(project / "old.txt"), "oldString": "old", "newString": "PRIVATE\nnew"}
    return Moves(
        plan=[reply("plan", opencode.todo())],
        read=[reply("read", read("old.txt"), read("trees.txt"))],
        edit=[reply("edit", call("edit", change, opencode.EDITED), shell("ls"))],
        failing_command=[reply("shell", opencode.failing("shell"))],
        denied_command=[reply("shell", shell(orchard.DENIED_COMMAND, "blocked", None))],
        failing_mcp_call=[reply("other", script(f"return await {POST}", opencode.POSTED))],
        skill=[reply("other", call("skill", {"id": orchard.SKILL}, Row("skill", "skill")))],
        # No tool waits for a command. The model is told of its end while it does something else.
        slow_command=[
            reply("shell", shell(orchard.SLOW_COMMAND, "failed", 2, background=True)),
            reply("shell", shell(f"{orchard.SLOW_COMMAND} late", "failed", 2)),
        ],
        delegate=[Reply("dispatch", tuple(subagent(*child) for child in CHILDREN.items()), opencode.FULL_CONTEXT)],
        child_command=[reply("shell", shell(orchard.CHILD_COMMAND))],
        endless_command=[reply("shell", shell(orchard.ENDLESS_COMMAND, "unfinished", None))],
        approved_command=[reply("shell", shell(orchard.APPROVED_COMMAND))],
    )


def own_plays() -> dict[str, Play]:
    caught = replace(opencode.POSTED, signature=None)
    listed = Row("opencode.list_mcp_resources", "other")
    thrown = Row("execute", "other", "failed", signature="Error: no pears")
    return {
        "summary": [opencode.SUMMARY],
        "forked": [reply("shell", shell("ls"))],
        "detached": [
            reply("dispatch", subagent("errand", "ok", background=True)),
            reply("shell", shell(orchard.SLOW_COMMAND, "failed", 2)),
        ],
        "errand": [reply("shell", shell(orchard.CHILD_COMMAND))],
        "scripted": [
            reply("other", script(f"await {POST}.catch(() => 0); await {RESOURCES}", caught, listed)),
            reply("other", script("return 1 + 1", Row("execute", "other"))),
            reply("other", script(f"await {RESOURCES}; throw new Error('no pears')", listed, thrown)),
            reply("other", script(f"console.log('error: PRIVATE'); await {POST}", opencode.POSTED)),
            reply("other", call("day_book_post", {}, replace(opencode.POSTED, tool="mcp__day_book__post"))),
            reply("other", script("await tools.safe.post({})", Row("mcp__safe__post", "mcp", "blocked"))),
            reply("shell", shell(orchard.SLOW_COMMAND, "failed", None, timeout=1000)),
        ],
        "unattended": [reply("shell", shell(opencode.REFUSED_COMMAND, "blocked", None))],
        "refusal": [reply("shell", shell(opencode.REFUSED_COMMAND, "refused", None))],
        "deserted": [reply("shell", shell("ls")), reply("dispatch", subagent("stuck", "unfinished"))],
        "stuck": [reply("shell", shell("ls")), reply("shell", shell(orchard.ENDLESS_COMMAND, "unfinished", None))],
    }


CLIENT = Client(
    name="opencode2",
    source="opencode",
    package="@opencode/cli",
    version="2.2.5",
    program="@opencode/cli-linux-*64/bin/opencode",
    logs=opencode.logs("opencode"),
    child_agent=CHILD_AGENT,
    children={**CHILDREN, "errand": "ok", "stuck": "unfinished"},
    errands={"You name conversations": "title", "You MUST summarize the conversation above": "summary"},
    unlogged=["title"],
    lacks=["branch", "approval time", "counts of open calls"],
    approval_question=opencode.QUESTION,
    configure=configure,
    moves=moves,
    runs=opencode.runs("opencode"),
    own_plays=own_plays(),
)
