"""A home with the project in it, on a network from which a client can reach nothing but the mock."""

import fcntl
import shutil
import socket
import struct
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import orchard

SIOCSIFFLAGS, IFF_UP = 0x8914, 0x1


def raise_loopback() -> None:
    interfaces = [name for _, name in socket.if_nameindex()]
    if interfaces != ["lo"]:
        sys.exit(f"No client was started, since this network has more than loopback: {interfaces}")
    with socket.socket() as control:
        fcntl.ioctl(control, SIOCSIFFLAGS, struct.pack("16sh22x", b"lo", IFF_UP))


@contextmanager
def scratch_home(kept: Path, *left_out: str) -> Iterator[Path]:
    """The home is copied to `kept` at the end, also after a failure."""
    raise_loopback()
    # Clients look for instructions in the folders above a project, so the home lies outside the checkout.
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder).resolve()
        try:
            orchard.plant(home)
            yield home
        finally:
            if kept.exists():
                shutil.rmtree(kept)
            # Only the home's own `tmp` goes, since Gemini CLI keeps its sessions in a folder of that name.
            shutil.rmtree(home / "tmp", ignore_errors=True)
            ignore = shutil.ignore_patterns(".cache", "bin", "*.sock", *left_out)
            shutil.copytree(home, kept, symlinks=True, ignore=ignore)
