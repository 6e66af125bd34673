//! Finds the results of a task's tools. They are only in the text that the next request sent to the model.

use std::collections::HashMap;
use std::sync::LazyLock;

use chrono::TimeDelta;
use regex::Regex;

use super::super::wire::{Block, Item, Record, Request};
use crate::base::text::pattern;
use crate::ingest::json::{Entries, List, Raw};
use crate::ingest::transcripts::outcome::tagged;

static HEADING: LazyLock<Regex> = pattern!(r"(?m)^\[([a-z][\w-]*)(?:(?s: (?:for|to|in) (.*?))|: [^\]\n]*)?\] Result:");
/// What the client and the person add after a result.
static TRAILER: LazyLock<Regex> = pattern!(
    r"(?m)^(?:<environment_details>|<hook_context|# task_progress|# TODO LIST UPDATE|# Todo List \(|\[TASK RESUMPTION\]|New instructions (?:for task continuation|to create a plan)|The user provided the following feedback:|Tool \[\w+\] was not executed)"
);
static FOLDER: LazyLock<Regex> = pattern!(r"# Current (?:Working|Workspace) Directory \(((?:/|[A-Za-z]:).*?)\) Files");

/// A request's message enters the history about when the request's entry is made.
const SAME_REQUEST: TimeDelta = TimeDelta::seconds(30);

/// The tools that talk to the person, and that a task shows as no tool call.
const CONVERSATIONAL: &[&str] = &[
    "attempt_completion",
    "ask_followup_question",
    "plan_mode_respond",
    "act_mode_respond",
    "focus_chain",
    "summarize_task",
    "condense",
];

/// The name of a result whose call is not in the history.
pub(super) const UNNAMED: &str = "tool";

/// A tool's result as the model was told it.
#[derive(Debug)]
pub(super) struct Told {
    /// The name that the model calls it by, which is not that of its entry.
    pub(super) tool: String,
    /// Its file, command or server, mostly in quotes.
    pub(super) subject: String,
    pub(super) text: String,
}

/// What was sent with one request.
#[derive(Debug, Default)]
pub(super) struct Sent {
    pub(super) results: Vec<Told>,
    /// The size of the state of the editor, which goes with every request.
    pub(super) environment_bytes: usize,
    pub(super) folder: Option<String>,
    pub(super) model: Option<String>,
}

impl Sent {
    fn in_text(text: &str) -> Self {
        let (text, environment) = text.split_at(text.rfind("<environment_details>").unwrap_or(text.len()));
        let headings: Vec<_> = HEADING.captures_iter(text).collect();
        let ends = headings.iter().skip(1).map(|next| next.get_match().start()).chain([text.len()]);
        let results = headings.iter().zip(ends).filter(|(heading, _)| !CONVERSATIONAL.contains(&&heading[1]));
        let results = results.map(|(heading, end)| Told {
            tool: heading[1].to_owned(),
            subject: heading.get(2).map_or("", |subject| subject.as_str()).to_owned(),
            text: TRAILER.split(&text[heading.get_match().end()..end]).next().unwrap_or_default().trim().to_owned(),
        });
        Self {
            results: results.collect(),
            environment_bytes: environment.len(),
            folder: FOLDER.captures(environment).map(|found| found[1].to_owned()),
            model: tagged(environment, "model").map(String::from),
        }
    }
}

/// The conversation as the model got it.
pub(super) struct History<'h, 'a> {
    sent: Vec<&'h Record<'a>>,
    /// The native tool calls, by their ids.
    calls: HashMap<String, &'h Block<'a>>,
}

impl<'h, 'a> History<'h, 'a> {
    pub(super) fn of(messages: &'h [(u64, Record<'a>)]) -> Self {
        let messages = || messages.iter().map(|(_, message)| message);
        let calls = messages().flat_map(|message| message.blocks("tool_use"));
        Self {
            sent: messages().filter(|message| message.role.is("user")).collect(),
            calls: calls.filter_map(|call| Some((call.id.string()?, call))).collect(),
        }
    }

    /// Cline keeps a request's text in its entry. Roo has it only in the history, whose old messages have no time.
    pub(super) fn sent_with(&self, entry: &Record, number: usize) -> Sent {
        let text = entry.text.text().unwrap_or_default();
        let own = Raw::of(&text).parse::<Request>().and_then(|request| Some(Sent::in_text(&request.request.text()?)));
        let in_history = || {
            let ts = entry.time()?;
            let by_number = self.sent.get(number).filter(|message| !message.ts.exists());
            // Messages are in order of time, so the nearest is next to the first that is not earlier.
            let at = self.sent.partition_point(|message| message.time() < Some(ts));
            let near = self.sent.iter().skip(at.saturating_sub(1)).take(2);
            let near = near.filter_map(|message| Some(((message.time()? - ts).abs(), message)));
            let nearest = near.filter(|(gap, _)| *gap < SAME_REQUEST).min_by_key(|(gap, _)| *gap);
            nearest.map(|(_, message)| message).or(by_number).map(|message| self.sent_in(message))
        };
        own.filter(|own| own.environment_bytes > 0 || !own.results.is_empty()).or_else(in_history).unwrap_or_default()
    }

    /// With native tool calls, a result is a block of its own, and need have no heading.
    fn sent_in(&self, message: &Record) -> Sent {
        let mut texts: Vec<String> = message.content.text().map(String::from).into_iter().collect();
        for block in message.content.items() {
            let text = block.text.or(block.content).string().unwrap_or_else(|| {
                let items: List<Item> = block.content.parse().unwrap_or_default();
                items.iter().filter_map(|item| item.text.text()).collect::<Vec<_>>().join("\n")
            });
            if block.kind.is("tool_result") && HEADING.find(&text).is_none_or(|heading| heading.start() > 0) {
                texts.push(self.heading(block).unwrap_or_else(|| format!("[{UNNAMED}] Result:")));
            }
            texts.push(text);
        }
        Sent::in_text(&texts.join("\n"))
    }

    fn heading(&self, result: &Block) -> Option<String> {
        let call = self.calls.get(&*result.tool_use_id.text()?)?;
        let input = Entries::of(call.input).unwrap_or_default();
        let subject = input.get("command").or(input.get("path")).or(input.get("file_path")).text().unwrap_or_default();
        Some(format!("[{} for '{subject}'] Result:", call.name.text()?))
    }
}
