"""Runs programs in a scratch folder, and measures their time and their peak of memory."""

import csv
import multiprocessing
import os
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import inputs


@dataclass(frozen=True)
class Run:
    seconds: float
    peak_mb: float
    output: str

    def __str__(self) -> str:
        return f"{self.time()}, {self.peak_mb:.0f} MB"

    def time(self) -> str:
        return f"{self.seconds:.2f} s" if self.seconds >= 0.05 else f"{1000 * self.seconds:.0f} ms"


def typical(runs: Sequence[Run]) -> Run:
    """The median time and the highest peak."""
    return Run(statistics.median(run.seconds for run in runs), max(run.peak_mb for run in runs), runs[-1].output)


def agree(what: str, ours: object, theirs: object) -> None:
    if ours != theirs:
        sys.exit(f"The answers differ on {what}: retrolog says {ours}, the peer {theirs}")


@contextmanager
def restored(path: Path) -> Iterator[None]:
    """Takes back whatever is appended to a file, so that the next benchmark finds it as it was."""
    size = path.stat().st_size
    try:
        yield
    finally:
        os.truncate(path, size)


@dataclass(frozen=True)
class Bench:
    binary: Path
    folder: Path
    repeats: int
    store_name: str = "store"

    @property
    def store(self) -> Path:
        return self.folder / f"{self.store_name}.duckdb"

    def set_up(self) -> None:
        (self.folder / "bin").mkdir(parents=True, exist_ok=True)
        for tool in ("jq", "git"):
            (self.folder / "bin" / tool).unlink(missing_ok=True)
            found = shutil.which(tool) or sys.exit(f"The benchmark needs {tool} on PATH")
            (self.folder / "bin" / tool).symlink_to(found)
        # retrolog runs in an empty project, so that it audits neither the inputs nor a checkout above this folder.
        (self.folder / "project/.git").mkdir(parents=True, exist_ok=True)

    def run(self, command: Sequence[str | Path], home: Path, within: str = "", stdin: Path = Path(os.devnull)) -> Run:
        """Runs a program with the given home, and a PATH that holds only the tools it needs."""
        environment = {"HOME": str(home), "PATH": str(self.folder / "bin"), "LOG": str(inputs.dispatch_log(home))}
        output, errors = self.folder / "stdout", self.folder / "stderr"
        with stdin.open() as given, output.open("w") as out, errors.open("w") as err:
            started = time.perf_counter()
            process = subprocess.Popen(
                command, cwd=self.folder / within, env=environment, stdin=given, stdout=out, stderr=err
            )
            _, status, usage = os.wait4(process.pid, 0)
            seconds = time.perf_counter() - started
        if status != 0:
            sys.exit(f"{command[0]} failed: {errors.read_text()}")
        return Run(seconds, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3), output.read_text())

    def retrolog(self, home: Path, *args: str, fresh: bool = False) -> Run:
        if fresh:
            self.store.unlink(missing_ok=True)
        settings = ["--home", str(home), "--db", str(self.store), "--tz", "UTC", "--now", inputs.NOW]
        return self.run([self.binary, *args, *settings], home, "project")

    def rows(self, home: Path, query: str) -> list[list[str]]:
        return list(csv.reader(self.retrolog(home, "sql", "--format", "csv", query).output.splitlines()))[1:]

    def in_turn(self, *contenders: Callable[[], Run]) -> list[Run]:
        rounds = [[contender() for contender in contenders] for _ in range(self.repeats)]
        return [typical(runs) for runs in zip(*rounds, strict=True)]

    def made(self, name: str, make: Callable[[Path], object]) -> Path:
        """Makes an input or installs a peer once, and keeps it for later runs."""
        path, done = self.folder / name, self.folder / f"{name}.done"
        if not done.exists():
            print(f"Preparing {name}", file=sys.stderr)
            shutil.rmtree(path, ignore_errors=True)
            # A program that is started from this process inherits its peak of memory, so that must stay low.
            maker = multiprocessing.get_context("fork").Process(target=make, args=(path,))
            maker.start()
            maker.join()
            if maker.exitcode != 0:
                sys.exit(f"{name} could not be prepared")
            done.touch()
        return path
