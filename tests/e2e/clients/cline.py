"""Cline's CLI. Only its terminal can resume, compact or fork a session."""

from pathlib import Path

import orchard
from client import CHILDREN, Client, Moves, Run
from replies import Call, Json, Outcome, Play, Reply, Row, call, reply
from scenario import prompt

CHILD_AGENT = "spawn_agent"
OWN_AGENT = "picker"
TEAMMATE = "gardener"
ASKING = ["--auto-approve", "false"]

# A hook in a file can only end the whole run, so a plugin denies the command.
PLUGIN = f"""
export default {{
  name: "no-felling",
  manifest: {{ capabilities: ["hooks"] }},
  hooks: {{ beforeTool: ({{ input }}) => ({{ skip: JSON.stringify(input).includes("{orchard.DENIED_COMMAND}") }}) }},
}};
"""


def shell(command: str, outcome: Outcome = "ok", exit_code: int | None = 0) -> Call:
    return call("run_commands", {"commands": [command]}, Row("run_commands", "shell", outcome, exit_code, command))


def spawn(play: str, outcome: Outcome) -> Call:
    return call(CHILD_AGENT, {"systemPrompt": "PRIVATE", "task": prompt(play)}, Row(CHILD_AGENT, "dispatch", outcome))


def todo(input: Json) -> Reply:
    return reply("plan", call("team_task", input, Row("team_task", "plan")))


ADD_TODO = todo({"action": "create", "title": "PRIVATE", "description": "PRIVATE"})
END_TODO = todo({"action": "complete", "taskId": "task_0001", "summary": "PRIVATE"})


def configure(home: Path, url: str) -> dict[str, str]:
    project, settings = home / orchard.NAME, home / ".cline/data/settings"
    orchard.write(project / "AGENTS.md", orchard.INSTRUCTIONS)
    orchard.write(project / f".cline/skills/{orchard.SKILL}/SKILL.md", orchard.SKILL_TEXT)
    orchard.write(project / ".cline/agents/picker.yml", f"---\nname: {OWN_AGENT}\ndescription: PRIVATE\n---\nPick.\n")
    orchard.write(project / ".cline/plugins/no-felling.js", PLUGIN)
    orchard.write(settings / "cline_mcp_settings.json", {"mcpServers": {orchard.MCP_SERVER: orchard.MCP_COMMAND}})
    access = {"provider": "anthropic", "apiKey": "dummy", "model": "claude-sonnet-4-6", "baseUrl": f"{url}/v1"}
    provider = {"settings": access, "updatedAt": "2026-01-01T00:00:00.000Z", "tokenSource": "manual"}
    providers: Json = {"version": 1, "lastUsedProvider": "anthropic", "providers": {"anthropic": provider}}
    orchard.write(settings / "providers.json", providers)
    return {"CLINE_NO_AUTO_UPDATE": "1", "CLINE_SESSION_BACKEND_MODE": "local", "CLINE_DISABLE_CLINE_PASS_NOTICE": "1"}


def moves(project: Path) -> Moves:
    def read(file: str) -> Call:
        return call("read_files", {"files": [{"path": str(project / file)}]}, Row("read_files", "read", file=file))

    change: Json = {"path": str(project / "old.txt"), "old_text": "old", "new_text": "PRIVATE\nnew"}
    edited = Row("editor", "edit", file="old.txt", lines_added=2, lines_removed=1)
    posted = Row(f"mcp__{orchard.MCP_SERVER}__post", "mcp", "failed", signature=orchard.MCP_ERROR)
    failed = Row("run_commands", "shell", "failed", 3, orchard.FAILING_SHAPE, signature=orchard.FAILING_SIGNATURE)
    listed = Row("run_commands", "shell", "ok", 0, "ls trees.txt")
    with_arguments = call("run_commands", {"commands": [{"command": "ls", "args": ["trees.txt"]}]}, listed)
    return Moves(
        plan=[ADD_TODO, END_TODO],
        read=[reply("read", read("old.txt"), read("trees.txt"))],
        edit=[reply("edit", call("editor", change, edited), with_arguments)],
        failing_command=[reply("shell", call("run_commands", {"commands": [orchard.FAILING_COMMAND]}, failed))],
        denied_command=[reply("shell", shell(orchard.DENIED_COMMAND, "blocked", None))],
        failing_mcp_call=[reply("other", call(f"{orchard.MCP_SERVER}__post", {}, posted))],
        skill=[reply("other", call("skills", {"skill": orchard.SKILL}, Row("skills", "skill")))],
        # The model has no tool that leaves a command in the background, or that polls one.
        slow_command=[reply("shell", shell(orchard.SLOW_COMMAND, "failed", 2))],
        delegate=[reply("dispatch", *(spawn(play, outcome) for play, outcome in CHILDREN.items()))],
        child_command=[reply("shell", shell(orchard.CHILD_COMMAND))],
        endless_command=[reply("shell", shell(orchard.ENDLESS_COMMAND, "unfinished", None))],
        approved_command=[reply("shell", shell(orchard.APPROVED_COMMAND))],
    )


