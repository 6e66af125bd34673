"""The cases beside the goals: how the time grows with the input, sharing, and the audits."""

import json
import os
import shutil
import statistics
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import fleet
import homes
import inputs
import local_spark
import memory_repo
import peers
import sessions
import team_folder
from measure import Bench, Run, typical

HEADER = "| Work | retrolog | Peer | Ratio |\n|---|---|---|---|"
MEMORY_LIMIT_MB = 1500


def show(work: str, ours: Run, peer: str = "", theirs: Run | None = None) -> None:
    line = f"| {work} | {ours} |"
    if theirs:
        ratio = ours.seconds / theirs.seconds
        words = f"{1 / ratio:.0f}x faster" if ratio < 0.2 else f"{ratio:.2f}x its time"
        print(f"{line} {peer}: {theirs} | {words} |", flush=True)
    else:
        print(f"{line} | {peer} |", flush=True)


def audit(bench: Bench) -> None:
    home = homes.yakos(bench, 1_000_000)
    theirs = peers.jq_recipe(bench, home)
    [first] = bench.in_turn(lambda: bench.retrolog(home, *peers.DISPATCH_AUDIT, fresh=True))
    peers.agree_with_jq(bench, first.output)
    show("first `audit dispatch`, 1M yakOS lines", first, "jq recipe", theirs)


def ledger(bench: Bench) -> None:
    def report(calls: int) -> Run:
        home = bench.made(f"one-session-{calls}", lambda path: sessions.make_one_session(path, calls))
        bench.retrolog(home, "ingest", fresh=True)
        return bench.in_turn(
            lambda: bench.retrolog(home, "report", "--all-projects", "--week", "last", "--out", "report")
        )[0]

    small, large = report(2_000), report(20_000)
    show("`report` on one session of 20,000 calls", large, f"{large.seconds / small.seconds:.1f}x the time of 2,000")


def seconds_to_open(bench: Bench, browser: str, report: Path) -> list[float]:
    """The medians for the summary, for a cause and for its most expensive session."""
    install = ["npm", "install", "--silent", "playwright-core@1.64.1", "--prefix"]
    modules = bench.made("playwright", lambda path: subprocess.run([*install, path], check=True)) / "node_modules"
    command = ["node", str(Path(__file__).with_name("open_page.cjs")), browser, str(report)]
    environment = {"HOME": str(homes.empty(bench)), "PATH": os.environ["PATH"], "NODE_PATH": str(modules)}
    rounds = [json.loads(subprocess.check_output(command, env=environment)) for _ in range(bench.repeats)]
    return [statistics.median(step) for step in zip(*rounds, strict=True)]


def page(bench: Bench) -> None:
    browser, report = shutil.which("chromium") or shutil.which("google-chrome"), bench.folder / "project/report"
    for calls, limit_mb in [(6_000, 3), (60_000, 10)]:
        home = bench.made(f"week-{calls}", partial(sessions.make_home, calls=calls, days=7, sizes=0.5))
        bench.retrolog(home, "ingest", fresh=True)
        [run] = bench.in_turn(
            partial(bench.retrolog, home, "report", "--all-projects", "--week", "last", "--out", str(report))
        )
        size_mb = (report / "report.html").stat().st_size / 1e6
        words = f"the page has {size_mb:.1f} MB"
        if browser:
            opened_s, cause_s, session_s = seconds_to_open(bench, browser, report / "report.html")
            words += f" and opens in {opened_s:.2f} s, a cause in {cause_s:.2f} s and a session in {session_s:.2f} s"
        show(f"`report` on a week of {calls:,} calls", run, words)
        if size_mb >= limit_mb:
            sys.exit(f"The page must stay under {limit_mb} MB")


def projects(bench: Bench) -> None:
    def report(count: int) -> Callable[[], Run]:
        home = bench.made(f"projects-{count}", lambda path: sessions.make_projects(path, count))
        return lambda: bench.retrolog(home, "report", "--all-projects", "--week", "last", "--out", "report", fresh=True)

    small, large = bench.in_turn(report(5), report(200))
    show(
        "first `report --all-projects`, 200 small projects",
        large,
        f"{large.seconds / small.seconds:.1f}x the time of 5",
    )


def share(bench: Bench) -> None:
    home = bench.made("year", lambda path: sessions.make_home(path, 240_000, days=365, sizes=0.5))
    team = bench.folder / "shared"
    share = ["share", str(team), "--as", "ann", "--all-projects"]
    shutil.rmtree(team, ignore_errors=True)
    first, writer, added = bench.retrolog(home, *share, fresh=True), sessions.Writer(seed=6), []

    def again() -> Run:
        added.append(writer.session(home, "/code/shop", inputs.END_S - 7200, 80))
        return bench.retrolog(home, *share)

    try:
        [second] = bench.in_turn(again)
    finally:
        for path in added:
            path.unlink()
    show("first `share` of a year of history (240,000 calls), which reads it", first)
    show("`share` after one new session", second, f"{second.seconds / first.seconds:.2f}x the time of the first")


def team(bench: Bench) -> None:
    home = bench.made("month", lambda path: sessions.make_home(path, 20_000, days=30, sizes=0.2))
    one = bench.made(
        "team-1",
        lambda path: bench.retrolog(
            home, "share", str(path), "--as", "one", "--machine", "1", "--all-projects", fresh=True
        ),
    )

    def report(people: int) -> Run:
        team = bench.made(
            f"team-{people}",
            lambda path: team_folder.multiply(one / "person=one/machine=1", path, people, peers.duckdb_client(bench)),
        )
        for copy in bench.folder.glob("store.team-*.duckdb"):
            copy.unlink()
        return bench.retrolog(
            homes.empty(bench), "report", "--team", str(team), "--all-projects", "--week", "last", "--out", "report"
        )

    # The large one takes most of a minute.
    small, large = (typical([report(people) for _ in range(min(bench.repeats, 3))]) for people in (20, 200))
    show(
        "first weekly `report --team`, 200 people with a month each",
        large,
        f"{large.seconds / small.seconds:.1f}x the time of 20",
    )


