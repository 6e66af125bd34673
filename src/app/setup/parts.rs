//! The things that `setup` adds to a client, and the edits for each.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

use super::Program;
use crate::base::edits::{Change, Edit};
use crate::ingest::controls::Wiring;
use crate::settings::Places;

/// A session that is killed has no end, and a turn that is interrupted has none, so the hook runs after both.
const EVENTS: [&str; 2] = ["Stop", "SessionEnd"];

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Part {
    StatusLine,
    Hook,
    Server,
}

impl Part {
    pub(crate) fn in_words(self) -> &'static str {
        match self {
            Self::StatusLine => "the status line",
            Self::Hook => "the hook",
            Self::Server => "the MCP server",
        }
    }

    pub(super) fn file(self, wiring: &Wiring, places: &Places) -> PathBuf {
        match self {
            Self::Server => (wiring.servers)(places).0,
            Self::StatusLine | Self::Hook => (wiring.folder)(places).join(wiring.file),
        }
    }

    /// Whether a file with these values has the part in a form that runs this very program.
    pub(super) fn runs(self, program: &Program, values: &Json, wiring: &Wiring, places: &Places) -> bool {
        match self {
            Self::StatusLine => values["statusLine"]["command"]
                .as_str()
                .is_some_and(|line| line.contains(&program.command("statusline"))),
            Self::Hook => EVENTS
                .iter()
                .flat_map(|event| commands(&values["hooks"][event]))
                .any(|line| line.contains(&program.command("hook"))),
            Self::Server => values[(wiring.servers)(places).1]["retrolog"]["command"] == *program.path,
        }
    }

    /// The edits for a file with these values. There are none if it has the part already.
    pub(super) fn edits(self, values: &Json, program: &Program, wiring: &Wiring, places: &Places) -> Vec<Edit> {
        let changes = match self {
            Self::StatusLine => status_line(&values["statusLine"], program),
            Self::Hook => hooks(&values["hooks"], program),
            Self::Server => server(values, (wiring.servers)(places).1, program),
        };
        changes.into_iter().map(|change| Edit { file: self.file(wiring, places), change }).collect()
    }
}

fn set(key: &[&str], value: impl Into<Json>) -> Change {
    Change::Set { key: key.iter().copied().map(String::from).collect(), value: value.into() }
}

fn status_line(present: &Json, program: &Program) -> Vec<Change> {
    let ours = program.command("statusline");
    let command = match present["command"].as_str().filter(|theirs| !theirs.trim().is_empty()) {
        _ if present.is_null() => return vec![set(&["statusLine"], json!({ "type": "command", "command": ours }))],
        Some(theirs) if program.is_run_by(theirs, "statusline") => return Vec::new(),
        // The shell joins the two, so theirs works without retrolog. The line break ends a comment that it may have.
        Some(theirs) => format!(
            "input=$(cat); first=$(printf '%s\\n' \"$input\" | ( {theirs}\n)); [ -z \"$first\" ] || printf '%s\\n' \"$first\"; \
             printf '%s\\n' \"$input\" | {ours} || :"
        ),
        None => ours,
    };
    vec![set(&["statusLine", "type"], "command"), set(&["statusLine", "command"], command)]
}

/// The commands of one event's hooks.
fn commands(groups: &Json) -> impl Iterator<Item = &str> {
    let hooks = groups.as_array().into_iter().flatten().filter_map(|group| group["hooks"].as_array()).flatten();
    hooks.filter_map(|hook| hook["command"].as_str())
}

fn hooks(present: &Json, program: &Program) -> Vec<Change> {
    let lacks_ours = |event: &&str| !commands(&present[event]).any(|line| program.is_run_by(line, "hook"));
    let item = json!({ "hooks": [{ "type": "command", "command": program.command("hook") }] });
    let append = |event: &str| Change::Append { key: vec!["hooks".into(), event.into()], item: item.clone() };
    EVENTS.into_iter().filter(lacks_ours).map(append).collect()
}

fn server(values: &Json, key: &str, program: &Program) -> Vec<Change> {
    if !values[key]["retrolog"].is_null() {
        return Vec::new();
    }
    // It is one value, so that `--undo` takes all of it or none. A server without a command stops a client.
    vec![set(&[key, "retrolog"], json!({ "command": program.path, "args": program.arguments("mcp") }))]
}
