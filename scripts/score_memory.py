#!/usr/bin/env python3
"""Scores `retrolog audit memory` against labelled anchors.

LABELS is a tab-separated file with the columns repo, memory_file, line, anchor and label (stale, live
or not-a-claim), and optionally commit. CHECKOUTS holds each repository, checked out with its history,
as OWNER/NAME, OWNER+NAME, OWNER__NAME or NAME. Every run gets a scratch home and store.
"""

import argparse
import csv
import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

VERDICTS = ["stale", "unverified", "skipped", "live", "not extracted"]
LABELS = ["stale", "live", "not-a-claim"]


@dataclass(frozen=True)
class Anchor:
    repo: str
    memory_file: str
    line: int
    anchor: str
    verdict: str
    reason: str


@dataclass(frozen=True, order=True)
class IndexFault:
    repo: str
    index_file: str
    target: str
    label: str


def read_table(path: Path, columns: list[str]) -> list[dict[str, str]]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        reader = csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
        if missing := [column for column in columns if column not in (reader.fieldnames or [])]:
            sys.exit(f"{path} has no column named {', '.join(missing)}")
        return list(reader)


def find_checkout(checkouts: Path, repo: str, commit: str) -> Path:
    names = [repo, repo.replace("/", "+"), repo.replace("/", "__"), repo.split("/")[-1]]
    for folder in (checkouts / name for name in names):
        if (folder / ".git").exists():
            head = subprocess.run(["git", "-C", folder, "rev-parse", "HEAD"], capture_output=True, text=True)
            if not head.stdout.startswith(commit):
                sys.exit(f"{folder} is at {head.stdout.strip()}, but the labels are for {commit}")
            return folder.resolve()
    sys.exit(f"{checkouts} has no checkout of {repo}")


def audit(program: Path, repo: str, checkout: Path) -> tuple[list[Anchor], set[IndexFault]]:
    with tempfile.TemporaryDirectory() as scratch:
        # The program sees git and nothing else of this machine.
        tools = Path(scratch, "bin")
        tools.mkdir()
        (tools / "git").symlink_to(shutil.which("git") or sys.exit("git is not on PATH"))

        def run(*args: str) -> str:
            flags = ["--home", scratch, "--db", f"{scratch}/store.duckdb", "--project", str(checkout)]
            environment = {"PATH": str(tools), "HOME": scratch}
            ran = subprocess.run([program, *args, "--format", "json", *flags], capture_output=True, env=environment)
            if ran.returncode != 0:
                sys.exit(f"{repo}: retrolog {args[0]} failed:\n{ran.stderr.decode(errors='replace')}")
            return ran.stdout.decode()

        findings = json.loads(run("audit", "memory", "--fail-on", "never"))["findings"]
        rows = json.loads(run("sql", "select memory_file, line, anchor, verdict, reason from anchors order by all"))
    faults = {
        IndexFault(
            repo,
            os.path.relpath(finding["evidence"].get("index_file", finding["file"]), checkout),
            finding["subject"],
            finding["rule"].removeprefix("memory/"),
        )
        for finding in findings
        if finding["rule"] in ("memory/orphan", "memory/dangling")
    }
    return [Anchor(repo, **row) for row in rows], faults


def match(label: dict[str, str], anchors: list[Anchor]) -> Anchor | None:
    """The anchor with the label's very text on its line, else the worst one that is a part of that text."""
    place = (label["repo"], label["memory_file"], int(label["line"]))
    on_line = [anchor for anchor in anchors if (anchor.repo, anchor.memory_file, anchor.line) == place]
    same = [anchor for anchor in on_line if anchor.anchor == label["anchor"]]
    parts = [anchor for anchor in on_line if anchor.anchor in label["anchor"]]
    return min(same or parts, key=lambda anchor: VERDICTS.index(anchor.verdict), default=None)


