"""Lengthens the history of a Claude Code home: backwards by repeating its transcripts, and forwards by one response."""

import functools
import json
import os
import re
import shutil
import string
import uuid
from collections import deque
from datetime import date, datetime, timedelta
from pathlib import Path

TRANSCRIPTS = ".claude/projects"
DAY = rb'(?<="timestamp":")\d{4}-\d\d-\d\d'
# Each of these matches the part of an id that a copy changes. The rest keeps the id's shape.
IDS = [
    rb"(?<=-[0-9a-f]{4}-[0-9a-f]{4}-)[0-9a-f]{12}\b",
    rb"(?:(?<=msg_)|(?<=req_)|(?<=toolu_))\w{16,}",
    rb'(?:(?<=agent-)|(?<="agentId":")|(?<=agentId: )|(?<="resume":")|(?<=<task-id>))[0-9a-f]{7,17}\b',
]
# Most places in a file fail the first test, which makes the search several times faster.
CHANGING = re.compile(rb'(?<=[-_" >])(?=\w{4})(' + b"|".join([DAY, *IDS]) + b")")


def rotation(steps: int) -> bytes:
    """A table that moves each character along its own alphabet, so that hexadecimal digits stay hexadecimal."""
    alphabets = ["0123456789abcdef", string.ascii_lowercase[6:], string.ascii_uppercase]
    moved = [alphabet[steps:] + alphabet[:steps] for alphabet in alphabets]
    return bytes.maketrans("".join(alphabets).encode(), "".join(moved).encode())


class Copy:
    """One of up to 15 repetitions. It changes an id the same way wherever it stands, so links between files hold."""

    def __init__(self, number: int, period: timedelta) -> None:
        self.shift = number * period
        self.rotation = rotation(number)
        self.changed = functools.cache(self.change)

    def change(self, piece: bytes) -> bytes:
        if b"-" in piece:
            return (date.fromisoformat(piece.decode()) - self.shift).isoformat().encode()
        return piece[:1] + piece[1:].translate(self.rotation)

    def join(self, pieces: list[bytes]) -> bytes:
        """Puts together what `CHANGING` has split, in which every second piece is a day or an id."""
        pieces = pieces.copy()
        pieces[1::2] = map(self.changed, pieces[1::2])
        return b"".join(pieces)


def whole_weeks(files: list[Path]) -> timedelta:
    """The fewest weeks that are longer than the time from the first line to the last."""
    days = {day for file in files for day in re.findall(DAY, file.read_bytes())}
    span = date.fromisoformat(max(days).decode()) - date.fromisoformat(min(days).decode())
    return timedelta(weeks=span.days // 7 + 1)


def multiply(source: Path, home: Path, times: int) -> None:
    """Makes a home with the transcripts of `source`, and `times - 1` repetitions that end before those begin."""
    folder = shutil.copytree(source / TRANSCRIPTS, home / TRANSCRIPTS, copy_function=shutil.copyfile)
    files = [path for path in folder.rglob("*") if path.name.endswith((".jsonl", ".meta.json"))]
    period = whole_weeks(files)
    copies = [Copy(number, period) for number in range(1, times)]
    for file in files:
        name, content = CHANGING.split(bytes(file.relative_to(folder))), CHANGING.split(file.read_bytes())
        for copy in copies:
            path = folder / copy.join(name).decode()
            path.parent.mkdir(parents=True, exist_ok=True)
            # A name without an id would be that of the original, which must stay as it is.
            with path.open("xb") as transcript:
                transcript.write(copy.join(content))


def add_response(transcript: Path) -> None:
    """Appends one line: a short answer with the usage of the transcript's last response, a second after it."""
    with transcript.open("rb") as lines:
        candidates = deque((line for line in lines if b'"requestId"' in line), maxlen=1000)
    line = next(line for line in map(json.loads, reversed(candidates)) if line.get("requestId"))
    new = uuid.uuid5(uuid.NAMESPACE_OID, line["message"]["id"])
    at = datetime.fromisoformat(line["timestamp"].removesuffix("Z")) + timedelta(seconds=1)
    line.update(parentUuid=line["uuid"], uuid=str(new), requestId=f"req_{new.hex}")
    line.update(timestamp=f"{at.isoformat(timespec='milliseconds')}Z")
    line["message"].update(id=f"msg_{new.hex}", content=[{"type": "text", "text": "Done."}], stop_reason="end_turn")
    with transcript.open("r+b") as end:
        end.seek(-1, os.SEEK_END)
        opening = "" if end.read() == b"\n" else "\n"
        end.write(f"{opening}{json.dumps(line, separators=(',', ':'))}\n".encode())
