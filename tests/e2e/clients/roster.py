"""The clients that are checked. A new one is a file like claude.py, and an entry here."""

import claude
import codex
import copilot

CLIENTS = {client.source: client for client in [claude.CLIENT, codex.CLIENT, copilot.CLIENT]}
