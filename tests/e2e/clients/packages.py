"""Installs the clients from npm."""

import json
import re
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

from client import Client

# Several clients refuse to start on an older Node.
NODE_MAJOR = 22


def link_node(packages: Path) -> Path:
    """Gives a folder that has only Node in it, since Node's own folder may hold the user's agents too."""
    node = shutil.which("node") or sys.exit(f"This check needs Node {NODE_MAJOR} or later.")
    version = subprocess.run([node, "--version"], capture_output=True, text=True, check=True).stdout.strip()
    if numbers(version)[0] < NODE_MAJOR:
        sys.exit(f"This check needs Node {NODE_MAJOR} or later, and {node} is {version}.")
    link = packages / "bin/node"
    link.parent.mkdir(parents=True, exist_ok=True)
    link.unlink(missing_ok=True)
    link.symlink_to(Path(node).resolve())
    return link.parent


def numbers(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version)]


def newest_version(package: str, tag: str) -> str:
    command = ["npm", "view", "--json", "--loglevel=error", f"{package}@{tag}", "version"]
    found: str | list[str] = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
    return found if isinstance(found, str) else max(found, key=numbers)


def newest(client: Client) -> Client:
    extensions = {package: newest_version(package, "latest") for package in client.extensions}
    return replace(client, version=newest_version(client.package, client.newest), extensions=extensions)


def install(client: Client, packages: Path) -> Path:
    """Gives the path of the program."""
    folder = packages / f"{client.name}-{client.version}"
    wanted = [f"{name}@{version}" for name, version in {client.package: client.version, **client.extensions}.items()]
    stamp = folder / "installed"
    if not stamp.exists() or stamp.read_text().split() != wanted:
        folder.mkdir(parents=True, exist_ok=True)
        quiet = ["--no-package-lock", "--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error"]
        subprocess.run(["npm", "install", "--prefix", folder, *quiet, *wanted], check=True)
        stamp.write_text(" ".join(wanted))
    (program,) = folder.glob(f"node_modules/{client.program}")
    return program
