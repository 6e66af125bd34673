"""The clients that are checked. A new one is a file like claude.py, and an entry here."""

from importlib import import_module
from importlib.util import find_spec

import claude_tuning
import codex_tuning
from client import Client

FILES = ["claude", "codex", "copilot", "gemini", "qwen", "opencode", "opencode1", "opencode2", "kilo", "pi", "cline"]
CLIENTS = {
    client.name: client
    for file in FILES
    if find_spec(file)
    for client in vars(import_module(file)).values()
    if isinstance(client, Client)
}
TUNINGS = {tuning.client.name: tuning for tuning in [claude_tuning.TUNING, codex_tuning.TUNING]}
