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

ALL = [
    claude.CLIENT,
    codex.CLIENT,
    copilot.CLIENT,
    gemini.CLIENT,
    qwen.CLIENT,
    qwen.OLDER,
    opencode1.CLIENT,
    opencode2.CLIENT,
    kilo.CLIENT,
    pi.CLIENT,
    cline.CLIENT,
]
CLIENTS = {client.name: client for client in ALL}
TUNINGS = {tuning.client.name: tuning for tuning in [claude_tuning.TUNING, codex_tuning.TUNING]}
