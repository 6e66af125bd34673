"""Generates the benchmark's inputs. Everything is seeded, so each run measures the same bytes."""

import heapq
import json
import random
import time
from collections.abc import Iterator
from pathlib import Path

# The logs cover the 28 days before this Monday, so the default audit window holds every line.
NOW = "2026-12-21T00:00:00Z"
END_S = 1_797_811_200
DAY_S = 86_400

AGENTS = ["supervisor"] * 18 + ["backend"] * 6 + ["frontend"] * 4 + ["librarian"] * 2 + [
    "architect", "reviewer", "maintainer", "researcher", "test-writer", "doc-writer", "release-manager", "security",
]
PROJECTS = ["billing", "storefront", "mobile-app", "data-platform", "infra"]
WORDS = ("add fix update refactor review the cache handler schema endpoint test migration parser retry queue login "
         "invoice export search index session token config build deploy metrics for in of with after before").split()


def stamp(seconds: float) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(seconds))


def declared_runtime(agent: str) -> str:
    return {"frontend": "codex", "researcher": "agy"}.get(agent, "claude")


def dispatch_lines(home: Path, count: int, first_s: float, last_s: float, seed: int) -> Iterator[str]:
    """About `count` lines of overlapping dispatches, as yakOS's ledger writer logs them."""
    rng = random.Random(seed)
    finishes: list[tuple[int, int, str]] = []
    runs = count // 2
    for number in range(runs):
        start = int(first_s + (last_s - first_s) * number / runs)
        while finishes and finishes[0][0] <= start:
            yield heapq.heappop(finishes)[2]
        agent = rng.choice(AGENTS)
        runtime = "claude" if agent == "researcher" and rng.random() < 0.7 else declared_runtime(agent)
        who = f'"agent":"{agent}","runtime":"{runtime}"'
        where = f'{who},"project":"{home}/code/{rng.choice(PROJECTS)}"'
        task = " ".join(rng.choices(WORDS, k=rng.randrange(4, 14)))
        yield f'{{"type":"dispatch_started","ts":"{stamp(start)}Z",{where},"task_preview":"{task}","model":"sonnet"}}\n'

        seconds, failed = min(int(rng.lognormvariate(3.6, 0.8)), 600), rng.random() < 0.09
        output, size = rng.randrange(200, 9000), rng.randrange(100, 2000)
        usd = round(rng.lognormvariate(-1.6, 0.7), 4) if runtime == "claude" else 0
        error = '"error: the request timed out"' if failed else "null"
        ended = f'"ts":"{stamp(start + seconds)}Z"'
        line = (
            f'{{"type":"dispatch_finished",{ended},{where},"exit_code":{int(failed)},"duration_s":{seconds},'
            f'"output_bytes":{output},"task_bytes":{size},"est_input_tokens":{size // 4},"est_output_tokens":{output // 4},'
            f'"model":"sonnet","model_chosen_by":"frontmatter","model_resolved":"sonnet","stderr_tail":{error},'
            f'"stderr_truncated":false,"usage":{{"input_tokens":{rng.randrange(900)},"output_tokens":{output // 3},'
            f'"cache_read":{rng.randrange(90000)},"cache_creation":{rng.randrange(9000)},"duration_ms":{seconds * 1000},'
            f'"total_cost_usd":{usd}}},"billing":"api"}}\n'
        )
        if usd > 1.5:
            line = f'{{"type":"budget_violation",{ended},{who},"actual_cost_usd":{usd},"max_cost_usd":1.5}}\n' + line
        heapq.heappush(finishes, (start + seconds, number, line))
    yield from (line for _, _, line in sorted(finishes))


def dispatch_log(home: Path) -> Path:
    return home / ".yakos-state/dispatch-log.ndjson"


def make_yakos_home(home: Path, lines: int, days: int) -> None:
    for project in PROJECTS:
        folder = home / "code" / project / ".claude/agents"
        folder.mkdir(parents=True)
        (home / "code" / project / ".git").mkdir()
        for agent in {*AGENTS, "translator"}:
            keys = f"id: {agent}\nruntime: {declared_runtime(agent)}\nmodel: sonnet\nmax-cost-per-task: 1.5"
            (folder / f"{agent}.md").write_text(f"---\n{keys}\n---\n")
    dispatch_log(home).parent.mkdir()
    with dispatch_log(home).open("w") as log:
        log.writelines(dispatch_lines(home, lines, END_S - days * DAY_S, END_S - 3600, seed=1))


