"""What the mock's model says, together with the rows that retrolog must make of it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Literal

Json = dict[str, object]
Kind = Literal["read", "edit", "shell", "search", "web", "dispatch", "mcp", "skill", "plan", "other"]
Outcome = Literal["ok", "failed", "refused", "blocked", "killed", "unfinished"]
Purpose = Literal["answer", "edit", "shell", "read", "dispatch", "plan", "wait", "other"]

# Text is the input of a free-form tool.
Input = Json | str


@dataclass(frozen=True)
class Row:
    """A row of `tool_calls`. Its file is named without a folder, and `*` stands for a random id."""

    tool: str
    kind: Kind
    outcome: Outcome = "ok"
    exit_code: int | None = None
    command: str | None = None
    file: str | None = None
    lines_added: int | None = None
    lines_removed: int | None = None
    signature: str | None = None


@dataclass(frozen=True)
class Call:
    """A call of a tool. Its input may depend on the conversation so far, which is given as JSON."""

    name: str
    input: Input | Callable[[str], Input]
    rows: list[Row]
    fields: Mapping[str, str] = field(default_factory=dict)

    def input_after(self, conversation: str) -> Input:
        return self.input(conversation) if callable(self.input) else self.input


@dataclass(frozen=True)
class Reply:
    """One response. Without calls it is an answer in words."""

    purpose: Purpose = "answer"
    calls: tuple[Call, ...] = ()
    extra_input: int = 0
    text: str = ""
    output: int | None = None
    """Without a count, the mock picks one that no other response has, so that this one can be found again."""


@dataclass(frozen=True)
class Outage:
    """The API refuses this request of a play, and every later one."""


Play = list[Reply | Outage]

# A model gives the reply to a step of a play.
Model = Callable[[str, int], Reply | Outage]


def reply(purpose: Purpose, *calls: Call) -> Reply:
    return Reply(purpose, calls)


def call(name: str, input: Input | Callable[[str], Input], *rows: Row, **fields: str) -> Call:
    return Call(name, input, list(rows), fields)


def reply_at(plays: Mapping[str, Play], play: str, step: int) -> Reply | Outage:
    """Steps count from 1. After a play's last one, the model answers in words."""
    replies = plays.get(play, [])
    return replies[step - 1] if step <= len(replies) else Reply()
