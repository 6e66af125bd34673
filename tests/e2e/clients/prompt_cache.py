"""A prompt cache that counts what it is sent, by the rules that the vendors document."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

from wire import FIVE_MINUTES_S, HOUR_S, Request, Tokens

BYTES_PER_TOKEN = 4

# The tokens that open the model's turn come after the last block, so they are never cached.
TURN_TOKENS = 3

# The Messages API looks for a cached prefix this many blocks back from each mark.
LOOKBACK_BLOCKS = 20

# The Responses API reads its cache in steps of this many tokens.
STEP_TOKENS = 128


@dataclass(frozen=True)
class Prefix:
    """A request up to the end of one of its blocks."""

    digest: bytes
    tokens: int
    mark_s: int | None


@dataclass(frozen=True)
class Entry:
    used_at: float
    lifetime_s: int


def prefixes(request: Request) -> list[Prefix]:
    content = hashlib.sha256(request.model.encode())
    found = []
    for block, size in zip(request.blocks, accumulate(len(block.content) for block in request.blocks), strict=True):
        content.update(block.content)
        found.append(Prefix(content.digest(), size // BYTES_PER_TOKEN, block.mark_s))
    return found


class PromptCache:
    def __init__(self) -> None:
        self.entries: dict[bytes, Entry] = {}

    def count(self, request: Request, output: int, now: float) -> Tokens:
        all_prefixes = prefixes(request)
        if request.is_cached_unasked:
            read, written, written_1h = self.cache_everything(all_prefixes, now), 0, 0
        else:
            read, written, written_1h = self.cache_marks(all_prefixes, now)
        return Tokens(all_prefixes[-1].tokens + TURN_TOKENS - read - written, output, read, written, written_1h)

    def cache_everything(self, all_prefixes: list[Prefix], now: float) -> int:
        read = self.read_longest(all_prefixes, now)
        self.entries |= {prefix.digest: Entry(now, FIVE_MINUTES_S) for prefix in all_prefixes}
        return read - read % STEP_TOKENS

    def cache_marks(self, all_prefixes: list[Prefix], now: float) -> tuple[int, int, int]:
        """Only a prefix that ends at a mark is stored, and what follows the last mark is plain input."""
        marked = [(end, prefix, prefix.mark_s) for end, prefix in enumerate(all_prefixes, 1) if prefix.mark_s]
        near = [prefix for end, _, _ in marked for prefix in all_prefixes[max(end - LOOKBACK_BLOCKS, 0) : end]]
        read = self.read_longest(near, now)
        self.entries |= {prefix.digest: Entry(now, lifetime_s) for _, prefix, lifetime_s in marked}
        stored = max([read, *(prefix.tokens for _, prefix, _ in marked)])
        stored_1h = max([read, *(prefix.tokens for _, prefix, lifetime_s in marked if lifetime_s == HOUR_S)])
        return read, stored - read, stored_1h - read

    def read_longest(self, candidates: Sequence[Prefix], now: float) -> int:
        """Reading an entry starts its lifetime again."""
        for prefix in sorted(candidates, key=lambda prefix: -prefix.tokens):
            entry = self.entries.get(prefix.digest)
            if entry and now - entry.used_at <= entry.lifetime_s:
                self.entries[prefix.digest] = Entry(now, entry.lifetime_s)
                return prefix.tokens
        return 0
