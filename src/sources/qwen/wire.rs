//! The parts of a Qwen Code line that we read.

use crate::ingest::json::{List, Object, wire};
use crate::sources::gemini::parts::Part;

wire! {
    "camelCase";
    struct Line {
        uuid, session_id, timestamp, cwd, version, git_branch, subtype, provenance, model, is_sidechain,
        #[serde(rename = "type")] kind,
        message: Object<Message<'a>>,
        usage_metadata: Object<Usage<'a>>,
        tool_call_result: Object<CallResult<'a>>,
        system_payload: Object<Payload<'a>>,
    }
    struct Message { parts: List<Part<'a>> }
    struct Usage { prompt_token_count, candidates_token_count, cached_content_token_count, total_token_count }
    struct CallResult { call_id, status, error_type }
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
        call_id, function_name, function_args, status, decision, error, error_type, content_length,
    }
}