class Transcripts:
    """Claude Code sessions of three files each, with the mix of lines and sizes that real ones have."""

    def __init__(self, seed: int) -> None:
        self.rng = random.Random(seed)
        code = "\n".join(
            f'{number:6}→    let {self.words(1)} = {self.words(1)}("{self.words(3)}", {{ {self.words(1)}: [{number}] }});'
            for number in range(600)
        )
        self.outputs = [json.dumps(code[start:start + int(self.rng.lognormvariate(6.9, 1.1))], ensure_ascii=False) for start in range(500)]
        self.prose = [json.dumps(self.words(self.rng.randrange(10, 160))) for _ in range(200)]

    def words(self, count: int) -> str:
        return " ".join(self.rng.choices(WORDS, k=count))

    def uuid(self) -> str:
        digits = f"{self.rng.getrandbits(128):032x}"
        return f"{digits[:8]}-{digits[8:12]}-{digits[12:16]}-{digits[16:20]}-{digits[20:]}"

    def turn(self, envelope: str, model: str, at_s: float, tool: str, arguments: str, result: str | None = None) -> str:
        """A response in two streamed lines, the second a tool call, and the call's result."""
        rng = self.rng
        ids = rng.getrandbits(96)
        written, output = rng.randrange(9000), rng.randrange(30, 900)
        context = f'"input_tokens":{rng.randrange(9)},"cache_creation_input_tokens":{written},"cache_read_input_tokens":{rng.randrange(90000)}'

        def line(kind: str, message: str, more: str) -> str:
            return (f'{{"parentUuid":"{self.uuid()}",{envelope},"message":{message},{more},"type":"{kind}",'
                    f'"uuid":"{self.uuid()}","timestamp":"{stamp(at_s)}.250Z"}}\n')

        def assistant(block: str, stop: str, tokens: int) -> str:
            usage = (f'{{{context},"cache_creation":{{"ephemeral_5m_input_tokens":{written},"ephemeral_1h_input_tokens":0}},'
                     f'"output_tokens":{tokens},"service_tier":"standard"}}')
            message = (f'{{"model":"{model}","id":"msg_{ids:x}","type":"message","role":"assistant","content":[{block}],'
                       f'"stop_reason":{stop},"stop_sequence":null,"usage":{usage}}}')
            return line("assistant", message, f'"requestId":"req_{ids:x}"')

        text, failed = rng.choice(self.outputs), result is None and rng.random() < 0.04
        answer = '"Exit code 1\\nfailed","is_error":true' if failed else text
        return (
            assistant(f'{{"type":"text","text":{rng.choice(self.prose)}}}', "null", 2)
            + assistant(f'{{"type":"tool_use","id":"toolu_{ids:x}","name":"{tool}","input":{arguments}}}', '"tool_use"', output)
            + line("user", f'{{"role":"user","content":[{{"tool_use_id":"toolu_{ids:x}","type":"tool_result","content":{answer}}}]}}',
                   '"toolUseResult":' + (result or f'{{"stdout":{text},"stderr":"","interrupted":false}}'))
        )

    def work(self, envelope: str, model: str, at_s: float, turns: int) -> str:
        lines = []
        for step in range(turns):
            name = self.words(2).replace(" ", "_")
            tool, arguments = self.rng.choice([
                ("Bash", f'{{"command":"cd src && grep -rn {name} . | head -20","description":"Search"}}'),
                ("Read", f'{{"file_path":"/code/src/{name}.rs"}}'),
                ("Edit", f'{{"file_path":"/code/src/{name}.rs","old_string":"a","new_string":{self.rng.choice(self.prose)}}}'),
            ])
            lines.append(self.turn(envelope, model, at_s + 5 * step, tool, arguments))
        return "".join(lines)

    @staticmethod
    def envelope(session: str, project: str, agent_id: str | None) -> str:
        side = f'"isSidechain":true,"agentId":"{agent_id}"' if agent_id else '"isSidechain":false'
        return f'{side},"userType":"external","entrypoint":"cli","cwd":"/code/{project}","sessionId":"{session}","version":"2.1.150","gitBranch":"main"'

    def write_session(self, home: Path, at_s: float) -> None:
        session, project = self.uuid(), self.rng.choice(PROJECTS)
        folder = home / ".claude/projects" / f"-code-{project}"
        (folder / session / "subagents").mkdir(parents=True)
        envelope = self.envelope(session, project, None)
        lead = self.work(envelope, "claude-opus-4-7", at_s, self.rng.randrange(2, 15))
        for _ in range(2):
            agent_id = f"a{self.rng.getrandbits(64):016x}"
            call = f'{{"description":"Look","subagent_type":"Explore","prompt":{self.rng.choice(self.prose)}}}'
            lead += self.turn(envelope, "claude-opus-4-7", at_s + 90, "Agent", call, f'{{"status":"completed","agentId":"{agent_id}"}}')
            child = self.work(self.envelope(session, project, agent_id), "claude-haiku-4-5-20251001", at_s + 91, self.rng.randrange(2, 9))
            (folder / session / "subagents" / f"agent-{agent_id}.jsonl").write_text(child)
        (folder / f"{session}.jsonl").write_text(lead)


def make_claude_home(home: Path, files: int) -> None:
    transcripts, sessions = Transcripts(seed=2), files // 3
    for number in range(sessions):
        transcripts.write_session(home, END_S - 28 * DAY_S + (28 * DAY_S - 3600) * number / sessions)


def grow_transcript(path: Path, seed: int) -> None:
    transcripts = Transcripts(seed)
    envelope = transcripts.envelope(path.stem, path.parent.name.removeprefix("-code-"), None)
    with path.open("a") as transcript:
        transcript.write(transcripts.work(envelope, "claude-opus-4-7", END_S - 600, 5))
