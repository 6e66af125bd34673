"""Installs and runs the programs that retrolog is timed against, and checks that their answers agree with its own."""

import csv
import json
import subprocess
import sys
from collections import Counter
from pathlib import Path

import inputs
from measure import Bench, Run, agree

DUCKDB_CLIENT = "duckdb-cli==2.0.1"
CCUSAGE = "ccusage@20.0.24"

# The columns that retrolog types, with usage as a struct.
DUCKDB_LOAD = """
create table events as from read_json(getenv('LOG'), format = 'newline_delimited', columns = {
    type: 'varchar', ts: 'timestamptz', agent: 'varchar', runtime: 'varchar', project: 'varchar', model: 'varchar',
    exit_code: 'bigint', duration_s: 'double', task_bytes: 'bigint', output_bytes: 'bigint', est_input_tokens: 'bigint',
    est_output_tokens: 'bigint', billing: 'varchar', task_preview: 'varchar', stderr_tail: 'varchar',
    model_chosen_by: 'varchar', actual_cost_usd: 'double', max_cost_usd: 'double',
    usage: 'struct(input_tokens bigint, output_tokens bigint, cache_read bigint, cache_creation bigint,
        total_cost_usd double)'
})
"""
DUCKDB_FILE = "peer.duckdb"

# The three jq passes of yakOS's agent-audit procedure: the window, runs per runtime, and violations.
JQ_RECIPE = """
jq -c --arg since 2026-01-01 'select(.ts >= $since)' "$LOG" > window.ndjson
jq -s 'group_by(.agent) | map(select(length >= 3) | (map(.runtime) | group_by(.)) as $runs | {
    agent: .[0].agent, by_runtime: ($runs | map({(.[0]): length}) | add), majority: ($runs | max_by(length)[0])
})' window.ndjson > runtimes.json
jq -c 'select(.type == "budget_violation")' window.ndjson > violations.ndjson
"""

# retrolog's counterpart of that procedure.
DISPATCH_AUDIT = ["audit", "dispatch", "--all-projects", "--format", "json", "--fail-on", "never"]

# retrolog's name for each count of tokens, and that of ccusage.
TOKENS = {"input_tokens": "inputTokens", "output_tokens": "outputTokens", "cache_read_tokens": "cacheReadTokens"}
TOTAL_TOKENS = {"total_tokens": "totalTokens"}


def ccusage(bench: Bench, home: Path, source: str, grouping: str = "daily") -> Run:
    """Runs the native binary, so that Node's start-up is not counted against it."""
    install = ["npm", "install", "--silent", CCUSAGE, "--prefix"]
    folder = bench.made("ccusage", lambda path: subprocess.run([*install, path], check=True))
    binary = next(folder.glob("node_modules/@ccusage/*/bin/ccusage"))
    binary.chmod(0o755)
    return bench.run([binary, source, grouping, "--offline", "--json", "--timezone", "UTC"], home)


def daily_usage(bench: Bench, home: Path) -> Run:
    """retrolog's counterpart of `ccusage daily`."""
    return bench.retrolog(home, "sql", "--saved", "usage-daily", "--format", "json")


def agree_on_days(ours: Run, theirs: Run, counts: dict[str, str]) -> None:
    """Real transcripts can agree on `TOKENS` only.

    Some of their responses have a total of cache writes, and zeros for its parts. retrolog counts the total, and
    ccusage the parts.
    """
    agree(
        f"daily {', '.join(counts)}",
        {day["day"]: [day[name] for name in counts] for day in json.loads(ours.output)},
        {day["date"]: [day[name] for name in counts.values()] for day in json.loads(theirs.output)["daily"]},
    )


def is_fork(rollout: Path) -> bool:
    with rollout.open("rb") as lines:
        return bool(json.loads(lines.readline())["payload"].get("forked_from_id"))


def agree_on_rollouts(bench: Bench, home: Path) -> None:
    """Compares the tokens of each Codex rollout that is not a fork.

    A fork replays its parent's calls. ccusage leaves those out, while retrolog counts them when the parent's own file
    is missing.
    """
    names = {path.stem for path in home.glob(".codex/**/rollout-*.jsonl") if not is_fork(path)}
    sums = ", ".join(f"sum({name})" for name in TOKENS)
    rows = bench.rows(home, f"select file, {sums} from model_calls group by file")
    ours = {Path(file).stem: [int(count) for count in counts] for file, *counts in rows}
    sessions = json.loads(ccusage(bench, home, "codex", "session").output)["sessions"]
    theirs = {session["sessionFile"]: [session[name] for name in TOKENS.values()] for session in sessions}
    for name in sorted(names):
        agree(f"the tokens of {name}", ours.get(name), theirs.get(name))


def duckdb_client(bench: Bench) -> Path:
    install = [sys.executable, "-m", "pip", "install", "--quiet", DUCKDB_CLIENT, "--target"]
    return bench.made("duckdb", lambda path: subprocess.run([*install, path], check=True)) / "duckdb_cli/duckdb"


def duckdb_load(bench: Bench, home: Path) -> Run:
    (bench.folder / DUCKDB_FILE).unlink(missing_ok=True)
    return bench.run([duckdb_client(bench), DUCKDB_FILE, "-c", DUCKDB_LOAD], home)


def budget_violations(audit: str) -> Counter[str]:
    violations: Counter[str] = Counter()
    for finding in json.loads(audit)["findings"]:
        if finding["rule"] == "dispatch/budget-violation":
            violations[finding["subject"]] += finding["evidence"]["dispatches"]
    return violations


def agree_with_duckdb(bench: Bench, home: Path, audit: str) -> None:
    def rows(query: str) -> list[list[str]]:
        ran = bench.run([duckdb_client(bench), DUCKDB_FILE, "-csv", "-noheader", "-c", query], home)
        return list(csv.reader(ran.output.splitlines()))

    totals = "select count(*), sum(exit_code), sum(duration_s), sum({}output_tokens) from events"
    agree("totals", bench.rows(home, totals.format("")), rows(totals.format("usage.")))
    violations = rows("select agent, count(*) from events where type = 'budget_violation' group by agent")
    agree("budget violations", budget_violations(audit), {agent: int(count) for agent, count in violations})


def jq_recipe(bench: Bench, home: Path) -> Run:
    return bench.run(["/bin/sh", "-ec", JQ_RECIPE], home)


def agree_with_jq(bench: Bench, audit: str) -> None:
    violations = (bench.folder / "violations.ndjson").read_text().splitlines()
    agree("budget violations", budget_violations(audit), Counter(json.loads(line)["agent"] for line in violations))
    runtimes = json.loads((bench.folder / "runtimes.json").read_text())
    majorities = {entry["agent"]: entry["majority"] for entry in runtimes}
    drifted = {agent: runtime for agent, runtime in majorities.items() if runtime != inputs.declared_runtime(agent)}
    wrong = [finding for finding in json.loads(audit)["findings"] if finding["rule"] == "dispatch/wrong-runtime"]
    agree("runtimes", {finding["subject"]: finding["evidence"]["usual"] for finding in wrong}, drifted)
