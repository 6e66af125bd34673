//! The words that every source maps its own to.

use serde::{Deserialize, Serialize};

/// How a tool use or a child ended.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Outcome {
    Ok,
    Failed,
    /// The user said no.
    Refused,
    /// A permission rule, a sandbox or a hook said no.
    Blocked,
    Killed,
    /// A command was still running when the log last told of it.
    Running,
    /// The log does not show how a command ended.
    Unknown,
}

impl Outcome {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Ok => "ok",
            Self::Failed => "failed",
            Self::Refused => "refused",
            Self::Blocked => "blocked",
            Self::Killed => "killed",
            Self::Running => "running",
            Self::Unknown => "unknown",
        }
    }
}

/// What a child is for, where it is not simply the answer to a call.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum ChildKind {
    /// A dispatch even without a call of its own: a workflow's agent, or one that Codex spawned.
    Spawned,
    WarmUp,
    Compaction,
    SideQuestion,
}

impl ChildKind {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Spawned => "spawned",
            Self::WarmUp => "warm-up",
            Self::Compaction => "compaction",
            Self::SideQuestion => "side question",
        }
    }
}

/// What a tool is for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum ToolKind {
    Read,
    Edit,
    Shell,
    Search,
    Web,
    Dispatch,
    Mcp,
    Skill,
    Plan,
    Other,
}

impl ToolKind {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Read => "read",
            Self::Edit => "edit",
            Self::Shell => "shell",
            Self::Search => "search",
            Self::Web => "web",
            Self::Dispatch => "dispatch",
            Self::Mcp => "mcp",
            Self::Skill => "skill",
            Self::Plan => "plan",
            Self::Other => "other",
        }
    }
}

/// Something that happens in a session besides its calls.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum EventKind {
    Prompt,
    Compaction,
    Interruption,
    ApiError,
    Hook,
    HookError,
}

impl EventKind {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Prompt => "prompt",
            Self::Compaction => "compaction",
            Self::Interruption => "interruption",
            Self::ApiError => "api-error",
            Self::Hook => "hook",
            Self::HookError => "hook-error",
        }
    }
}

/// Something between two calls that can change the beginning of the request. The last of these explains most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Disturbance {
    /// A skill brings settings of its own, which hold from its loading to the next prompt.
    Skill,
    SlashCommand,
    ToolSearch,
    Resume,
}

impl Disturbance {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Skill => "skill",
            Self::SlashCommand => "slash-command",
            Self::ToolSearch => "tool-search",
            Self::Resume => "resume",
        }
    }
}

/// What a name that belongs to a session stands for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum NameKind {
    OfferedSkill,
    OfferedMcpTool,
    PullRequest,
    Title,
}

impl NameKind {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::OfferedSkill => "skill",
            Self::OfferedMcpTool => "mcp",
            Self::PullRequest => "pull-request",
            Self::Title => "title",
        }
    }
}
