"""What OpenCode's major versions have in common. Their clients are in opencode1.py and opencode2.py."""

import json
import sys
from pathlib import Path

import ledger_server
import orchard
from client import Run
from replies import Call, Json, Reply, Row, call
from scenario import prompt

CHILD_AGENT = "general"
MODEL = "claude-sonnet-4-6"
QUESTION = "Permission required"
REFUSED_COMMAND = f"{orchard.APPROVED_COMMAND} quince"
COMMAND_RULES = {"*": "allow", orchard.DENIED_COMMAND: "deny", f"{orchard.APPROVED_COMMAND} *": "ask"}

# The config holds keys beside the names of the servers, so they are marked as text that must not reach the store.
API_KEY = f"{orchard.PRIVATE}-key"
SERVER: Json = {
    "type": "local",
    "command": [sys.executable, ledger_server.__file__],
    "environment": {"LEDGER_TOKEN": API_KEY},
}

POSTED = Row(f"mcp__{orchard.MCP_SERVER}__post", "mcp", "failed", signature=orchard.MCP_ERROR)
EDITED = Row("edit", "edit", file="old.txt", lines_added=2, lines_removed=1)

# This much input fills the context, so that the client compacts it before its next request.
FULL_CONTEXT = 100_000

# The model goes on from the summary, which therefore names the play. 2.x insists on these headings.
HEADINGS = ["Objective", "Requirements", "Decisions", "Work State", "Next Move", "Relevant Files"]
SUMMARY = Reply(text="".join(f"## {heading}\n- {prompt('work')}\n" for heading in HEADINGS))


def logs(name: str) -> list[str]:
    return [f".local/share/{name}/{name}.db*", f".config/{name}/{name}.jsonc"]


def set_up(name: str, home: Path, url: str, config: Json) -> dict[str, str]:
    """Writes the project's files and the config of a client, and gives its environment."""
    project = home / orchard.NAME
    orchard.write(project / "AGENTS.md", orchard.INSTRUCTIONS)
    orchard.write(project / f".{name}/skills/{orchard.SKILL}/SKILL.md", orchard.SKILL_TEXT)
    provider = {
        "npm": "@ai-sdk/anthropic",
        "options": {"baseURL": f"{url}/v1", "apiKey": API_KEY},
        "models": {MODEL: {"limit": {"context": FULL_CONTEXT, "output": 8000}}},
    }
    config = {"model": f"anthropic/{MODEL}", "provider": {"anthropic": provider}, **config}
    orchard.write(home / f".config/{name}/{name}.jsonc", f"// The model is a mock.\n{json.dumps(config)}")
    return {f"{name.upper()}_DISABLE_{work}": "1" for work in ["AUTOUPDATE", "MODELS_FETCH"]}


def todo() -> Call:
    todos = [{"content": "PRIVATE", "status": "pending", "priority": "low"}]
    return call("todowrite", {"todos": todos}, Row("todowrite", "plan"))


def failing(tool: str) -> Call:
    row = Row(tool, "shell", "failed", 3, orchard.FAILING_SHAPE, signature=orchard.FAILING_SIGNATURE)
    return call(tool, {"command": orchard.FAILING_COMMAND}, row)


def runs(name: str) -> list[Run]:
    def headless(play: str, *words: str) -> list[str]:
        return ["run", *words, prompt(play)]

    # In 1.x, subagents in the background and scripts are experiments that have to be switched on.
    prefix = f"{name.upper()}_EXPERIMENTAL"
    return [
        Run("work", "work", 1, headless("work")),
        Run("resumed", "work", 2, headless("resumed", "--continue")),
        Run("forked", "forked", 3, headless("forked", "--continue", "--fork")),
        Run("detached", "detached", 1, headless("detached"), env={f"{prefix}_BACKGROUND_SUBAGENTS": "true"}),
        Run("scripted", "scripted", 1, headless("scripted"), env={f"{prefix}_CODE_MODE": "true"}),
        Run("unattended", "unattended", 1, headless("unattended")),
        Run("approval", "approval", 1, ["--prompt", prompt("approval")], "is approved"),
        Run("refusal", "refusal", 1, ["--prompt", prompt("refusal")], "is refused"),
        Run("open", "open", 1, headless("open"), "stays open"),
        Run("deserted", "deserted", 1, headless("deserted"), "stays open"),
    ]
