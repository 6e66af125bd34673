"""Forecasts a bill, applies the levers, does the same work again, and compares the two."""

from itertools import chain
from pathlib import Path

import bill
import orchard
import workload
from comparison import Faults, within
from prompt_cache import PromptCache
from scratch_store import Record
from served import Served, request_file
from trial import Trial
from workload import Worker

COMPACT_AT = 100_000
UNUSED = [workload.UNUSED_SERVER, orchard.SKILL]

# The share of the forecast by which the second bill, or the saving that is reported for it, may be off.
TOLERANCE = 0.1
ROUNDING_USD = 0.01
ADOPTED_SHARE = 0.9


def work(trial: Trial, name: str) -> list[Served]:
    """Each round starts with an empty cache, as on another day."""
    trial.mock.run, trial.mock.cache = name, PromptCache()
    workers = [Worker(trial.tuning, steps) for steps in workload.SESSION_STEPS]
    return [response for worker in workers for response in trial.run_session(workload.LEAD, worker)]


def settings(trial: Trial) -> dict[Path, bytes]:
    files = [trial.home / trial.tuning.user_settings, *trial.project.rglob("*")]
    return {
        file.relative_to(trial.home): file.read_bytes() for file in files if file.is_file() and ".git" not in file.parts
    }


def same_work(trial: Trial, before: list[Served], after: list[Served]) -> Faults:
    children = workload.CHILD_STEPS + 1 if trial.tuning.delegate else 0
    wanted = sum(steps + 1 + children for steps in workload.SESSION_STEPS)
    for name, responses in [("first", before), ("second", after)]:
        found = sum(response.play != workload.SUMMARY for response in responses)
        yield from within(f"the number of calls that did the work in the {name} round", found, wanted, wanted)


def edits_took_effect(trial: Trial, before: list[Served], after: list[Served]) -> Faults:
    """A small lever that did nothing would not show in the bill."""
    first, second = (request_file(trial.home, calls[0].response_id).read_text() for calls in (before, after))
    for name in [f"mcp__{workload.UNUSED_SERVER}", orchard.SKILL]:
        if name not in first or name in second:
            yield f"{name} must be in the requests before the edits, and only then"
    largest = max(response.tokens.context for response in after)
    step = 2 * max(workload.NOTE_TOKENS)
    yield from within("the largest context after the edits", largest, COMPACT_AT - step, COMPACT_AT + step)
    for lever in trial.tuning.own_levers:
        models = {response.model for response in after if response.play == workload.CHILD}
        if models != {lever.partition("=")[2]}:
            yield f"after {lever}, the agent ran on {sorted(models)}"


def one_by_one(lever: str) -> list[str]:
    name, _, values = lever.partition("=")
    return [f"{name}={value}" for value in values.split(",")]


def adoption(levers: list[str], changes: list[Record]) -> Faults:
    shares = {lever: change["adopted_share"] for change in changes for lever in one_by_one(change["lever"])}
    for lever in chain.from_iterable(map(one_by_one, levers)):
        yield from within(f"the adopted share of {lever}", shares.get(lever), ADOPTED_SHARE, 1)


def faults(trial: Trial) -> Faults:
    levers = [f"compact-at={COMPACT_AT}", f"off={','.join(UNUSED)}", *trial.tuning.own_levers]
    before = work(trial, "before")
    forecast = trial.ask("whatif", *levers)
    untuned = settings(trial)
    trial.apply(*levers)
    after = work(trial, "after")

    first_usd, second_usd = bill.usd(before, trial.store), bill.usd(after, trial.store)
    forecast_usd, saved_usd = forecast["replayed_usd"], first_usd - second_usd
    margin_usd = TOLERANCE * forecast_usd
    print(
        f"  The bill was ${first_usd:.2f}. The forecast was ${forecast_usd:.2f}, and the second bill ${second_usd:.2f}."
    )
    yield from same_work(trial, before, after)
    yield from edits_took_effect(trial, before, after)
    yield from within("the first bill", forecast["actual_usd"], first_usd - ROUNDING_USD, first_usd + ROUNDING_USD)
    yield from within("the second bill", second_usd, forecast_usd - margin_usd, forecast_usd + margin_usd)
    # With a smaller saving, a forecast of no change would pass.
    yield from within("the real saving", saved_usd, 2 * margin_usd, first_usd)

    changes = trial.ask("tune", "--check")["changes"]
    realised_usd = sum(change["realised_usd"] or 0 for change in changes)
    print(f"  The edits saved ${saved_usd:.2f}, and `tune --check` reports ${realised_usd:.2f}.")
    yield from adoption(levers, changes)
    yield from within("the reported saving", realised_usd, saved_usd - margin_usd, saved_usd + margin_usd)

    trial.store.run("tune", "--undo")
    for file in sorted({file for file, _ in untuned.items() ^ settings(trial).items()}):
        yield f"`tune --undo` did not restore {file}"
