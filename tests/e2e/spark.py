"""Runs the Spark job in local-cluster mode on 127.0.0.1, kills one of its tasks, and holds the result against one machine's.

Usage: spark.py RETROLOG VENV, where VENV has PySpark, with benches/ on PYTHONPATH.
"""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import local_spark

WINDOW = ["--week", "2026-W51", "--tz", "UTC", "--now", "2026-12-21"]
ROWS = """
select count(*), sum(hash(call_id, previous_call_id, session_id, dispatch_id, agent, model, ts, branch, turn, duration_s,
    context_tokens, output_tokens, round(api_equivalent_usd, 9))) from model_calls;
select count(*), sum(hash(call_id, model_call_id, session_id, agent, tool, task, ts, outcome, duration_s, result_bytes,
    error_signature)) from tool_calls;
select count(*), sum(hash(dispatch_id, session_id, agent, ts, outcome, duration_s, cost_usd)) from dispatches;
select count(*), sum(hash(session_id, label, turns)) from sessions;
select cause, item, round(sum(api_equivalent_usd), 6) from ledger group by all order by all;
select activity, item, round(sum(seconds), 3) from time_ledger group by all order by all
"""

# The first try at one machine dies in the middle, together with the Python worker that runs the task.
KILLS_ONE_TASK = """#!/bin/sh
case "$*" in
share*bob/desk*)
    if mkdir '{marker}' 2>/dev/null; then
        '{retrolog}' "$@" &
        sleep 0.5
        kill -9 $! $PPID
        exit 1
    fi
    ;;
esac
exec '{retrolog}' "$@"
"""


def lay_out_homes(sample: Path, homes: Path) -> None:
    """Ann's two machines hold some of the same sessions, and one of them an older copy of the longest."""
    folder = sample / ".claude/projects/tidepool"
    sessions = sorted(folder.glob("*.jsonl"))
    for machine, own in [("ann/desk", sessions[:20]), ("ann/laptop", sessions[12:30]), ("bob/desk", sessions[30:])]:
        target = homes / machine / ".claude/projects/tidepool"
        target.mkdir(parents=True)
        for session in own:
            shutil.copy(session, target)
            if session.with_suffix("").is_dir():
                shutil.copytree(session.with_suffix(""), target / session.stem)
    longest = max(sessions[12:20], key=lambda session: session.stat().st_size)
    older = homes / "ann/desk/.claude/projects/tidepool" / longest.name
    older.write_text("".join(longest.read_text().splitlines(keepends=True)[:15]))
    for name in (".codex", ".yakos-state", "agent-control"):
        shutil.copytree(sample / name, homes / "cy/server" / name)


def main(retrolog: Path, venv: Path, work: Path) -> None:
    (work / "bin").mkdir()
    (work / "empty").mkdir()

    def run(*args: str | Path, home: str = "empty") -> str:
        command = [retrolog, *args, "--home", work / home]
        environment = {"HOME": str(work / home), "PATH": str(work / "bin")}
        return subprocess.run(command, cwd=work, env=environment, check=True, stdout=subprocess.PIPE, text=True).stdout

    run("demo", "--out", "demo")
    lay_out_homes(work / "demo/home", work / "homes")
    wrapper = work / "bin/retrolog"
    wrapper.write_text(KILLS_ONE_TASK.format(marker=work / "killed", retrolog=retrolog))
    wrapper.chmod(0o755)
    folders = ["--homes", "homes", "--team", "team", "--findings", "findings", "--retrolog", str(wrapper)]
    ran = local_spark.submit(venv, [*folders, *WINDOW], work=work, home=work / "empty", worker_mb=1024)
    assert ran.returncode == 0, ran.stdout + ran.stderr[-6000:]
    assert (work / "killed").exists() and "Lost task" in ran.stderr, "no task was killed"
    print(ran.stdout, end="")

    one_machine = run("sql", "--format", "csv", ROWS, "--db", "one.duckdb", home="demo/home")
    # The folder has only the hashes of errors, and this reader's store has their text.
    assert run("sql", "--format", "csv", ROWS, "--team", "team", "--db", "one.duckdb") == one_machine
    stored = "select count(*), count(distinct key) from 'team/*/*/model_calls/*/*.parquet'"
    assert run("sql", "--format", "csv", stored).split()[-1] == ",".join([one_machine.split("\n")[1].split(",")[0]] * 2)
    print("ok: the rows are one machine's, and each is stored once")

    run("share", "direct", "--as", "all", "--all-projects", "--db", "one.duckdb", home="demo/home")

    def findings(audit: str) -> list[tuple[str, ...]]:
        found = json.loads(audit)["findings"]
        return sorted((one["rule"], one["subject"], one["message"].split(". It touched")[0]) for one in found)

    counts = []
    for file in sorted((work / "findings").glob("*.json")):
        project = json.loads(file.read_text())["project"]
        flags = ["--project", project, "--format", "json", "--fail-on", "never", *WINDOW]
        assert findings(file.read_text()) == findings(run("audit", "--team", "direct", *flags)), project
        counts.append(len(findings(file.read_text())))
    assert len(counts) == 2 and sum(counts) > 5, counts
    print(f"ok: the {sum(counts)} findings are one machine's")

    shutil.rmtree(work / "homes/cy/server/.codex")
    ran = local_spark.submit(venv, [*folders, *WINDOW], work=work, home=work / "empty", worker_mb=1024)
    assert ran.returncode == 0, ran.stdout + ran.stderr[-6000:]
    assert run("sql", "--format", "csv", ROWS, "--team", "team", "--db", "one.duckdb") == one_machine
    print("ok: a second run keeps the rows of logs that are gone")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1]).resolve(), Path(sys.argv[2]).absolute(), Path(folder).resolve())
