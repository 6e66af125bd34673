"""The project that every client works on, and the commands that it runs there."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

from replies import Json

NAME = "orchard"
BRANCH = "harvest"
SKILL = "pruning"
MCP_SERVER = "ledger"
MCP_ERROR = "the ledger is locked"
MCP_COMMAND: Json = {"command": sys.executable, "args": [str(Path(__file__).with_name("ledger_server.py"))]}

# retrolog stores no prose, so this word marks text that must not reach the store.
PRIVATE = "PRIVATE"
INSTRUCTIONS = f"# Orchard\n\n{f'{PRIVATE}: Count the pears before you pick them. ' * 40}\n"
SKILL_TEXT = f"---\nname: {SKILL}\ndescription: {PRIVATE} advice on pruning pear trees in winter.\n---\n\nCut less.\n"
GREETING = f"{PRIVATE}: The orchard opens at dawn. " * 12

FAILING_COMMAND = "printf 'error: no %s' pears; exit 3"
FAILING_SHAPE = "printf '…' pears; exit 3"  # The store drops an argument of three words.
FAILING_SIGNATURE = "error: no pears"
DENIED_COMMAND = "fell oak"
CHILD_COMMAND = "echo surveyed"
SLOW_COMMAND = "ripen"
ENDLESS_COMMAND = "irrigate"
APPROVED_COMMAND = "graft"

SLOW_S = 4
STOP_HOOK_S = 1
APPROVAL_S = 7

# The endless command makes this file in the home, to say that it runs.
ENDLESS_SIGN = "irrigating"

# This link in the home leads to the installed packages, so that a client's settings can name its extensions.
PACKAGES = "packages"

SCRIPTS = {
    "fell": "echo felled",
    SLOW_COMMAND: f"sleep {SLOW_S}; exit 2",
    ENDLESS_COMMAND: f': > "$HOME/{ENDLESS_SIGN}"; sleep 600',
    APPROVED_COMMAND: "echo grafted",
    "greet": f"echo '{GREETING}'",
    "sweep": f"sleep {STOP_HOOK_S}",
}

# The home's own `bin` is the whole PATH, so a client finds no other agent there.
PROGRAMS = ["bash", "sh", "env", "git", "sleep", "cat", "ls", "grep", "sed", "head", "cut", "uname", "tr", "node"]

HOOKS: Json = {
    event: [{"hooks": [{"type": "command", "command": command}]}]
    for event, command in [("SessionStart", "greet"), ("Stop", "sweep")]
}


def write(file: Path, content: str | Json) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(content if isinstance(content, str) else json.dumps(content, indent=1))


def environment(home: Path) -> dict[str, str]:
    return {"HOME": str(home), "PATH": str(home / "bin"), "SHELL": str(home / "bin/bash"), "TMPDIR": str(home / "tmp")}


def otlp_environment(home: Path, url: str) -> dict[str, str]:
    return {
        "OTEL_EXPORTER_OTLP_ENDPOINT": url,
        "OTEL_EXPORTER_OTLP_PROTOCOL": "http/json",
        "OTEL_RESOURCE_ATTRIBUTES": f"process.working_directory={home / NAME}",
    }


def write_script(home: Path, name: str, script: str) -> None:
    write(home / "bin" / name, f"#!/bin/sh\n{script}\n")
    (home / "bin" / name).chmod(0o755)


def git(home: Path, *words: str) -> None:
    subprocess.run(["git", *words], cwd=home / NAME, env=environment(home), check=True)


def commit(home: Path, subject: str) -> None:
    git(home, "add", ".")
    git(home, "-c", "user.name=Gardener", "-c", "user.email=gardener@example.com", "commit", "-qm", subject)


def plant(home: Path) -> None:
    (home / "tmp").mkdir()
    for name, script in SCRIPTS.items():
        write_script(home, name, script)
    for program in PROGRAMS:
        (home / "bin" / program).symlink_to(shutil.which(program) or sys.exit(f"This check needs {program}."))
    # A login shell would otherwise take the system's PATH.
    write(home / ".profile", 'PATH="$HOME/bin"\n')
    write(home / NAME / "old.txt", "old\n")
    write(home / NAME / "trees.txt", f"{PRIVATE} pear\n" * 200)
    git(home, "init", "-qb", BRANCH)
    commit(home, "Plant")
