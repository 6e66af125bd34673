"""Runs the real Codex against a mock API, and checks what retrolog reads from its logs against what was served.

Usage: check.py RETROLOG CACHE_FOLDER

Codex runs in a network namespace that has only loopback, so this needs Linux with user namespaces.
"""

import fcntl
import json
import shutil
import socket
import struct
import subprocess
import sys
import tempfile
import threading
from collections import Counter
from pathlib import Path

import plays
from api import FULL_CONTEXT, Api, Served

VERSION = "0.177.3"
HERE = Path(__file__).resolve().parent
SIOCSIFFLAGS, IFF_UP = 0x8914, 0x1

CONFIG = """
model_provider = "mock"
approval_policy = "never"
sandbox_mode = "danger-full-access"
check_for_update_on_startup = false
compact_prompt = "play:summary"
model_auto_compact_token_limit = {limit}
analytics.enabled = false
feedback.enabled = false
features = {{ apps = false, plugins = false }}
mcp_servers.ledger = {{ command = {python}, args = [{ledger}], required = true }}

[model_providers.mock]
name = "mock"
base_url = "http://127.0.0.1:{port}/v1"
env_key = "MOCK_API_KEY"
request_max_retries = 0
stream_max_retries = 0
"""


def install(cache: Path) -> None:
    stamp = cache / f"installed-{VERSION}"
    if not stamp.exists():
        cache.mkdir(parents=True, exist_ok=True)
        quiet = ["--no-package-lock", "--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error"]
        subprocess.run(["npm", "install", "--prefix", cache, *quiet, f"@openai/codex@{VERSION}"], check=True)
        stamp.touch()


def raise_loopback() -> None:
    interfaces = [name for _, name in socket.if_nameindex()]
    if interfaces != ["lo"]:
        sys.exit(f"Codex was not started, since this network has more than loopback: {interfaces}")
    with socket.socket() as control:
        fcntl.ioctl(control, SIOCSIFFLAGS, struct.pack("16sh22x", b"lo", IFF_UP))


def run(command: list[str | Path], home: Path) -> str:
    env = {"HOME": str(home), "PATH": str(home / "bin"), "MOCK_API_KEY": "dummy"}
    ran = subprocess.run(
        command, cwd=home / "orchard", env=env, input="", capture_output=True, text=True, timeout=300, check=False
    )
    if ran.returncode != 0:
        sys.exit(f"{command} ended with status {ran.returncode}:\n{ran.stderr}")
    return ran.stdout


def run_codex(codex: Path, retrolog: Path, home: Path) -> list[Served]:
    for folder in [".codex", "bin", "orchard"]:
        (home / folder).mkdir()
    (home / "orchard/old.txt").write_text("old\n")
    (home / "bin/sleep").symlink_to("/bin/sleep")
    with Api(plays.plays()) as api:
        threading.Thread(target=api.serve_forever, daemon=True).start()
        python, ledger = json.dumps(sys.executable), json.dumps(str(HERE / "ledger.py"))
        config = CONFIG.format(limit=FULL_CONTEXT, python=python, ledger=ledger, port=api.server_port)
        (home / ".codex/config.toml").write_text(config)
        for model, words in [
            (plays.SCRIPTING_MODEL, ["play:scripts PRIVATE"]),
            (plays.SCRIPTING_MODEL, ["resume", "--last", "play:resumed"]),
            (plays.DIRECT_MODEL, ["play:direct"]),
        ]:
            run([codex, "exec", "--skip-git-repo-check", "--model", model, *words], home)
            # The resumed session is then read in two pieces.
            run([retrolog, "--home", home, "ingest"], home)
        api.shutdown()
        return api.served


def faults(retrolog: Path, home: Path, served: list[Served]) -> list[str]:
    def rows(words: str, table: str) -> list[str]:
        sql = f"select concat_ws(' ', {words}) as words from {table}"
        return [
            row["words"] for row in json.loads(run([retrolog, "--home", home, "sql", "--format", "json", sql], home))
        ]

    steps: Counter[str] = Counter()
    askers = {}
    for response in served:
        steps[response.play] += 1
        askers[str(response.output_tokens)] = f"{response.play} {steps[response.play]}"
    tool_calls = rows(
        "output_tokens, tool, command, parse_filename(file_path), outcome, exit_code, "
        "'+' || lines_added, '-' || lines_removed",
        "tool_calls left join model_calls on model_calls.call_id = model_call_id",
    )
    child_output = sum(response.output_tokens for response in served if response.play == "child")
    checks = {
        "model calls": (
            rows("model, input_tokens, cache_read_tokens, output_tokens, agent, turn, stands_alone", "model_calls"),
            [" ".join([*map(str, response[1:]), plays.OWNERS[response.play]]) for response in served],
        ),
        "tool calls": (
            [f"{askers.get(asker, asker)} {rest}" for asker, rest in (row.split(" ", 1) for row in tool_calls)],
            plays.TOOL_CALLS,
        ),
        "signatures": (
            rows("error_signature", "tool_calls where error_signature is not null and kind <> 'edit'"),
            2 * ["error: no pears", "the ledger is locked"],
        ),
        "dispatches": (rows("outcome, output_tokens", "dispatches"), [f"ok {child_output}"]),
        "sessions": (rows("turns, client_version", "sessions"), [f"2 {VERSION}", f"1 {VERSION}"]),
        "compactions": (rows("duration_s > 0", "session_events where kind = 'compaction'"), ["true"]),
        "rate limits": (rows("window_s, used_pct", "rate_limits"), ["18000 40.0"]),
        "lines not understood": (rows("passed_over, without_usage, rejected", "sources"), 3 * ["0 0 0"]),
        "text in the parser's state": (rows("parser_state", "raw.sources where parser_state like '%PRIVATE%'"), []),
    }
    return [
        f"{name}: missing {list(Counter(expected) - Counter(found))}, "
        f"unexpected {list(Counter(found) - Counter(expected))}"
        for name, (found, expected) in checks.items()
        if sorted(found) != sorted(expected)
    ]


def main(retrolog: Path, cache: Path, is_isolated: bool) -> int:
    if not is_isolated:
        install(cache)
        unshare = shutil.which("unshare") or sys.exit("This check needs unshare, from util-linux.")
        again: list[str | Path] = [sys.executable, "-B", Path(__file__).resolve(), retrolog, cache, "--isolated"]
        return subprocess.run([unshare, "--net", "--map-root-user", *again], env={}, check=False).returncode
    raise_loopback()
    (codex,) = cache.glob("node_modules/@openai/codex-linux-*/vendor/*/bin/codex")
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder).resolve()
        served = run_codex(codex, retrolog, home)
        found = faults(retrolog, home, served)
    calls = f"{len(served)} model calls and {len(plays.TOOL_CALLS)} tool calls"
    print("\n".join(found) or f"retrolog agrees with the mock on {calls} of Codex {VERSION}.")
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).resolve(), Path(sys.argv[2]).resolve(), "--isolated" in sys.argv))
