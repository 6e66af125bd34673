"""Applies `cache=1h`, and looks for that lifetime in the requests."""

import workload
from comparison import Faults
from trial import Trial
from workload import Worker

STEPS = 3


def share_for_an_hour(trial: Trial) -> float:
    tokens = [response.tokens for response in trial.run_session(workload.LEAD, Worker(trial.tuning, STEPS))]
    return sum(count.cache_write_1h for count in tokens) / sum(count.cache_write for count in tokens)


def faults(trial: Trial) -> Faults:
    before = share_for_an_hour(trial)
    trial.apply("cache=1h")
    after = share_for_an_hour(trial)
    if (before, after) != (0, 1):
        yield f"{before:.0%} of the cache writes were for an hour before the edit, and {after:.0%} after it"
