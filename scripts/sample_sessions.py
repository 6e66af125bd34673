"""Writes the sample's Claude Code and Codex sessions: a team's eight weeks, with the habits that cost real teams most."""

import json
import random
import shutil
import uuid
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

Json = dict[str, Any]

RNG = random.Random(14)
PROJECT = "{{HOME}}/code/tidepool"
FIRST_DAY = datetime(2026, 10, 26)
LAST_WEEK = datetime(2026, 12, 14)
MODELS = {"haiku": "claude-haiku-4-5", "sonnet": "claude-sonnet-4-6", "opus": "claude-opus-4-8"}
CACHE_LIFETIME = timedelta(minutes=5)
BYTES_PER_TOKEN = 4
COMPACTS_AT = 185_000
SESSIONS_PER_WEEK = [3, 3, 4, 4, 5, 6, 10, 11]
BRANCHES = [
    "tide-tables",
    "boarding-pass",
    "fare-rules",
    "deck-plan",
    "gift-cards",
    "refunds",
    "seat-holds",
    "waitlist",
]
SMALL_FILES = ["src/fares/index.ts", "src/bookings/holds.ts", "src/bookings/refunds.ts", "src/api/routes.ts"]
LARGE_FILE = "src/timetable/sailings.ts"
NO_DATABASE = "Exit code 1\nError: connect ECONNREFUSED 127.0.0.1:5432"


def text(size: int) -> str:
    """Stands for this many bytes, which the demo fills in as it unpacks the sample."""
    return f"{{{{TEXT {size}}}}}"


def stamp(time: datetime) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ")


def new_id() -> str:
    return str(uuid.UUID(int=RNG.getrandbits(128), version=4))


def save(path: Path, lines: list[Json]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(line, separators=(",", ":")) + "\n" for line in lines))


@dataclass
class Thread:
    """A Claude Code transcript in the making: a lead's, or with an agent id, a child's."""

    folder: Path
    session: str
    time: datetime
    branch: str
    context: int
    model: str = MODELS["opus"]
    agent_id: str | None = None
    cached: int = 0
    cached_at: datetime = FIRST_DAY
    lines: list[Json] = field(default_factory=list)

    def wait(self, low_s: float, high_s: float) -> None:
        self.time += timedelta(seconds=round(RNG.uniform(low_s, high_s)))

    def add(self, kind: str, **more: Any) -> None:
        child = {"isSidechain": True, "agentId": self.agent_id} if self.agent_id else {}
        place = {"sessionId": self.session, "cwd": PROJECT, "gitBranch": self.branch}
        self.lines.append({"type": kind, "timestamp": stamp(self.time), **place, **child, **more})

    def prompt(self) -> None:
        size = RNG.randrange(80, 900)
        self.context += size // BYTES_PER_TOKEN
        self.add("user", message={"content": text(size)})

    def respond(self, *calls: Json) -> None:
        if self.context > COMPACTS_AT:
            self.wait(70, 110)
            self.add("system", subtype="compact_boundary", compactMetadata={"trigger": "auto"})
            self.context, self.cached = 54_000, 0
        self.wait(4, 22)
        read = self.cached if self.time - self.cached_at < CACHE_LIFETIME else 0
        output = RNG.randrange(150, 1_100)
        usage = {
            "input_tokens": 3,
            "output_tokens": output,
            "cache_read_input_tokens": read,
            "cache_creation_input_tokens": self.context - read,
        }
        message = {
            "id": f"msg_{RNG.getrandbits(40):x}",
            "model": self.model,
            "content": [{"type": "text", "text": text(3 * output)}, *calls],
            "stop_reason": "tool_use" if calls else "end_turn",
            "usage": usage,
        }
        self.add("assistant", message=message)
        self.cached, self.cached_at, self.context = self.context, self.time, self.context + output

    def ask(self, tool: str, arguments: Json) -> str:
        call = f"toolu_{RNG.getrandbits(40):x}"
        self.respond({"type": "tool_use", "id": call, "name": tool, "input": arguments})
        return call

    def answer(self, call: str, size: int, error: str | None = None, **more: Any) -> None:
        content = {"is_error": True, "content": error} if error else {"content": text(size)}
        self.context += (len(error) if error else size) // BYTES_PER_TOKEN
        self.add("user", message={"content": [{"type": "tool_result", "tool_use_id": call, **content}]}, **more)

    def use(self, tool: str, arguments: Json, size: int = 200, seconds: float = 1, error: str | None = None) -> None:
        call = self.ask(tool, arguments)
        self.wait(0.8 * seconds, 1.2 * seconds)
        self.answer(call, size, error)

    def run(self, command: str, size: int = 200, seconds: float = 1, error: str | None = None) -> None:
        self.use("Bash", {"command": command}, size, seconds, error)

    def read(self, file: str) -> None:
        size = RNG.randrange(88_000, 96_000) if file == LARGE_FILE else RNG.randrange(2_000, 9_000)
        self.use("Read", {"file_path": file}, size)

    def edit(self, file: str) -> None:
        self.use("Edit", {"file_path": file}, seconds=RNG.choice([1, 1, 20, 70, 200]))

    def delegate(self, agent: str, model: str) -> None:
        call = self.ask("Agent", {"subagent_type": agent})
        agent_id = f"a{RNG.getrandbits(32):08x}"
        child = Thread(self.folder, self.session, self.time, self.branch, 14_000, MODELS[model], agent_id)
        child.prompt()
        child.read(RNG.choice(SMALL_FILES))
        child.respond()
        child.save()
        self.time = child.time
        self.answer(call, 2_500, toolUseResult={"status": "completed", "agentId": agent_id})

    def save(self) -> None:
        name = f"{self.session}/subagents/agent-{self.agent_id}" if self.agent_id else self.session
        save(self.folder / f"{name}.jsonl", self.lines)


