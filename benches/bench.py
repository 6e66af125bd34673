#!/usr/bin/env python3
"""Times retrolog against its peers on the same generated files, checks that the answers agree, and prints ratios."""

import argparse
import json
import multiprocessing
import os
import shutil
import statistics
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import fleet
import inputs
import local_spark
import memory_repo
import sessions
import team_folder

DUCKDB_CLIENT = "duckdb-cli==2.0.1"
CCUSAGE = "ccusage@20.0.24"

# The columns that retrolog types, with usage as a struct.
DUCKDB_LOAD = """
create table events as from read_json(getenv('LOG'), format = 'newline_delimited', columns = {
    type: 'varchar', ts: 'timestamptz', agent: 'varchar', runtime: 'varchar', project: 'varchar', model: 'varchar',
    exit_code: 'bigint', duration_s: 'double', task_bytes: 'bigint', output_bytes: 'bigint', est_input_tokens: 'bigint',
    est_output_tokens: 'bigint', billing: 'varchar', task_preview: 'varchar', stderr_tail: 'varchar',
    model_chosen_by: 'varchar', actual_cost_usd: 'double', max_cost_usd: 'double',
    usage: 'struct(input_tokens bigint, output_tokens bigint, cache_read bigint, cache_creation bigint, total_cost_usd double)'
})
"""

# The three jq passes of yakOS's agent-audit procedure: the window, runs per runtime, and violations.
JQ_RECIPE = """
jq -c --arg since 2026-01-01 'select(.ts >= $since)' "$LOG" > window.ndjson
jq -s 'group_by(.agent) | map(select(length >= 3) | (map(.runtime) | group_by(.)) as $runs | {
    agent: .[0].agent, by_runtime: ($runs | map({(.[0]): length}) | add), majority: ($runs | max_by(length)[0])
})' window.ndjson > runtimes.json
jq -c 'select(.type == "budget_violation")' window.ndjson > violations.ndjson
"""


@dataclass(frozen=True)
class Run:
    seconds: float
    peak_mb: float
    output: str


def typical(runs: Sequence[Run]) -> Run:
    """The median time and the highest peak."""
    return Run(statistics.median(run.seconds for run in runs), max(run.peak_mb for run in runs), runs[-1].output)


def agree(what: str, ours: object, theirs: object) -> None:
    if ours != theirs:
        sys.exit(f"The answers differ on {what}: retrolog says {ours}, the peer {theirs}")


def show(work: str, ours: Run, peer: str = "", theirs: Run | None = None) -> None:
    line = f"| {work} | {ours.seconds:.2f} s, {ours.peak_mb:.0f} MB |"
    if theirs:
        ratio = ours.seconds / theirs.seconds
        words = f"{1 / ratio:.0f}x faster" if ratio < 0.2 else f"{ratio:.2f}x its time"
        print(f"{line} {peer}: {theirs.seconds:.2f} s, {theirs.peak_mb:.0f} MB | {words} |", flush=True)
    else:
        print(f"{line} | {peer} |", flush=True)


@contextmanager
def restored(path: Path) -> Iterator[None]:
    """Takes back whatever is appended to a file, so that the next benchmark finds it as it was."""
    size = path.stat().st_size
    try:
        yield
    finally:
        os.truncate(path, size)


