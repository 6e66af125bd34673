"""Runs a client through the scenario in a scratch home, and keeps that home.

Usage: recording.py CLIENT PROGRAM KEPT_HOME, in a network namespace that has only loopback.
"""

import fcntl
import os
import shutil
import signal
import socket
import struct
import subprocess
import sys
import tempfile
import threading
import time
from functools import partial
from pathlib import Path

import logs
import orchard
import scenario
import served
from client import STAGES, TELEMETRY, TELEMETRY_FILES, Client, Run
from mock_server import Mock
from replies import reply_at
from roster import CLIENTS
from terminal import Terminal

SIOCSIFFLAGS, IFF_UP = 0x8914, 0x1
TIMEOUT_S = 180

# A client writes its logs and exports its telemetry a moment after the event.
FLUSH_S = 3


def raise_loopback() -> None:
    interfaces = [name for _, name in socket.if_nameindex()]
    if interfaces != ["lo"]:
        sys.exit(f"No client was started, since this network has more than loopback: {interfaces}")
    with socket.socket() as control:
        fcntl.ioctl(control, SIOCSIFFLAGS, struct.pack("16sh22x", b"lo", IFF_UP))


def run_headless(command: list[str], run: Run, home: Path, env: dict[str, str]) -> None:
    output = home / f"output-{run.play}.txt"
    with output.open("w") as file:
        process = subprocess.Popen(
            command,
            cwd=home / orchard.NAME,
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=file,
            stderr=file,
            start_new_session=True,
        )
    deadline = time.monotonic() + TIMEOUT_S
    sign = home / orchard.ENDLESS_SIGN
    while process.poll() is None and not sign.exists() and time.monotonic() < deadline:
        time.sleep(0.1)
    if process.poll() is None:
        # This signal leaves the logs as they are while the session is open.
        time.sleep(FLUSH_S)
        os.killpg(process.pid, signal.SIGKILL)
    status = process.wait()
    if not (sign.exists() if run.ending == "stays open" else status == 0):
        sys.exit(f"{command} ended with status {status}:\n{output.read_text()}")
    sign.unlink(missing_ok=True)


def run_with_approval(command: list[str], client: Client, home: Path, env: dict[str, str]) -> None:
    with Terminal(command, home / orchard.NAME, env) as terminal:
        terminal.wait_for(client.approval_question)
        terminal.wait(orchard.APPROVAL_S)
        terminal.press_enter()
        terminal.wait(orchard.STOP_HOOK_S + 2 * FLUSH_S)
        terminal.quit("/exit")


def record(client: Client, program: str, home: Path) -> None:
    orchard.plant(home)
    (home / TELEMETRY).mkdir()
    with Mock(partial(reply_at, scenario.plays(client, home / orchard.NAME)), client.errands, home) as mock:
        threading.Thread(target=mock.serve_forever, daemon=True).start()
        env = orchard.environment(home) | client.configure(home, mock.url)
        for number, run in enumerate(client.runs, 1):
            mock.run = run.play
            if run.ending == "is approved":
                run_with_approval([program, *run.words], client, home, {**env, **run.env})
            else:
                run_headless([program, *run.words], run, home, {**env, **run.env})
            logs.copy(home, [*client.logs, TELEMETRY_FILES], home / STAGES / str(number))
            served.save(mock.served, home)
        mock.shutdown()


def main(client: Client, program: str, kept: Path) -> None:
    raise_loopback()
    # Clients look for instructions in the folders above a project, so the home lies outside the checkout.
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder).resolve()
        try:
            record(client, program, home)
        finally:
            if kept.exists():
                shutil.rmtree(kept)
            left_out = shutil.ignore_patterns(".cache", "tmp", "bin", "*.sock")
            shutil.copytree(home, kept, symlinks=True, ignore=left_out)


if __name__ == "__main__":
    main(CLIENTS[sys.argv[1]], sys.argv[2], Path(sys.argv[3]))
