"""The clients that are checked. A new one is a file like claude.py, and an entry here."""

import claude
import claude_tuning
import cline
import codex
import codex_tuning
import copilot
import gemini
import kilo
import opencode1
import opencode2
import pi
import qwen
from client import Client

FILES = [claude, codex, copilot, gemini, qwen, opencode1, opencode2, kilo, pi, cline]
CLIENTS: dict[str, Client] = {file.CLIENT.name: file.CLIENT for file in FILES}
TUNINGS = {tuning.client.name: tuning for tuning in [claude_tuning.TUNING, codex_tuning.TUNING]}
