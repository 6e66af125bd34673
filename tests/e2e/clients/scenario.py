"""The plays that every client goes through."""

from pathlib import Path

from client import Client
from orchard import PRIVATE
from replies import Outage, Play


def prompt(play: str) -> str:
    return f"play:{play} {PRIVATE} words"


def plays(client: Client, project: Path) -> dict[str, Play]:
    """A play that is not listed, such as `resumed` or `summary`, is one answer in words."""
    moves = client.moves(project)
    return {
        "work": [
            *moves.plan,
            *moves.read,
            *moves.edit,
            *moves.failing_command,
            *moves.denied_command,
            *moves.failing_mcp_call,
            *moves.skill,
            *moves.slow_command,
            *moves.delegate,
            moves.last_answer,
        ],
        "survey": [*moves.child_command],
        "doomed": [*moves.child_command, Outage()],
        "approval": [*moves.approved_command],
        "open": [*moves.read, *moves.endless_command],
        **client.own_plays,
    }
