//! Reads what Claude Code gives its status line. A field that is missing or of another type costs only itself.

use std::path::PathBuf;

use chrono::DateTime;
use serde_json::Value as Json;

use super::limits::Readings;
use crate::profile::lever::Lifetime;
use crate::profile::outlook::CacheReading;

pub(crate) struct StatusInput {
    pub(crate) session_id: Option<String>,
    pub(crate) transcript: Option<PathBuf>,
    pub(crate) folder: Option<String>,
    pub(crate) cache: CacheReading,
    pub(crate) limits: Readings,
}

impl StatusInput {
    pub(crate) fn of(input: &Json) -> Self {
        let text = |value: &Json| value.as_str().filter(|text| !text.is_empty()).map(String::from);
        let cache = &input["prompt_cache"];
        let expires_at = cache["expires_at"].as_f64().and_then(|seconds| DateTime::from_timestamp(seconds as i64, 0));
        Self {
            session_id: text(&input["session_id"]),
            transcript: text(&input["transcript_path"]).map(PathBuf::from),
            folder: text(&input["cwd"]).or_else(|| text(&input["workspace"]["current_dir"])),
            cache: CacheReading {
                expires_at: expires_at.map(|at| at.timestamp_micros()),
                lifetime: cache["ttl"].as_str().and_then(Lifetime::named),
                is_gone: cache["warm"] == false,
            },
            limits: Readings::of(&input["rate_limits"]),
        }
    }
}