def report(bench: Bench) -> None:
    home = homes.yakos(bench, 11_400, days=180)
    report = ["report", "--all-projects", "--out", "report"]
    fresh, warm, theirs = bench.in_turn(
        lambda: bench.retrolog(home, *report, fresh=True),
        lambda: bench.retrolog(home, *report),
        lambda: peers.jq_recipe(bench, home),
    )
    peers.agree_with_jq(bench, bench.retrolog(home, *peers.DISPATCH_AUDIT, "--since", "2026-01-01").output)
    show("a whole `report` on 11,400 lines, with a new store", fresh, "jq recipe", theirs)
    show("the same with the store in place", warm, "jq recipe", theirs)


def memory(bench: Bench) -> None:
    repository = bench.made("memory-repo", memory_repo.make)
    home = homes.empty(bench)
    [ours] = bench.in_turn(
        lambda: bench.retrolog(home, "audit", "memory", "--project", str(repository), "--fail-on", "never", fresh=True)
    )
    show("`audit memory`, 5,000 commits and 300 memory files", ours)


def notes(bench: Bench) -> None:
    home = homes.empty(bench)

    def audit(count: int) -> Callable[[], Run]:
        repository = bench.made(f"notes-{count}", lambda path: memory_repo.make(path, memory_repo.many_notes(count)))
        return lambda: bench.retrolog(
            home, "audit", "memory", "--project", str(repository), "--fail-on", "never", fresh=True
        )

    small, large = bench.in_turn(audit(1_000), audit(5_000))
    show("`audit memory`, 5,000 notes", large, f"{large.seconds / small.seconds:.1f}x the time of 1,000")


def absent(bench: Bench) -> None:
    """What it costs to look for the sources that a home does not have, against a config that switches them off."""
    home, config = homes.claude(bench, 300), bench.folder / "absent.toml"
    listed = json.loads(bench.retrolog(home, "sources", "--format", "json", fresh=True).output)
    names = [source["name"] for source in listed if source["files_found"] == 0]
    config.write_text("".join(f"[sources.{name}]\nenabled = false\n" for name in names))
    # The difference is far below the noise of one run, so it takes many pairs.
    pairs = [
        (bench.retrolog(home, "ingest"), bench.retrolog(home, "ingest", "--config", str(config)))
        for _ in range(20 * bench.repeats)
    ]
    added_ms = 1000 * statistics.median(looking.seconds - off.seconds for looking, off in pairs)
    show(
        f"`ingest` with nothing new and {len(names)} sources absent",
        typical([looking for looking, _ in pairs]),
        f"looking for them adds {added_ms:.1f} ms",
    )
    if added_ms >= 5:
        sys.exit("Absent sources must add under 5 ms to a run")


def scale(bench: Bench) -> None:
    audit = ["audit", "dispatch", "--all-projects", "--fail-on", "never"]
    logs = [homes.yakos(bench, lines) for lines in (1_000_000, 10_000_000)]
    transcripts = [homes.claude(bench, files) for files in (21_000, 210_000)]
    for work, pair, command in [
        ("first `ingest`, 10M yakOS lines", logs, ["ingest"]),
        ("first `audit dispatch`, 10M yakOS lines", logs, audit),
        ("first `ingest`, 210,000 transcripts", transcripts, ["ingest"]),
    ]:
        small, large = bench.in_turn(*(partial(bench.retrolog, home, *command, fresh=True) for home in pair))
        verdict = "stays under" if large.peak_mb < MEMORY_LIMIT_MB else "does not stay under"
        growth = f"{large.seconds / small.seconds:.1f}x the time of a tenth"
        show(work, large, f"{growth}; memory {verdict} {MEMORY_LIMIT_MB / 1000} GB")


def spark(bench: Bench) -> None:
    """The difference between two fleets leaves out what it takes to start Spark."""
    venv = bench.made("pyspark", fleet.install_spark)

    def job(machines: int) -> float:
        folder = bench.made(f"fleet-{machines}", lambda path: fleet.make_homes(path, machines))
        return statistics.median(
            fleet.time_job(venv, bench.binary, folder, machines) for _ in range(min(bench.repeats, 3))
        )

    small, large = job(2), job(16)
    per_core = (16 - 2) * fleet.CALLS / (large - small) / local_spark.CORES
    work = f"the Spark job, 16 machines with {fleet.CALLS:,} calls each"
    rate = f"{per_core:,.0f} more calls per core-second"
    print(f"| {work} | {large:.1f} s | {small:.1f} s for 2 machines | {rate} |", flush=True)


def bloat(bench: Bench) -> None:
    home = homes.yakos(bench, 11_400, days=180)
    audit = ["audit", "dispatch", "--all-projects", "--fail-on", "never"]
    bench.retrolog(home, *audit, fresh=True)
    before_mb = bench.store.stat().st_size / 1e6
    runs = typical([bench.retrolog(home, *audit) for _ in range(1000)])
    show(
        "each of 1,000 audits with no new input",
        runs,
        f"the store went from {before_mb:.1f} to {bench.store.stat().st_size / 1e6:.1f} MB",
    )


USUAL = [audit, ledger, page, projects, share, team, report, memory, notes, absent]
ON_REQUEST = [scale, spark, bloat]
