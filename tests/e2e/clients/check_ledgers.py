"""Checks of how the money, the start of a session and the time are split."""

from itertools import pairwise

import bill
import orchard
from comparison import Comparison, Faults, within, words
from mock_server import LATENCY_S
from truth import Event

ROUNDING_USD = 1e-6

# A client stamps its lines a moment before or after the mock sees the event.
SKEW_S = 0.5

# A client may take this long from a prompt to its first request, and adds this much to a hook's own time.
START_S = 3
HOOK_OVERHEAD_S = 0.5

# A client wraps a file or a hook's output in a heading of at most this size.
WRAPPING_BYTES = 500


def money(it: Comparison) -> Faults:
    usd = bill.usd([event.served for event in it.events if event.is_counted], it.store)
    tables = ["usage", "sessions", "ledger", "ledger_by_call"]
    (sums,) = it.query("select " + ", ".join(f"(select sum(api_equivalent_usd) from {t}) as {t}" for t in tables))
    for table in tables:
        yield from within(f"the sum of {table}", sums[table], usd - ROUNDING_USD, usd + ROUNDING_USD)
    tokens = sum(event.served.tokens.context + event.served.tokens.output for event in it.events)
    yield from it.same_rows("select 'tokens', round(sum(tokens))::bigint from ledger", [("tokens", tokens)])


def start_parts(it: Comparison) -> Faults:
    if not it.client.start_parts:
        return
    firsts = {
        (e.session, e.served.play if e.agent != "lead" else ""): e for e in reversed(it.events) if not e.is_errand
    }
    yield from it.same_rows(
        "select session_id, agent, round(sum(tokens))::bigint from start_parts group by session_id, dispatch_id, agent",
        [(event.session, event.agent, event.served.tokens.context) for event in firsts.values()],
    )
    parts = it.query("select *, parse_filename(name) as short_name from start_parts where dispatch_id is null")
    sizes = {"instructions": len(orchard.INSTRUCTIONS.strip()), "hook": len(orchard.GREETING.strip())}
    hooks = [] if "hook output" in it.client.lacks else [("hook", None)]
    clients = [] if "system prompt" in it.client.lacks else [("client", None)]
    for session in it.sessions:
        for kind, name in [*clients, *hooks, *it.client.start_parts]:
            own = [part for part in parts if (part["session_id"], part["kind"]) == (session, kind)]
            named = [part for part in own if name in (None, part["short_name"])]
            # A client in a terminal may send its first request before the server has connected.
            was_sent = kind != "mcp" or f"mcp__{name}" in firsts[session, ""].request.read_text()
            if any(part["bytes"] and part["tokens"] for part in named) != was_sent:
                yield f"the start of {session} {'lacks' if was_sent else 'wrongly has'} the part {words([kind, name])}"
            elif kind in sizes:
                found = sum(part["bytes"] for part in own)
                yield from within(f"the size of {kind} in {session}", found, sizes[kind], sizes[kind] + WRAPPING_BYTES)


def seconds(it: Comparison, condition: str, table: str = "time_ledger") -> dict[str, float]:
    sql = f"select session_id, sum(seconds) as seconds from {table} where {condition} group by all"
    return dict.fromkeys(it.sessions, 0.0) | {row["session_id"]: row["seconds"] for row in it.query(sql)}


def lead_calls(it: Comparison, session: str) -> list[Event]:
    """The calls that the lead waits for. Of the client's own, that is only the summary."""
    calls = [event for event in it.of_session(session) if event.agent == "lead"]
    return [event for event in calls if not event.is_errand or event.served.play == "summary"]


def pauses(it: Comparison, session: str) -> list[tuple[Event, float]]:
    """Each of the lead's responses, with the seconds from its end to the next request of the same run."""
    return [
        (event, following.served.at - event.served.at - LATENCY_S)
        for event, following in pairwise(lead_calls(it, session))
        if event.served.run == following.served.run
    ]


def between_s(it: Comparison, session: str) -> float:
    """The time between the lead's requests, and of a refusal after which the client did not ask the model again."""
    lasts = {event.served.run: event for event in lead_calls(it, session)}
    refusals = sum(any(row.outcome == "refused" for row in event.rows) for event in lasts.values())
    return sum(pause for _, pause in pauses(it, session)) + refusals * (orchard.APPROVAL_S + START_S)


def stops(it: Comparison, session: str) -> int:
    return sum(event.purpose == "answer" for event in lead_calls(it, session))


def total_time(it: Comparison) -> Faults:
    """The mock's clock bounds the total. Only the time after an answer may be left out of it."""
    for table in ["time_ledger", "time_ledger_by_call"]:
        found = seconds(it, "true", table)
        for session in it.sessions:
            calls, between = lead_calls(it, session), pauses(it, session)
            model_s = LATENCY_S * len(calls)
            runs = len({event.served.run for event in calls})
            low = model_s + sum(pause for event, pause in between if event.reply.calls) - SKEW_S
            high = model_s + between_s(it, session) + runs * (START_S + orchard.STOP_HOOK_S)
            yield from within(f"the {table} of {session}", found[session], low, high)


def tool_time(it: Comparison) -> Faults:
    """Tools run only between two requests of one run, and never while the client is closed."""
    found = seconds(it, "activity in ('tool', 'subagent', 'approval')")
    for session in it.sessions:
        high = between_s(it, session) + SKEW_S
        yield from within(f"the time of tools, subagents and approvals in {session}", found[session], 0, high)


def hook_time(it: Comparison) -> Faults:
    found = seconds(it, "activity = 'hook'")
    for session in it.sessions:
        if it.client.logs_hook_time:
            hooks = stops(it, session) + len({event.served.run for event in it.of_session(session)})
            low = stops(it, session) * orchard.STOP_HOOK_S
            yield from within(f"the hooks' time in {session}", found[session], low, low + hooks * HOOK_OVERHEAD_S)
        else:
            yield from within(f"the hooks' time in {session}", found[session], 0, 0)


def approval_time(it: Comparison) -> Faults:
    found = seconds(it, "activity = 'approval'")
    # A refusal ends the call, so its wait shows even where the moment of an approval does not.
    shown = ["is refused"] if "approval time" in it.client.lacks else ["is refused", "is approved"]
    asked = {run.session for run in it.client.runs if run.ending in shown}
    for session in it.sessions:
        waited_s = between_s(it, session) + SKEW_S
        bounds = (orchard.APPROVAL_S - SKEW_S, waited_s) if session in asked else (0, 0)
        yield from within(f"the wait for approval in {session}", found[session], *bounds)


def poll_time(it: Comparison) -> Faults:
    """The time of a poll belongs to the command that it waits for."""
    found = seconds(it, f"activity = 'tool' and item like '%{orchard.SLOW_COMMAND}%'")
    for session in it.sessions:
        between = [(event, pause) for event, pause in pauses(it, session) if event.rows]
        polls = [pause for event, pause in between if (event.purpose, event.rows[0].kind) == ("wait", "shell")]
        starts = [pause for event, pause in between if event.rows[0].command == orchard.SLOW_COMMAND]
        if polls:
            low, high = sum(polls) - SKEW_S * len(polls), sum(polls + starts) + SKEW_S * len(polls)
            yield from within(f"the time of `{orchard.SLOW_COMMAND}` in {session}", found[session], low, high)
