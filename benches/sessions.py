"""Generates transcripts with the proportions of real ones: long sessions, large results and many progress lines."""

import json
import random
from pathlib import Path

import inputs

MODEL = "claude-opus-4-7"
START_TOKENS = 40_000
COMPACTS_AT = 165_000
COMMANDS = [
    "cargo test 2>&1 | tail -40",
    "git diff --stat && git status",
    "cd web && npm run lint",
    "gh pr view 12 --json title,body",
    "grep -rn handler src | head -20",
]


class Writer:
    """Each call is a response in two lines, a hook's or a command's progress, and a result that is logged twice."""

    def __init__(self, seed: int, sizes: float = 1.0) -> None:
        self.rng = random.Random(seed)
        words = inputs.WORDS
        self.code = "\n".join(
            f'{number:6}→\tlet {self.rng.choice(words)} = {self.rng.choice(words)}("{self.rng.choice(words)}", &state);'
            for number in range(2500)
        )
        lengths = [int(sizes * self.rng.lognormvariate(6.6, 1.6)) for _ in range(400)]
        self.outputs = [json.dumps(self.code[:length], ensure_ascii=False) for length in lengths]
        self.prose = [json.dumps(" ".join(self.rng.choices(words, k=int(sizes * count)))) for count in range(5, 200)]

    def session(self, home: Path, project: str, at_s: float, calls: int) -> Path:
        rng = self.rng
        session = f"{rng.getrandbits(32):08x}-0000-4000-8000-{rng.getrandbits(48):012x}"
        envelope = (
            f'"isSidechain":false,"userType":"external","cwd":"{project}","sessionId":"{session}",'
            f'"version":"2.1.150","gitBranch":"topic-{int(at_s) // 300_000}"'
        )
        lines: list[str] = []

        def add(kind: str, body: str, seconds: float) -> None:
            nonlocal at_s
            at_s += seconds
            ids = f'"parentUuid":"{rng.getrandbits(144):036x}","uuid":"{rng.getrandbits(144):036x}"'
            lines.append(f'{{{ids},{envelope},"type":"{kind}",{body},"timestamp":"{inputs.stamp(at_s)}.250Z"}}\n')

        context, cached = START_TOKENS, 0
        for call in range(calls):
            if call % 11 == 0:
                pause = rng.choice([20, 40, 90, 120, 900])
                add("user", f'"message":{{"role":"user","content":{rng.choice(self.prose)}}}', pause)
                cached = cached if pause < 300 else 0
            if context > COMPACTS_AT:
                add("system", '"subtype":"compact_boundary","compactMetadata":{"trigger":"auto"}', 60)
                context, cached = START_TOKENS + 8_000, 0
            name, output = f"{rng.getrandbits(96):024x}", rng.choice(self.outputs)
            file = f'"file_path":"{project}/src/{rng.choice(inputs.WORDS)}.rs"'
            tool, arguments = rng.choice(
                [
                    ("Bash", f'"command":"{rng.choice(COMMANDS)}"'),
                    ("Read", file),
                    ("Edit", f'{file},"old_string":{rng.choice(self.prose)},"new_string":{rng.choice(self.prose)}'),
                ]
            )
            usage = (
                f'"usage":{{"input_tokens":3,"cache_creation_input_tokens":{context - cached},'
                f'"cache_read_input_tokens":{cached},"output_tokens":{rng.randrange(30, 900)}}}'
            )
            for block in (
                f'{{"type":"text","text":{rng.choice(self.prose)}}}',
                f'{{"type":"tool_use","id":"toolu_{name}","name":"{tool}","input":{{{arguments}}}}}',
            ):
                message = f'"model":"{MODEL}","id":"msg_{name}","content":[{block}],"stop_reason":"tool_use",{usage}'
                add("assistant", f'"message":{{{message}}},"requestId":"req_{name}"', 3)
            for second in range(rng.randrange(6) if tool == "Bash" else 1):
                data = f'"type":"bash_progress","fullOutput":{rng.choice(self.outputs)},"elapsedTimeSeconds":{second}'
                data = data if tool == "Bash" else '"type":"hook_progress","hookName":"PostToolUse"'
                add("progress", f'"data":{{{data}}},"parentToolUseID":"toolu_{name}"', 1)
            failed = tool == "Bash" and rng.random() < 0.08
            content = '"Exit code 1\\nerror: the build failed","is_error":true' if failed else output
            result = f'{{"tool_use_id":"toolu_{name}","type":"tool_result","content":{content}}}'
            original = json.dumps(self.code[: 8 * len(output)], ensure_ascii=False) if tool == "Edit" else output
            details = f'"{"originalFile" if tool == "Edit" else "stdout"}":{original}'
            add("user", f'"message":{{"role":"user","content":[{result}]}},"toolUseResult":{{{details}}}', 1)
            context, cached = context + 300 + len(output) // 4, context

        path = home / ".claude/projects" / project.replace("/", "-") / f"{session}.jsonl"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(lines))
        return path


def make_home(home: Path, calls: int, days: int, sizes: float = 1.0, seed: int = 3, name: str = "shop") -> None:
    """Sessions of widely different lengths in one project, up to the benchmark's clock."""
    writer, done = Writer(seed, sizes), 0
    while done < calls:
        length = min(calls - done, 5 + int(writer.rng.lognormvariate(3.8, 1.0)), 900)
        days_ago = 1 + (days - 1) * (1 - done / calls)
        writer.session(home, f"/code/{name}", inputs.END_S - inputs.DAY_S * days_ago, length)
        done += length


def make_one_session(home: Path, calls: int) -> None:
    Writer(seed=4, sizes=0.2).session(home, "/code/shop", inputs.END_S - 7 * inputs.DAY_S, calls)


def make_projects(home: Path, count: int) -> None:
    """Small projects, each with a session and the files that the audits of files look at."""
    writer = Writer(seed=5, sizes=0.2)
    for number in range(count):
        project = home / "code" / f"app{number}"
        files = {
            ".git/HEAD": "ref: refs/heads/main\n",
            "CLAUDE.md": "The code starts in `src/main.rs`.\n",
            "src/main.rs": "fn main() {}\n",
            "memory/MEMORY.md": "- [Start](start.md)\n",
            "memory/start.md": "It starts in `src/main.rs`.\n",
            ".claude/agents/reviewer.md": "---\nname: reviewer\ndescription: Reviews\n---\n",
            ".mcp.json": '{"mcpServers": {"docs": {"command": "docs-server"}}}',
        }
        for name, text in files.items():
            (project / name).parent.mkdir(parents=True, exist_ok=True)
            (project / name).write_text(text)
        writer.session(home, str(project), inputs.END_S - 3 * inputs.DAY_S + 600 * number, 10)
