//! Parses a line of the dispatch log or the launch log.

use std::borrow::Cow;

use super::rows::{Event, FINISHED, STARTED, VIOLATION};
use crate::base::secrets;
use crate::ingest::json::{Entries, Extra, Raw, Reason};
use crate::ingest::signature;
use crate::ingest::transcripts::Tokens;

const MAX_TASK_CHARS: usize = 200;
const MAX_ERROR_CHARS: usize = 500;

pub(super) fn parse<'a>(line: &Entries<'a>, kind: Cow<'a, str>) -> Result<Box<Event<'a>>, Reason> {
    let is_finish = kind == FINISHED;
    // Go's starts hold zeros in the fields of a finish, and those would read as a success.
    let is_start = kind == STARTED;
    // In the launch log, `project` is a name and `repo` the path.
    let path_key = if kind == "session_launched" { "repo" } else { "project" };
    let mut event = Box::new(Event { ts: line.get("ts").time("ts")?, r#type: kind, ..Event::default() });
    let mut extra = Extra::default();
    let (mut models, mut usage) = ([Raw::default(); 3], Raw::default());

    for (key, value) in &line.0 {
        let (key, value) = (key.as_ref(), *value);
        match key {
            "type" | "ts" => {}
            "agent" => event.agent = value.text(),
            "runtime" => event.runtime = value.text(),
            "model_id" => models[0] = value,
            "model_resolved" => models[1] = value,
            "model" => models[2] = value,
            "billing" => event.billing = value.text(),
            "native_session_id" => event.native_session_id = value.text(),
            "conversation_id" => event.conversation_id = value.text(),
            "fallback_from" => event.fallback_from = value.text(),
            "task_preview" => event.task_preview = value.text().map(task_preview),
            "stderr_tail" => event.stderr_tail = value.text().map(|text| error_tail(&text)),
            "stderr_truncated" if !value.is_true() => {}
            "exit_code" | "duration_s" | "task_bytes" | "output_bytes" | "est_input_tokens" | "est_output_tokens"
                if is_start => {}
            "exit_code" if is_finish => event.exit_code = value.number(key)?.map(|code| code as i64),
            "duration_s" if is_finish => event.duration_s = value.seconds(key)?,
            "task_bytes" if is_finish => event.task_bytes = value.count(key)?,
            "output_bytes" if is_finish => event.output_bytes = value.count(key)?,
            "est_input_tokens" if is_finish => event.est_input_tokens = value.count(key)?,
            "est_output_tokens" if is_finish => event.est_output_tokens = value.count(key)?,
            "api_equivalent_usd" if is_finish => {
                event.api_equivalent_usd = value.dollars(key)?.filter(|usd| *usd > 0.0)
            }
            "usage" if is_finish => usage = value,
            "actual_cost_usd" if event.r#type == VIOLATION => event.cost_usd = value.dollars(key)?,
            "max_cost_usd" if event.r#type == VIOLATION => event.max_cost_usd = value.dollars(key)?,
            _ if key == path_key => event.path = value.text(),
            _ => extra.keep(key, value),
        }
    }
    event.model = models.iter().find_map(|model| model.text());
    if models[1].text().is_some_and(|tier| Some(tier) != event.model) {
        extra.keep("model_resolved", models[1]);
    }
    if usage.json().is_some() && !read_usage(usage, &mut event)? {
        extra.keep("usage", usage);
    }
    [event.input_tokens, event.output_tokens, event.cache_read_tokens, event.cache_write_tokens] =
        Tokens::of([event.input_tokens, event.output_tokens, event.cache_read_tokens, event.cache_write_tokens])
            .known();
    event.extra = extra.finish();
    Ok(event)
}

fn task_preview(text: Cow<'_, str>) -> Cow<'_, str> {
    if text.len() <= MAX_TASK_CHARS && !secrets::may_hold_one(&text) {
        return text;
    }
    secrets::mask_and_cap(&text, MAX_TASK_CHARS).into()
}

/// The end of the error output, which is where the cause is.
fn error_tail(text: &str) -> String {
    let masked = signature::stored_error(text.trim());
    let start = masked.char_indices().nth_back(MAX_ERROR_CHARS - 2).map_or(0, |(at, _)| at);
    if start == 0 { masked } else { format!("…{}", &masked[start..]) }
}

/// Reads every writer's shape of `usage`, and tells whether that left nothing worth keeping.
fn read_usage(usage: Raw, event: &mut Event) -> Result<bool, Reason> {
    let Some(entries) = Entries::of(usage) else { return Ok(false) };
    let mut is_all_known = true;
    for (key, value) in &entries.0 {
        // A plugin may log any JSON, and in Anthropic's own shape `cache_creation` is a breakdown.
        let is_no_number = value.json().is_some_and(|json| json.starts_with(['{', '[', 't', 'f']));
        match key.as_ref() {
            "usage" => is_all_known &= read_usage(*value, event)?,
            _ if is_no_number => is_all_known = false,
            "input_tokens" | "prompt_token_count" => event.input_tokens = value.count(key)?,
            "output_tokens" | "response_token_count" => event.output_tokens = value.count(key)?,
            "cache_read" | "cache_read_input_tokens" => event.cache_read_tokens = value.count(key)?,
            "cache_creation" | "cache_creation_input_tokens" => event.cache_write_tokens = value.count(key)?,
            "total_cost_usd" => {
                let logged = value.dollars(key)?;
                let is_unbilled = matches!(event.billing.as_deref(), Some("subscription" | "local"));
                // Only Claude reports dollars; the other runtimes log a zero that means "unknown".
                let reports_dollars = event.runtime.as_deref().is_some_and(|runtime| runtime.starts_with("claude"));
                event.cost_usd = logged.filter(|usd| !is_unbilled && (*usd > 0.0 || reports_dollars));
                is_all_known &= event.cost_usd.is_some() || logged.is_none_or(|usd| usd == 0.0);
            }
            "duration_ms" | "total_tokens" => {}
            _ => is_all_known = false,
        }
    }
    Ok(is_all_known)
}
