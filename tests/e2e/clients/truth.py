"""What happened in a kept home, worked out from the scenario and from what the mock served."""

from dataclasses import dataclass, replace
from pathlib import Path

import logs
import scenario
import served
from client import TELEMETRY_FILES, Client
from replies import Purpose, Reply, Row, reply_at
from served import Served
from wire import Tokens


@dataclass(frozen=True)
class Event:
    """A response, with its place in the scenario."""

    served: Served
    request: Path
    reply: Reply
    session: str
    turn: int
    agent: str
    is_errand: bool
    """True for a call that the client made for itself, outside the conversation."""
    is_logged: bool
    is_exported: bool
    """True when the telemetry has its id."""
    is_counted: bool
    """False when the client was waiting for its tools to log its counts. They are then zero here."""

    @property
    def name(self) -> str:
        return f"{self.served.play} {self.served.step}"

    @property
    def known_as(self) -> str | None:
        """Rows are traced to a response by its output count."""
        return self.name if self.is_counted else None

    @property
    def purpose(self) -> Purpose:
        """A summary or a title is written in words, but answers nobody."""
        return "other" if self.is_errand else self.reply.purpose

    @property
    def rows(self) -> list[Row]:
        return [row for call in self.reply.calls for row in call.rows]


def contents(kept: Path, patterns: list[str]) -> bytes:
    return b"\n".join(file.read_bytes() for file in logs.find(kept, patterns))


def is_named(response: Served, content: bytes) -> bool:
    return response.response_id.encode() in content or response.request_id.encode() in content


def events(client: Client, kept: Path) -> list[Event]:
    plays = scenario.plays(client, kept)
    runs = {run.play: run for run in client.runs}
    telemetry = contents(kept, [TELEMETRY_FILES])
    found = []
    for response in served.load(kept):
        reply = reply_at(plays, response.play, response.step)
        assert isinstance(reply, Reply), f"{kept} was made by another scenario."
        # A client may compact only when it is resumed, but does so before it takes in the next prompt.
        run = runs["work" if response.play == "summary" else response.run]
        child = client.other_agents.get(response.play, client.child_agent)
        agent = child if response.play in {*client.children, *client.other_agents} else "lead"
        is_open = any(row.outcome == "unfinished" for call in reply.calls for row in call.rows)
        is_counted = not (is_open and "counts of open calls" in client.lacks)
        event = Event(
            response if is_counted else replace(response, tokens=Tokens(0, 0, 0, 0, 0)),
            served.request_file(kept, response.response_id),
            reply,
            run.session,
            run.turn,
            agent,
            is_errand=agent == "lead" and response.play in ["summary", *client.errands.values()],
            is_logged=response.play not in client.unlogged,
            is_exported=is_named(response, telemetry),
            is_counted=is_counted,
        )
        found.append(event)
    return found


def gaps(client: Client, kept: Path) -> list[str]:
    """Names what keeps a home from proving anything: a step that never ran, or a wrong excuse for a missing call."""
    happened = events(client, kept)
    wanted = {f"{play} 1" for play in ["summary", *(run.play for run in client.runs)]}
    for play, replies in scenario.plays(client, kept).items():
        wanted |= {f"{play} {step}" for step, reply in enumerate(replies, 1) if isinstance(reply, Reply)}
    found = [f"The client never asked for {name}." for name in sorted(wanted - {event.name for event in happened})]

    transcripts = contents(kept, client.logs)
    ended = {run.play for run in client.runs if run.ending != "stays open"}
    for event in happened:
        if not event.is_logged and is_named(event.served, transcripts):
            found.append(f"The call {event.name} is said to be unlogged, but a log has its id.")
        # Copilot drops the spans that are open when a subagent fails, so only the lead's calls are certain.
        is_certain = event.agent == "lead" and not event.is_errand and event.served.run in ended
        if client.has_telemetry and is_certain and not event.is_exported:
            found.append(f"The client's telemetry lacks the call {event.name}.")
    return found
