"""Approves a command by hand until `tune` proposes a rule for it, and then expects it to run unasked."""

import time
from functools import partial

import logs
import orchard
from backdating import insert_pause
from comparison import Faults
from recording import FLUSH_S
from replies import reply, reply_at
from scenario import prompt
from terminal import ENTER, Terminal
from trial import Trial

COMMAND = "uv run pytest -q"

# A rule is proposed only for half an hour of waiting in two sessions or more, and a wait counts for ten minutes at
# most. Nobody waits that long here: the pauses are put into the logs afterwards.
SESSIONS = 2
APPROVALS = 2
PAUSE_S = 9 * 60
ANSWER_S = 1


def times_run(trial: Trial) -> int:
    """The stand-in for `uv` adds a line to this file, which it cannot do from inside a client's sandbox."""
    return len((trial.home / "tested").read_text().splitlines())


def open_session(trial: Trial, play: str, commands: int) -> Terminal:
    trial.mock.model = partial(reply_at, {play: [reply("shell", trial.tuning.guarded_shell(COMMAND))] * commands})
    return Terminal([trial.program, *trial.tuning.asking, prompt(play)], trial.project, trial.env)


def approve(trial: Trial, terminal: Terminal) -> float:
    """Gives a moment at which the question was open."""
    earlier = times_run(trial)
    terminal.wait_for(trial.tuning.client.approval_question)
    terminal.wait(ANSWER_S)
    moment = time.time()
    terminal.clear()
    terminal.press(ENTER)
    terminal.wait_until(lambda: times_run(trial) > earlier, f"run `{COMMAND}`")
    return moment


def record_waits(trial: Trial) -> None:
    moments = []
    for session in range(SESSIONS):
        with open_session(trial, f"asked{session}", APPROVALS) as terminal:
            moments += [approve(trial, terminal) for _ in range(APPROVALS)]
            terminal.wait(FLUSH_S)
            terminal.quit("/exit")
    for log in logs.find(trial.home, trial.tuning.client.logs):
        for moment in moments:
            insert_pause(log, moment, PAUSE_S)


def faults(trial: Trial) -> Faults:
    orchard.write(trial.home / "tested", "")
    orchard.write_script(trial.home, "uv", 'echo passed >> "$HOME/tested"')
    record_waits(trial)
    levers = [lever["lever"] for lever in trial.ask("tune")["levers"]]
    if not any(lever.startswith("allow=") for lever in levers):
        yield f"the plan has no rule for `{COMMAND}`, only {levers}"
        return

    trial.apply("allow")
    earlier, question = times_run(trial), trial.tuning.client.approval_question
    with open_session(trial, "unasked", 1) as terminal:
        terminal.wait_until(lambda: times_run(trial) > earlier or terminal.shows(question), f"run `{COMMAND}` or ask")
    if times_run(trial) == earlier:
        yield f"after {levers}, the client still asks before `{COMMAND}`"
