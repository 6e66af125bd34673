"""Cuts real transcripts, and holds the status line against the store and against what the next call then paid."""

import json
import random
import shutil
import sys
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import statusline
from measure import Bench

FILES = 50
CUTS_PER_FILE = 4
MOST_ERROR = 0.1

# The lead's calls that go on from a context which was not compacted, with what carrying that context cost.
NEXT_CALLS = """
select
    calls.line, strftime(calls.ts, '%Y-%m-%dT%H:%M:%S.%fZ') as ts, earlier.line as earlier_line,
    calls.kept_tokens * calls.kept_rate + calls.rebuild_usd as paid_usd,
    calls.kept_tokens, calls.cache_read_tokens, calls.start_tokens, calls.gap_s > calls.lifetime_s as follows_break
from raw.priced_steps as calls
join raw.priced_steps as earlier on earlier.call_id = calls.previous_call_id
where not calls.is_subagent and calls.kept_tokens = earlier.context_tokens and calls.model = earlier.model
    and calls.input_usd is not null
order by calls.line
"""
SESSION = """
select api_equivalent_usd as usd from sessions
where session_id = (select arg_max(session_id, line) from model_calls)
"""


@dataclass(frozen=True)
class NextCall:
    line: int
    ts: str
    earlier_line: int
    paid_usd: float
    kept_tokens: int
    cache_read_tokens: int
    start_tokens: int
    follows_break: bool

    def cache_as_expected(self, is_cold: bool) -> bool:
        """A cold cache holds no more than the start, and a warm one all but a hundredth of the context."""
        read = self.cache_read_tokens
        return read <= self.start_tokens if is_cold else read >= 0.99 * self.kept_tokens


def query(bench: Bench, home: Path, transcript: Path, sql: str) -> Any:
    bench.retrolog(home, "ingest", str(transcript), fresh=True)
    return json.loads(bench.retrolog(home, "sql", "--no-ingest", "--format", "json", sql).output)


def check_file(bench: Bench, source: Path, rng: random.Random, counts: Counter[str]) -> None:
    """The transcript grows from cut to cut, so the line goes on from its saved state."""
    home, whole = bench.folder / "cut-home", source.read_bytes()
    shutil.rmtree(home, ignore_errors=True)
    home.mkdir()
    transcript = home / source.name
    transcript.write_bytes(whole)
    calls = [NextCall(**row) for row in query(bench, home, transcript, NEXT_CALLS)]
    line_starts = [0, *(at + 1 for at, byte in enumerate(whole) if byte == ord("\n"))]
    at_random = {rng.randrange(len(whole)) for _ in range(CUTS_PER_FILE)}
    at_breaks = {line_starts[call.line - 1] for call in calls if call.follows_break}

    for cut in sorted(at_random | at_breaks):
        transcript.write_bytes(whole[:cut])
        lines = whole.count(b"\n", 0, cut)
        following = next((call for call in calls if call.earlier_line <= lines < call.line), None)
        now = {"now": following.ts} if following else {}
        status = json.loads(statusline.call(bench, home, transcript, **now).output)
        if cut in at_random:
            rows = query(bench, home, transcript, SESSION) if lines > 5 else []
            stored, ours = rows[0]["usd"] if rows else None, status["session_usd"]
            if ours != stored and (ours is None or stored is None or abs(ours - stored) > 1e-9):
                sys.exit(f"{source}, cut at byte {cut}: the line says {ours}, and the store {stored}")
            counts["cuts"] += 1
        if following and status["next_call_usd"] and following.cache_as_expected(status["is_cache_cold"]):
            kind = f"{'cold' if status['is_cache_cold'] else 'warm'} {'at random' if cut in at_random else 'breaks'}"
            counts[kind] += 1
            counts[f"{kind} close"] += abs(status["next_call_usd"] / following.paid_usd - 1) <= MOST_ERROR


def table(bench: Bench, teams: Path) -> str:
    rng, counts = random.Random(7), Counter[str]()
    homes = sorted(team / "all" if (team / "all").is_dir() else team for team in teams.iterdir() if team.is_dir())
    of_homes = [[*home.glob(".claude/projects/*/*.jsonl"), *home.glob(".codex/sessions/**/*.jsonl")] for home in homes]
    drawn = [rng.sample(sorted(files), len(files)) for files in of_homes if files]
    for file in [file for of_each in zip(*drawn, strict=False) for file in of_each][:FILES]:
        check_file(bench, file, rng, counts)
    rows = [("the session's cost equals the store's, at random places", counts["cuts"], counts["cuts"])]
    for cache in ("warm", "cold"):
        for where, words in [("at random", "at those places"), ("breaks", "at each break in those files")]:
            kind = f"{cache} {where}"
            rows.append((f"a {cache} cache's price is within 10%, {words}", counts[f"{kind} close"], counts[kind]))
    lines = [f"| {what} | {held} of {tried} |" for what, held, tried in rows]
    return "\n".join(["| Check | Held |", "|---|---|", *lines])
