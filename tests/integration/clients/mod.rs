//! The clients other than Claude Code and Codex. All these files are made up, in the shapes that the clients write.

pub mod cline;
pub mod copilot;
mod finding;
pub mod gemini;
pub mod opencode;
pub mod otel;
pub mod pi;
pub mod qwen;

use chrono::{DateTime, SecondsFormat};

use crate::every_source::write;
use crate::logs::lines::ORIGIN;
use crate::logs::rows;
use crate::scratch::Scratch;

/// Files by their path. That of a database holds the statements that make it.
pub type Files = Vec<(String, String)>;

/// Some clients' records are known by their time, so each tag has times of its own.
fn ms(tag: &str, second: i64) -> i64 {
    (ORIGIN + second) * 1000 + tag.parse::<i64>().unwrap()
}

fn time(tag: &str, second: i64) -> String {
    DateTime::from_timestamp_millis(ms(tag, second)).unwrap().to_rfc3339_opts(SecondsFormat::Millis, true)
}

fn home(files: &Files) -> Scratch {
    let scratch = Scratch::new();
    files.iter().for_each(|(path, text)| write(&scratch, path, text.as_bytes()));
    scratch
}

/// Everything in the store, a fact a line. A call has its input, output, cache reads and cache writes.
const FACTS: &str = "
    with numbered as (select call_id, '#' || row_number() over (order by ts, output_tokens) as number from model_calls)
    select row from (
        select 1 as part, ts, concat_ws(' ', 'call', own.number, session_id, agent, model,
            concat_ws('/', coalesce(input_tokens::varchar, '?'), output_tokens, cache_read_tokens, cache_write_tokens),
            'turn ' || turn, 'after ' || previous.number, duration_s::int || 's', branch,
            if(follows_compaction, 'compacted', null), if(stands_alone, 'alone', null), if(is_lower_bound, 'lower bound', null)) as row
        from model_calls join numbered as own using (call_id) left join numbered as previous on previous.call_id = previous_call_id
        union all
        select 2, ts, concat_ws(' ', 'total', agent, model, concat_ws('/', input_tokens, output_tokens, cache_read_tokens, cache_write_tokens))
        from usage where is_total
        union all
        select 3, ts, concat_ws(' ', 'tool', 'of ' || number, agent, tool, kind, task, file_path, outcome, exit_code,
            '+' || lines_added || '-' || lines_removed, 'waited ' || waited_s::int, '(' || error_signature || ')')
        from tool_calls left join numbered on numbered.call_id = model_call_id
        union all
        select 4, started_at, concat_ws(' ', 'dispatch', agent, outcome, duration_s::int || 's', output_tokens) from dispatches
        union all
        select 5, ts, concat_ws(' ', 'event', kind, case when is_manual then 'manual' when not is_manual then 'automatic' end)
        from session_events where kind <> 'prompt'
        union all
        select 6, started_at, concat_ws(' ', 'session', session_id, project, repository, turns || ' turns', if(is_lower_bound, 'lower bound', null))
        from sessions
        union all
        select 7, null, 'reject ' || reason from rejects
        union all
        select 8, null, 'passed over ' || passed_over from sources where passed_over > 0
        union all
        select 9, null, 'spent ' || cost_usd from usage where cost_usd is not null
    )
    order by part, ts, row";

#[track_caller]
fn assert_facts(scratch: &Scratch, expected: &str) {
    let (found, expected) = (rows(scratch, FACTS), expected.trim().lines().map(str::trim).collect::<Vec<_>>());
    assert!(found == expected, "found:\n{}\n\nexpected:\n{}", found.join("\n"), expected.join("\n"));
}
