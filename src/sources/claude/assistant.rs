//! Reads what a model wrote: which response it is, and what it used.

use super::state::{LastResponse, SideCall, State};
use super::wire::{Line, Message, Usage};
use super::{SIDE_CALLS, SessionPlace, tools};
use crate::ingest::json::Reason;
use crate::ingest::transcripts::facts::{ChildKind, Ending, EventKind, Outcome, Response, Thread, is_unique, key};
use crate::ingest::transcripts::{Place, Sink, Tokens};

/// Anthropic's surcharge on inference that is kept in the United States.
const US_PRICE_FACTOR: f64 = 1.1;

const USD_PER_WEB_SEARCH: f64 = 0.01;

/// From about this version on, a response names the skill that it served.
const FIRST_TO_NAME_SKILLS: [u32; 3] = [2, 1, 120];

pub(super) fn read(line: &Line, at: &SessionPlace, state: &mut State, sink: &mut Sink) -> Result<(), Reason> {
    let (Some(message), place) = (line.message.object(), at.place) else { return Ok(()) };
    let model = message.model.text();
    let stop_reason = message.stop_reason.text();
    let skill =
        line.attribution_skill.string().or_else(|| state.thread(at).skill.clone().filter(|_| !names_skills(line)));

    // A synthetic message is the client's own filler, not a response.
    let is_response = model.as_deref() != Some("<synthetic>");
    let (is_error, output_bytes) = (line.is_api_error_message.is_true(), message.size());
    let no_usage = Usage::default();
    let usage = message.usage.object().unwrap_or(&no_usage);
    let response = is_response.then(|| counted(usage, model.as_deref(), place, sink)).transpose()?;
    // A response may open with an empty block and zeros. The text of an error is the client's, and shows no call.
    let has_begun = output_bytes > 0 || message.usage.object().is_some();
    let is_call = |response: &Response| response.has_counts() || has_begun && !is_error;
    let mut response_key = None;
    if let Some(mut response) = response.filter(is_call) {
        let own_key = identify(line, message, &response, at, state, sink);
        response_key = Some(own_key);
        if line.forked_from.json().is_some() || line.request_session_id.text().is_some_and(|id| id != at.session_id) {
            sink.facts.copied_responses.push(own_key);
        }
        let reason = message.diagnostics.object().map(|diagnostics| &diagnostics.cache_miss_reason);
        response.cache_miss_reason =
            reason.and_then(|reason| reason.text().map(String::from).or_else(|| reason.object()?.kind.string()));
        response.request_key = line.request_id.text().map(|id| key(&[&id]));
        (response.key, response.skill) = (own_key, skill.clone());
        (response.output_is_final, response.output_bytes) = (stop_reason.is_some(), output_bytes as i64);
        state.thread(at).conversation.respond(response, sink);

        // An advisor's work is on another model, and outside the figures above.
        let iterations = usage
            .iterations
            .json()
            .filter(|json| json.contains("advisor_message"))
            .and_then(|_| usage.iterations.parse());
        for (number, advice) in iterations.iter().flat_map(|list: &Vec<Usage>| list.iter().enumerate()) {
            if advice.kind.text().as_deref() == Some("advisor_message") {
                let id = message.id.text().unwrap_or_default();
                let former_key = key(&[&format!("{id} advisor {number}")]);
                let advice_key = if own_key == key(&[&id]) { former_key } else { former_key ^ own_key };
                sink.rekey(former_key, advice_key, place);
                let advice = counted(advice, advice.model.text().as_deref(), place, sink)?;
                let advice = Response { key: advice_key, skill: skill.clone(), ..advice };
                state.thread(at).conversation.respond_aside(advice, sink);
            }
        }
    }

    let own_key = response_key.unwrap_or_else(|| key(&[&at.id_of(line)]));
    if is_error {
        state.thread(at).conversation.event(EventKind::ApiError, &at.id_of(line), place, sink);
    }
    // A child's own last word tells how it ended when no call waits for it, or the call cannot tell.
    if place.in_child && (is_error || stop_reason.as_deref() == Some("end_turn")) {
        own_ending(own_key, if is_error { Outcome::Failed } else { Outcome::Ok }, place, sink);
    }

    for block in message.content.items().filter(|block| block.kind.text().as_deref() == Some("tool_use")) {
        tools::call(block, response_key.ok_or(own_key), skill.as_deref(), at, state, sink);
    }
    Ok(())
}

pub(super) fn own_ending(of: u64, outcome: Outcome, place: Place, sink: &mut Sink) {
    sink.facts.endings.push(Ending {
        key: key(&["own"]) ^ of,
        ts: Some(place.ts),
        thread_key: Some(place.thread_key),
        outcome: outcome.name(),
        is_own_word: true,
        source_id: sink.source_id,
        ..Ending::default()
    });
}

fn names_skills(line: &Line) -> bool {
    let version = line.version.text().unwrap_or_default();
    let parts: Vec<u32> = version.split('.').map_while(|part| part.parse().ok()).collect();
    parts.is_empty() || parts[..] >= FIRST_TO_NAME_SKILLS[..]
}

