//! Reads what a model wrote: its usage, and the tools that it called.

use super::wire::{Block, Line, ToolInput, Usage};
use super::{Place, State};
use crate::logs::json::Reason;
use crate::logs::transcripts::Sink;
use crate::logs::transcripts::facts::{Ending, Outcome, Response, ToolUse, key};
use crate::logs::yakos::hooks::agent_name;

/// Anthropic's surcharge on inference that is kept in the United States.
const US_PRICE_FACTOR: f64 = 1.1;

pub(super) fn read(line: &Line, place: &Place, state: &mut State, sink: &mut Sink) -> Result<(), Reason> {
    let Some(message) = line.message.object() else { return Ok(()) };
    let model = message.model.text();
    let id = message.id.text().or_else(|| line.request_id.text()).or_else(|| line.uuid.text());
    let id = id.unwrap_or_else(|| format!("{} {}", place.thread_key, place.ts).into());
    let stop_reason = message.stop_reason.text();

    // A synthetic message is the client's own filler, not a response.
    if let Some(usage) = message.usage.object().filter(|_| model.as_deref() != Some("<synthetic>")) {
        // Some versions leave the stop reason out of a lead's lines although the counts are right.
        let output_is_final = stop_reason.is_some() || !place.in_child;
        let mut add = |id: &str, usage: &Usage, model: Option<&str>| {
            let response = response(usage, model, place, sink)?;
            sink.facts.respond(Response { key: key(&[id]), output_is_final, ..response });
            Ok::<_, Reason>(())
        };
        add(&id, usage, model.as_deref())?;
        // An advisor's work is on another model, and outside the figures above.
        let iterations = usage
            .iterations
            .json()
            .filter(|json| json.contains("advisor_message"))
            .and_then(|_| usage.iterations.parse());
        for (at, advice) in iterations.iter().flat_map(|list: &Vec<Usage>| list.iter().enumerate()) {
            if advice.kind.text().as_deref() == Some("advisor_message") {
                add(&format!("{id} advisor {at}"), advice, advice.model.text().as_deref())?;
            }
        }
    }

    // A child's own last word tells how it ended when no call waits for it, or the call cannot tell.
    let ending = match stop_reason.as_deref() {
        _ if line.is_api_error_message.is_true() => Some(Outcome::Failed),
        Some("end_turn") => Some(Outcome::Ok),
        _ => None,
    };
    if let Some(outcome) = ending.filter(|_| place.in_child) {
        sink.facts.endings.push(Ending {
            key: key(&["own", &id]),
            ts: place.ts,
            thread_key: Some(place.thread_key),
            outcome: outcome.name(),
            is_own_word: true,
            source_id: sink.job.source_id,
            ..Ending::default()
        });
    }

    for block in message.content.items().filter(|block| block.kind.text().as_deref() == Some("tool_use")) {
        if let Some(tool_use) = tool_use(block, place, sink) {
            if tool_use.command.is_some() {
                state.open_shell_calls.insert(tool_use.key);
            }
            sink.facts.tool_uses.push(tool_use);
        }
    }
    Ok(())
}

fn response(usage: &Usage, model: Option<&str>, place: &Place, sink: &mut Sink) -> Result<Response, Reason> {
    let (mut for_5m, mut for_1h) = (0, 0);
    if let Some(split) = usage.cache_creation.object() {
        for_5m = split.ephemeral_5m_input_tokens.count("ephemeral_5m_input_tokens")?.unwrap_or(0);
        for_1h = split.ephemeral_1h_input_tokens.count("ephemeral_1h_input_tokens")?.unwrap_or(0);
    }
    // Old files have only the total, and those writes all lived five minutes.
    let written = usage.cache_creation_input_tokens.count("cache_creation_input_tokens")?.unwrap_or(for_5m + for_1h);
    let (model, price_model) = sink.model_names(model);
    Ok(Response {
        thread_key: place.thread_key,
        in_child: place.in_child,
        ts: place.ts,
        path: sink.path.clone(),
        model,
        price_model,
        speed: if usage.speed.text().as_deref() == Some("fast") { "fast" } else { "standard" },
        price_factor: if usage.inference_geo.text().as_deref() == Some("us") { US_PRICE_FACTOR } else { 1.0 },
        input_tokens: usage.input_tokens.count("input_tokens")?.unwrap_or(0),
        output_tokens: usage.output_tokens.count("output_tokens")?.unwrap_or(0),
        cache_read_tokens: usage.cache_read_input_tokens.count("cache_read_input_tokens")?.unwrap_or(0),
        cache_write_5m_tokens: written - for_1h.min(written),
        cache_write_1h_tokens: for_1h.min(written),
        file_born_at: sink.job.file.born_at,
        source_id: sink.job.source_id,
        line: place.line,
        ..Response::default()
    })
}

fn tool_use(block: &Block, place: &Place, sink: &Sink) -> Option<ToolUse> {
    let mut tool_use = ToolUse {
        key: key(&[&block.id.text()?]),
        thread_key: place.thread_key,
        in_child: place.in_child,
        ts: place.ts,
        path: sink.path.clone(),
        tool: block.name.string()?,
        input_hash: key(&[block.input.json().unwrap_or_default()]),
        file_born_at: sink.job.file.born_at,
        source_id: sink.job.source_id,
        line: place.line,
        ..ToolUse::default()
    };
    let input = || block.input.parse::<ToolInput>().unwrap_or_default();
    match tool_use.tool.as_str() {
        "Bash" | "PowerShell" => tool_use.run(input().command.text().as_deref()),
        "Read" | "Edit" | "MultiEdit" | "Write" => tool_use.file_path = input().file_path.string(),
        "NotebookEdit" => tool_use.file_path = input().notebook_path.string(),
        "Task" | "Agent" => {
            let input = input();
            tool_use.launched_agent = Some(agent_name(&input.subagent_type.text().unwrap_or("general-purpose".into())));
            tool_use.requested_model = input.model.string();
            tool_use.prompt_hash = input.prompt.text().map(|prompt| key(&[prompt.trim()]));
        }
        _ => {}
    }
    Some(tool_use)
}
