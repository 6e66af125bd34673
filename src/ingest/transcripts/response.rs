//! What is kept of one response of a model.

use std::sync::Arc;

use chrono::{DateTime, Utc};
use serde::Deserialize;

use crate::store::table_row;

table_row! {
    #[derive(Clone, Debug, Default, Deserialize)]
    #[serde(default)]
    pub(crate) struct Response {
        key: u64,
        thread_key: u64,
        in_child: bool,
        ts: DateTime<Utc>,
        path: Option<Arc<str>>,
        model: Option<Arc<str>>,
        price_model: Option<Arc<str>>,
        #[serde(skip)]
        speed: &'static str,
        price_factor: f64,
        /// A count is `None` where the log does not give it. The two kinds of cache write are known together.
        input_tokens: Option<i64>,
        output_tokens: Option<i64>,
        cache_read_tokens: Option<i64>,
        cache_write_5m_tokens: Option<i64>,
        cache_write_1h_tokens: Option<i64>,
        /// False unless the log shows that the response had ended when it was counted.
        output_is_final: bool,
        previous_key: Option<u64>,
        branch: Option<Arc<str>>,
        turn: Option<i64>,
        skill: Option<String>,
        client_version: Option<Arc<str>>,
        started_at: Option<DateTime<Utc>>,
        finished_at: Option<DateTime<Utc>>,
        output_bytes: i64,
        prompt_bytes: Option<i64>,
        follows_compaction: bool,
        stands_alone: bool,
        /// True when it sums up calls that the source does not log one by one.
        is_total: bool,
        /// True for a total that includes calls of its span of time which may have been stored one by one.
        overlaps_calls: bool,
        /// True when its source logs the input only in totals.
        is_output_only: bool,
        /// True until a total is known to hold that input. A total of such input has it until it is set against its calls.
        lacks_input: bool,
        /// For a call whose input another file has told, how much of its output that file has told too.
        borrowed_output_tokens: Option<i64>,
        /// True when it comes from a client's table of usage. If the transcript holds the call too, that one counts.
        is_restated: bool,
        /// The key of a response in another file that, if it is stored, only repeats or sums up the counts of this one.
        enclosing_key: Option<u64>,
        /// The hash of the id that the provider gave the request.
        request_key: Option<u64>,
        cache_miss_reason: Option<String>,
        /// What has happened since the previous call that can make the cache useless.
        disturbance: Option<String>,
        fees_usd: Option<f64>,
        /// Only what was really charged, never a client's own sum from a price list.
        cost_usd: Option<f64>,
        file_born_at: DateTime<Utc>,
        source_id: u64,
        line: i64,
    }
}
