#!/usr/bin/env python3
"""Writes the invented logs, transcripts and agents under sample-data/home. It is seeded, so a rerun changes nothing."""

import json
import random
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

import sample_sessions

Json = dict[str, Any]

HOME = Path(__file__).resolve().parent.parent / "sample-data" / "home"
PROJECT = "{{HOME}}/code/tidepool"
OTHER_PROJECT = "{{HOME}}/code/harbour-signs"
FIRST_DAY = datetime(2026, 10, 26)
DAYS = 56
RNG = random.Random(51)


@dataclass(frozen=True)
class Agent:
    name: str
    about: str
    runtime: str = "claude"
    model: str = "sonnet"
    per_day: float = 0.0
    seconds: float = 60.0
    usd: float = 0.2
    billing: str = "api"
    cap: float | None = None


AGENTS = [
    Agent("backend", "Builds the booking and timetable services", per_day=2.8, seconds=170, usd=0.62, cap=4),
    Agent("frontend", "Builds the booking pages", "codex", "gpt-5.5", per_day=1.9, seconds=140, billing="subscription"),
    Agent("test-writer", "Adds tests for changed code", per_day=1.3, seconds=95, usd=0.31, billing="subscription"),
    Agent("architect", "Designs changes that cross services", model="opus", per_day=0.5, seconds=260, usd=0.9, cap=2.5),
    Agent("maintainer", "Commits, tags and updates dependencies", model="haiku", per_day=0.9, seconds=28, usd=0.04),
    Agent("researcher", "Reads port authorities' notices and API docs", "agy", "gemini-3-pro", per_day=0.5, seconds=80),
    Agent("reviewer", "Reviews a change before it is merged", model="haiku"),
    Agent("scribe", "Keeps the operator's handbook current", model="haiku", per_day=0.6, seconds=45, usd=0.06),
    Agent("translator", "Translates passenger notices into Welsh and Irish", model="haiku"),
]
BY_NAME = {agent.name: agent for agent in AGENTS}
TASKS = ["fare rules", "seat holds", "refund flow", "tide table import", "boarding pass", "vehicle deck plan"]
MODEL_IDS = {"haiku": "claude-haiku-4-5", "sonnet": "claude-sonnet-4-6", "opus": "claude-opus-4-8"}


def stamp(time: datetime) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ")


def write_lines(path: Path, lines: list[Json | str]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join((line if isinstance(line, str) else json.dumps(line, separators=(",", ":"))) + "\n" for line in lines))


def working_time(day: datetime) -> datetime:
    hour = RNG.choices(range(8, 19), weights=[1, 4, 6, 5, 2, 2, 5, 6, 5, 3, 1])[0]
    return day + timedelta(hours=hour, seconds=RNG.randrange(3600))


def dispatch(agent: Agent, start: datetime, *, project: str = PROJECT, error: tuple[int, str] | None = None,
             usd: float | None = None, runtime: str | None = None) -> list[Json]:
    """A start and its finish, as yakOS's Go dispatcher writes them."""
    size = RNG.lognormvariate(0, 0.4)
    seconds = 1 if error and error[0] == 127 else round(agent.seconds * size)
    runtime = runtime or agent.runtime
    model = MODEL_IDS.get(agent.model, agent.model) if runtime == agent.runtime else MODEL_IDS["sonnet"]
    shared = {"agent": agent.name, "runtime": runtime, "project": project}
    billing = agent.billing if runtime == "claude" else "subscription"
    finish: Json = {"type": "dispatch_finished", "ts": stamp(start + timedelta(seconds=seconds)), **shared,
                    "exit_code": error[0] if error else 0, "duration_s": seconds, "model_id": model, "billing": billing}
    if error:
        finish["stderr_tail"] = error[1]
    if seconds > 1:
        cost = round(usd or agent.usd * size, 4) if runtime == "claude" else 0
        scale = (cost or 0.3) * 1000
        finish["usage"] = {"input_tokens": round(12 * scale), "output_tokens": round(20 * scale), "cache_read": round(900 * scale),
                           "cache_creation": round(80 * scale), "total_cost_usd": cost if billing == "api" else 0}
        if cost and billing == "subscription":
            finish["api_equivalent_usd"] = cost
    return [{"type": "dispatch_started", "ts": stamp(start), **shared, "task_preview": RNG.choice(TASKS)}, finish]


