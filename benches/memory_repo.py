#!/usr/bin/env python3
"""Makes the repository that `audit memory` is timed on: 5,000 commits and 300 memory files.

Each commit rewrites three of 1,000 modules of about 5 KB, replacing one function in each, and every
tenth moves a module. The notes name 6,000 things from all along that history. Some of them never
existed, so the audit has to read the history to its end.
"""

import os
import random
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

COMMITS = 5_000
MEMORY_FILES = 300
MODULES = 1_000
FUNCTIONS = 40


def source(functions: list[str]) -> str:
    body = "(order: Order, rate: number): number {\n  return order.lines.length * rate + order.fee;\n}\n\n"
    return "".join(f"export function {name}{body}" for name in functions)


def put(path: str, text: str) -> str:
    return f"M 100644 inline {path}\ndata {len(text.encode())}\n{text}\n"


def history() -> Iterator[str]:
    """The input of `git fast-import`, a commit at a time."""
    chance = random.Random(5)
    modules = {
        f"src/area{number % 40}/module{number}.ts": [f"priceOrder{number}x{at}" for at in range(FUNCTIONS)]
        for number in range(MODULES)
    }
    facts: list[str] = []
    for number in range(COMMITS):
        changed = list(modules) if number == 0 else chance.sample(list(modules), 3)
        yield f"commit refs/heads/main\ncommitter bench <bench@example.com> {1_700_000_000 + 600 * number} +0000\n"
        yield "data 4\nWork\n"
        if number % 10 == 9:
            yield f"D {changed[0]}\n"
            moved = f"src/area{chance.randrange(40)}/moved{number}.ts"
            modules[moved] = modules.pop(changed[0])
            changed[0] = moved
        for at, path in enumerate(changed):
            modules[path][chance.randrange(FUNCTIONS)] = f"settleOrder{number}x{at}"
            yield put(path, source(modules[path]))
        name = f"plannedStep{number}" if number % 20 == 0 else chance.choice(modules[changed[0]])
        facts.append(f"- `{name}` is in `{changed[0]}`.\n")
    notes = [f"project_note{number}.md" for number in range(MEMORY_FILES)]
    for note in notes:
        yield put(f"memory/{note}", "".join(chance.sample(facts, 10)))
    yield put("memory/MEMORY.md", "".join(f"- [Note]({note})\n" for note in notes))


def many_notes(count: int) -> Iterator[str]:
    """Two commits with a module and a note for each of `count`. The second drops or moves a tenth of the modules."""
    chance = random.Random(5)
    paths = [f"src/area{number % 40}/module{number}.ts" for number in range(count)]
    for commit in range(2):
        yield f"commit refs/heads/main\ncommitter bench <bench@example.com> {1_700_000_000 + commit} +0000\ndata 4\nWork\n"
        for number, path in enumerate(paths):
            text = source([f"priceOrder{number}x{at}" for at in range(4)])
            if commit == 0:
                yield put(path, text)
            elif number % 10 == 0:
                yield f"D {path}\n" + (put(f"src/moved/module{number}.ts", text) if number % 20 == 0 else "")
    for number in range(count):
        a, b, c = (chance.randrange(count) for _ in range(3))
        yield put(
            f"memory/project_note{number}.md",
            f"---\nname: note-{number}\ndescription: How module{a}.ts prices an order\n---\n"
            f"- `priceOrder{a}x0` is in `{paths[a]}`, and `{paths[b][:-3]}` imports it.\n"
            f"- `plannedStep{number}` belongs in `src/planned/step{number}.ts`, beside `src/area{b % 40}/*.ts`.\n"
            f"- See [[note-{b}]], [[unwritten-{number}]] and [the other](project_note{c}.md).\n",
        )
    yield put("memory/MEMORY.md", "".join(f"- [Note](project_note{number}.md)\n" for number in range(count) if number % 50))


def make(folder: Path, commits: Iterator[str] | None = None) -> None:
    """Creates the repository in `folder`, which must not hold one yet."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / ".git").mkdir()

    def git(*args: str, stdin: str = "") -> None:
        environment = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
        subprocess.run(["git", "-C", folder, *args], input=stdin.encode(), env=environment, check=True)

    git("init", "--quiet", "--initial-branch=main")
    git("fast-import", "--quiet", stdin="".join(commits or history()))
    git("reset", "--quiet", "--hard")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit("usage: memory_repo.py FOLDER")
    make(Path(sys.argv[1]))