/// A response's key, which each of its lines and each copy of them must get.
///
/// Anthropic's own ids are unique. A gateway logs no request id, and its ids may recur, so there the input counts, which all lines of one response
/// share, tell responses apart. Once an id is known to mean nothing, the line's own id does; forks keep that too.
fn identify(
    line: &Line,
    message: &Message,
    response: &Response,
    at: &SessionPlace,
    state: &mut State,
    sink: &mut Sink,
) -> u64 {
    let id = message.id.text().or_else(|| line.request_id.text()).or_else(|| line.uuid.text());
    let id = id.unwrap_or_else(|| format!("{} {}", at.place.thread_key, at.place.ts).into());
    let id_hash = key(&[&id]);
    let written = response.cache_write_5m_tokens.zip(response.cache_write_1h_tokens).map(|(short, long)| short + long);
    let input_counts = [response.input_tokens, response.cache_read_tokens, written].map(Option::unwrap_or_default);
    let same_id = state.thread(at).last_response.filter(|last| last.id_hash == id_hash);
    let goes_on = |last: &LastResponse| {
        let is_over = last.is_answered || last.has_stopped && last.input_counts != [0; 3];
        !last.is_followed_by_prompt && (last.input_counts == input_counts || !is_over)
    };
    let own_key = match same_id {
        _ if line.request_id.json().is_some() && is_unique(&id) => id_hash,
        Some(last) if goes_on(&last) => last.key,
        _ => {
            state.reuses_ids |= same_id.is_some();
            let is_named = line.request_id.json().is_some();
            let is_a_word = !is_named && id.len() < 20 && !id.contains(|c: char| c.is_ascii_digit());
            let own_key = match (state.reuses_ids || is_a_word) && !at.place.in_child {
                true => key(&[&id, &at.id_of(line)]),
                false if is_named && !state.reuses_ids => id_hash,
                false => key(&[&id, &format!("{input_counts:?}")]),
            };
            sink.rekey(id_hash, own_key, at.place);
            own_key
        }
    };
    let has_stopped = message.stop_reason.json().is_some();
    state.thread(at).last_response = Some(LastResponse {
        id_hash,
        key: own_key,
        input_counts,
        has_stopped,
        is_answered: false,
        is_followed_by_prompt: false,
    });
    own_key
}

/// A response with its tokens and its fees, and as yet no key.
fn counted(usage: &Usage, model: Option<&str>, place: Place, sink: &mut Sink) -> Result<Response, Reason> {
    let (mut for_5m, mut for_1h) = (0, 0);
    if let Some(split) = usage.cache_creation.object() {
        for_5m = split.ephemeral_5m_input_tokens.count("ephemeral_5m_input_tokens")?.unwrap_or(0);
        for_1h = split.ephemeral_1h_input_tokens.count("ephemeral_1h_input_tokens")?.unwrap_or(0);
    }
    let (input, output) = (usage.input_tokens, usage.output_tokens);
    let logged = Tokens::read(input, output, usage.cache_read_input_tokens, usage.cache_creation_input_tokens)?;
    // Old files have only the total of the writes, which all lived five minutes. Others have only the two parts.
    let tokens = match logged.known() {
        [input, output, read, _] if for_5m + for_1h > 0 && !usage.cache_creation_input_tokens.exists() => {
            Tokens::of([input, output, read, Some(for_5m + for_1h)])
        }
        _ => logged,
    };
    let searches = usage.server_tool_use.object().map(|tools| tools.web_search_requests.count("web_search_requests"));
    sink.without_usage += i64::from(usage.input_tokens.json().is_none() && usage.output_tokens.json().is_none());
    Ok(Response {
        speed: if usage.speed.text().as_deref() == Some("fast") { "fast" } else { "standard" },
        price_factor: if usage.inference_geo.text().as_deref() == Some("us") { US_PRICE_FACTOR } else { 1.0 },
        fees_usd: searches.transpose()?.flatten().map(|searches| searches as f64 * USD_PER_WEB_SEARCH),
        ..sink.response(0, model, place).with(tokens).with_hour_writes(for_1h)
    })
}

/// Reads a line of the client's own calls. One line says what was sent and a later one what came. Calls
/// interleave, so each is followed by its lines' parents.
pub(super) fn read_side_call(line: &Line, at: &SessionPlace, state: &mut State, sink: &mut Sink) -> Result<(), Reason> {
    let attachment =
        line.attachment.object().filter(|attachment| attachment.kind.text().as_deref() == Some("model_call"));
    let sent = attachment.and_then(|attachment| attachment.sent.object());
    let call = match sent {
        Some(sent) => Some(SideCall { model: sent.model.string(), sent_at: at.place.ts }),
        None => line.parent_uuid.text().and_then(|parent| state.side_calls.remove(&key(&[&parent]))),
    };
    let came = attachment.and_then(|attachment| attachment.came.object());
    let Some((came, usage)) = came.and_then(|came| Some((came, came.usage.object()?))) else {
        state.side_calls.extend(line.uuid.text().map(|id| key(&[&id])).zip(call));
        return Ok(());
    };
    if attachment.is_some_and(|attachment| attachment.source.text().as_deref() == Some("compact")) {
        sink.facts.thread(at.place.thread_key, at.place.ts, &None, Thread::default).kind =
            Some(ChildKind::Compaction.name());
    }
    let model = came.model.string().or_else(|| call.as_ref()?.model.clone());
    let response = counted(usage, model.as_deref(), at.place, sink)?;
    let response =
        Response { key: key(&[SIDE_CALLS, &at.id_of(line)]), started_at: call.map(|call| call.sent_at), ..response };
    state.thread(at).conversation.respond_aside(response, sink);
    Ok(())
}
