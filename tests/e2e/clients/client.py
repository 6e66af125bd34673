"""What the scenario needs to know of a client."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from replies import Outcome, Play, Reply

# This folder of a kept home has the logs as they were after each run.
STAGES = "stages"

# The mock's collector writes this file, and a client that writes telemetry itself writes beside it.
TELEMETRY = "telemetry"
TELEMETRY_FILES = f"{TELEMETRY}/*"
OTLP_FILE = f"{TELEMETRY}/otlp.jsonl"

# Each subagent's play, and how its dispatch ends.
CHILDREN: Mapping[str, Outcome] = {"survey": "ok", "doomed": "failed"}

# A fact that is nowhere in some clients' files. The checks then expect no value for it.
Lack = Literal[
    "branch",
    "version",
    "api errors",
    "compaction time",
    "approval time",
    "hook output",
    "system prompt",
    "counts of open calls",
]


@dataclass(frozen=True)
class Run:
    """One start of the client. `session` is the play that began its session, and `turn` counts that one's prompts."""

    play: str
    session: str
    turn: int
    words: Sequence[str]
    ending: Literal["exits", "stays open", "is approved", "is refused"] = "exits"
    env: Mapping[str, str] = field(default_factory=dict)
    dialogue: Sequence[tuple[str, str]] = ()
    """For a run in a terminal: words that it shows, each with the line that a person then types. The last line quits."""

    @property
    def asks(self) -> bool:
        """Whether it runs in a terminal, and asks a person to allow a command."""
        return self.ending in ("is approved", "is refused")


@dataclass(frozen=True)
class Moves:
    """How a client's model takes each step of the scenario. A step that the client does not allow is empty."""

    plan: list[Reply]
    read: list[Reply]
    edit: list[Reply]
    failing_command: list[Reply]
    denied_command: list[Reply]
    failing_mcp_call: list[Reply]
    skill: list[Reply]
    slow_command: list[Reply]
    delegate: list[Reply]
    child_command: list[Reply]
    endless_command: list[Reply]
    approved_command: list[Reply]
    last_answer: Reply = field(default_factory=Reply)


@dataclass(frozen=True, kw_only=True)
class Client:
    name: str
    source: str
    """The source that retrolog reads it with."""
    package: str
    version: str
    newest: str = "latest"
    """The tag or range of its newest version in npm."""
    extensions: Mapping[str, str] = field(default_factory=dict)
    """Packages that are installed beside it, with their versions."""
    program: str
    """A pattern for the program's path in node_modules."""
    logs: list[str]
    """Patterns for the files in the home that hold its sessions."""
    copies: Sequence[str] = ()
    """Patterns for those among them that only repeat others, and must not be read."""
    child_agent: str
    children: Mapping[str, Outcome] = field(default_factory=lambda: CHILDREN)
    other_agents: Mapping[str, str] = field(default_factory=dict)
    """The plays that another agent than `child_agent` takes, and that agent. An errand among them is in no turn."""
    configure: Callable[[Path, str], dict[str, str]]
    """Writes its settings into a home, for the mock at a URL, and gives its environment."""
    moves: Callable[[Path], Moves]
    """Its steps in the project at a path."""
    runs: list[Run]
    own_plays: Mapping[str, Play] = field(default_factory=dict)
    """Plays for what only this client does."""
    errands: Mapping[str, str] = field(default_factory=dict)
    """A phrase of each request that the client makes for itself, and the play that it counts as."""
    unlogged: Sequence[str] = ()
    """The errands, and the plays of children, that its transcripts leave out."""
    side_threads: Mapping[str, str] = field(default_factory=dict)
    """The errands that it logs in a thread of their own, outside any turn, and that thread's name as an agent."""
    start_parts: Sequence[tuple[str, str | None]] = ()
    """The kinds and names of the project's parts that it itemises in a session's start."""
    plan_windows: Sequence[tuple[int, int]] = ()
    """The length in seconds and the use in percent of each of the plan's windows that it logs."""
    lacks: Sequence[Lack] = ()
    has_telemetry: bool = False
    logs_hook_time: bool = False
    approval_question: str = ""
    """Words that its terminal shows when it asks whether a command may run."""
    refusal_keys: str = "\x1b"
    """What a person presses to say no to that question."""
    refusal_interrupts: bool = False
    """True if that also ends the turn, and is logged as an interruption."""
    quit_command: str = "/exit"
