//! The parts of a Codex line that we read. Everything else is skipped without being copied.

use std::borrow::Cow;

use chrono::TimeDelta;
use serde::Deserialize;

use crate::ingest::json::{Entries, Loose, Raw};

/// An image fills about as much of the context as so much text, however large its encoding is.
const IMAGE_BYTES: usize = 6000;

#[derive(Debug, Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(super) struct Line<'a> {
    #[serde(rename = "type")]
    pub(super) kind: Raw<'a>,
    pub(super) timestamp: Raw<'a>,
    pub(super) ordinal: Raw<'a>,
    pub(super) payload: Loose<'a, Payload<'a>>,
}

/// The fields of every type of payload, since the type may come last. A completed item has those of the
/// event that it replaced, so it is read as one too.
#[derive(Debug, Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(super) struct Payload<'a> {
    #[serde(rename = "type")]
    pub(super) kind: Raw<'a>,
    pub(super) id: Raw<'a>,

    // Headers and turns.
    pub(super) session_id: Raw<'a>,
    pub(super) parent_thread_id: Raw<'a>,
    pub(super) forked_from_id: Raw<'a>,
    pub(super) history_base: Raw<'a>,
    pub(super) thread_source: Raw<'a>,
    pub(super) source: Raw<'a>,
    pub(super) agent_role: Raw<'a>,
    pub(super) agent_path: Raw<'a>,
    pub(super) subagent_history_start_ordinal: Raw<'a>,
    pub(super) base_instructions: Raw<'a>,
    pub(super) cli_version: Raw<'a>,
    pub(super) git: Raw<'a>,
    pub(super) cwd: Raw<'a>,
    pub(super) model: Raw<'a>,
    pub(super) approval_policy: Raw<'a>,
    pub(super) turn_id: Raw<'a>,
    pub(super) thread_settings: Raw<'a>,
    pub(super) thread_name: Raw<'a>,
    pub(super) reason: Raw<'a>,
    pub(super) error: Raw<'a>,

    // Usage.
    pub(super) info: Loose<'a, TokenInfo<'a>>,
    pub(super) response_id: Raw<'a>,
    pub(super) compaction_response_id: Raw<'a>,
    pub(super) usage: Loose<'a, Tokens<'a>>,
    pub(super) rate_limits: Raw<'a>,

    // Messages.
    pub(super) role: Raw<'a>,
    pub(super) recipient: Raw<'a>,
    pub(super) message: Raw<'a>,
    pub(super) content: Raw<'a>,
    pub(super) summary: Raw<'a>,
    #[serde(rename = "internal_chat_message_metadata_passthrough")]
    pub(super) labels: Raw<'a>,

    // Calls and their results.
    pub(super) name: Raw<'a>,
    pub(super) namespace: Raw<'a>,
    pub(super) call_id: Raw<'a>,
    pub(super) event_id: Raw<'a>,
    pub(super) arguments: Raw<'a>,
    pub(super) input: Raw<'a>,
    pub(super) action: Raw<'a>,
    pub(super) output: Raw<'a>,
    pub(super) tools: Raw<'a>,

    // What a tool did.
    pub(super) item: Loose<'a, Payload<'a>>,
    pub(super) started_at_ms: Raw<'a>,
    pub(super) completed_at_ms: Raw<'a>,
    pub(super) duration: Raw<'a>,
    pub(super) status: Raw<'a>,
    pub(super) success: Raw<'a>,
    pub(super) command: Raw<'a>,
    pub(super) exit_code: Raw<'a>,
    pub(super) aggregated_output: Raw<'a>,
    pub(super) stdout: Raw<'a>,
    pub(super) stderr: Raw<'a>,
    pub(super) changes: Raw<'a>,
    pub(super) invocation: Raw<'a>,
    pub(super) server: Raw<'a>,
    pub(super) tool: Raw<'a>,
    pub(super) result: Raw<'a>,

    // Children.
    #[serde(rename = "kind")]
    pub(super) activity: Raw<'a>,
    pub(super) new_thread_id: Raw<'a>,
    pub(super) agent_thread_id: Raw<'a>,
    pub(super) agents_states: Raw<'a>,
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

impl Payload<'_> {
    /// How long the work that this event reports took, with any wait for its approval.
    pub(super) fn took(&self) -> Option<TimeDelta> {
        let span = whole(self.completed_at_ms).zip(whole(self.started_at_ms));
        span.map_or_else(|| self.ran_for(), |(end, start)| plausible(end.checked_sub(start)?))
    }

    /// How long the tool itself ran.
    pub(super) fn ran_for(&self) -> Option<TimeDelta> {
        let duration = entries(self.item.object().map_or(self.duration, |item| item.duration));
        plausible(
            whole(duration.get("secs"))?.checked_mul(1000)?.checked_add(whole(duration.get("nanos"))? / 1_000_000)?,
        )
    }
}

fn plausible(milliseconds: i64) -> Option<TimeDelta> {
    TimeDelta::try_milliseconds(milliseconds).filter(|took| (TimeDelta::zero()..TimeDelta::days(366)).contains(took))
}

/// A whole number. Unlike a count, it may be negative or a time.
pub(super) fn whole(value: Raw) -> Option<i64> {
    value.parse()
}

/// The entries of an object; none for any other value.
pub(super) fn entries(value: Raw) -> Entries {
    Entries::of(value).unwrap_or_default()
}

/// A message or a tool's output, which is a string or a list of blocks.
#[derive(Debug, Default)]
pub(super) struct Content<'a> {
    texts: Vec<Raw<'a>>,
    other_bytes: usize,
}

impl<'a> Content<'a> {
    pub(super) fn of(value: Raw<'a>) -> Self {
        let is_list = value.json().is_some_and(|json| json.starts_with('['));
        let Some(blocks) = is_list.then(|| value.parse::<Vec<Entries>>()).flatten() else {
            return Self { texts: value.json().map(|_| value).into_iter().collect(), other_bytes: 0 };
        };
        let (texts, others): (Vec<_>, Vec<_>) = blocks.iter().partition(|block| block.has("text"));
        let size = |block: &&Entries| match block.get("type").text() {
            Some(kind) if kind.ends_with("image") => IMAGE_BYTES,
            _ => block.get("encrypted_content").size(),
        };
        Self {
            texts: texts.iter().map(|block| block.get("text")).collect(),
            other_bytes: others.iter().map(size).sum(),
        }
    }

    /// How much of the context it fills.
    pub(super) fn size(&self) -> usize {
        self.other_bytes + self.texts.iter().map(|text| text.size()).sum::<usize>()
    }

    pub(super) fn texts(&self) -> impl DoubleEndedIterator<Item = Cow<'a, str>> {
        self.texts.iter().filter_map(|text| text.text())
    }

    /// The texts that hold these words. The others are never decoded.
    pub(super) fn texts_with(&self, words: &str) -> impl Iterator<Item = Cow<'a, str>> {
        let holds = move |text: &&Raw| text.json().is_some_and(|json| json.contains(words));
        self.texts.iter().filter(holds).filter_map(|text| text.text())
    }

    pub(super) fn text(&self) -> Cow<'a, str> {
        self.texts().reduce(|all, text| all + "\n" + text).unwrap_or_default()
    }
}