@dataclass(frozen=True)
class Bench:
    binary: Path
    folder: Path
    repeats: int
    real_home: Path | None
    real_week: str

    @property
    def store(self) -> Path:
        return self.folder / "store.duckdb"

    def run(self, command: Sequence[str | Path], home: Path, within: str = "") -> Run:
        """Runs a program with the generated home, and a PATH that holds only the tools it needs."""
        environment = {"HOME": str(home), "PATH": str(self.folder / "bin"), "LOG": str(inputs.dispatch_log(home))}
        output, errors = self.folder / "stdout", self.folder / "stderr"
        with output.open("w") as out, errors.open("w") as err:
            started = time.perf_counter()
            process = subprocess.Popen(command, cwd=self.folder / within, env=environment, stdin=subprocess.DEVNULL, stdout=out, stderr=err)
            _, status, usage = os.wait4(process.pid, 0)
            seconds = time.perf_counter() - started
        if status != 0:
            sys.exit(f"{command[0]} failed: {errors.read_text()}")
        return Run(seconds, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3), output.read_text())

    def retrolog(self, home: Path, *args: str, fresh: bool = False) -> Run:
        if fresh:
            self.store.unlink(missing_ok=True)
        return self.run([self.binary, *args, "--home", home, "--db", self.store, "--tz", "UTC", "--now", inputs.NOW], home, "project")

    def in_turn(self, *contenders: Callable[[], Run]) -> list[Run]:
        rounds = [[contender() for contender in contenders] for _ in range(self.repeats)]
        return [typical(runs) for runs in zip(*rounds)]

    def made(self, name: str, make: Callable[[Path], object]) -> Path:
        """Makes an input or installs a peer once, and keeps it for later runs."""
        path, done = self.folder / name, self.folder / f"{name}.done"
        if not done.exists():
            print(f"Preparing {name}", file=sys.stderr)
            shutil.rmtree(path, ignore_errors=True)
            # A program that is started from this process inherits its peak of memory, so that must stay low.
            maker = multiprocessing.get_context("fork").Process(target=make, args=(path,))
            maker.start()
            maker.join()
            if maker.exitcode != 0:
                sys.exit(f"{name} could not be prepared")
            done.touch()
        return path

    def duckdb_client(self) -> Path:
        install = [sys.executable, "-m", "pip", "install", "--quiet", DUCKDB_CLIENT, "--target"]
        return self.made("duckdb", lambda path: subprocess.run([*install, path], check=True)) / "duckdb_cli/duckdb"

    def ccusage(self) -> Path:
        """The native binary, so that Node's start-up is not counted against it."""
        folder = self.made("ccusage", lambda path: subprocess.run(["npm", "install", "--silent", "--prefix", path, CCUSAGE], check=True))
        binary = next(folder.glob("node_modules/@ccusage/*/bin/ccusage"))
        binary.chmod(0o755)
        return binary

    def jq_recipe(self, home: Path) -> Run:
        return self.run(["/bin/sh", "-ec", JQ_RECIPE], home)

    def agree_with_jq(self, audit: str) -> None:
        findings = json.loads(audit)["findings"]
        ours: Counter[str] = Counter()
        for finding in findings:
            if finding["rule"] == "dispatch/budget-violation":
                ours[finding["subject"]] += finding["evidence"]["dispatches"]
        violations = (self.folder / "violations.ndjson").read_text().splitlines()
        agree("budget violations", ours, Counter(json.loads(line)["agent"] for line in violations))
        majorities = {entry["agent"]: entry["majority"] for entry in json.loads((self.folder / "runtimes.json").read_text())}
        drifted = {agent: runtime for agent, runtime in majorities.items() if runtime != inputs.declared_runtime(agent)}
        agree("runtimes", {f["subject"]: f["evidence"]["usual"] for f in findings if f["rule"] == "dispatch/wrong-runtime"}, drifted)

    def yakos_home(self, lines: int, days: int = 28) -> Path:
        return self.made(f"yakos-{lines}", lambda path: inputs.make_yakos_home(path, lines, days))

    def claude_home(self, files: int) -> Path:
        return self.made(f"claude-{files}", lambda path: inputs.make_claude_home(path, files))

    def ingest(self) -> None:
        home, client, copy = self.yakos_home(1_000_000), self.duckdb_client(), self.folder / "peer.duckdb"

        def peer() -> Run:
            copy.unlink(missing_ok=True)
            return self.run([client, copy, "-c", DUCKDB_LOAD], home)

        ours, theirs = self.in_turn(lambda: self.retrolog(home, "ingest", fresh=True), peer)
        totals = "select count(*), sum(exit_code), sum(duration_s), sum({}output_tokens) from events"
        agree("totals", self.retrolog(home, "sql", "--format", "csv", totals.format("")).output.splitlines()[1],
              self.run([client, copy, "-csv", "-noheader", "-c", totals.format("usage.")], home).output.strip())
        log_mb, store_mb = inputs.dispatch_log(home).stat().st_size / 1e6, self.store.stat().st_size / 1e6
        show(f"first `ingest`, 1M yakOS lines ({log_mb:.0f} MB; the store takes {store_mb:.0f} MB)", ours, "DuckDB client", theirs)

    def audit(self) -> None:
        home = self.yakos_home(1_000_000)
        audit = ["audit", "dispatch", "--all-projects", "--format", "json", "--fail-on", "never"]
        theirs = self.jq_recipe(home)
        [first] = self.in_turn(lambda: self.retrolog(home, *audit, fresh=True))
        self.agree_with_jq(first.output)
        show("first `audit dispatch` on that log", first, "jq recipe", theirs)
        seeds = iter(range(100, 1000))

        def again() -> Run:
            with inputs.dispatch_log(home).open("a") as log:
                log.writelines(inputs.dispatch_lines(home, 100, inputs.END_S - 3000, inputs.END_S - 700, next(seeds)))
            return self.retrolog(home, *audit)

        with restored(inputs.dispatch_log(home)):
            show("`audit dispatch` after 100 new lines", self.in_turn(again)[0], "jq recipe", theirs)

    def transcripts(self) -> None:
        home = self.claude_home(21_000)
        daily: list[str | Path] = [self.ccusage(), "claude", "daily", "--offline", "--json", "--timezone", "UTC"]
        ours, theirs = self.in_turn(lambda: self.retrolog(home, "ingest", fresh=True), lambda: self.run(daily, home))
        size_mb = sum(path.stat().st_size for path in home.rglob("*.jsonl")) / 1e6
        show(f"first `ingest`, 21,000 transcripts ({size_mb:.0f} MB)", ours, "ccusage", theirs)
        growing, seeds = min(home.glob(".claude/projects/*/*.jsonl")), iter(range(100, 1000))

        def again() -> Run:
            inputs.grow_transcript(growing, next(seeds))
            return self.retrolog(home, "sql", "--saved", "usage-daily", "--format", "json")

        with restored(growing):
            ours, theirs = self.in_turn(again, lambda: self.run(daily, home))
        agree("daily tokens", {day["day"]: day["total_tokens"] for day in json.loads(ours.output)},
              {day["date"]: day["totalTokens"] for day in json.loads(theirs.output)["daily"]})
        show("daily usage after one file grew", ours, "ccusage", theirs)

    def long_sessions(self) -> list[tuple[str, Path, str]]:
        """Each home with its name and the week to report on."""
        generated = self.made("long-sessions", lambda path: sessions.make_home(path, 19_000, days=42))
        return [("long sessions", generated, "last")] + ([("the real home", self.real_home, self.real_week)] if self.real_home else [])

    def sessions(self) -> None:
        daily: list[str | Path] = [self.ccusage(), "claude", "daily", "--offline", "--json", "--timezone", "UTC"]
        for name, home, week in self.long_sessions():
            report = ["report", "--all-projects", "--week", week, "--out", "report"]
            first, weekly, theirs = self.in_turn(
                lambda: self.retrolog(home, "ingest", fresh=True), lambda: self.retrolog(home, *report), lambda: self.run(daily, home)
            )
            ours = json.loads(self.retrolog(home, "sql", "--saved", "usage-daily", "--format", "json").output)
            agree("cached tokens", sum(day["cache_read_tokens"] for day in ours), json.loads(theirs.output)["totals"]["cacheReadTokens"])
            size_mb = sum(path.stat().st_size for path in home.rglob("*.jsonl")) / 1e6
            show(f"first `ingest`, {name} ({size_mb:.0f} MB)", first, "ccusage", theirs)
            show(f"weekly `report`, {name}, with the store in place", weekly, "ccusage", theirs)

    def ledger(self) -> None:
        def report(calls: int) -> Run:
            home = self.made(f"one-session-{calls}", lambda path: sessions.make_one_session(path, calls))
            self.retrolog(home, "ingest", fresh=True)
            return self.in_turn(lambda: self.retrolog(home, "report", "--all-projects", "--week", "last", "--out", "report"))[0]

        small, large = report(2_000), report(20_000)
        show("`report` on one session of 20,000 calls", large, f"{large.seconds / small.seconds:.1f}x the time of 2,000")

    def projects(self) -> None:
        def report(count: int) -> Callable[[], Run]:
            home = self.made(f"projects-{count}", lambda path: sessions.make_projects(path, count))
            return lambda: self.retrolog(home, "report", "--all-projects", "--week", "last", "--out", "report", fresh=True)

        small, large = self.in_turn(report(5), report(200))
        show("first `report --all-projects`, 200 small projects", large, f"{large.seconds / small.seconds:.1f}x the time of 5")

    def share(self) -> None:
        home, team = self.made("year", lambda path: sessions.make_home(path, 240_000, days=365, sizes=0.5)), self.folder / "shared"
        share = ["share", str(team), "--as", "ann", "--all-projects"]
        shutil.rmtree(team, ignore_errors=True)
        first, writer, added = self.retrolog(home, *share, fresh=True), sessions.Writer(seed=6), []

        def again() -> Run:
            added.append(writer.session(home, "/code/shop", inputs.END_S - 7200, 80))
            return self.retrolog(home, *share)

        try:
            [second] = self.in_turn(again)
        finally:
            for path in added:
                path.unlink()
        show("first `share` of a year of history (240,000 calls), which reads it", first)
        show("`share` after one new session", second, f"{second.seconds / first.seconds:.2f}x the time of the first")

    def team(self) -> None:
        home = self.made("month", lambda path: sessions.make_home(path, 20_000, days=30, sizes=0.2))
        one = self.made("team-1", lambda path: self.retrolog(home, "share", str(path), "--as", "one", "--machine", "1", "--all-projects", fresh=True))

        def report(people: int) -> Run:
            team = self.made(f"team-{people}", lambda path: team_folder.multiply(one / "person=one/machine=1", path, people, self.duckdb_client()))
            for copy in self.folder.glob("store.team-*.duckdb"):
                copy.unlink()
            return self.retrolog(self.made("empty-home", Path.mkdir), "report", "--team", str(team), "--all-projects", "--week", "last", "--out", "report")

        # The large one takes most of a minute.
        small, large = (typical([report(people) for _ in range(min(self.repeats, 3))]) for people in (20, 200))
        show("first weekly `report --team`, 200 people with a month each", large, f"{large.seconds / small.seconds:.1f}x the time of 20")

    def report(self) -> None:
        home = self.yakos_home(11_400, days=180)
        report = ["report", "--all-projects", "--out", "report"]
        fresh, warm, theirs = self.in_turn(
            lambda: self.retrolog(home, *report, fresh=True), lambda: self.retrolog(home, *report), lambda: self.jq_recipe(home)
        )
        self.agree_with_jq(self.retrolog(home, "audit", "dispatch", "--all-projects", "--since", "2026-01-01", "--format", "json", "--fail-on", "never").output)
        show("a whole `report` on 11,400 lines, with a new store", fresh, "jq recipe", theirs)
        show("the same with the store in place", warm, "jq recipe", theirs)

    def memory(self) -> None:
        repository = self.made("memory-repo", memory_repo.make)
        home = self.made("empty-home", Path.mkdir)
        [ours] = self.in_turn(lambda: self.retrolog(home, "audit", "memory", "--project", str(repository), "--fail-on", "never", fresh=True))
        show("`audit memory`, 5,000 commits and 300 memory files", ours)

    def notes(self) -> None:
        home = self.made("empty-home", Path.mkdir)

        def audit(count: int) -> Callable[[], Run]:
            repository = self.made(f"notes-{count}", lambda path: memory_repo.make(path, memory_repo.many_notes(count)))
            return lambda: self.retrolog(home, "audit", "memory", "--project", str(repository), "--fail-on", "never", fresh=True)

        small, large = self.in_turn(audit(1_000), audit(5_000))
        show("`audit memory`, 5,000 notes", large, f"{large.seconds / small.seconds:.1f}x the time of 1,000")

    def absent(self) -> None:
        """What it costs to look for the sources that a home does not have, against a config that switches them off."""
        home, config = self.claude_home(300), self.folder / "absent.toml"
        listed = json.loads(self.retrolog(home, "sources", "--format", "json", fresh=True).output)
        names = [source["name"] for source in listed if source["files_found"] == 0]
        config.write_text("".join(f"[sources.{name}]\nenabled = false\n" for name in names))
        # The difference is far below the noise of one run, so it takes many pairs.
        pairs = [(self.retrolog(home, "ingest"), self.retrolog(home, "ingest", "--config", str(config))) for _ in range(20 * self.repeats)]
        added_ms = 1000 * statistics.median(looking.seconds - off.seconds for looking, off in pairs)
        show(f"`ingest` with nothing new and {len(names)} sources absent", typical([looking for looking, _ in pairs]), f"looking for them adds {added_ms:.1f} ms")
        if added_ms >= 5:
            sys.exit("Absent sources must add under 5 ms to a run")

    def scale(self) -> None:
        audit = ["audit", "dispatch", "--all-projects", "--fail-on", "never"]
        for work, home_of, size, command in [
            ("first `ingest`, 10M yakOS lines", self.yakos_home, 1_000_000, ["ingest"]),
            ("first `audit dispatch`, 10M yakOS lines", self.yakos_home, 1_000_000, audit),
            ("first `ingest`, 210,000 transcripts", self.claude_home, 21_000, ["ingest"]),
        ]:
            small, large = self.in_turn(*(lambda home=home_of(n): self.retrolog(home, *command, fresh=True) for n in (size, 10 * size)))
            show(work, large, f"{large.seconds / small.seconds:.1f}x the time of a tenth")

    def spark(self) -> None:
        """The difference between two fleets leaves out what it takes to start Spark."""
        venv = self.made("pyspark", fleet.install_spark)

        def job(machines: int) -> float:
            homes = self.made(f"fleet-{machines}", lambda path: fleet.make_homes(path, machines))
            return statistics.median(fleet.time_job(venv, self.binary, homes, machines) for _ in range(min(self.repeats, 3)))

        small, large = job(2), job(16)
        per_core = (16 - 2) * fleet.CALLS / (large - small) / local_spark.CORES
        work = f"the Spark job, 16 machines with {fleet.CALLS:,} calls each"
        print(f"| {work} | {large:.1f} s | {small:.1f} s for 2 machines | {per_core:,.0f} more calls per core-second |", flush=True)

    def bloat(self) -> None:
        home = self.yakos_home(11_400, days=180)
        audit = ["audit", "dispatch", "--all-projects", "--fail-on", "never"]
        self.retrolog(home, *audit, fresh=True)
        before_mb = self.store.stat().st_size / 1e6
        runs = typical([self.retrolog(home, *audit) for _ in range(1000)])
        show("each of 1,000 audits with no new input", runs, f"the store went from {before_mb:.1f} to {self.store.stat().st_size / 1e6:.1f} MB")


