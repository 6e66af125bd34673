"""Generates Codex rollouts with the proportions of real ones: scripted tools, polling, and limits on every call."""

import json
import random
import uuid
from collections import Counter
from pathlib import Path

import inputs
import sessions

MODEL = "gpt-5.5"
PROJECT = "/code/shop"
START_TOKENS = 24_000
COMPACTS_AT = 240_000
CALLS_PER_TURN = 30


class Rollout:
    """Each call is reasoning, at times a remark, a tool call, its output and a count of tokens."""

    def __init__(self, rng: random.Random, code: str, at_s: float) -> None:
        self.rng, self.code, self.at_s = rng, code, at_s
        self.id = self.new_id()
        started = inputs.stamp(at_s).replace(":", "-")
        self.path = Path(".codex/sessions", *started[:10].split("-"), f"rollout-{started}-{self.id}.jsonl")
        self.lines: list[str] = []
        self.total: Counter[str] = Counter()
        self.context, self.cached = START_TOKENS, 0

    def new_id(self) -> str:
        return str(uuid.UUID(int=self.rng.getrandbits(128)))

    def prose(self) -> str:
        return " ".join(self.rng.choices(inputs.WORDS, k=self.rng.randrange(10, 110)))

    def add(self, kind: str, seconds: float = 0, **payload: object) -> None:
        self.at_s += seconds
        line = {"timestamp": f"{inputs.stamp(self.at_s)}.250Z", "type": kind, "payload": payload}
        self.lines.append(json.dumps(line, ensure_ascii=False, separators=(",", ":")) + "\n")

    def item(self, turn: str, seconds: float = 0, **payload: object) -> None:
        self.add("response_item", seconds, **payload, internal_chat_message_metadata_passthrough={"turn_id": turn})

    def write(self, home: Path, calls: int) -> None:
        instructions = {"text": self.code[:100_000]}
        self.add(
            "session_meta", id=self.id, cwd=PROJECT, cli_version="0.144.2", source="cli", base_instructions=instructions
        )
        for done in range(0, calls, CALLS_PER_TURN):
            self.turn(min(CALLS_PER_TURN, calls - done))
        (home / self.path).parent.mkdir(parents=True, exist_ok=True)
        (home / self.path).write_text("".join(self.lines))

    def turn(self, calls: int) -> None:
        turn, prompt = self.new_id(), self.prose()
        self.add("event_msg", self.rng.choice([20, 90, 900]), type="task_started", turn_id=turn)
        self.add("turn_context", turn_id=turn, cwd=PROJECT, model=MODEL)
        self.item(turn, type="message", role="user", content=[{"type": "input_text", "text": prompt}])
        self.add("event_msg", type="user_message", message=prompt)
        for _ in range(calls):
            self.call(turn)
        self.add("event_msg", type="task_complete", turn_id=turn, last_agent_message=self.prose())

    def call(self, turn: str) -> None:
        if self.context > COMPACTS_AT:
            self.add("compacted", 60, message="", replacement_history=[])
            self.context, self.cached = START_TOKENS, 0
        self.item(turn, 3, type="reasoning", id=f"rs_{self.new_id()}", summary=[], encrypted_content=self.prose())
        if self.rng.random() < 0.4:
            remark = self.prose()
            self.add("event_msg", type="agent_message", message=remark, phase="commentary")
            self.item(turn, type="message", role="assistant", content=[{"type": "output_text", "text": remark}])
        output = self.code[: min(int(self.rng.lognormvariate(7.5, 1.5)), 40_000)]
        self.rng.choices([self.command, self.script, self.poll], weights=[5, 4, 1])[0](turn, self.new_id(), output)
        self.count_tokens()
        self.context, self.cached = self.context + 300 + len(output) // 4, self.context

    def arguments(self) -> str:
        return json.dumps({"cmd": self.rng.choice(sessions.COMMANDS), "workdir": PROJECT, "yield_time_ms": 30_000})

    def function(self, turn: str, call_id: str, name: str, arguments: str, output: str) -> None:
        self.item(turn, 2, type="function_call", name=name, arguments=arguments, call_id=call_id)
        self.item(turn, 5, type="function_call_output", call_id=call_id, output=f"Wall time: 5.0 seconds\n{output}")

    def command(self, turn: str, call_id: str, output: str) -> None:
        ending = f"Process exited with code {int(self.rng.random() < 0.08)}"
        self.function(turn, call_id, "exec_command", self.arguments(), f"{ending}\nOutput:\n{output}")

    def poll(self, turn: str, call_id: str, output: str) -> None:
        arguments = json.dumps({"session_id": 1, "chars": "", "yield_time_ms": 5_000})
        self.function(turn, call_id, "write_stdin", arguments, f"Process running with session ID 1\nOutput:\n{output}")

    def script(self, turn: str, call_id: str, output: str) -> None:
        script = f"const r = await tools.exec_command({self.arguments()});\ntext(r.output);"
        self.item(turn, 2, type="custom_tool_call", name="exec", input=script, call_id=call_id)
        texts = ["Script completed\nWall time 1.0 seconds\nOutput:\n", output]
        parts = [{"type": "input_text", "text": text} for text in texts]
        self.item(turn, 1, type="custom_tool_call_output", call_id=call_id, output=parts)

    def count_tokens(self) -> None:
        output = self.rng.randrange(30, 600)
        last = {
            "input_tokens": self.context,
            "cached_input_tokens": self.cached,
            "output_tokens": output,
            "reasoning_output_tokens": output // 3,
            "total_tokens": self.context + output,
        }
        self.total.update(last)
        info = {"total_token_usage": self.total, "last_token_usage": last, "model_context_window": 258_400}
        limits = {"limit_id": "codex", "primary": self.limit(300), "secondary": self.limit(10_080), "plan_type": "team"}
        self.add("event_msg", type="token_count", info=info, rate_limits=limits)

    def limit(self, minutes: int) -> dict[str, int]:
        """A plan's limit that is used up evenly over its window."""
        window, elapsed_s = divmod(int(self.at_s), 60 * minutes)
        used = 100 * elapsed_s // (60 * minutes)
        return {"used_percent": used, "window_minutes": minutes, "resets_at": (window + 1) * 60 * minutes}


def make_home(home: Path, rollouts: int, days: int) -> None:
    """Rollouts of widely different lengths in one project, up to the benchmark's clock."""
    rng, code = random.Random(7), sessions.Writer(seed=7).code
    for number in range(rollouts):
        days_ago = 1 + (days - 1) * (1 - number / rollouts)
        rollout = Rollout(rng, code, inputs.END_S - inputs.DAY_S * days_ago)
        rollout.write(home, 5 + min(int(rng.lognormvariate(4.4, 0.8)), 600))
