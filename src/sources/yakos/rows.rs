//! What is kept of a line in the dispatch log or a hook log.

use std::borrow::Cow;

use chrono::{DateTime, Utc};

use crate::store::table_row;

pub(super) const STARTED: &str = "dispatch_started";
pub(super) const FINISHED: &str = "dispatch_finished";
pub(super) const VIOLATION: &str = "budget_violation";

table_row! {
    #[derive(Debug, Default)]
    pub(super) struct Event<'a> {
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
    pub(super) struct HookEvent<'a> {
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
