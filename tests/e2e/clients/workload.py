"""Long sessions of reading, which do the same work whatever the client's settings are.

With fewer than ten compactions in the logs, retrolog's replay assumes a typical agent, so the model here behaves like
one: it writes a summary of the size that is usual for its client, and then reads 10,000 tokens again. The trial thus
tests the replay's arithmetic and the client's behaviour, and not whether real agents are typical.
"""

import sys
from collections.abc import Iterator
from pathlib import Path

import orchard
from prompt_cache import BYTES_PER_TOKEN
from replies import Call, Json, Reply
from scenario import prompt
from tuning import Tuning
from wire import new_id

LEAD, CHILD, SUMMARY = "long", "survey", "summary"
UNUSED_SERVER = "archive"
SERVER_COMMAND: Json = {"command": sys.executable, "args": ["-B", str(Path(__file__).with_name("archive_server.py"))]}

# The longer session reaches about 330,000 tokens, which neither client compacts by default.
SESSION_STEPS = [160, 90]
CHILD_STEPS = 25
DELEGATING_STEP = 30

NOTE_TOKENS = [300, 2_800, 900, 4_000, 500, 1_700]
REMARK_TOKENS = 120
CALL_TOKENS = 40

# The clients cut a long result short, so what is read again is spread over several steps.
REREAD_STEPS = 4
REREAD_TOKENS = 10_000


def prose(tokens: int) -> str:
    sentence = "The pears on the south wall ripen a week before the others. "
    return (sentence * tokens)[: tokens * BYTES_PER_TOKEN]


def write_notes(project: Path) -> None:
    for number, tokens in enumerate(NOTE_TOKENS):
        orchard.write(project / f"notes/{number}.txt", prose(tokens))
    orchard.write(project / "notes/again.txt", prose(REREAD_TOKENS // REREAD_STEPS))


def remark(*calls: Call) -> Reply:
    return Reply(calls=calls, text=prose(REMARK_TOKENS), output=REMARK_TOKENS + CALL_TOKENS * len(calls))


class Worker:
    """The model of one session. Only the lead's context grows enough to be compacted."""

    def __init__(self, tuning: Tuning, steps: int) -> None:
        self.tuning = tuning
        self.rereads_left = 0
        self.plays = {LEAD: self.lead(steps), CHILD: map(self.read, range(CHILD_STEPS))}

    def __call__(self, play: str, step: int) -> Reply:
        return self.summarise() if play == SUMMARY else next(self.plays[play], remark())

    def lead(self, steps: int) -> Iterator[Reply]:
        for step in range(steps):
            yield remark(self.tuning.delegate) if self.tuning.delegate and step == DELEGATING_STEP else self.read(step)

    def read(self, step: int) -> Reply:
        command = f"cat notes/{step % len(NOTE_TOKENS)}.txt"
        if self.rereads_left:
            self.rereads_left -= 1
            command += " notes/again.txt"
        return remark(self.tuning.shell(command))

    def summarise(self) -> Reply:
        """The summary names the play, since a client may drop the prompt that did.

        It has an id, since two equal summaries would share a cache entry.
        """
        self.rereads_left = REREAD_STEPS
        tokens = self.tuning.summary_tokens
        return Reply(text=f"<summary>{prompt(LEAD)} {new_id(SUMMARY)} {prose(tokens)}</summary>", output=tokens)
