"""Runs real clients against a mock API, and checks what retrolog reads from their logs against what was served.
Then tries on some of them whether what `whatif`, `tune` and `setup` promise comes true.

The clients run in a network namespace that has only loopback, so this needs Linux with user namespaces.
"""

import argparse
import os
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import packages
import readings
import truth
from client import Client
from roster import CLIENTS, TUNINGS
from scratch_store import Refusal

# Whatever a client leaves running ends with its own PID namespace.
ISOLATION = ["--net", "--map-root-user", "--pid", "--fork", "--kill-child", "--mount-proc"]

LATEST = "latest"

# This file of a kept home says which version of the client ran.
VERSION_FILE = "version.txt"


def isolated(node: Path, script: str, *arguments: str | Path) -> bool:
    unshare = shutil.which("unshare") or sys.exit("This check needs unshare, from util-linux.")
    command = [unshare, *ISOLATION, sys.executable, "-B", Path(__file__).with_name(script), *arguments]
    return subprocess.run(command, env={"PATH": f"{node}:{os.defpath}"}, check=False).returncode == 0


def check(client: Client, retrolog: Path, kept: Path) -> bool:
    try:
        faults = truth.gaps(client, kept) or list(readings.faults(client, retrolog, kept))
    except Refusal as refusal:
        faults = [str(refusal)]
    events = truth.events(client, kept)
    calls = f"{len(events)} model calls and {sum(len(event.rows) for event in events)} tool calls"
    verdict = "disagrees" if faults else "agrees"
    print(f"{client.name} {client.version}: retrolog {verdict} with the mock on {calls}. The home is {kept}.")
    print("".join(f"  {fault}\n" for fault in faults), end="", flush=True)
    return not faults


def run(client: Client, retrolog: Path, folder: Path, node: Path) -> bool:
    kept = folder / client.name
    program = packages.install(client, folder / "packages")
    is_recorded = isolated(node, "recording.py", client.name, program, kept)
    if is_recorded:
        (kept / VERSION_FILE).write_text(client.version)
    else:
        print(f"{client.name} {client.version} did not get through the scenario. The home is {kept}.", flush=True)
    agrees = is_recorded and check(client, retrolog, kept)
    trials = client.name, program, retrolog, folder / f"{client.name}-trials"
    return (client.name not in TUNINGS or isolated(node, "trials.py", *trials)) and agrees


def recheck(client: Client, retrolog: Path, kept: Path) -> bool:
    if not (kept / VERSION_FILE).exists():
        sys.exit(f"{kept} holds no finished run; run without --recheck first.")
    return check(replace(client, version=(kept / VERSION_FILE).read_text()), retrolog, kept)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("retrolog", type=Path)
    parser.add_argument("folder", type=Path, help="where each client's home is kept, and the packages are installed")
    choices = f"any of {', '.join(CLIENTS)}, or all by default; with `{LATEST}`, in their newest versions"
    parser.add_argument("clients", nargs="*", help=choices)
    parser.add_argument("--recheck", action="store_true", help="check the kept homes, and run no client")
    arguments = parser.parse_intermixed_args()
    names = [name for name in arguments.clients if name != LATEST]
    if unknown := set(names) - CLIENTS.keys():
        parser.error(f"there is no client named {min(unknown)}; choose {choices}")

    folder, retrolog = arguments.folder.resolve(), arguments.retrolog.resolve()
    clients = [CLIENTS[name] for name in names or CLIENTS]
    if arguments.recheck:
        failed = [client for client in clients if not recheck(client, retrolog, folder / client.name)]
    else:
        node = packages.link_node(folder / "packages")
        clients = [packages.newest(client) if LATEST in arguments.clients else client for client in clients]
        failed = [client for client in clients if not run(client, retrolog, folder, node)]
    if failed:
        print(f"These failed: {', '.join(f'{client.name} {client.version}' for client in failed)}.")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
