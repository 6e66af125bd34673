"""What the vendors' APIs have in common."""

import json
import uuid
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Protocol

from replies import Call, Input, Json

# Clients look for these tags when they ask for a summary, and Qwen Code rejects an answer that opens with them.
ANSWER = "Done. <summary>PRIVATE answer</summary>"

FIVE_MINUTES_S = 300
HOUR_S = 3600


@dataclass(frozen=True)
class Tokens:
    """Counts as retrolog defines them: `input` is uncached, and `cache_write` includes `cache_write_1h`."""

    input: int
    output: int
    cache_read: int
    cache_write: int
    cache_write_1h: int

    @property
    def context(self) -> int:
        return self.input + self.cache_read + self.cache_write


@dataclass(frozen=True)
class Block:
    """A piece of a prompt, such as a tool or a message."""

    content: bytes
    mark_s: int | None = None
    """The lifetime with which the client asks to cache the prompt up to here."""


@dataclass(frozen=True)
class Request:
    model: str
    said: list[str]
    """The text of the messages to the model, without tool results."""
    conversation: str
    blocks: list[Block]
    """What the model reads, in order."""
    is_cached_unasked: bool
    """True where the API caches every prompt, and counts no cache writes."""
    is_streamed: bool = True


@dataclass(frozen=True)
class Response:
    id: str
    request_id: str
    headers: dict[str, str]
    body: str


class Api(Protocol):
    PATH: str
    """A regular expression for the paths that it serves."""

    def read(self, path: str, body: bytes) -> Request: ...

    def write(self, request: Request, text: str, calls: list[tuple[Call, Input]], tokens: Tokens) -> Response: ...


def stream(events: Iterable[Json]) -> str:
    """Server-sent events, each named after its type if it has one."""
    return "".join(
        (f"event: {event['type']}\n" if "type" in event else "") + f"data: {json.dumps(event)}\n\n" for event in events
    )


def encoded(piece: Json, without: str) -> bytes:
    return json.dumps({key: value for key, value in piece.items() if key != without}, sort_keys=True).encode()


def new_id(prefix: str) -> str:
    return f"{prefix}_{uuid.uuid4().hex}"
