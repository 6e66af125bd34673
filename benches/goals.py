"""The goals for speed. Each is a ratio to the time of a peer, or of retrolog with less to do, in the same run."""

import itertools
import json
import shutil
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import history
import homes
import inputs
import peers
import sessions
import statusline
from homes import Team
from measure import Bench, Run, agree, restored

# These make a transcript of about 50 MB.
LONG_SESSION_CALLS = 8_200


@dataclass(frozen=True)
class Goal:
    work: str
    peer: str
    limit: float
    aim: float


SKILLFORGE = Goal("first `ingest` of {}", "ccusage", limit=1.2, aim=0.7)
ENTIRE = Goal("first `ingest` of {}", "ccusage", limit=1.6, aim=1.0)
MISE = Goal("first `ingest` of {}, from Codex", "ccusage", limit=5, aim=3)
SMALL_FILES = Goal("first `ingest` of 21,000 small transcripts ({})", "ccusage", limit=0.75, aim=0.5)
DAILY_AGAIN = Goal("daily usage again, after one of them grew", "ccusage", limit=0.11, aim=0.04)
REPORT = Goal("weekly `report` of {}, store in place", "ccusage", limit=1.0, aim=0.5)
LONG_REPORT = Goal("that report with ten times the history", "itself", limit=1.3, aim=1.1)
LONG_SHOW = Goal("`show last` after one new line, with ten times the history", "itself", limit=1.2, aim=1.0)
TUNE = Goal("`tune` on the whole history of {}, store in place", "ccusage", limit=2.0, aim=0.5)
LONG_TUNE = Goal("that plan with ten times the calls", "itself", limit=12, aim=8)
YAKOS = Goal("first `ingest` of 1M yakOS lines ({})", "DuckDB client", limit=1.2, aim=0.7)
AUDIT_AGAIN = Goal("`audit dispatch` again, after 100 new lines", "DuckDB client", limit=0.25, aim=0.15)
STATUS_LINE = Goal("`statusline` after one new line, {}", "`--version`", limit=3, aim=2)


@dataclass(frozen=True)
class Result:
    goal: Goal
    ours: Run
    theirs: Run
    subject: str = ""

    def row(self) -> str:
        goal, ratio = self.goal, round(self.ours.seconds / self.theirs.seconds, 2)
        verdict = "yes, and the aim" if ratio <= goal.aim else "yes" if ratio <= goal.limit else "no"
        times = f"{self.ours} | {goal.peer}: {self.theirs.time()}"
        ratios = f"{ratio:.2f}x | {goal.limit}x | {goal.aim}x"
        return f"| {goal.work.format(self.subject)} | {times} | {ratios} | {verdict} |"


def first_ingest(bench: Bench, goal: Goal, team: Team, source: str) -> Result:
    size = homes.preload(team.home)
    ours, theirs = bench.in_turn(
        lambda: bench.retrolog(team.home, "ingest", fresh=True), lambda: peers.ccusage(bench, team.home, source)
    )
    if source == "codex":
        peers.agree_on_rollouts(bench, team.home)
    else:
        peers.agree_on_days(peers.daily_usage(bench, team.home), theirs, peers.TOKENS)
    return Result(goal, ours, theirs, f"{team} ({size})")


def small_transcripts(bench: Bench) -> Iterator[Result]:
    home = homes.claude(bench, 21_000)
    size, growing, seeds = homes.preload(home), min(home.glob(".claude/projects/*/*.jsonl")), itertools.count(100)

    def daily_again() -> Run:
        inputs.grow_transcript(growing, next(seeds))
        return peers.daily_usage(bench, home)

    with restored(growing):
        first, again, theirs = bench.in_turn(
            lambda: bench.retrolog(home, "ingest", fresh=True),
            daily_again,
            lambda: peers.ccusage(bench, home, "claude"),
        )
    peers.agree_on_days(again, theirs, peers.TOKENS | peers.TOTAL_TOKENS)
    yield Result(SMALL_FILES, first, theirs, size)
    yield Result(DAILY_AGAIN, again, theirs)


class Stored:
    """A copy of a team's home with so many times its history, and a store of its own that holds all of it."""

    def __init__(self, bench: Bench, team: Team, times: int) -> None:
        self.bench = replace(bench, store_name=f"history-x{times}")
        self.home = homes.with_history(bench, team, times)
        self.out = bench.folder / f"report-x{times}"
        self.bench.retrolog(self.home, "ingest", fresh=True)
        query = "select count(*), strftime(max(ts), '%G-W%V') from model_calls"
        [[calls, self.last_week]] = self.bench.rows(self.home, query)
        self.calls = int(calls)
        self.last_transcript = self.home / json.loads(self.show_last().output)["file"]

    def report(self) -> Run:
        return self.bench.retrolog(
            self.home, "report", "--all-projects", "--week", self.last_week, "--out", str(self.out)
        )

    def tune(self) -> Run:
        return self.bench.retrolog(self.home, "tune", "--all-projects", "--since", "2000-01-01", "--format", "json")

    def headline(self) -> dict[str, str]:
        """The figures of the last report, without the digits that depend on the order of a sum."""
        figures = json.loads((self.out / "report.json").read_text())["headline"]
        return {figure["name"]: f"{figure['value']:.9g}" for figure in figures if figure["value"] is not None}

    def show_last(self) -> Run:
        return self.bench.retrolog(self.home, "show", "last", "--format", "json")

    def show_after_a_line(self) -> Run:
        history.add_response(self.last_transcript)
        return self.show_last()


