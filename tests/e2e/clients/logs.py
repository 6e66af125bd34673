"""Finds and copies the files of a home that match some patterns."""

import shutil
from pathlib import Path


def find(home: Path, patterns: list[str]) -> list[Path]:
    return [file for pattern in patterns for file in home.glob(pattern)]


def copy(home: Path, patterns: list[str], to: Path) -> None:
    for file in find(home, patterns):
        target = to / file.relative_to(home)
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(file, target)
