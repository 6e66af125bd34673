"""Generates the homes of a fleet, and times the Spark job on them in local-cluster mode on 127.0.0.1."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import inputs
import local_spark
import sessions

REPOSITORY = Path(__file__).resolve().parents[1]
CALLS = 40_000


def install_spark(venv: Path) -> None:
    requirement = (REPOSITORY / "deploy/spark/requirements.txt").read_text().strip()
    subprocess.run([REPOSITORY / "scripts/python-tools.sh", venv, requirement], check=True)


def make_homes(homes: Path, machines: int) -> None:
    """Each person has one machine with a month of sessions, and works on one of two projects."""
    for number in range(machines):
        sessions.make_home(homes / f"person{number}/desk", CALLS, days=30, seed=100 + number, name=f"app{number % 2}")


def time_job(venv: Path, retrolog: Path, homes: Path, machines: int) -> float:
    args = [
        *("--homes", str(homes), "--team", "team", "--findings", "findings", "--retrolog", str(retrolog)),
        *("--week", "last", "--tz", "UTC", "--now", inputs.NOW),
    ]
    with tempfile.TemporaryDirectory() as work:
        started = time.perf_counter()
        ran = local_spark.submit(venv, args, work=Path(work), home=Path(work), worker_mb=2048)
        seconds = time.perf_counter() - started
    if ran.returncode != 0 or f"Wrote {machines * CALLS:,} model calls" not in ran.stdout:
        sys.exit(f"The Spark job did not write every call: {ran.stdout}{ran.stderr[-4000:]}")
    return seconds
