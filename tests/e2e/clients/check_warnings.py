"""Checks that retrolog understood every line, and says nothing that is untrue."""

import json
import re
from pathlib import Path

import logs
from comparison import Comparison, Faults

# Each command names its scope and window on stderr.
SCOPE = re.compile(r"all projects, (all time|\d+ \w+ \d+ to \d+ \w+ \d+) \(UTC\)")


def lines_understood(it: Comparison) -> Faults:
    copies = logs.find(it.store.home, list(it.client.copies))
    files = [file.name for file in it.store.home.rglob("*.jsonl") if file not in copies]
    yield from it.same_rows("select parse_filename(file) from sources where file like '%.jsonl'", zip(files))
    for source in it.query("from sources"):
        for column in ["passed_over", "without_usage", "rejected"]:
            if source[column]:
                yield f"{column} is {source[column]} for {Path(source['file']).relative_to(it.store.home)}"
    yield from it.same_rows("select reason, file, line from rejects", [])


def findings(it: Comparison) -> Faults:
    audit = it.store.run("audit", "dispatch", "waste", "--all-projects", "--format", "json", "--fail-on", "never")
    for finding in json.loads(audit)["findings"]:
        yield f"{finding['rule']}: {finding['message']}"


def stderr(it: Comparison) -> Faults:
    it.store.run("cost", "--all-projects")
    it.store.run("sources")
    yield from (line for line in dict.fromkeys(it.store.stderr) if not SCOPE.fullmatch(line))
