"""Packs a built retrolog and DuckDB's library as a wheel, two npm packages and a tarball, with their checksums."""

import argparse
import base64
import gzip
import hashlib
import io
import json
import platform
import re
import subprocess
import sys
import tarfile
import tempfile
import tomllib
import zipfile
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PACKAGE = tomllib.loads((ROOT / "Cargo.toml").read_text())["package"]
NEWEST_GLIBC = (2, 28)
# A fixed time makes equal inputs give equal packages. It is the one that npm uses.
MODIFIED_S = 499_162_500

# By path inside a package.
Files = dict[str, bytes]


@dataclass(frozen=True)
class Target:
    triple: str
    wheel_tag: str
    npm_os: str
    npm_cpu: str

    @property
    def npm_name(self) -> str:
        return f"retrolog-{self.npm_os}-{self.npm_cpu}"


TARGETS = {
    ("Linux", "x86_64"): Target("x86_64-unknown-linux-gnu", "manylinux_2_28_x86_64", "linux", "x64"),
    ("Linux", "aarch64"): Target("aarch64-unknown-linux-gnu", "manylinux_2_28_aarch64", "linux", "arm64"),
    ("Darwin", "x86_64"): Target("x86_64-apple-darwin", "macosx_11_0_x86_64", "darwin", "x64"),
    ("Darwin", "arm64"): Target("aarch64-apple-darwin", "macosx_11_0_arm64", "darwin", "arm64"),
}


def output(*command: str | Path) -> str:
    return subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.PIPE, text=True).stdout


def check_portable(file: Path) -> None:
    """Refuses an ELF file that needs a newer glibc than the wheel promises, or a folder of this machine."""
    described = output("readelf", "--dynamic", "--version-info", "--wide", file)
    needed = max((int(major), int(minor)) for major, minor in re.findall(r"GLIBC_(\d+)\.(\d+)", described))
    if needed > NEWEST_GLIBC:
        sys.exit(f"error: {file} needs glibc {needed[0]}.{needed[1]}")
    for folders in re.findall(r"\((?:RUNPATH|RPATH)\).*\[(.*)\]", described):
        if not all(folder.startswith("$ORIGIN") for folder in folders.split(":")):
            sys.exit(f"error: {file} looks for libraries in {folders}")


def licences_of_crates(target: Target) -> bytes:
    """Each crate that is linked in with its licence's name, and each licence file that those crates ship, once."""
    flags = ["--locked", "--no-default-features"]
    tree = ["--edges", "normal,no-proc-macro", "--prefix", "none", "--target", target.triple]
    linked = {tuple(line.split()[:2]) for line in output("cargo", "tree", *flags, *tree).splitlines()}
    metadata = output("cargo", "metadata", *flags, "--format-version", "1", "--filter-platform", target.triple)
    names, texts = list[str](), defaultdict[str, list[str]](list)
    for crate in json.loads(metadata)["packages"]:
        if crate["source"] and (crate["name"], f"v{crate['version']}") in linked:
            names.append(f"{crate['name']} {crate['version']}: {crate['license']}")
            for file in sorted(Path(crate["manifest_path"]).parent.rglob("*")):
                if file.is_file() and re.match(r"(?i)licen[cs]e|copying|notice", file.name):
                    texts[file.read_text(errors="replace").strip()].append(crate["name"])
    sections = [f"---- {', '.join(sorted(set(crates)))}\n\n{text}" for text, crates in texts.items()]
    return "\n\n".join(["\n".join(names), *sections]).encode()


def under(folder: str, files: Files) -> Files:
    return {f"{folder}/{name}": content for name, content in files.items()}


def mode(name: str) -> int:
    return 0o755 if Path(name).parent.name in ("bin", "scripts") else 0o644


def write_tarball(path: Path, files: Files) -> None:
    with gzip.GzipFile(path, "wb", compresslevel=6, mtime=0) as packed, tarfile.open(fileobj=packed, mode="w") as tar:
        for name, content in files.items():
            entry = tarfile.TarInfo(name)
            entry.size, entry.mode, entry.mtime = len(content), mode(name), MODIFIED_S
            tar.addfile(entry, io.BytesIO(content))


