"""Runs real clients against a mock API, and checks what retrolog reads from their logs against what was served.
Then tries on some of them whether what `whatif`, `tune` and `setup` promise comes true.

The clients run in a network namespace that has only loopback, so this needs Linux with user namespaces.
"""

import argparse
import os
import shutil
import subprocess
import sys
from pathlib import Path

import readings
import truth
from client import Client
from roster import CLIENTS, TUNINGS
from scratch_store import Refusal

# Whatever a client leaves running ends with its own PID namespace.
ISOLATION = ["--net", "--map-root-user", "--pid", "--fork", "--kill-child", "--mount-proc"]


def install(client: Client, packages: Path) -> Path:
    folder = packages / f"{client.source}-{client.version}"
    stamp = folder / "installed"
    if not stamp.exists():
        folder.mkdir(parents=True, exist_ok=True)
        quiet = ["--no-package-lock", "--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error"]
        subprocess.run(["npm", "install", "--prefix", folder, *quiet, f"{client.package}@{client.version}"], check=True)
        stamp.touch()
    (program,) = folder.glob(f"node_modules/{client.program}")
    return program


def isolated(script: str, *arguments: str | Path) -> bool:
    unshare = shutil.which("unshare") or sys.exit("This check needs unshare, from util-linux.")
    command = [unshare, *ISOLATION, sys.executable, "-B", Path(__file__).with_name(script), *arguments]
    return subprocess.run(command, env={"PATH": os.defpath}, check=False).returncode == 0


def check(client: Client, retrolog: Path, kept: Path) -> bool:
    try:
        faults = truth.gaps(client, kept) or list(readings.faults(client, retrolog, kept))
    except Refusal as refusal:
        faults = [str(refusal)]
    events = truth.events(client, kept)
    calls = f"{len(events)} model calls and {sum(len(event.rows) for event in events)} tool calls"
    verdict = "disagrees" if faults else "agrees"
    print(f"{client.source} {client.version}: retrolog {verdict} with the mock on {calls}. The home is {kept}.")
    print("".join(f"  {fault}\n" for fault in faults), end="", flush=True)
    return not faults


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("retrolog", type=Path)
    parser.add_argument("folder", type=Path, help="where each client's home is kept, and the packages are installed")
    parser.add_argument("clients", nargs="*", help=f"any of {', '.join(CLIENTS)}; all by default")
    parser.add_argument("--recheck", action="store_true", help="check the kept homes, and run no client")
    arguments = parser.parse_intermixed_args()
    if unknown := set(arguments.clients) - CLIENTS.keys():
        parser.error(f"there is no client named {min(unknown)}; choose from {', '.join(CLIENTS)}")

    folder, retrolog = arguments.folder.resolve(), arguments.retrolog.resolve()
    passed = []
    for client in [CLIENTS[name] for name in arguments.clients or CLIENTS]:
        kept = folder / client.source
        if arguments.recheck and not kept.exists():
            parser.error(f"{kept} does not exist; run without --recheck first")
        if arguments.recheck:
            passed.append(check(client, retrolog, kept))
            continue
        program = install(client, folder / "packages")
        passed.append(isolated("recording.py", client.source, program, kept) and check(client, retrolog, kept))
        if client.source in TUNINGS:
            passed.append(isolated("trials.py", client.source, program, retrolog, folder / f"{client.source}-trials"))
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
