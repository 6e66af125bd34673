//! The parts of a Qwen Code line that we read.

use crate::ingest::json::{List, Object, Raw, Reason, wire};
use crate::ingest::transcripts::Tokens;
use crate::sources::gemini::parts::Part;

wire! {
    "camelCase";
    struct Line {
        uuid, session_id, timestamp, cwd, version, git_branch, subtype, provenance, model, is_sidechain,
        agent_id, agent_name, agent_round,
        forked_from: Object<Origin<'a>>,
        #[serde(rename = "type")] kind,
        message: Object<Message<'a>>,
        usage_metadata: Object<Usage<'a>>,
        tool_call_result: Object<CallResult<'a>>,
        system_payload: Object<Payload<'a>>,
    }
    struct Message { parts: List<Part<'a>> }
    struct Usage { prompt_token_count, candidates_token_count, cached_content_token_count, total_token_count }
    struct Origin { session_id }
    struct CallResult { call_id, status, error_type, result_display: Object<Display<'a>> }
    /// What the terminal shows of a subagent.
    struct Display { status, terminate_reason }
    /// The status file of a command in the background.
    struct ShellStatus { id, status, exit_code, error, end_time }
    struct Payload { custom_title, ui_event: Object<Event<'a>>, info: Object<Compression<'a>> }
    struct Compression { trigger_reason }
    /// The `.meta.json` of a child.
    struct ChildMeta { agent_type, tool_use_id }
}

wire! {
    "snake_case";
    /// A telemetry event.
    struct Event {
        #[serde(rename = "event.name")] name,
        prompt_id, subagent_name, duration_ms, model,
        input_token_count, output_token_count, cached_content_token_count, total_token_count, response_text,
        call_id, parent_call_id, function_name, function_args, status, decision, error, error_type, content_length,
    }
}

/// Providers differ in whether their output includes thoughts, but their total always does.
fn tokens(input: Raw, output: Raw, cached: Raw, total: Raw) -> Result<Tokens, Reason> {
    let logged = Tokens::read(input, output, cached, Raw::default())?;
    let [input, output, cache_read, cache_write] = logged.known();
    let rest = input.zip(total.count("a token count")?).map(|(input, total)| total - input).filter(|rest| *rest > 0);
    Ok(Tokens::of([input, output.max(rest), cache_read, cache_write]).without_cache_in_input())
}

impl Usage<'_> {
    pub(super) fn tokens(&self) -> Result<Tokens, Reason> {
        tokens(
            self.prompt_token_count,
            self.candidates_token_count,
            self.cached_content_token_count,
            self.total_token_count,
        )
    }
}

impl Event<'_> {
    pub(super) fn kind(&self) -> String {
        self.name.text().unwrap_or_default().trim_start_matches("qwen-code.").to_owned()
    }

    pub(super) fn tokens(&self) -> Result<Tokens, Reason> {
        tokens(self.input_token_count, self.output_token_count, self.cached_content_token_count, self.total_token_count)
    }
}
