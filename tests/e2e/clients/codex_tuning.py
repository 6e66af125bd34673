"""Codex, as the trials of `whatif`, `tune` and `setup` run it."""

from pathlib import Path

import codex
import orchard
import workload
from replies import Call, Json, call
from terminal import ARROW_DOWN, Terminal
from tuning import Tuning


def configure(home: Path, url: str) -> dict[str, str]:
    project = home / orchard.NAME
    orchard.write(project / "AGENTS.md", orchard.INSTRUCTIONS)
    orchard.write(project / f".agents/skills/{orchard.SKILL}/SKILL.md", orchard.SKILL_TEXT)
    settings = f'model = "{codex.SCRIPTING_MODEL}"'
    return codex.connect(home, url, workload.UNUSED_SERVER, workload.SERVER_COMMAND, settings)


def outside_sandbox(command: str) -> Call:
    input: Json = {"cmd": command, "sandbox_permissions": "require_escalated", "justification": "It needs its cache."}
    return codex.script(call("exec_command", input))


def trust_hooks(terminal: Terminal) -> None:
    terminal.wait_for("Trust all and continue")
    terminal.wait(1)
    terminal.say(ARROW_DOWN)
    terminal.wait(3)


TUNING = Tuning(
    client=codex.CLIENT,
    configure=configure,
    user_settings=".codex/config.toml",
    headless=["exec"],
    asking=["--ask-for-approval", "on-request", "--sandbox", "workspace-write"],
    shell=lambda command: codex.script(codex.command(command)),
    guarded_shell=outside_sandbox,
    begin=trust_hooks,
    show_current=codex.script(call("mcp__retrolog__show", {"session": "current"})),
    summary_phrase="CONTEXT CHECKPOINT COMPACTION",
    summary_tokens=2_000,
)
