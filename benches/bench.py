#!/usr/bin/env python3
"""Times retrolog against its peers on the same files, checks that the answers agree, and prints ratios."""

import argparse
from pathlib import Path

import cases
import cuts
import goals
import homes
from measure import Bench


def main() -> None:
    others = {case.__name__: case for case in cases.USUAL + cases.ON_REQUEST}
    usual = ["goals", *(case.__name__ for case in cases.USUAL)]
    on_request = ", ".join(["cuts", *(case.__name__ for case in cases.ON_REQUEST)])
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, help="a release build of retrolog")
    parser.add_argument("folder", type=Path, help="where inputs and peers are kept")
    parser.add_argument("cases", nargs="*", default=usual, help=f"any of {', '.join(usual)} (the default), {on_request}")
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--teams", type=Path, metavar="DIR", help=f"a folder with real homes for the goals, each as NAME or NAME/all, where NAME is one of {', '.join(homes.STAND_INS)}; a home that it lacks is generated")
    options = parser.parse_intermixed_args()
    if unknown := set(options.cases) - {"goals", "cuts", *others}:
        parser.error(f"there is no case named {', '.join(sorted(unknown))}")
    real_homes = homes.real_homes(options.teams) if options.teams else {}
    if options.teams and not real_homes:
        parser.error(f"{options.teams} holds no home named any of {', '.join(homes.STAND_INS)}")
    if "cuts" in options.cases and not options.teams:
        parser.error("cuts needs real homes, in --teams DIR")

    bench = Bench(options.binary.resolve(), options.folder.resolve(), options.repeats)
    bench.set_up()
    if "goals" in options.cases:
        print(goals.table(bench, real_homes), end="\n\n", flush=True)
    if "cuts" in options.cases:
        print(cuts.table(bench, options.teams.resolve()), end="\n\n", flush=True)
    if chosen := [others[name] for name in options.cases if name in others]:
        print(cases.HEADER)
        for case in chosen:
            case(bench)


if __name__ == "__main__":
    main()
