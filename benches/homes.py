"""The homes that the cases read: generated ones, which are made once and kept, and those of real teams."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import history
import inputs
import rollouts
import sessions
from measure import Bench

# For each real team, what generates a home of the same kind and size.
STAND_INS: dict[str, Callable[[Path], None]] = {
    "entire": lambda path: sessions.make_home(path, 12_000, days=42),
    "skillforge": lambda path: sessions.make_home(path, 21_400, days=63),
    "mise": lambda path: rollouts.make_home(path, 62, days=16),
}


@dataclass(frozen=True)
class Team:
    name: str
    home: Path
    is_generated: bool

    def __str__(self) -> str:
        return f"a generated home like {self.name}" if self.is_generated else self.name


def real_homes(folder: Path) -> dict[str, Path]:
    found = {name: folder / name for name in STAND_INS if (folder / name).is_dir()}
    return {name: (path / "all" if (path / "all").is_dir() else path).resolve() for name, path in found.items()}


def team(bench: Bench, name: str, real: dict[str, Path]) -> Team:
    if name in real:
        return Team(name, real[name], is_generated=False)
    return Team(name, bench.made(f"generated-{name}", STAND_INS[name]), is_generated=True)


def with_history(bench: Bench, team: Team, times: int) -> Path:
    """A copy of the team's home, which a case may append to, with so many times its history."""
    name = team.home.name if team.is_generated else team.name
    return bench.made(f"{name}-x{times}", lambda path: history.multiply(team.home, path, times))


def yakos(bench: Bench, lines: int, days: int = 28) -> Path:
    return bench.made(f"yakos-{lines}", lambda path: inputs.make_yakos_home(path, lines, days))


def claude(bench: Bench, files: int) -> Path:
    return bench.made(f"claude-{files}", lambda path: inputs.make_claude_home(path, files))


def empty(bench: Bench) -> Path:
    return bench.made("empty-home", Path.mkdir)


def preload(home: Path) -> str:
    """Reads every log, so that the first program to be timed does not wait for the disk, and tells their size."""
    size = 0
    for folder in (".claude/projects", ".codex", ".yakos-state"):
        for path in (home / folder).rglob("*"):
            if path.suffix in (".jsonl", ".ndjson"):
                with path.open("rb") as log:
                    while chunk := log.read(1 << 20):
                        size += len(chunk)
    return f"{size / 1e6:.0f} MB"
