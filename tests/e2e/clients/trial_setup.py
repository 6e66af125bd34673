"""Runs `setup --apply`, and expects the person to see advice, the store to fill by itself, and the model to see nothing."""

import json
import re
import time
from functools import partial

import orchard
import served
from comparison import Faults
from replies import Reply, reply, reply_at
from scenario import prompt
from terminal import ENTER, Terminal
from trial import Trial

# No client compacts a context of this size by itself, and at this price that is worth doing.
LONG_CONTEXT = 200_000
INPUT_PRICE = 10
INGEST_S = 60
SETTINGS_FILES = [".claude/settings.json", ".claude.json", ".codex/hooks.json", ".codex/config.toml"]
ADVICE = "compacting pays after"
OUR_WORDS = re.compile(f"retrolog|next call \\$|{ADVICE}", re.IGNORECASE)


def stored_calls(trial: Trial) -> int:
    """Reads the store as it is."""
    return int(trial.store.query("select count(*) as calls from model_calls")[0]["calls"])


def missing_calls(trial: Trial) -> int:
    expected = sum(response.play not in trial.tuning.client.unlogged for response in trial.mock.served)
    deadline = time.monotonic() + INGEST_S
    while (missing := expected - stored_calls(trial)) and time.monotonic() < deadline:
        time.sleep(0.5)
    return missing


def open_terminal(trial: Trial) -> Terminal:
    return Terminal([trial.program, *trial.tuning.asking], trial.project, trial.env)


def at_the_keyboard(trial: Trial) -> Faults:
    """The person trusts the hooks where the client asks, works in its terminal, and then runs it headless."""
    model = trial.run_session("before", partial(reply_at, {}))[-1].model
    orchard.write(trial.home / ".config/retrolog/config.toml", f'[prices."{model}"]\ninput = {INPUT_PRICE}\n')
    trial.store.run("setup", "--apply")
    trial.mock.model = partial(reply_at, {"long": [Reply(), Reply(extra_input=LONG_CONTEXT)]})
    with open_terminal(trial) as terminal:
        trial.tuning.begin(terminal)
        terminal.say(prompt("long"))
        terminal.wait_until(lambda: any(response.play == "long" for response in trial.mock.served), "ask the model")
        terminal.wait(3)
        terminal.say(prompt("long"))
        terminal.wait_for(ADVICE)
        # This request follows the advice, so it would hold it.
        terminal.say(prompt("after"))
        terminal.wait_until(lambda: any(response.play == "after" for response in trial.mock.served), "ask again")
        terminal.wait(2)
        terminal.quit("/exit")
    if missing := missing_calls(trial):
        yield f"{missing} calls of the session in the terminal did not reach the store"
    trial.run_session("headless", partial(reply_at, {}))
    if missing := missing_calls(trial):
        yield f"{missing} calls of the headless session did not reach the store"
    for request in (trial.home / served.REQUESTS).iterdir():
        # A client names its own folder, which may lie anywhere.
        if found := OUR_WORDS.search(request.read_text().replace(trial.packages, "")):
            yield f"the request {request.name} holds {found[0]!r}"
    hooks = [source["hook"] for source in json.loads(trial.store.run("sources", "--json")) if "hook" in source]
    yield from {f"the hook failed: {hook['ingest_failure']}" for hook in hooks if hook["ingest_failure"]}


def own_session(trial: Trial) -> Faults:
    """The server outlives the first session, so only the request can say who calls."""
    trial.store.run("setup", "--apply", "--mcp")
    trial.mock.model = partial(reply_at, {"asks": [reply("other", trial.tuning.show_current)]})
    with open_terminal(trial) as terminal:
        terminal.wait(5)
        terminal.say(prompt("cleared"))
        terminal.wait_until(lambda: any(response.play == "cleared" for response in trial.mock.served), "ask the model")
        terminal.wait(2)
        terminal.say("/clear")
        terminal.wait(3)
        terminal.say(prompt("asks"))

        def is_answered() -> bool:
            if terminal.shows(trial.tuning.client.approval_question):
                terminal.wait(1)
                terminal.clear()
                terminal.press(ENTER)
            return sum(response.play == "asks" for response in trial.mock.served) == 2

        terminal.wait_until(is_answered, "call `show`")
        terminal.wait(2)
        terminal.quit("/exit")
    missing_calls(trial)
    callers = trial.store.query("select session_id from tool_calls where tool like '%show'")
    last = [response for response in trial.mock.served if response.play == "asks"][-1]
    request = served.request_file(trial.home, last.response_id).read_text()
    if not callers or not re.search(f"{callers[0]['session_id']} (·|\\\\+u00b7) {trial.tuning.client.source}", request):
        yield f"`show` with `current` did not give the caller's session, {callers}"


def faults(trial: Trial) -> Faults:
    yield from at_the_keyboard(trial)
    yield from own_session(trial)
    trial.store.run("setup", "--undo")
    for file in [trial.home / name for name in SETTINGS_FILES]:
        if file.exists() and "retrolog" in file.read_text().replace(trial.packages, ""):
            yield f"after `setup --undo`, {file.name} still names retrolog"
