"""Tries what `whatif`, `tune` and `setup` promise on a real client, each trial in a home of its own.

Usage: trials.py CLIENT PROGRAM RETROLOG KEPT_HOMES, in a network namespace that has only loopback.
"""

import sys
from collections.abc import Callable
from pathlib import Path

import trial
import trial_allow
import trial_cache
import trial_forecast
import trial_setup
from comparison import Faults
from roster import TUNINGS
from scratch_store import Refusal
from trial import Trial
from tuning import Tuning

Check = Callable[[Trial], Faults]


def checks(tuning: Tuning) -> dict[str, Check]:
    shared: dict[str, Check] = {
        "forecast": trial_forecast.faults,
        "allow": trial_allow.faults,
        "setup": trial_setup.faults,
    }
    return shared | ({"cache": trial_cache.faults} if tuning.has_cache_lifetime else {})


def faults(check: Check, started: Trial) -> Faults:
    try:
        yield from check(started)
    except Refusal as refusal:
        yield str(refusal)


def main(tuning: Tuning, program: str, retrolog: Path, kept: Path) -> int:
    passed = []
    for name, check in checks(tuning).items():
        print(f"{tuning.client.name}: the {name} trial, in {kept / name}.", flush=True)
        with trial.start(tuning, program, retrolog, kept / name) as started:
            found = list(faults(check, started))
        print("".join(f"  {fault}\n" for fault in found) + ("  It failed." if found else "  It passed."), flush=True)
        passed.append(not found)
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main(TUNINGS[sys.argv[1]], sys.argv[2], Path(sys.argv[3]), Path(sys.argv[4])))
