"""A store beside the events that it must hold, and the two ways to compare them."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from client import Client, Lack
from scratch_store import Record, Store
from truth import Event

Faults = Iterator[str]


def words(values: Iterable[object]) -> str:
    return " | ".join("-" if value is None else str(value) for value in values)


@dataclass
class Comparison:
    client: Client
    store: Store
    events: list[Event]

    def of_session(self, session: str) -> list[Event]:
        return [event for event in self.events if event.session == session]

    def logged(self, fact: Lack, value: object) -> object:
        return None if fact in self.client.lacks else value

    @cached_property
    def sessions(self) -> list[str]:
        return list(dict.fromkeys(event.session for event in self.events))

    @cached_property
    def by_output(self) -> dict[int, Event]:
        return {event.served.tokens.output: event for event in self.events}

    @cached_property
    def session_names(self) -> dict[str, str]:
        """A session is named after the first response that it holds."""
        firsts = self.store.query("select session_id, min(output_tokens) as output from model_calls group by all")
        known = [first for first in firsts if first["output"] in self.by_output]
        return {first["session_id"]: self.by_output[first["output"]].session for first in known}

    def query(self, sql: str) -> list[Record]:
        """The columns `session_id` and `response`, an output count, are given as their names in the scenario."""
        records = self.store.query(sql)
        for record in records:
            if record.get("session_id") in self.session_names:
                record["session_id"] = self.session_names[record["session_id"]]
            if record.get("response") in self.by_output:
                record["response"] = self.by_output[record["response"]].name
        return records

    def same_rows(self, sql: str, expected: Iterable[Iterable[object]]) -> Faults:
        """The columns `file` and `line` are not compared, but say where an unexpected row comes from."""
        missing = Counter(words(row) for row in expected)
        for record in self.query(sql):
            file, line = record.pop("file", None), record.pop("line", None)
            found = words(record.values())
            if missing[found] > 0:
                missing[found] -= 1
            else:
                place = f"  ({Path(file).relative_to(self.store.home)}:{line})" if file else ""
                yield f"unexpected  {found}{place}"
        yield from (f"missing     {row}" for row in missing.elements())


def within(what: str, found: float | None, low: float, high: float) -> Faults:
    if not low <= (found or 0) <= high:
        yield f"{what} is {found}, and must be from {round(low, 6)} to {round(high, 6)}"
