"""Puts a pause into a recorded log, by moving everything before it into the past."""

import re
from datetime import UTC, datetime
from pathlib import Path

DATE = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d+Z")

# These JSON values count seconds or milliseconds since the epoch.
EPOCH = re.compile(r'(?<=":)(\d{13}|\d{10})(?=[.,}])')


def insert_pause(log: Path, at: float, pause_s: int) -> None:
    def date(match: re.Match[str]) -> str:
        time = datetime.fromisoformat(match[0]).timestamp()
        earlier = datetime.fromtimestamp(time - pause_s, UTC).isoformat(timespec="milliseconds")
        return earlier.replace("+00:00", "Z") if time < at else match[0]

    def epoch(match: re.Match[str]) -> str:
        count, per_second = int(match[0]), 1000 if len(match[0]) == 13 else 1
        return str(count - pause_s * per_second) if count < at * per_second else match[0]

    log.write_text(EPOCH.sub(epoch, DATE.sub(date, log.read_text())))
