"""A mock of the Responses API on 127.0.0.1, which plays fixed answers and records what it served."""

import json
import re
import threading
import uuid
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

Item = dict[str, object]

# A context of this size makes Codex compact it.
FULL_CONTEXT = 90_000


class Answer(NamedTuple):
    items: list[Item]
    extra_input: int = 0


class Served(NamedTuple):
    play: str
    model: str
    input_tokens: int
    cache_read_tokens: int
    output_tokens: int


# A step may depend on the conversation so far, which it is given as JSON.
Step = Answer | Callable[[str], Answer]


def new_id(prefix: str) -> str:
    return f"{prefix}_{uuid.uuid4().hex}"


def call(name: str, arguments: Item, **fields: str) -> Item:
    item: Item = {"type": "function_call", "call_id": new_id("call"), "name": name, "arguments": json.dumps(arguments)}
    return {**item, **fields}


def free_form_call(name: str, text: str) -> Item:
    return {"type": "custom_tool_call", "call_id": new_id("call"), "name": name, "input": text}


def message(text: str) -> Item:
    return {
        "type": "message",
        "id": new_id("msg"),
        "role": "assistant",
        "content": [{"type": "output_text", "text": text}],
    }


class Api(ThreadingHTTPServer):
    """The latest `play:NAME` in a conversation picks the steps. After the last, the model gives an answer."""

    def __init__(self, plays: dict[str, list[Step]]) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.plays = plays
        self.served: list[Served] = []
        self.lock = threading.Lock()

    def respond(self, model: str, conversation: list[Item]) -> list[Item]:
        said = [item for item in conversation if item.get("type") in ("message", "agent_message")]
        play = re.findall(r"play:(\w+)", json.dumps(said))[-1]
        with self.lock:
            steps = self.plays.get(play)
            step = steps.pop(0) if steps else Answer([message("PRIVATE answer")])
            answer = step(json.dumps(conversation)) if callable(step) else step
            # No two responses have the same counts, so each can be found again.
            number = len(self.served) + 1
            served = Served(play, model, 1000 * number + answer.extra_input, 100 * number, number)
            self.served.append(served)
        tokens = served.input_tokens + served.cache_read_tokens
        usage = {
            "input_tokens": tokens,
            "input_tokens_details": {"cached_tokens": served.cache_read_tokens},
            "output_tokens": served.output_tokens,
            "total_tokens": tokens + served.output_tokens,
        }
        response_id = new_id("resp")
        outputs: list[Item] = [{"type": "response.output_item.done", "item": item} for item in answer.items]
        return [
            {"type": "response.created", "response": {"id": response_id}},
            *outputs,
            {"type": "response.completed", "response": {"id": response_id, "usage": usage}},
        ]


class Handler(BaseHTTPRequestHandler):
    server: Api

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        events = self.server.respond(request["model"], request["input"])
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        for name, value in [("used-percent", 40), ("window-minutes", 300), ("reset-at", 4_000_000_000)]:
            self.send_header(f"x-codex-primary-{name}", str(value))
        self.end_headers()
        self.wfile.write("".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events).encode())

    def log_message(self, format: str, *args: object) -> None:
        """Requests are not printed."""
