//! Reads what a script printed of its commands. It prints what its code says, which is often their output alone.

use std::sync::LazyLock;

use regex::Regex;

use super::output::{Handle, Output};
use super::wire::{Content, entries};
use crate::base::text::pattern;
use crate::ingest::json::Raw;
use crate::ingest::transcripts::RunState;
use crate::ingest::transcripts::outcome::Failure;

/// A field of a command's result. One inside that result's own text has its quotes escaped, and does not match.
static FIELD: LazyLock<Regex> = pattern!(r#""(exit_code|session_id)":\s*(-?[0-9]+)"#);

/// A last line that the script adds itself, such as `SESSION_ID=7`.
static OWN_LINE: LazyLock<Regex> = pattern!(r"(?i)^(exit|exit[_ ]?code|session_?id) ?[=:] ?(-?[0-9]+)$");

/// What a script's output says of the commands that it ran or polled.
pub(super) struct Printed {
    pub(super) state: RunState,
    /// What the agent can poll next.
    pub(super) handles: Vec<Handle>,
    /// The output of the first command that failed, or else of the last.
    pub(super) body: String,
}

impl Printed {
    /// The script succeeded only if it shows an exit code for each of its `commands`.
    pub(super) fn read(content: &Content, output: &Output, commands: usize, prints_exit_code: bool) -> Self {
        let (mut handles, mut codes, mut body) = (Vec::from_iter(output.running), Vec::new(), None);
        for text in content.texts() {
            let had_failed = codes.iter().any(|code| *code != 0);
            let is_result =
                text.contains("\"wall_time_seconds\":") || text.starts_with('{') && text.contains("\"output\":");
            let fields: Vec<_> = if is_result {
                FIELD.captures_iter(&text).collect()
            } else {
                text.lines().next_back().and_then(|line| OWN_LINE.captures(line)).into_iter().collect()
            };
            for (_, [name, number]) in fields.iter().map(|field| field.extract()) {
                let Ok(number) = number.parse() else { continue };
                if name.starts_with(['s', 'S']) {
                    handles.push(Handle::Process(number));
                } else if is_result || prints_exit_code {
                    codes.push(number);
                }
            }
            if is_result && !had_failed {
                body = entries(Raw::of(&text)).get("output").string().or(body);
            }
        }
        let state = match (&output.failure, codes.iter().find(|code| **code != 0)) {
            (Some(failure), _) => RunState::Ended(Some(failure.clone())),
            (None, Some(&code)) => RunState::Ended(Some(Failure::exited(code))),
            _ if !handles.is_empty() => RunState::Running,
            _ if codes.len() >= commands.max(1) => RunState::Ended(None),
            _ => RunState::Unknown,
        };
        let body = body.filter(|_| output.failure.is_none()).unwrap_or_else(|| output.body.clone());
        Self { state, handles, body }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_script_has_only_the_outcome_that_it_prints() {
        let ended =
            |code: i64| json!({"wall_time_seconds": 1, "exit_code": code, "output": "{\"exit_code\":9}"}).to_string();
        let running = json!({"wall_time_seconds": 1, "session_id": 7}).to_string();
        for (texts, commands, expected) in [
            (vec!["all good".into()], 1, "Unknown []"),
            (vec![r#"{"id":1,"exit_code":3}"#.into()], 1, "Unknown []"),
            (vec![r#"{"output":"x","exit_code":3}"#.into()], 1, "Some(3) []"),
            (vec![ended(0)], 1, "Ended(None) []"),
            (vec![ended(0)], 2, "Unknown []"),
            (vec![ended(0), ended(2)], 2, "Some(2) []"),
            (vec![ended(0), running], 2, "Running [Process(7)]"),
            (vec!["Compiling".into(), "SESSION_ID=8".into()], 1, "Running [Process(8)]"),
            (vec!["error\nexit:101".into()], 1, "Some(101) []"),
        ] {
            let blocks = json!(texts.iter().map(|text: &String| json!({"text": text})).collect::<Vec<_>>()).to_string();
            let Printed { state, handles, .. } =
                Printed::read(&Content::of(Raw::of(&blocks)), &Output::default(), commands, true);
            let shown = match state {
                RunState::Ended(Some(failure)) => format!("{:?}", failure.exit_code),
                state => format!("{state:?}"),
            };
            assert_eq!(format!("{shown} {handles:?}"), expected, "{texts:?}");
        }
    }
}