def open_session(folder: Path, start: datetime, branch: str) -> Thread:
    lead = Thread(folder, new_id(), start, branch, RNG.randrange(27_000, 29_000))
    lead.prompt()
    skills = ["release-notes", "start-sprint", "close-sprint"]
    lead.add("attachment", attachment={"type": "skill_listing", "names": skills})
    servers = ["mcp__timetable__sailings", "mcp__tracker__search", "mcp__payments__refunds"]
    # A design tool's server was added on 7 December, and nobody has called it.
    if start >= datetime(2026, 12, 7):
        servers.append("mcp__canvas__export")
        lead.context += 9_000
    lead.add("attachment", attachment={"type": "deferred_tools_delta", "addedNames": servers})
    return lead


def change_code(lead: Thread) -> None:
    """One prompt's work: read, edit and test. The tests became slow in the last week."""
    lead.read(RNG.choice(SMALL_FILES))
    for _ in range(RNG.randrange(1, 3)):
        lead.edit(RNG.choice(SMALL_FILES))
    seconds = 48 if lead.time >= LAST_WEEK else 16
    lead.run("npm test", RNG.randrange(3_000, 14_000), seconds)


def working_session(folder: Path, start: datetime, branch: str, prompts: int, pull_request: int | None) -> None:
    lead = open_session(folder, start, branch)
    lead.use(RNG.choice(["mcp__timetable__sailings", "mcp__tracker__search"]), {"day": f"{start:%F}"}, 3_000, 2)
    if RNG.random() < 0.7:
        lead.read(LARGE_FILE)
    if RNG.random() < 0.5:
        lead.run("npm test", seconds=3, error=NO_DATABASE)
        lead.run("docker compose up -d db", seconds=9)
    for _ in range(prompts - 1):
        change_code(lead)
        lead.respond()
        lead.wait(*RNG.choices([(20, 200), (400, 2_400)], weights=[3, 2])[0])
        lead.prompt()
    if start >= LAST_WEEK:
        lead.delegate("reviewer", "sonnet")
        failure = "upstream timed out" if start.weekday() != 1 else None
        lead.use("mcp__payments__refunds", {"day": f"{start:%F}"}, 900, 4, failure)
    elif RNG.random() < 0.7:
        lead.delegate(RNG.choice(["reviewer", "reviewer", "Explore"]), "haiku")
    if pull_request:
        lead.use("Skill", {"skill": "release-notes"}, 1_500)
        lead.add("pr-link", prNumber=pull_request)
    lead.respond()
    lead.save()


