"""What the trials of `whatif`, `tune` and `setup` need to know of a client."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from client import Client
from replies import Call
from terminal import Terminal


@dataclass(frozen=True, kw_only=True)
class Tuning:
    client: Client
    configure: Callable[[Path, str], dict[str, str]]
    """Writes untuned settings, with the unused skill and server, into a home, and gives the client's environment."""
    user_settings: str
    """The file in the home that holds the user's own settings."""
    headless: Sequence[str]
    """The words before a prompt, for a session that ends by itself."""
    asking: Sequence[str]
    """The words before a prompt, for a session in a terminal that asks before it runs a command."""
    shell: Callable[[str], Call]
    """Runs a command that only reads."""
    guarded_shell: Callable[[str], Call]
    """Runs a command that needs an approval or a rule."""
    begin: Callable[[Terminal], None]
    """What a person does in its terminal after `setup --apply`, before the first prompt."""
    show_current: Call
    """Calls `show` of retrolog's MCP server for its own session."""
    delegate: Call | None = None
    """Starts the agent that has a file of its own."""
    summary_phrase: str
    """Words of its request for a summary."""
    summary_tokens: int
    own_levers: Sequence[str] = ()
    """Levers that the forecast has only for this client."""
    has_cache_lifetime: bool = False
