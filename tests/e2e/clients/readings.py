"""The ways in which retrolog is given a kept home, and the checks that each must pass."""

import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import check_ledgers as ledgers
import check_rows as rows
import check_warnings as warnings
import truth
from client import STAGES, TELEMETRY_FILES, Client
from comparison import Comparison, Faults
from scratch_store import Refusal, Store
from truth import Event

Check = Callable[[Comparison], Faults]

COUNT_CHECKS: list[Check] = [rows.model_calls, rows.usage, ledgers.money, rows.private_text]
WARNING_CHECKS: list[Check] = [warnings.lines_understood, warnings.findings, warnings.stderr]
TRANSCRIPT_CHECKS: list[Check] = [
    rows.owners,
    rows.purposes,
    rows.tool_calls,
    rows.skills,
    rows.dispatches,
    rows.session_events,
    rows.stop_hooks,
    rows.sessions,
    rows.rate_limits,
    ledgers.start_parts,
    ledgers.total_time,
    ledgers.tool_time,
    ledgers.hook_time,
    ledgers.approval_time,
    ledgers.poll_time,
]

# retrolog's clock is set this far after the last response, since it waits for the rest of a recent trace.
LATER_S = 3600


@dataclass(frozen=True)
class Reading:
    name: str
    ingests: list[tuple[Path, list[str]]]
    """For each ingest, a stage and the patterns of the files that are taken from it."""
    events: list[Event]
    checks: list[Check]


def readings(client: Client, kept: Path) -> list[Reading]:
    stages = sorted((kept / STAGES).iterdir(), key=lambda stage: int(stage.name))
    events = truth.events(client, kept)
    checks = [*COUNT_CHECKS, *TRANSCRIPT_CHECKS, *WARNING_CHECKS]
    transcripts = [(stage, client.logs) for stage in stages]
    logged = [event for event in events if event.is_logged]
    growing = Reading("transcripts, read after each run", transcripts, logged, checks)
    if not client.has_telemetry:
        return [growing, Reading("transcripts, read at once", transcripts[-1:], logged, checks)]
    telemetry = [(stage, [TELEMETRY_FILES]) for stage in stages]
    exported = [event for event in events if event.is_exported]
    either = [event for event in events if event.is_logged or event.is_exported]
    telemetry_checks = [*COUNT_CHECKS, rows.background_dispatches, *WARNING_CHECKS]
    return [
        growing,
        Reading("telemetry, read after each run", telemetry, exported, telemetry_checks),
        Reading("transcripts, then telemetry", [transcripts[-1], telemetry[-1]], either, checks),
        Reading("telemetry, then transcripts", [telemetry[-1], transcripts[-1]], either, checks),
    ]


def faults_of(check: Check, comparison: Comparison) -> list[str]:
    try:
        return list(check(comparison))
    except Refusal as refusal:
        return [str(refusal)]


def faults(client: Client, retrolog: Path, kept: Path) -> Faults:
    """A fault is named only under the first reading that shows it."""
    named: set[tuple[Check, str]] = set()
    for reading in readings(client, kept):
        with tempfile.TemporaryDirectory() as folder:
            store = Store(retrolog, Path(folder).resolve(), reading.events[-1].served.at + LATER_S)
            for stage, patterns in reading.ingests:
                store.take_in(stage, patterns)
            comparison = Comparison(client, store, reading.events)
            for check in reading.checks:
                if new := [fault for fault in faults_of(check, comparison) if (check, fault) not in named]:
                    named.update((check, fault) for fault in new)
                    yield f"{check.__name__} ({reading.name})"
                    yield from (f"    {fault}" for fault in new)
