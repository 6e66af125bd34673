"""Makes a team folder of many simulated people out of one person's part, by giving each copy keys of its own."""

import hashlib
import json
import subprocess
from pathlib import Path

KEYS = ["key", "thread_key", "previous_key", "response_key", "request_key", "id_hash", "awaited_key"]


def multiply(part: Path, team: Path, people: int, duckdb: Path) -> None:
    manifest = json.loads((part / "_manifest.json").read_text())
    folders = [team / f"person=person{number}" / "machine=1" for number in range(people)]
    statements = []
    for file in manifest["files"]:
        rows = f"read_parquet('{part / file['path']}', hive_partitioning = false)"
        described = [str(duckdb), "-csv", "-noheader", "-c", f"select column_name from (describe from {rows})"]
        columns = subprocess.run(described, check=True, capture_output=True, text=True).stdout.split()
        for number, folder in enumerate(folders):
            changed = [f"xor({name}, hash({number})) as {name}" for name in KEYS if name in columns]
            changed += [f"'{number}-' || session_id as session_id"] if "session_id" in columns else []
            target = folder / file["path"]
            target.parent.mkdir(parents=True, exist_ok=True)
            query = f"select * replace ({', '.join(changed)}) from {rows}"
            statements.append(f"copy ({query}) to '{target}' (compression zstd);")
    subprocess.run([duckdb, "-bail"], input="\n".join(statements), check=True, text=True)
    for folder in folders:
        for file in manifest["files"]:
            content = (folder / file["path"]).read_bytes()
            file.update(bytes=len(content), sha256=hashlib.sha256(content).hexdigest())
        (folder / "_manifest.json").write_text(json.dumps(manifest))
