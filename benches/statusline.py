"""Runs the status line as Claude Code does."""

import json
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import inputs
from measure import Bench, Run


def call(bench: Bench, home: Path, transcript: Path, now: str = inputs.NOW) -> Run:
    given = bench.folder / "stdin"
    limits = {"five_hour": {"used_percentage": 62, "resets_at": inputs.END_S + 7200}}
    given.write_text(json.dumps({"transcript_path": str(transcript), "cwd": "/code/shop", "rate_limits": limits}))
    flags = ["--home", str(home), "--db", str(bench.store), "--tz", "UTC", "--now", now]
    return bench.run([bench.binary, "statusline", "--format", "json", *flags], home, "project", given)


@contextmanager
def store_held(bench: Bench, client: Path) -> Iterator[None]:
    """DuckDB's own client keeps the store open to write until its input ends."""
    with subprocess.Popen([client, bench.store], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as holder:
        assert holder.stdin
        assert holder.stdout
        print("select 1;", file=holder.stdin, flush=True)
        holder.stdout.readline()
        yield
