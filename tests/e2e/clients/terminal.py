"""A pseudo-terminal with a program in it, and a person at its keys."""

import os
import pty
import re
import select
import subprocess
import sys
import termios
import time
from collections.abc import Callable
from pathlib import Path
from typing import Self

TIMEOUT_S = 60
ESCAPES = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\].*?(?:\x07|\x1b\\)")
ENTER = "\r"
ARROW_DOWN = "\x1b[B"
CURSOR_QUERY, CURSOR_REPORT = b"\x1b[6n", b"\x1b[1;1R"


class Terminal:
    def __init__(self, command: list[str], folder: Path, env: dict[str, str]) -> None:
        self.keys, screen = pty.openpty()
        termios.tcsetwinsize(screen, (50, 160))
        env = {**env, "TERM": "xterm-256color"}
        self.process = subprocess.Popen(
            command, cwd=folder, env=env, stdin=screen, stdout=screen, stderr=screen, start_new_session=True
        )
        # The other end stays open here too, so reading does not fail once the program has ended.
        self.screen = screen
        self.printed = b""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.process.kill()
        self.process.wait()
        os.close(self.keys)
        os.close(self.screen)

    def text(self) -> str:
        return ESCAPES.sub(" ", self.printed.decode(errors="replace"))

    def wait(self, seconds: float) -> None:
        """Keeps reading, since a program stalls when its terminal is full."""
        deadline = time.monotonic() + seconds
        while (left := deadline - time.monotonic()) > 0:
            if select.select([self.keys], [], [], left)[0]:
                printed = os.read(self.keys, 65536)
                self.printed += printed
                if CURSOR_QUERY in printed:
                    os.write(self.keys, CURSOR_REPORT)

    def wait_until(self, is_done: Callable[[], bool], what: str) -> None:
        deadline = time.monotonic() + TIMEOUT_S
        while not is_done():
            if time.monotonic() > deadline:
                sys.exit(
                    f"The program did not {what}. Its terminal ends with:\n{' '.join(self.text().split())[-2000:]}"
                )
            self.wait(0.1)

    def shows(self, words: str) -> bool:
        """Spaces are ignored, since programs draw them by moving the cursor."""
        return "".join(words.split()) in "".join(self.text().split())

    def wait_for(self, words: str) -> None:
        self.wait_until(lambda: self.shows(words), f"show {words!r}")

    def clear(self) -> None:
        self.printed = b""

    def press(self, keys: str) -> None:
        os.write(self.keys, keys.encode())

    def say(self, words: str) -> None:
        self.press(words)
        # Enter would count as part of a paste if it came at once.
        self.wait(1)
        self.press(ENTER)

    def quit(self, command: str) -> None:
        self.say(command)
        self.wait_until(lambda: self.process.poll() is not None, f"end after {command}")
