"""Runs a client through the scenario in a scratch home, and keeps that home.

Usage: recording.py CLIENT PROGRAM KEPT_HOME, in a network namespace that has only loopback.
"""

import os
import signal
import subprocess
import sys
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
from scratch_home import scratch_home
from terminal import ENTER, Terminal

TIMEOUT_S = 180

# A client writes its logs and exports its telemetry a moment after the event.
FLUSH_S = 3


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


def run_in_terminal(command: list[str], run: Run, client: Client, home: Path, env: dict[str, str]) -> None:
    with Terminal(command, home / orchard.NAME, env) as terminal:
        terminal.wait_for(client.approval_question)
        terminal.wait(orchard.APPROVAL_S)
        terminal.press(ENTER if run.ending == "is approved" else client.refusal_keys)
        terminal.wait(orchard.STOP_HOOK_S + 2 * FLUSH_S)
        terminal.quit(client.quit_command)


def run_dialogue(command: list[str], run: Run, home: Path, env: dict[str, str]) -> None:
    with Terminal(command, home / orchard.NAME, env) as terminal:
        for shown, line in run.dialogue:
            terminal.wait_for(shown)
            terminal.wait(FLUSH_S)
            terminal.clear()
            terminal.say(line)
        terminal.wait_until(lambda: terminal.process.poll() is not None, "end")


def record(client: Client, program: str, home: Path) -> None:
    (home / TELEMETRY).mkdir()
    (home / orchard.PACKAGES).symlink_to(
        next(folder for folder in Path(program).parents if folder.name == "node_modules")
    )
    with Mock(partial(reply_at, scenario.plays(client, home / orchard.NAME)), client.errands, home) as mock:
        threading.Thread(target=mock.serve_forever, daemon=True).start()
        env = orchard.environment(home) | client.configure(home, mock.url)
        for number, run in enumerate(client.runs, 1):
            mock.run = run.play
            if run.asks:
                run_in_terminal([program, *run.words], run, client, home, {**env, **run.env})
            elif run.dialogue:
                run_dialogue([program, *run.words], run, home, {**env, **run.env})
            else:
                run_headless([program, *run.words], run, home, {**env, **run.env})
            logs.copy(home, [*client.logs, TELEMETRY_FILES], home / STAGES / str(number))
            served.save(mock.served, home)
        mock.shutdown()


def main(client: Client, program: str, kept: Path) -> None:
    with scratch_home(kept) as home:
        record(client, program, home)


if __name__ == "__main__":
    main(CLIENTS[sys.argv[1]], sys.argv[2], Path(sys.argv[3]))
