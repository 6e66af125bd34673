//! The parts of a Codex line that we read. Everything else is skipped without being copied.

use serde::Deserialize;

use crate::logs::json::{Loose, Raw};

#[derive(Debug, Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(super) struct Line<'a> {
    #[serde(rename = "type")]
    pub(super) kind: Raw<'a>,
    pub(super) timestamp: Raw<'a>,
    pub(super) ordinal: Raw<'a>,
    pub(super) payload: Loose<'a, Payload<'a>>,
}

/// The fields of every type of payload, since the type may come last.
#[derive(Debug, Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(super) struct Payload<'a> {
    #[serde(rename = "type")]
    pub(super) kind: Raw<'a>,
    pub(super) id: Raw<'a>,
    pub(super) session_id: Raw<'a>,
    pub(super) parent_thread_id: Raw<'a>,
    pub(super) forked_from_id: Raw<'a>,
    pub(super) thread_source: Raw<'a>,
    pub(super) source: Raw<'a>,
    pub(super) agent_role: Raw<'a>,
    pub(super) agent_path: Raw<'a>,
    pub(super) subagent_history_start_ordinal: Raw<'a>,
    pub(super) cwd: Raw<'a>,
    pub(super) model: Raw<'a>,
    pub(super) turn_id: Raw<'a>,
    pub(super) info: Loose<'a, TokenInfo<'a>>,
    pub(super) response_id: Raw<'a>,
    pub(super) usage: Loose<'a, Tokens<'a>>,
    pub(super) name: Raw<'a>,
    pub(super) namespace: Raw<'a>,
    pub(super) call_id: Raw<'a>,
    pub(super) event_id: Raw<'a>,
    pub(super) arguments: Raw<'a>,
    pub(super) input: Raw<'a>,
    pub(super) action: Raw<'a>,
    pub(super) output: Raw<'a>,
    pub(super) content: Raw<'a>,
    pub(super) role: Raw<'a>,
    pub(super) error: Raw<'a>,
    pub(super) invocation: Raw<'a>,
    pub(super) result: Raw<'a>,
    pub(super) item: Raw<'a>,
    pub(super) new_thread_id: Raw<'a>,
    pub(super) agent_thread_id: Raw<'a>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(super) struct TokenInfo<'a> {
    pub(super) total_token_usage: Loose<'a, Tokens<'a>>,
    pub(super) last_token_usage: Loose<'a, Tokens<'a>>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(super) struct Tokens<'a> {
    pub(super) input_tokens: Raw<'a>,
    pub(super) cached_input_tokens: Raw<'a>,
    pub(super) cache_write_input_tokens: Raw<'a>,
    pub(super) output_tokens: Raw<'a>,
}
