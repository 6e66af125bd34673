//! What is kept of a line in a log.

use std::borrow::Cow;

use chrono::{DateTime, Utc};

use crate::store::table_row;

pub(crate) const STARTED: &str = "dispatch_started";
pub(crate) const FINISHED: &str = "dispatch_finished";
pub(crate) const VIOLATION: &str = "budget_violation";

/// A line of any of the three kinds.
#[expect(clippy::large_enum_variant, reason = "nearly every line is the large variant")]
pub(crate) enum Line<'a> {
    Event(Event<'a>),
    Hook(HookEvent<'a>),
    Receipt(Receipt<'a>),
}

impl Line<'_> {
    pub(crate) fn ts(&self) -> Option<DateTime<Utc>> {
        match self {
            Self::Event(event) => Some(event.ts),
            Self::Hook(event) => Some(event.ts),
            Self::Receipt(receipt) => receipt.ts,
        }
    }
}

table_row! {
    #[derive(Debug, Default)]
    pub(crate) struct Event<'a> {
        key: u64,
        log_order: i64,
        source_id: u64,
        line: i64,
        ts: DateTime<Utc>,
        r#type: Cow<'a, str>,
        agent: Option<Cow<'a, str>>,
        runtime: Option<Cow<'a, str>>,
        path: Option<Cow<'a, str>>,
        model: Option<Cow<'a, str>>,
        exit_code: Option<i64>,
        duration_s: Option<f64>,
        task_bytes: Option<i64>,
        output_bytes: Option<i64>,
        est_input_tokens: Option<i64>,
        est_output_tokens: Option<i64>,
        input_tokens: Option<i64>,
        output_tokens: Option<i64>,
        cache_read_tokens: Option<i64>,
        cache_write_tokens: Option<i64>,
        cost_usd: Option<f64>,
        api_equivalent_usd: Option<f64>,
        max_cost_usd: Option<f64>,
        billing: Option<Cow<'a, str>>,
        native_session_id: Option<Cow<'a, str>>,
        conversation_id: Option<Cow<'a, str>>,
        fallback_from: Option<Cow<'a, str>>,
        task_preview: Option<Cow<'a, str>>,
        stderr_tail: Option<String>,
        extra: Option<String>,
        started_at: Option<DateTime<Utc>>,
        partner_key: Option<u64>,
    }
}

table_row! {
    #[derive(Debug)]
    pub(crate) struct HookEvent<'a> {
        key: u64,
        log_order: i64,
        source_id: u64,
        line: i64,
        ts: DateTime<Utc>,
        r#type: Cow<'a, str>,
        agent: Option<String>,
        path: Option<&'a str>,
        session_id: Option<Cow<'a, str>>,
        tool: Option<Cow<'a, str>>,
        file_path: Option<Cow<'a, str>>,
        command: Option<String>,
        programs: Option<String>,
        spawned_agent: Option<String>,
        extra: Option<String>,
    }
}

table_row! {
    #[derive(Debug)]
    pub(crate) struct Receipt<'a> {
        key: u64,
        log_order: i64,
        source_id: u64,
        line: i64,
        ts: Option<DateTime<Utc>>,
        path: Option<&'a str>,
        skill: Cow<'a, str>,
        timestamp_text: Option<Cow<'a, str>>,
        sprint: Option<Cow<'a, str>>,
        version: Option<Cow<'a, str>>,
        flags: Option<Cow<'a, str>>,
        extra: Option<String>,
    }
}