def main() -> None:
    usual = ["ingest", "audit", "transcripts", "sessions", "ledger", "projects", "share", "team", "report", "memory", "notes", "absent"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, help="a release build of retrolog")
    parser.add_argument("folder", type=Path, help="where inputs and peers are kept")
    parser.add_argument("cases", nargs="*", default=usual, help=f"any of {', '.join(usual)} (the default), scale, spark and bloat")
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--home", type=Path, help="a real home with Claude Code transcripts, which the case sessions also reads")
    parser.add_argument("--week", default="last", help="the week to report on in that home")
    options = parser.parse_args()

    bench = Bench(options.binary.resolve(), options.folder.resolve(), options.repeats, options.home and options.home.resolve(), options.week)
    (bench.folder / "bin").mkdir(parents=True, exist_ok=True)
    for tool in ("jq", "git"):
        (bench.folder / "bin" / tool).unlink(missing_ok=True)
        (bench.folder / "bin" / tool).symlink_to(shutil.which(tool) or sys.exit(f"The benchmark needs {tool} on PATH"))
    # retrolog runs in an empty project, so that it audits neither the inputs nor a checkout above this folder.
    (bench.folder / "project/.git").mkdir(parents=True, exist_ok=True)
    print("| Work | retrolog | Peer | Ratio |\n|---|---|---|---|")
    for case in options.cases:
        getattr(bench, case)()


if __name__ == "__main__":
    main()
