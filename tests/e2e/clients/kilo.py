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
    # Kilo ends with an error when it has to turn down a command for want of a person.
    runs=[run for run in opencode.runs("kilo") if run.play != "unattended"],
    own_plays={name: play for name, play in opencode1.own_plays().items() if name != "unattended"},
)
