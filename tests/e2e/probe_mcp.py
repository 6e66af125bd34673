"""Probes the official MCP servers and SDKs with a built retrolog, over stdio and 127.0.0.1.

Usage: probe_mcp.py RETROLOG CACHE_FOLDER
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import urllib.error
import urllib.request
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

NPM_PACKAGES = ["@modelcontextprotocol/server-filesystem@2026.8.31", "@modelcontextprotocol/sdk@1.32.3"]
PYPI_PACKAGE = "mcp==2.4.1"
HERE = Path(__file__).resolve().parent

Entry = dict[str, object]


class Health(NamedTuple):
    status: str
    auth: str
    protocol: str | None = None
    tool_count: int | None = None


def install(cache: Path) -> None:
    stamp, pins = cache / "installed", " ".join([*NPM_PACKAGES, PYPI_PACKAGE, sys.version])
    if stamp.exists() and stamp.read_text() == pins:
        return
    quiet = ["--no-package-lock", "--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error"]
    subprocess.run(["npm", "install", "--prefix", cache, *quiet, *NPM_PACKAGES], check=True)
    subprocess.run([sys.executable, "-m", "venv", "--clear", cache / "venv"], check=True)
    pip = cache / "venv/bin/pip"
    subprocess.run([pip, "install", "--quiet", "--disable-pip-version-check", PYPI_PACKAGE], check=True)
    stamp.write_text(pins)


def listen(running: ExitStack, command: list[str]) -> str:
    """Starts a server that prints its port, and returns its origin once it answers."""
    server = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
    running.callback(server.wait)
    running.callback(server.kill)
    assert server.stdout is not None
    origin = f"http://127.0.0.1:{int(server.stdout.readline())}"
    try:
        urllib.request.build_opener(urllib.request.ProxyHandler({})).open(origin, timeout=60).close()
    except urllib.error.HTTPError:
        pass  # Any status shows that it is up.
    return origin


def cases(running: ExitStack, cache: Path, project: Path) -> dict[str, tuple[Entry, Health]]:
    node = subprocess.check_output(["node", "-p", "process.execPath"], text=True).strip()
    python, script = str(cache / "venv/bin/python"), str(HERE / "mcp_server.py")
    filesystem = str(cache / "node_modules/@modelcontextprotocol/server-filesystem/dist/index.js")
    plain, sse, guarded = (listen(running, [python, script, mode]) for mode in ["http", "sse", "auth"])
    legacy = listen(running, [node, str(shutil.copy(HERE / "mcp_legacy_server.mjs", cache))])

    def http(url: str, token: str | None = None) -> Entry:
        return {"type": "http", "url": url, "headers": {"Authorization": f"Bearer {token}"} if token else {}}

    def healthy(protocol: str, tools: int = 1) -> Health:
        return Health("healthy", "not-checked", protocol, tools)

    return {
        "filesystem": ({"command": node, "args": [filesystem, str(project)]}, healthy("2025-11-25", 14)),
        "filesystem-no-folder": ({"command": node, "args": [filesystem, "gone"]}, Health("unreachable", "not-checked")),
        "python-stdio": ({"command": python, "args": [script, "stdio"]}, healthy("2025-11-25")),
        "python-http": (http(f"{plain}/mcp"), healthy("2026-07-28")),
        "python-http-redirect": (http(f"{plain}/mcp/"), healthy("2026-07-28")),
        "python-sse": ({"type": "sse", "url": f"{sse}/sse"}, healthy("2025-11-25")),
        "python-sse-as-http": (http(f"{sse}/sse"), healthy("2025-11-25")),
        "typescript-http": (http(f"{legacy}/mcp"), healthy("2025-11-25")),
        "auth-good": (http(f"{guarded}/mcp", "${E2E_TOKEN}"), Health("healthy", "valid", "2026-07-28", 1)),
        "auth-expired": (http(f"{guarded}/mcp", "old-token"), Health("unreachable", "rejected")),
        "auth-narrow": (http(f"{guarded}/mcp", "narrow-token"), Health("unreachable", "insufficient-scope")),
        "auth-none": (http(f"{guarded}/mcp"), Health("unknown", "not-checked")),
    }


def main(retrolog: Path, cache: Path) -> int:
    cache.mkdir(parents=True, exist_ok=True)
    install(cache)
    with ExitStack() as running:
        home = Path(running.enter_context(tempfile.TemporaryDirectory())).resolve()
        project = home / "project"
        (project / ".git").mkdir(parents=True)
        wanted = cases(running, cache, project)
        servers = {name: entry for name, (entry, _) in wanted.items()}
        (project / ".mcp.json").write_text(json.dumps({"mcpServers": servers}))

        def run(*args: str) -> subprocess.CompletedProcess[str]:
            env = {"HOME": os.fspath(home), "PATH": os.fspath(home / "bin"), "E2E_TOKEN": "good-token"}
            return subprocess.run([retrolog, *args], cwd=project, env=env, input="", stdout=subprocess.PIPE, text=True)

        audit = run("audit", "tools", "--probe", "--trust-project", "--format", "json")
        rows = {row["tool"]: row for row in json.loads(run("sql", "--format", "json", "from probes").stdout)}

    faults: list[str] = []
    for name, (_, expected) in wanted.items():
        row = rows[name]
        found = Health(*(row[field] for field in Health._fields))
        times = ", ".join(f"{part} {row[part]}" for part in ["latency_ms", "startup_ms"] if row[part] is not None)
        print(f"{name:22}{found.status:13}{found.auth:20}{found.protocol or '-':12}{times}")
        if found != expected:
            faults.append(f"{name}: expected {expected}, found {found}: {row['detail']}")
    alerts = {found["subject"] for found in json.loads(audit.stdout)["findings"] if found["severity"] == "err"}
    if audit.returncode != 1 or alerts != {name for name, case in wanted.items() if case[1].status == "unreachable"}:
        faults.append(f"the audit ended with status {audit.returncode} and alerts for {sorted(alerts)}")
    print("\n".join(faults) or f"All {len(wanted)} probes gave the expected result.")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).resolve(), Path(sys.argv[2]).resolve()))