def own_plays() -> dict[str, Play]:
    def hand_over(play: str, **more: str | bool) -> Reply:
        input: Json = {"agentId": TEAMMATE, "task": prompt(play), **more}
        return reply("dispatch", call("team_run_task", input, Row("team_run_task", "dispatch")))

    def other(tool: str, input: Json) -> Call:
        return call(tool, input, Row(tool, "other"))

    own_agent = f"subagent_{OWN_AGENT}"
    return {
        "team": [
            reply("dispatch", call(own_agent, {"prompt": prompt("picking")}, Row(own_agent, "dispatch"))),
            reply("other", other("team_spawn_teammate", {"agentId": TEAMMATE, "rolePrompt": "PRIVATE"})),
            hand_over("aside", runMode="async"),
            reply("wait", other("team_await_runs", {})),
            reply("other", other("team_send_message", {"toAgentId": TEAMMATE, "subject": "a", "body": "PRIVATE"})),
            hand_over("further", continueConversation=True),
            # The client answers an early end with a reminder of what is left to do.
            ADD_TODO,
            Reply(),
            END_TODO,
        ],
        "aside": [reply("shell", shell("sleep 2"))],
        "lost": [reply("dispatch", spawn("astray", "unfinished"))],
        "astray": [reply("shell", shell(orchard.ENDLESS_COMMAND, "unfinished", None))],
        "alone": [reply("answer", call("submit_and_exit", {"summary": "PRIVATE words on pears", "verified": True}))],
        "planned": [reply("shell", shell("rm old.txt", "blocked", None))],
        "unasked": [reply("shell", shell(orchard.APPROVED_COMMAND, "blocked", None))],
        "refusal": [reply("shell", shell(orchard.APPROVED_COMMAND, "refused", None))],
    }


def runs() -> list[Run]:
    def headless(play: str, *words: str) -> Run:
        return Run(play, play, 1, [*words, prompt(play)])

    def reopened(play: str, session: str, turn: int, *dialogue: tuple[str, str]) -> Run:
        latest = [("What can I do for you?", "/history"), ("Session History", "")]
        return Run(play, session, turn, ["-i"], dialogue=[*latest, *dialogue])

    answered = "</summary>"
    fork = [(answered, "/fork"), ("Create a fork", "y")]
    return [
        headless("work", "--act"),
        reopened("summary", "work", 1, (answered, "/compact"), ("(manual)", "/quit")),
        reopened("resumed", "work", 2, (answered, prompt("resumed")), (answered, "/quit")),
        reopened("forked", "forked", 3, *fork, ("Forked", prompt("forked")), (answered, "/quit")),
        headless("team", "--act"),
        headless("alone", "--yolo"),
        headless("planned", "--plan"),
        headless("unasked", *ASKING),
        Run("open", "open", 1, ["--act", prompt("open")], "stays open"),
        Run("lost", "lost", 1, ["--act", prompt("lost")], "stays open"),
        Run("approval", "approval", 1, ["-i", *ASKING, prompt("approval")], "is approved"),
        Run("refusal", "refusal", 1, ["-i", *ASKING, prompt("refusal")], "is refused"),
    ]


CLIENT = Client(
    name="cline",
    source="cline",
    package="cline",
    version="3.0.76",
    program="@cline/cli-linux-*/bin/cline",
    logs=[".cline/data/sessions/*/*.json"],
    child_agent=CHILD_AGENT,
    children={**CHILDREN, "picking": "ok", "aside": "ok", "further": "ok", "astray": "unfinished"},
    other_agents={"picking": OWN_AGENT, "aside": TEAMMATE, "further": TEAMMATE},
    errands={"Summarize this session": "summary"},
    # A child's file stays empty until the child ends.
    unlogged=["summary", "astray"],
    lacks=["compaction time", "approval time"],
    approval_question="Approve tool call?",
    refusal_keys="n",
    quit_command="/quit",
    configure=configure,
    moves=moves,
    runs=runs(),
    own_plays=own_plays(),
)