def incident(folder: Path) -> None:
    """While nothing could be dispatched, the lead did the work itself, in one session that lasted all day."""
    lead = open_session(folder, datetime(2026, 12, 16, 10, 50), "main")
    unknown = "Agent type 'db-migrator' not found. Available agents: backend"
    lead.answer(lead.ask("Agent", {"subagent_type": "db-migrator"}), 0, unknown)
    for _ in range(5):
        lead.run("npm run migrate", seconds=4, error='Exit code 1\nerror: relation "holds" already exists')
    for service in ("db", "api", "worker"):
        lead.run(f"docker compose restart {service}", error="This command requires approval")
    for refund in range(3):
        lead.use("mcp__payments__refunds", {"id": refund}, error="upstream timed out")
    lead.use("mcp__weather__forecast", {"port": "Fishguard"})
    for number in range(18):
        if number % 4 == 0:
            lead.read(LARGE_FILE)
        change_code(lead)
        lead.respond()
        lead.wait(*RNG.choice([(30, 200), (500, 2_400), (500, 2_400)]))
        lead.prompt()
    lead.run("npm install && npm run build", 4_000, 40)
    lead.run("git commit -am 'Hold seats while a payment is retried'")
    lead.respond()
    lead.save()


def codex_session(home: Path, time: datetime) -> None:
    session, lines, context = new_id(), list[Json](), 11_000
    total = {"input_tokens": 0, "cached_input_tokens": 0, "output_tokens": 0, "total_tokens": 0}
    resets_at = stamp(time + timedelta(hours=4))

    def add(kind: str, seconds: int, **payload: Any) -> None:
        nonlocal time
        time += timedelta(seconds=seconds)
        lines.append({"timestamp": stamp(time), "type": kind, "payload": payload})

    add("session_meta", 0, id=session, cwd=PROJECT, source="cli", git={"branch": "waitlist"})
    add("turn_context", 0, turn_id=new_id(), cwd=PROJECT, model="gpt-5.5")
    add("event_msg", 1, type="user_message", message=text(300))
    cached = 0
    for step, command in enumerate(["rg -n waitlist src", "cat src/api/routes.ts", "npm run check", "git diff"] * 2):
        call, size, output = f"call_{RNG.getrandbits(96):x}", RNG.randrange(1_000, 12_000), RNG.randrange(100, 700)
        arguments = json.dumps({"cmd": command})
        add("response_item", 9, type="function_call", call_id=call, name="exec_command", arguments=arguments)
        last = dict(zip(total, [context, cached, output, context + output], strict=True))
        total = {name: count + last[name] for name, count in total.items()}
        window = {"used_percent": 4.0 + step, "window_minutes": 300, "resets_at": resets_at}
        info = {"total_token_usage": total, "last_token_usage": last}
        add("event_msg", 0, type="token_count", info=info, rate_limits={"primary": window, "plan_type": "plus"})
        result = f"Process exited with code 0\nOutput:\n{text(size)}"
        add("response_item", 2, type="function_call_output", call_id=call, output=result)
        cached, context = context, context + output + size // BYTES_PER_TOKEN
    add("event_msg", 3, type="task_complete")
    save(home / f".codex/sessions/{time:%Y/%m/%d}/rollout-{session}.jsonl", lines)


def write(home: Path) -> None:
    folder = home / ".claude/projects/tidepool"
    for earlier in (folder, home / ".codex"):
        shutil.rmtree(earlier, ignore_errors=True)
    for week, count in enumerate(SESSIONS_PER_WEEK):
        for number in range(count):
            start = FIRST_DAY + timedelta(weeks=week, days=number % 5, hours=8 + 3 * (number // 5))
            start += timedelta(minutes=RNG.randrange(20, 110))
            branch = RNG.choice([BRANCHES[week], BRANCHES[week], BRANCHES[week - 1], BRANCHES[week - 2], "main"])
            prompts = RNG.randrange(4, 9) if week >= 6 else RNG.randrange(2, 6)
            pull_request = 200 + BRANCHES.index(branch) if branch != "main" and number % 2 == 0 else None
            working_session(folder, start, branch, prompts, pull_request)
    incident(folder)
    for day in (10, 15, 18):
        codex_session(home, datetime(2026, 12, day, 15, 10))