def dispatch_log() -> None:
    events: list[Json] = []
    for number in range(DAYS):
        day = FIRST_DAY + timedelta(days=number)
        busy = [1.0, 1.2, 1.15, 1.05, 0.75, 0.08, 0.04][day.weekday()] * (0.85 + number / 190)
        for agent in AGENTS:
            for _ in range(int(agent.per_day * busy * RNG.uniform(0.6, 1.4) + RNG.random())):
                start = working_time(day)
                if agent.name == "backend" and datetime(2026, 12, 16, 9) < start < datetime(2026, 12, 16, 12):
                    continue
                error = (1, "tests failed: 2 of 148") if RNG.random() < 0.035 else None
                moved = "claude" if agent.name == "researcher" and day >= datetime(2026, 12, 1) else None
                events += dispatch(agent, start, error=error, runtime=moved)
        if day.weekday() in (1, 3):
            events += dispatch(BY_NAME["scribe"], working_time(day), project=OTHER_PROJECT)

    # The week before last, the frontend agent's login ran out for an evening.
    for minute in (2, 9, 21):
        events += dispatch(BY_NAME["frontend"], datetime(2026, 12, 9, 19, minute), error=(1, "codex: not signed in"))
    # The incident: an upgrade took the CLI off the dispatcher's PATH, and the architect was sent to find out why.
    for minute in (5, 7, 12, 31, 48, 75, 96):
        start = datetime(2026, 12, 16, 9) + timedelta(minutes=minute)
        events += dispatch(BY_NAME["backend"], start, error=(127, "claude: command not found"))
    events += dispatch(BY_NAME["backend"], datetime(2026, 12, 16, 11, 20))[:1]
    events += dispatch(BY_NAME["architect"], datetime(2026, 12, 16, 13, 10), usd=4.18)
    events += dispatch(BY_NAME["architect"], datetime(2026, 12, 16, 14, 2), usd=3.05)
    for day_of_month in (14, 15, 17):
        events += dispatch(BY_NAME["researcher"], datetime(2026, 12, day_of_month, 10, 40), runtime="claude")

    events.sort(key=lambda event: event["ts"])
    older = [event for event in events if event["ts"] < "2026-11-20"]
    newer: list[Json | str] = list(events[len(older):])
    torn_at = next(at for at, event in enumerate(events) if event["ts"] > "2026-12-16T11:20:00Z") - len(older)
    newer.insert(torn_at, '{"type":"dispatch_finished","ts":"2026-12-16T11:23:40Z","agent":"back')
    write_lines(HOME / ".yakos-state/dispatch-log.ndjson.1", list(older))
    write_lines(HOME / ".yakos-state/dispatch-log.ndjson", newer)


def definitions() -> None:
    for agent in AGENTS:
        cap = f"max-cost-per-task: {agent.cap}\n" if agent.cap else ""
        path = HOME / "code/tidepool/.claude/agents" / f"{agent.name}.md"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"---\nname: {agent.name}\ndescription: {agent.about}\nruntime: {agent.runtime}\nmodel: {agent.model}\n{cap}---\n\n{agent.about}.\n")
    control = HOME / "agent-control/tidepool"
    notes: list[Json | str] = [
        {"ts": f"2026-12-{day}T17:30:00Z", "hook": "path-log", "agent": "lead", "session_id": f"notes-{day}", "tool": "Edit",
         "file_path": "{{HOME}}/agent-control/tidepool/work/current/decisions.md"}
        for day in (14, 16, 18)
    ]
    write_lines(control / "work/current/logs/path-log.ndjson", notes)
    write_lines(control / ".project-path", [PROJECT])


if __name__ == "__main__":
    dispatch_log()
    sample_sessions.write(HOME)
    definitions()
