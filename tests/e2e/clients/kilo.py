"""Kilo's CLI, which is built on OpenCode 1.x."""

from dataclasses import replace
from functools import partial

import opencode
import opencode1

# Kilo ends with an error when it has nobody to ask, and takes a person's refusal only in a dialogue of two steps.
LEFT_OUT = ["unattended", "refusal"]

CLIENT = replace(
    opencode1.CLIENT,
    name="kilo",
    package="@kilocode/cli",
    version="7.7.7",
    newest="latest",
    program="@kilocode/cli-linux-*64/bin/kilo",
    logs=opencode.logs("kilo"),
    configure=partial(opencode1.configure, "kilo"),
    runs=[run for run in opencode.runs("kilo") if run.play not in LEFT_OUT],
    own_plays={name: play for name, play in opencode1.own_plays().items() if name not in LEFT_OUT},
)
