"""retrolog in a scratch home, which is given a client's logs as they grew."""

import json
import subprocess
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import logs
from client import TELEMETRY
from orchard import environment, write

Record = dict[str, Any]


class Refusal(Exception):
    """retrolog ended with an error."""


class Store:
    def __init__(self, retrolog: Path, home: Path, now: float | None = None, folder: str = ".") -> None:
        """retrolog runs in that folder of the home, and on the real clock unless it is given a time."""
        self.home = home
        self.folder = home / folder
        clock = ["--now", datetime.fromtimestamp(now, UTC).isoformat()] if now else []
        self.command = [str(retrolog), "--home", str(home), "--tz", "UTC", *clock]
        self.stderr: list[str] = []
        (home / TELEMETRY).mkdir()
        write(home / ".config/retrolog/config.toml", f'[sources.otel]\nfolders = ["~/{TELEMETRY}"]\n')

    def run(self, *words: str) -> str:
        command, env = [*self.command, *words], environment(self.home)
        ran = subprocess.run(command, cwd=self.folder, env=env, input="", capture_output=True, text=True, check=False)
        if ran.returncode != 0:
            cause = next((line for line in ran.stderr.splitlines() if line.startswith("error")), ran.stderr)
            raise Refusal(f"`{words[0]}` ended with status {ran.returncode}: {cause}")
        self.stderr += ran.stderr.splitlines()
        return ran.stdout

    def take_in(self, stage: Path, patterns: list[str]) -> None:
        """Files are overwritten in place, so retrolog sees them grow, and those that the client removed go."""
        for file in logs.find(self.home, patterns):
            if not (stage / file.relative_to(self.home)).exists():
                file.unlink()
        logs.copy(stage, patterns, self.home)
        self.run("ingest")

    def query(self, sql: str) -> list[Record]:
        records: list[Record] = json.loads(self.run("sql", "--no-ingest", "--format", "json", sql))
        return records
