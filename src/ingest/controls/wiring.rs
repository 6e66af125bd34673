//! How a client is made to run retrolog, and what it then tells it.

use std::path::{Path, PathBuf};

use serde_json::{Map, Value as Json};

use crate::settings::Places;

/// What a source says of a client that `retrolog setup` can edit.
#[derive(Debug)]
pub(crate) struct Wiring {
    /// The folder by which the client is found.
    pub(crate) folder: fn(&Places) -> PathBuf,
    /// The user's own file in that folder that takes the hooks, and the status line if there is one.
    pub(crate) file: &'static str,
    /// Without a status line, the hook gives the advice.
    pub(crate) has_status_line: bool,
    /// The user's own file of MCP servers, and the key that holds them.
    pub(crate) servers: fn(&Places) -> (PathBuf, &'static str),
    /// What a person has to do before the hooks run, given the values of `file`.
    pub(crate) obstacle: fn(&Json) -> Option<&'static str>,
    /// The transcripts of a lead's children, as far as their place tells.
    pub(crate) children_of: fn(&Path) -> Vec<PathBuf>,
    /// Who calls, by the `_meta` of a request over MCP.
    pub(crate) caller: fn(&Map<String, Json>) -> Option<Caller>,
    /// The environment variable in which it names its session to the programs that it starts.
    pub(crate) session_variable: &'static str,
}

/// What a client says of the session in which it runs retrolog.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Caller {
    /// The id of a lead's session or of a child's.
    Session(String),
    /// The id of the tool call, which reaches the transcript a moment later.
    ToolCall(String),
}