def write_wheel(folder: Path, target: Target, binary: bytes, data: Files, licences: Files) -> None:
    """An installer puts `scripts` in the environment's bin and `data` at its top, so the binary needs no shim."""
    stem, tag = f"retrolog-{PACKAGE['version']}", f"py3-none-{target.wheel_tag}"
    metadata = [
        "Metadata-Version: 2.4",
        "Name: retrolog",
        f"Version: {PACKAGE['version']}",
        f"Summary: {PACKAGE['description']}",
        f"License-Expression: {PACKAGE['license']}",
        *(f"License-File: {name}" for name in licences),
        "Description-Content-Type: text/markdown",
        "",
        (ROOT / "README.md").read_text(),
    ]
    about = {
        "METADATA": "\n".join(metadata).encode(),
        "WHEEL": f"Wheel-Version: 1.0\nGenerator: retrolog\nRoot-Is-Purelib: false\nTag: {tag}\n".encode(),
    }
    files = {f"{stem}.data/scripts/retrolog": binary} | under(f"{stem}.data/data", data)
    files |= under(f"{stem}.dist-info", about | under("licenses", licences))

    def recorded(name: str, content: bytes) -> str:
        digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).decode().rstrip("=")
        return f"{name},sha256={digest},{len(content)}\n"

    record = f"{stem}.dist-info/RECORD"
    files[record] = ("".join(recorded(*file) for file in files.items()) + f"{record},,\n").encode()
    with zipfile.ZipFile(folder / f"{stem}-{tag}.whl", "w") as wheel:
        for name, content in files.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = (0o100000 | mode(name)) << 16
            wheel.writestr(entry, content, zipfile.ZIP_DEFLATED)


def write_npm(folder: Path, name: str, keys: dict[str, object], files: Files) -> None:
    manifest = {"name": name, **{key: PACKAGE[key] for key in ("version", "description", "license")}, **keys}
    files = {"package.json": json.dumps(manifest, indent=2).encode()} | files
    write_tarball(folder / f"{name}-{PACKAGE['version']}.tgz", under("package", files))


def man_page(program: Files) -> bytes:
    """Runs the program as it is packed, which also shows that it finds its library there."""
    with tempfile.TemporaryDirectory() as folder:
        for name, content in program.items():
            Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, name).write_bytes(content)
            Path(folder, name).chmod(mode(name))
        command = [f"{folder}/bin/retrolog", "man"]
        return subprocess.run(command, env={"HOME": folder}, check=True, stdout=subprocess.PIPE).stdout


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("duckdb", type=Path, help="the folder with DuckDB's library and licence")
    parser.add_argument("folder", type=Path, help="where the packages go")
    options = parser.parse_args()
    target, folder = TARGETS[platform.system(), platform.machine()], options.folder
    [library] = options.duckdb.glob("libduckdb.*")
    if target.npm_os == "linux":
        check_portable(options.binary.resolve())
        check_portable(library.resolve())

    binary, data = options.binary.read_bytes(), {f"lib/retrolog/{library.name}": library.read_bytes()}
    program = {"bin/retrolog": binary} | data
    manual = {"share/man/man1/retrolog.1": man_page(program)}
    readme = {"README.md": (ROOT / "README.md").read_bytes()}
    own_licence = {"LICENSE": (ROOT / "LICENSE").read_bytes()}
    licences = own_licence | {
        "LICENSE-DuckDB": (options.duckdb / "LICENSE").read_bytes(),
        "LICENSE-crates": licences_of_crates(target),
    }

    folder.mkdir(parents=True, exist_ok=True)
    for earlier in folder.glob("retrolog-*"):
        earlier.unlink()
    write_wheel(folder, target, binary, data | manual, licences)
    libc = {"libc": ["glibc"]} if target.npm_os == "linux" else {}
    write_npm(folder, target.npm_name, {"os": [target.npm_os], "cpu": [target.npm_cpu], **libc}, program | licences)
    platforms = {other.npm_name: PACKAGE["version"] for other in TARGETS.values()}
    launcher = {"bin/retrolog.js": (ROOT / "deploy/npm/retrolog.js").read_bytes()}
    keys: dict[str, object] = {"bin": {"retrolog": "bin/retrolog.js"}, "optionalDependencies": platforms}
    write_npm(folder, "retrolog", keys, launcher | readme | own_licence)
    stem = f"retrolog-{PACKAGE['version']}-{target.triple}"
    write_tarball(folder / f"{stem}.tar.gz", under(stem, program | manual | readme | licences))

    packages = sorted(folder.glob("retrolog-*"))
    sums = [f"{hashlib.sha256(package.read_bytes()).hexdigest()}  {package.name}\n" for package in packages]
    (folder / "SHA256SUMS").write_text("".join(sums))
    for package in packages:
        print(f"{package.stat().st_size / 1e6:5.1f} MB  {package}")


if __name__ == "__main__":
    main()