def model_calls(shown: Run) -> int:
    return int(json.loads(shown.output)["model_calls"])


def long_history(bench: Bench, team: Team) -> Iterator[Result]:
    short, long = Stored(bench, team, 1), Stored(bench, team, 10)
    agree("ten times the model calls", long.calls, 10 * short.calls)

    theirs, on_short, on_long = bench.in_turn(
        lambda: peers.ccusage(bench, short.home, "claude"), short.report, long.report
    )
    peers.agree_on_days(peers.daily_usage(short.bench, short.home), theirs, peers.TOKENS)
    agree(f"the figures of {short.last_week}", long.headline(), short.headline())
    yield Result(REPORT, on_short, theirs, f"{team} ({short.last_week})")
    yield Result(LONG_REPORT, on_long, on_short)

    expected = model_calls(short.show_last()) + bench.repeats
    with restored(short.last_transcript), restored(long.last_transcript):
        on_short, on_long = bench.in_turn(short.show_after_a_line, long.show_after_a_line)
    for shown in (on_short, on_long):
        agree("the calls of the last session", model_calls(shown), expected)
    yield Result(LONG_SHOW, on_long, on_short)


def plans(bench: Bench, team: Team) -> Iterator[Result]:
    short, long = Stored(bench, team, 1), Stored(bench, team, 10)
    theirs, on_short, on_long = bench.in_turn(lambda: peers.ccusage(bench, short.home, "claude"), short.tune, long.tune)
    replayed = [json.loads(run.output)["calls"] for run in (on_short, on_long)]
    agree("ten times the replayed calls", replayed[1], 10 * replayed[0])
    yield Result(TUNE, on_short, theirs, str(team))
    yield Result(LONG_TUNE, on_long, on_short)


def dispatch_log(bench: Bench) -> Iterator[Result]:
    home = homes.yakos(bench, 1_000_000)
    size, log, seeds = homes.preload(home), inputs.dispatch_log(home), itertools.count(100)

    def audit_again() -> Run:
        """The audit that is timed is the store's second."""
        bench.retrolog(home, *peers.DISPATCH_AUDIT)
        with log.open("a") as end:
            end.writelines(inputs.dispatch_lines(home, 100, inputs.END_S - 3000, inputs.END_S - 700, next(seeds)))
        return bench.retrolog(home, *peers.DISPATCH_AUDIT)

    with restored(log):
        first, again, theirs = bench.in_turn(
            lambda: bench.retrolog(home, "ingest", fresh=True), audit_again, lambda: peers.duckdb_load(bench, home)
        )
        peers.agree_with_duckdb(bench, home, again.output)
    yield Result(YAKOS, first, theirs, size)
    yield Result(AUDIT_AGAIN, again, theirs)


def status_line(bench: Bench, team: Team) -> Iterator[Result]:
    """The transcripts are copies, and each ratio is the median of many short runs."""
    bench = replace(bench, repeats=8 * bench.repeats)
    large = bench.made("long-session", lambda path: sessions.make_one_session(path, LONG_SESSION_CALLS))
    for source, is_held in [(team.home, False), (large, False), (large, True)]:
        home = bench.folder / "status-home"
        shutil.rmtree(home, ignore_errors=True)
        (home / history.TRANSCRIPTS / "shop").mkdir(parents=True)
        largest = max(source.glob(f"{history.TRANSCRIPTS}/*/*.jsonl"), key=lambda path: path.stat().st_size)
        transcript = Path(shutil.copy(largest, home / history.TRANSCRIPTS / "shop"))
        bench.retrolog(home, "ingest", fresh=True)
        statusline.call(bench, home, transcript)
        with statusline.store_held(bench, peers.duckdb_client(bench)) if is_held else nullcontext():
            ours, theirs = bench.in_turn(
                partial(status_after_a_line, bench, home, transcript),
                partial(bench.run, [bench.binary, "--version"], home),
            )
        [[stored]] = bench.rows(home, "select max(api_equivalent_usd) from sessions")
        agree("the session's cost", f"{json.loads(ours.output)['session_usd']:.6f}", f"{float(stored):.6f}")
        size = f"{transcript.stat().st_size / 1e6:.0f} MB"
        of_source = f"on the longest transcript of {team} ({size})" if source == team.home else f"on one of {size}"
        yield Result(STATUS_LINE, ours, theirs, "while the store is held too" if is_held else of_source)


def status_after_a_line(bench: Bench, home: Path, transcript: Path) -> Run:
    history.add_response(transcript)
    return statusline.call(bench, home, transcript)


def table(bench: Bench, real_homes: dict[str, Path]) -> str:
    skillforge, entire, mise = (homes.team(bench, name, real_homes) for name in ("skillforge", "entire", "mise"))
    results = [
        first_ingest(bench, SKILLFORGE, skillforge, "claude"),
        first_ingest(bench, ENTIRE, entire, "claude"),
        first_ingest(bench, MISE, mise, "codex"),
        *small_transcripts(bench),
        *long_history(bench, entire),
        *plans(bench, skillforge),
        *dispatch_log(bench),
        *status_line(bench, entire),
    ]
    header = ["| Work | retrolog | Peer | Ratio | Must reach | Aim | Met |", "|---" * 7 + "|"]
    return "\n".join(header + [result.row() for result in results])
