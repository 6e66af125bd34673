"""The record of what the mock served, which is kept beside a client's logs."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from wire import Tokens

REQUESTS = "requests"


@dataclass(frozen=True)
class Served:
    run: str
    """The play that the client was started with."""
    play: str
    step: int
    """The response's place in its play, from 1."""
    at: float
    """When the request arrived, in epoch seconds."""
    response_id: str
    request_id: str
    model: str
    tokens: Tokens
    calls: list[str]


def request_file(home: Path, response_id: str) -> Path:
    return home / REQUESTS / f"{response_id}.json"


def save(served: list[Served], home: Path) -> None:
    (home / "served.json").write_text(json.dumps([asdict(response) for response in served], indent=1) + "\n")


def load(home: Path) -> list[Served]:
    records = json.loads((home / "served.json").read_text())
    return [Served(**{**record, "tokens": Tokens(**record["tokens"])}) for record in records]
