"""The clients that are checked. A new one is a file like claude.py, and an entry here."""

import claude
import claude_tuning
import codex
import codex_tuning
import copilot

CLIENTS = {client.source: client for client in [claude.CLIENT, codex.CLIENT, copilot.CLIENT]}
TUNINGS = {tuning.client.source: tuning for tuning in [claude_tuning.TUNING, codex_tuning.TUNING]}
