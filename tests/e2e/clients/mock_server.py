"""A server on 127.0.0.1 that plays a model behind each vendor's API, and collects OTLP JSON."""

import gzip
import json
import re
import threading
import time
from collections.abc import Mapping
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlsplit

import api_chat
import api_gemini
import api_messages
import api_responses
from client import OTLP_FILE
from orchard import write
from prompt_cache import PromptCache
from replies import Model, Outage
from served import Served, request_file
from wire import Api, Request, Response

APIS: list[Api] = [api_chat, api_gemini, api_messages, api_responses]
OTLP_PATHS = ["/v1/logs", "/v1/traces", "/v1/metrics"]
LATENCY_S = 0.2

# No client tries again after this status.
OUTAGE_STATUS = 422


class Mock(ThreadingHTTPServer):
    """The latest `play:NAME` in a conversation picks the replies.

    A request that the client makes for itself, such as for a title, is known by a phrase in `errands`.
    """

    def __init__(self, model: Model, errands: Mapping[str, str], home: Path) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.model = model
        self.errands = errands
        self.home = home
        self.run = ""
        self.latency_s = LATENCY_S
        self.cache = PromptCache()
        self.served: list[Served] = []
        self.lock = threading.Lock()

    def play_of(self, request: Request) -> str:
        said = "\n".join(request.said)
        errand = next((play for phrase, play in self.errands.items() if phrase in said), None)
        if not (plays := [errand] if errand else re.findall(r"play:(\w+)", said)):
            raise LookupError(f"The client sent a request of its own that is not among its errands: {said[:200]}")
        return plays[-1]

    def respond(self, api: Api, request: Request, body: bytes) -> Response | None:
        play = self.play_of(request)
        with self.lock:
            step = sum(response.play == play for response in self.served) + 1
            reply = self.model(play, step)
            if isinstance(reply, Outage):
                return None
            tokens = self.cache.count(request, reply.output or 101 + len(self.served), time.time())
            tokens = replace(tokens, input=tokens.input + reply.extra_input)
            calls = [(call, call.input_after(request.conversation)) for call in reply.calls]
            response = api.write(request, reply.text, calls, tokens)
            write(request_file(self.home, response.id), body.decode())
            asked = [f"{call.name} {json.dumps(input)}" for call, input in calls]
            ids = response.id, response.request_id
            self.served.append(Served(self.run, play, step, time.time(), *ids, request.model, tokens, asked))
            return response

    def collect(self, body: bytes) -> None:
        """Writes one batch a line, as the Collector's file exporter does."""
        with self.lock, (self.home / OTLP_FILE).open("a") as file:
            print(json.dumps(json.loads(body)), file=file)


class Handler(BaseHTTPRequestHandler):
    server: Mock

    def do_POST(self) -> None:
        path, body = urlsplit(self.path).path, self.read_body()
        if path in OTLP_PATHS:
            self.server.collect(body)
            self.send(200, "{}")
        elif api := next((api for api in APIS if re.fullmatch(api.PATH, path)), None):
            self.play_model(api, api.read(path, body), body)
        else:
            self.refuse(404, f"The mock has no {path}.")

    def play_model(self, api: Api, request: Request, body: bytes) -> None:
        if response := self.server.respond(api, request, body):
            time.sleep(self.server.latency_s)
            kind = "text/event-stream" if request.is_streamed else "application/json"
            self.send(200, response.body, {"Content-Type": kind, **response.headers})
        else:
            self.refuse(OUTAGE_STATUS, "the model is out of order")

    def read_body(self) -> bytes:
        if "Content-Length" in self.headers:
            body = self.rfile.read(int(self.headers["Content-Length"]))
        else:
            body = b""
            while size := int(self.rfile.readline(), 16):
                body += self.rfile.read(size)
                self.rfile.readline()
            self.rfile.readline()
        return gzip.decompress(body) if self.headers["Content-Encoding"] == "gzip" else body

    def refuse(self, status: int, message: str) -> None:
        self.send(status, json.dumps({"type": "error", "error": {"type": "api_error", "message": message}}))

    def send(self, status: int, text: str, headers: Mapping[str, str] | None = None) -> None:
        body = text.encode()
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", "Content-Length": len(body), **(headers or {})}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        """Requests are not printed."""
