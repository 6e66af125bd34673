"""A real client, the mock and retrolog, side by side in one scratch home."""

import json
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import orchard
import served
import workload
from client import Run
from mock_server import Mock
from recording import run_headless
from replies import Model, reply_at
from scenario import prompt
from scratch_home import scratch_home
from scratch_store import Record, Store
from served import Served
from tuning import Tuning

# A change is told from the calls around it by its time, which may be kept in whole seconds.
APART_S = 1.1


@dataclass
class Trial:
    tuning: Tuning
    program: str
    home: Path
    env: dict[str, str]
    mock: Mock
    store: Store

    @property
    def project(self) -> Path:
        return self.home / orchard.NAME

    @property
    def packages(self) -> str:
        return self.program.partition("/node_modules/")[0]

    def run_session(self, play: str, model: Model) -> list[Served]:
        """Each prompt differs, so that sessions share no more of the cache than real ones do."""
        earlier = len(self.mock.served)
        self.mock.model = model
        run = Run(play, play, 1, [*self.tuning.headless, f"{prompt(play)} {earlier}"])
        run_headless([self.program, *run.words], run, self.home, self.env)
        return self.mock.served[earlier:]

    def ask(self, *words: str) -> Record:
        """The answer is also kept in the home, to be read after a failure."""
        answer = self.store.run(*words, "--format", "json")
        orchard.write(self.home / f"{words[0]}.json", answer)
        record: Record = json.loads(answer)
        return record

    def apply(self, *levers: str) -> None:
        time.sleep(APART_S)
        self.store.run("tune", "--apply", *levers)
        time.sleep(APART_S)


@contextmanager
def start(tuning: Tuning, program: str, retrolog: Path, kept: Path) -> Iterator[Trial]:
    errands = {**tuning.client.errands, tuning.summary_phrase: workload.SUMMARY}
    # The requests of long sessions add up to hundreds of megabytes.
    with scratch_home(kept, served.REQUESTS) as home, Mock(partial(reply_at, {}), errands, home) as mock:
        threading.Thread(target=mock.serve_forever, daemon=True).start()
        mock.latency_s = 0
        env = orchard.environment(home) | tuning.configure(home, mock.url)
        workload.write_notes(home / orchard.NAME)
        orchard.commit(home, "Set up the agent")
        try:
            yield Trial(tuning, program, home, env, mock, Store(retrolog, home, folder=orchard.NAME))
        finally:
            mock.shutdown()
            served.save(mock.served, home)
