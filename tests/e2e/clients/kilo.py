"""Kilo's CLI, which is built on OpenCode 1.x."""

from dataclasses import replace
from functools import partial

import opencode
import opencode1

CLIENT = replace(
    opencode1.CLIENT,
    name="kilo",
    package="@kilocode/cli",
    version="7.7.7",
    newest="latest",
    program="@kilocode/cli-linux-*64/bin/kilo",
    logs=opencode.logs("kilo"),
    configure=partial(opencode1.configure, "kilo"),
    runs=opencode.runs("kilo"),
)