def print_scores(labels: list[dict[str, str]], anchors: list[Anchor]) -> None:
    counts: Counter[tuple[str, str]] = Counter()
    for label in labels:
        found = match(label, anchors)
        verdict = found.verdict if found else "not extracted"
        counts[label["label"], verdict] += 1
        if (label["label"] == "stale") != (verdict == "stale"):
            place = f"{label['repo']} {label['memory_file']}:{label['line']}"
            print(f"labelled {label['label']}, but {verdict}: {label['anchor']} ({place}) {found.reason if found else ''}")
    print(f"\n{'label':12}" + "".join(f"{verdict:>15}" for verdict in VERDICTS))
    for name in LABELS:
        print(f"{name:12}" + "".join(f"{counts[name, verdict]:15}" for verdict in VERDICTS))
    stale = sum(label["label"] == "stale" for label in labels)
    print(f"\nstale anchors found: {counts['stale', 'stale']} of {stale}")
    print(f"stale anchors called live: {counts['stale', 'live']}")
    print(f"false reports: {counts['live', 'stale'] + counts['not-a-claim', 'stale']} of {len(labels) - stale}")


def print_index_scores(expected: set[IndexFault], found: set[IndexFault]) -> None:
    for word, faults in (("missed", expected - found), ("extra", found - expected)):
        for fault in sorted(faults):
            print(f"{word} {fault.label}: {fault.target} ({fault.repo} {fault.index_file})")
    print(f"index faults: {len(expected & found)} of {len(expected)} found, {len(found - expected)} extra")


def print_sample(sample: list[Anchor], checkouts: dict[str, Path]) -> None:
    for number, anchor in enumerate(sample, 1):
        lines = (checkouts[anchor.repo] / anchor.memory_file).read_text(errors="replace").split("\n")
        print(f"\n{number}. {anchor.anchor}: {anchor.reason}\n   {anchor.repo} {anchor.memory_file}:{anchor.line}")
        for line in filter(None, lines[max(anchor.line - 2, 0) : anchor.line + 1]):
            print(f"   > {line[:400]}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("labels", type=Path, metavar="LABELS")
    parser.add_argument("checkouts", type=Path, metavar="CHECKOUTS")
    parser.add_argument("--indexes", type=Path, help="index faults: repo, index_file, target, label")
    parser.add_argument("--retrolog", default="retrolog", help="the program to score")
    parser.add_argument("--sample", type=int, default=0, metavar="N", help="print N unlabelled stale verdicts to read")
    parser.add_argument("--seed", type=int, default=0, help="the seed of that sample")
    args = parser.parse_args()

    program = Path(shutil.which(args.retrolog) or sys.exit(f"{args.retrolog} is not a program")).resolve()
    labels = read_table(args.labels, ["repo", "memory_file", "line", "anchor", "label"])
    indexes = read_table(args.indexes, ["repo", "index_file", "target", "label"]) if args.indexes else []
    commits = {row["repo"]: row.get("commit", "") for row in labels + indexes}
    checkouts = {repo: find_checkout(args.checkouts, repo, commit) for repo, commit in sorted(commits.items())}
    anchors: list[Anchor] = []
    faults: set[IndexFault] = set()
    for repo, checkout in checkouts.items():
        found, broken = audit(program, repo, checkout)
        anchors += found
        faults |= broken
        print(f"{repo}: {dict(sorted(Counter(anchor.verdict for anchor in found).items()))}", file=sys.stderr)

    print_scores(labels, anchors)
    if args.indexes:
        rows = (row for row in indexes if row["label"] != "none")
        print_index_scores({IndexFault(r["repo"], r["index_file"], r["target"], r["label"]) for r in rows}, faults)
    labelled = {match(label, anchors) for label in labels}
    others = [anchor for anchor in anchors if anchor.verdict == "stale" and anchor not in labelled]
    print_sample(random.Random(args.seed).sample(others, min(args.sample, len(others))), checkouts)


if __name__ == "__main__":
    main()
