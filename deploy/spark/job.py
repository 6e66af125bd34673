"""Turns a fleet's logs into a team folder and its findings, by running retrolog in Spark's tasks.

Every path must be one that all nodes see. docs/team.md describes the layout and how to submit this.
"""

import argparse
import hashlib
import json
import os
import resource
import shutil
import subprocess
import sys
import tempfile
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import TypedDict
from urllib.parse import quote

from pyspark.sql import SparkSession, Window
from pyspark.sql import functions as sql

LAYOUT = 2
MANIFEST = "_manifest.json"


class SharedFile(TypedDict):
    path: str
    rows: int
    bytes: int
    sha256: str


class SharedProject(TypedDict):
    name: str
    is_repository: bool


class Manifest(TypedDict):
    layout: int
    shared_at: str
    projects: list[SharedProject]
    files: list[SharedFile]


@dataclass(frozen=True)
class Machine:
    """One home. It is read by one task, since a session and its subagents must be read together."""

    number: int
    person: str
    name: str
    home: Path


@dataclass(frozen=True)
class Parsed:
    machine: Machine
    manifest: Manifest | None
    cpu_s: float
    problem: str | None


@dataclass(frozen=True)
class Job:
    retrolog: str
    team: Path
    findings: Path
    with_errors: bool
    audit_flags: list[str]

    @property
    def work(self) -> Path:
        return self.team / ".spark"

    def staged(self, machine: Machine) -> Path:
        return self.work / "parsed/person=shard" / f"machine={machine.number}"

    def part(self, machine: Machine) -> Path:
        return self.team / f"person={machine.person}" / f"machine={machine.name}"

    def run(self, scratch: str, home: Path, *args: str | Path) -> subprocess.CompletedProcess[str]:
        """Status 2 comes with a named problem. Any other failure is raised, so that Spark tries the task again."""
        command = [self.retrolog, *args, "--home", home, "--db", Path(scratch, "store.duckdb")]
        ran = subprocess.run(
            command, cwd=scratch, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False
        )
        if ran.returncode not in (0, 2):
            raise RuntimeError(f"retrolog ended with status {ran.returncode}: {ran.stderr}")
        return ran

    def parse(self, machine: Machine) -> Parsed:
        """Shares into a copy of the machine's part, which keeps the rows that its logs no longer hold."""
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        shutil.rmtree(self.staged(machine), ignore_errors=True)
        if self.part(machine).exists():
            shutil.copytree(self.part(machine), self.staged(machine))
        with tempfile.TemporaryDirectory() as scratch:
            flags = ["--as", "shard", "--machine", str(machine.number), "--all-projects"]
            flags += ["--with-errors"] if self.with_errors else []
            ran = self.run(scratch, machine.home, "share", self.work / "parsed", *flags)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        listing = self.staged(machine) / MANIFEST
        manifest: Manifest | None = json.loads(listing.read_text()) if listing.exists() else None
        if manifest and manifest["layout"] < LAYOUT and ran.returncode:
            manifest = None  # The share failed, so the part stays as it is.
        if manifest and manifest["layout"] != LAYOUT:
            raise RuntimeError(f"retrolog writes layout {manifest['layout']}, and this job knows {LAYOUT}")
        cpu_s = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
        return Parsed(machine, manifest, cpu_s, ran.stderr.strip() if ran.returncode else None)

    def publish(self, machine: Machine, manifest: Manifest, rows: dict[str, int]) -> None:
        """Writes a machine's part as `share` does: the files, then the manifest, and then the old files go."""
        part, files = self.part(machine), list[SharedFile]()
        for folder, count in sorted(rows.items()):
            table, month = folder.split("/")
            drafts = sorted((self.work / "unique" / table / f"machine={machine.number}" / month).glob("*.parquet"))
            for draft in drafts:
                content = draft.read_bytes()
                sha256 = hashlib.sha256(content).hexdigest()
                path = f"{folder}/{sha256[:16]}.parquet"
                replace(part / path, content)
                files.append(SharedFile(path=path, rows=count // len(drafts), bytes=len(content), sha256=sha256))
        replace(part / MANIFEST, json.dumps({**manifest, "files": files}, indent=2).encode())
        for stale in set(part.glob("*/*/*")) - {part / file["path"] for file in files}:
            stale.unlink()

    def audit(self, project: str, machines: list[Machine]) -> str | None:
        """Runs the rules on the parts that hold one project, and returns what went wrong."""
        with tempfile.TemporaryDirectory() as scratch:
            team = Path(scratch, ".team")
            for machine in machines:
                shutil.copytree(self.part(machine), team / self.part(machine).relative_to(self.team))
            flags = ["--project", project, "--format", "json", "--fail-on", "never", *self.audit_flags]
            ran = self.run(scratch, Path(scratch), "audit", "--team", team, *flags)
        if ran.stdout:
            replace(self.findings / f"{quote(project, safe='')}.json", ran.stdout.encode())
        return f"{project}: {ran.stderr.strip()}" if ran.returncode else None


def replace(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".draft-{os.urandom(8).hex()}")
    draft.write_bytes(content)
    draft.replace(path)


def find_machines(homes: Path) -> list[Machine]:
    """They are numbered in the order in which a reader breaks ties between copies of a row."""
    found = sorted((home.parent.name, home.name, home) for home in homes.glob("[!.]*/[!.]*") if home.is_dir())
    return [Machine(number, *names) for number, names in enumerate(found)]


def drop_duplicates(spark: SparkSession, job: Job, table: str, files: list[str]) -> list[tuple[int, str, int]]:
    """Keeps the copy of each row that a reader would. Returns how many rows each machine has in each month."""
    place = r"/machine=(\d+)/[a-z_]+/month=([0-9-]+)/[^/]+$"
    rows = spark.read.parquet(*files).withColumns(
        {
            "machine": sql.regexp_extract(sql.input_file_name(), place, 1).cast("int"),
            "month": sql.regexp_extract(sql.input_file_name(), place, 2),
        }
    )
    copies = Window.partitionBy("key").orderBy(sql.desc_nulls_last("weight"), sql.asc_nulls_last("born_at"), "machine")
    unique = rows.withColumn("rank", sql.row_number().over(copies)).where("rank = 1").drop("rank")
    unique = unique.repartition("machine", "month").persist()
    unique.write.partitionBy("machine", "month").parquet(str(job.work / "unique" / table), compression="zstd")
    counts = [(row[0], row[1], row[2]) for row in unique.groupBy("machine", "month").count().collect()]
    unique.unpersist()
    return counts


def run(spark: SparkSession, job: Job, machines: list[Machine]) -> list[str]:
    """Returns the problems."""
    # The default, INT96, loses the time zone.
    spark.conf.set("spark.sql.parquet.outputTimestampType", "TIMESTAMP_MICROS")
    spread = spark.sparkContext.parallelize
    shutil.rmtree(job.work, ignore_errors=True)
    parsed = spread(machines, len(machines)).map(job.parse).collect()
    shared = [(one.machine, one.manifest) for one in parsed if one.manifest]

    files, holders = defaultdict[str, list[str]](list), defaultdict[str, list[Machine]](list)
    for machine, manifest in shared:
        for file in manifest["files"]:
            files[file["path"].split("/")[0]].append(str(job.staged(machine) / file["path"]))
        for name in {project["name"] for project in manifest["projects"]}:
            holders[name].append(machine)
    rows, calls = defaultdict[int, dict[str, int]](dict), 0
    for table, paths in files.items():
        for number, month, count in drop_duplicates(spark, job, table, paths):
            rows[number][f"{table}/month={month}"] = count
            calls += count if table == "model_calls" else 0
    parts = [(machine, manifest, rows[machine.number]) for machine, manifest in shared]
    spread(parts, max(len(parts), 1)).foreach(lambda part: job.publish(*part))
    shutil.rmtree(job.work, ignore_errors=True)

    audited = spread(list(holders.items()), max(len(holders), 1)).map(lambda held: job.audit(*held)).collect()
    cpu_s = sum(one.cpu_s for one in parsed)
    print(
        f"Wrote {calls:,} model calls of {len(shared)} machines to {job.team}; parsing took {cpu_s:.1f} core-seconds."
    )
    print(f"Wrote the findings of {len(holders)} projects to {job.findings}.")
    return [f"{one.machine.home}: {one.problem}" for one in parsed if one.problem] + list(filter(None, audited))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other flags, such as --week last, go to the audit.")
    parser.add_argument("--homes", type=Path, required=True, help="holds a copy of each home as PERSON/MACHINE")
    parser.add_argument("--team", type=Path, required=True, help="the team folder to write")
    parser.add_argument("--findings", type=Path, required=True, help="the folder for each project's findings")
    parser.add_argument("--retrolog", default="retrolog", help="the program, as the executors find it")
    parser.add_argument("--with-errors", action="store_true", help="share the text of errors, not only their hashes")
    options, audit_flags = parser.parse_known_args()
    machines = find_machines(options.homes.resolve())
    if not machines:
        parser.error(f"{options.homes} holds no folder PERSON/MACHINE")
    job = Job(options.retrolog, options.team.resolve(), options.findings.resolve(), options.with_errors, audit_flags)
    spark = SparkSession.builder.appName("retrolog").getOrCreate()
    try:
        problems = run(spark, job, machines)
    finally:
        spark.stop()
    for problem in problems:
        print(f"error: {problem}", file=sys.stderr)
    return 2 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
