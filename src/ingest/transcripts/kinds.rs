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
}

impl Outcome {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Ok => "ok",
            Self::Failed => "failed",
            Self::Refused => "refused",
            Self::Blocked => "blocked",
            Self::Killed => "killed",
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
    HookError,
}

impl EventKind {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Prompt => "prompt",
            Self::Compaction => "compaction",
            Self::Interruption => "interruption",
            Self::ApiError => "api-error",
            Self::HookError => "hook-error",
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
