"""Checks of the tables that mirror the logs."""

import re
from collections.abc import Iterable
from dataclasses import astuple
from itertools import dropwhile

import orchard
from comparison import Comparison, Faults
from scenario import prompt
from truth import Event

COUNTS = ["input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens"]
TOOL_CALLS = """(
    select tool_calls.*, output_tokens as response
    from tool_calls left join model_calls on model_calls.call_id = model_call_id
)"""


def totals(events: Iterable[Event]) -> list[int]:
    counts = [astuple(event.served.tokens)[: len(COUNTS)] for event in events]
    return [sum(column) for column in zip(*counts, strict=True)]


def model_calls(it: Comparison) -> Faults:
    def counts(event: Event) -> list[int | None]:
        tokens = event.served.tokens
        return [count if event.is_counted else None for count in [*astuple(tokens), tokens.context]]

    return it.same_rows(
        f"select output_tokens as response, session_id, model, {', '.join(COUNTS)}, cache_write_1h_tokens, "
        "context_tokens, is_lower_bound, file, line from model_calls",
        [(e.known_as, e.session, e.served.model, *counts(e), not e.is_counted) for e in it.events],
    )


def owners(it: Comparison) -> Faults:
    def owner(event: Event) -> tuple[str, bool, int | None]:
        side_thread = it.client.side_threads.get(event.served.play)
        turn = None if event.agent != "lead" and event.served.play in it.client.errands.values() else event.turn
        return (side_thread, True, None) if side_thread else (event.agent, event.agent != "lead", turn)

    return it.same_rows(
        "select output_tokens as response, agent, is_subagent, turn, stands_alone, file, line from model_calls",
        [(event.known_as, *owner(event), event.is_errand) for event in it.events],
    )


def purposes(it: Comparison) -> Faults:
    return it.same_rows(
        "select output_tokens as response, purpose, file, line from model_calls",
        [(event.known_as, event.purpose) for event in it.events],
    )


def usage(it: Comparison) -> Faults:
    sums = ", ".join(f"sum({count})::bigint" for count in COUNTS)
    return it.same_rows(
        f"select session_id, count(*), {sums}, bool_or(is_lower_bound or is_unpriced) from usage group by session_id",
        [
            (name, len(events), *totals(events), not all(event.is_counted for event in events))
            for name in it.sessions
            if (events := it.of_session(name))
        ],
    )


def tool_calls(it: Comparison) -> Faults:
    # The wording of a failed edit, a failed dispatch or a block is the client's own.
    return it.same_rows(
        f"""
        select
            response, tool, kind, outcome, exit_code, command,
            regexp_replace(parse_filename(file_path), '.*(\\.output|\\.status)$', '*\\1'), lines_added, lines_removed,
            if(kind in ('edit', 'dispatch') or outcome = 'blocked', null, error_signature), file, line
        from {TOOL_CALLS}
        """,
        [(event.known_as, *astuple(row)) for event in it.events for row in event.rows],
    )


def skills(it: Comparison) -> Faults:
    """The skill is in use from the response after the one that loaded it to the next answer, and in no other turn."""
    work = [event for event in it.events if event.served.play == "work"]
    since = list(dropwhile(lambda event: orchard.SKILL not in " ".join(event.served.calls), work))
    answers = [at for at, event in enumerate(since) if event.purpose == "answer"]
    used = since[1 : answers[0] + 1] if answers else []
    # Clients differ on whether the loading response and those that follow a notice belong to the skill.
    either = ", ".join(str(event.served.tokens.output) for event in since if event not in used)
    return it.same_rows(
        f"select output_tokens as response, file, line from model_calls where skill = '{orchard.SKILL}' "
        f"and not is_subagent and not stands_alone and not list_contains([{either}], output_tokens)",
        [[event.name] for event in used],
    )


def launches(it: Comparison) -> dict[str, str]:
    """The play of each child that the logs tell of, with its session. A child's own calls may be unlogged."""
    found = {event.served.play: event.session for event in it.events if event.served.play in it.client.children}
    unlogged = it.client.children.keys() & it.client.unlogged
    found |= {play: e.session for play in unlogged for e in it.events if prompt(play) in " ".join(e.served.calls)}
    return found


def dispatches(it: Comparison) -> Faults:
    def expected(play: str, session: str) -> list[object]:
        agent, outcome = it.client.other_agents.get(play, it.client.child_agent), it.client.children[play]
        own = [event for event in it.events if event.served.play == play]
        counts: Iterable[int | None] = totals(own) if own else [None] * len(COUNTS)
        return [session, agent, outcome, *counts, None if outcome == "unfinished" else True]

    return it.same_rows(
        f"select session_id, agent, outcome, {', '.join(COUNTS)}, duration_s > 0, file, line from dispatches",
        [expected(play, session) for play, session in launches(it).items()],
    )


def background_dispatches(it: Comparison) -> Faults:
    """Telemetry may lose the calls of a child whose sibling has failed, so only those of other sessions are certain."""
    return (fault for fault in dispatches(it) if not re.match(r"\w+ +work ", fault))


def session_events(it: Comparison) -> Faults:
    prompts = {(event.session, "lead", "prompt", event.turn, None) for event in it.events}
    refusals = [run for run in it.client.runs if run.ending == "is refused" and it.client.refusal_interrupts]
    interruptions = [(run.session, "lead", "interruption", run.turn, None) for run in refusals]
    compaction = ("work", "lead", "compaction", 1, it.logged("compaction time", True))
    failed = {e.served.play: e for e in it.events if it.client.children.get(e.served.play) == "failed"}.values()
    outages = [(e.session, e.agent, "api-error", 1, None) for e in failed if "api errors" not in it.client.lacks]
    return it.same_rows(
        "select session_id, agent, kind, turn, duration_s > 0, file, line from session_events where kind <> 'hook'",
        [*prompts, compaction, *outages, *interruptions],
    )


def stop_hooks(it: Comparison) -> Faults:
    """The hook that sleeps runs after each of the lead's answers."""
    answers = [event for event in it.events if (event.agent, event.purpose) == ("lead", "answer")]
    return it.same_rows(
        "select session_id, turn, file, line from session_events "
        f"where kind = 'hook' and not is_subagent and duration_s >= {orchard.STOP_HOOK_S}",
        [(event.session, event.turn) for event in answers if it.client.logs_hook_time],
    )


def sessions(it: Comparison) -> Faults:
    def expected(name: str) -> list[object]:
        events = it.of_session(name)
        rows = [row for event in events for row in event.rows]
        failures = sum(row.outcome == "failed" for row in rows)
        children = [play for play, session in launches(it).items() if session == name]
        counts = [len({event.turn for event in events}), len(events), len(rows), failures, len(children)]
        version, branch = it.logged("version", it.client.version), it.logged("branch", orchard.BRANCH)
        return [name, it.client.source, version, orchard.NAME, branch, *counts, *totals(events)]

    return it.same_rows(
        "select session_id, source, client_version, parse_filename(project), branch, "
        f"turns, model_calls, tool_calls, tool_errors, dispatches, {', '.join(COUNTS)} from sessions",
        map(expected, it.sessions),
    )


def rate_limits(it: Comparison) -> Faults:
    return it.same_rows("select window_s, used_pct::int from rate_limits", it.client.plan_windows)


def private_text(it: Comparison) -> Faults:
    tables = ["raw.sources", "model_calls", "tool_calls", "dispatches", "sessions", "ledger", "time_ledger"]
    selects = [f"select '{table}' from {table} as t where t::varchar like '%{orchard.PRIVATE}%'" for table in tables]
    return it.same_rows(" union all ".join(selects), [])
