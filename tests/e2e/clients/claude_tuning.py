"""Claude Code, as the trials of `whatif`, `tune` and `setup` run it."""

from pathlib import Path

import claude
import orchard
import workload
from replies import call
from scenario import prompt
from tuning import Tuning

AGENT = "surveyor"
AGENT_TEXT = f"---\nname: {AGENT}\ndescription: Surveys the trees.\n---\n\nRead the notes on each tree.\n"
CHEAPER_MODEL = "claude-sonnet-5-6"


def configure(home: Path, url: str) -> dict[str, str]:
    project = home / orchard.NAME
    orchard.write(project / "CLAUDE.md", orchard.INSTRUCTIONS)
    orchard.write(project / f".claude/skills/{orchard.SKILL}/SKILL.md", orchard.SKILL_TEXT)
    orchard.write(project / f".claude/agents/{AGENT}.md", AGENT_TEXT)
    orchard.write(project / ".claude/settings.json", {"permissions": {"deny": [f"Bash({orchard.DENIED_COMMAND})"]}})
    # Without tool search, every tool's schema is in every request, so the unused server shows in the bill.
    return claude.connect(home, url, {workload.UNUSED_SERVER: workload.SERVER_COMMAND}) | {
        "ENABLE_TOOL_SEARCH": "false"
    }


TUNING = Tuning(
    client=claude.CLIENT,
    configure=configure,
    user_settings=".claude/settings.json",
    headless=["-p"],
    asking=["--permission-mode", "default"],
    shell=claude.bash,
    guarded_shell=claude.bash,
    begin=lambda terminal: terminal.wait_for("no calls yet"),
    show_current=call("mcp__retrolog__show", {"session": "current"}),
    delegate=call(
        "Agent",
        {"description": AGENT, "prompt": prompt(workload.CHILD), "subagent_type": AGENT, "run_in_background": False},
    ),
    summary_phrase=claude.SUMMARY_PHRASE,
    summary_tokens=11_000,
    own_levers=[f"model:{AGENT}={CHEAPER_MODEL}"],
    has_cache_lifetime=True,
)
