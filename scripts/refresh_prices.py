#!/usr/bin/env python3
"""Refresh queries/prices.csv from LiteLLM's price list, and show the differences.

retrolog itself reads the list, in a scratch home, so that a release and `prices --update` agree.
It must have been built from the present prices.csv, which `make prices` sees to.

The list has no dates, so a changed rate begins today. Correct its valid_from where the day is known.
"""

import argparse
import csv
import subprocess
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

PRICES = Path(__file__).resolve().parent.parent / "queries" / "prices.csv"
PUBLISHED = "https://raw.githubusercontent.com/BerriAI/litellm/main/model_prices_and_context_window.json"


class Card(NamedTuple):
    """A row of prices.csv. Its numbers stay text, so that an unchanged row is written as it was."""

    model: str
    speed: str
    above_prompt_tokens: str
    input: str
    output: str
    cache_read: str
    cache_write_5m: str
    cache_write_1h: str
    as_of: str
    valid_from: str

    @property
    def period(self) -> tuple[str, bool, str, str]:
        return (self.model, self.speed != "standard", self.speed, self.valid_from)


def read_cards(lines: Iterable[str]) -> list[Card]:
    return [Card(**row) for row in csv.DictReader(line for line in lines if not line.startswith("#"))]


def listed_cards(retrolog: Path, source: str) -> list[Card]:
    """The list's cards, each with the period that retrolog gives it. retrolog prints the differences."""
    with tempfile.TemporaryDirectory() as home:
        command = [str(retrolog), "prices", "--update", source, "--home", home, "--db", ":memory:"]
        ran = subprocess.run(command, stderr=subprocess.PIPE, text=True, check=False)
        if ran.returncode != 0:
            raise SystemExit(ran.stderr.strip())
        return read_cards(next(Path(home).rglob("prices.csv")).read_text().splitlines())


def merged(old: list[Card], new: list[Card]) -> list[Card]:
    """Past periods stay, and so do the models that the list has dropped, since old logs name them."""
    replaced = {card.period for card in new}
    cards = [card for card in old if card.period not in replaced] + new
    return sorted(cards, key=lambda card: (card.period, int(card.above_prompt_tokens)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("retrolog", type=Path, help="the program")
    parser.add_argument("list", nargs="?", default=PUBLISHED, help="a file or URL (default: LiteLLM's newest)")
    parser.add_argument("--dry-run", action="store_true", help="show the differences, and write nothing")
    args = parser.parse_args()

    lines = PRICES.read_text().splitlines()
    cards = merged(read_cards(lines), listed_cards(args.retrolog, args.list))
    if not args.dry_run:
        comments = [line for line in lines if line.startswith("#")]
        rows = [",".join(Card._fields), *comments, *(",".join(card) for card in cards)]
        PRICES.write_text("\n".join(rows) + "\n")
        print(f"Wrote {len(cards)} cards to {PRICES}")


if __name__ == "__main__":
    main()
