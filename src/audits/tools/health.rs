//! The result of a probe, as the store keeps it.

use anyhow::Result;
use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use super::entry::{Client, Transport};
use crate::store::Store;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Status {
    Healthy,
    Degraded,
    Unreachable,
    #[default]
    Unknown,
}

impl Status {
    pub(crate) const ALL: [Self; 4] = [Self::Healthy, Self::Degraded, Self::Unreachable, Self::Unknown];

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Healthy => "healthy",
            Self::Degraded => "degraded",
            Self::Unreachable => "unreachable",
            Self::Unknown => "unknown",
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Auth {
    Valid,
    Rejected,
    InsufficientScope,
    #[default]
    NotChecked,
}

/// Why a tool is not healthy.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Cause {
    Slow,
    Noise,
    HttpError,
    ListFailed,
    Timeout,
    Connection,
    CannotStart,
    Exited,
    EndlessOutput,
    HandshakeFailed,
    Credentials,
    NotRequested,
    NoConsent,
    NoServer,
    NoEndpoint,
    NoCredential,
    Disabled,
    Invalid,
    UnsetVariable,
    Unsupported,
    /// Going on could have sent a credential astray, or reached an address that no tool should have.
    Unsafe,
}

/// Why a tool was not probed, and what to do about it.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Obstacle {
    pub(super) cause: Cause,
    pub(super) detail: String,
    pub(super) remedy: String,
}

impl Obstacle {
    pub(super) fn new(cause: Cause, detail: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self { cause, detail: detail.into(), remedy: remedy.into() }
    }
}

/// What was learnt about a tool. Its text is already free of secrets.
#[derive(Clone, Debug, Default, Serialize)]
pub(super) struct Outcome {
    pub(super) status: Status,
    pub(super) auth: Auth,
    pub(super) latency_ms: Option<f64>,
    pub(super) startup_ms: Option<f64>,
    pub(super) protocol: Option<String>,
    pub(super) server: Option<String>,
    pub(super) tool_count: Option<usize>,
    pub(super) http_status: Option<u16>,
    pub(super) cause: Option<Cause>,
    pub(super) detail: String,
    pub(super) tried: Vec<String>,
    pub(super) remedy: Option<String>,
}

impl From<Obstacle> for Outcome {
    fn from(Obstacle { cause, detail, remedy }: Obstacle) -> Self {
        Self { cause: Some(cause), detail, remedy: Some(remedy), ..Self::default() }
    }
}

/// A row of `probes` and of `inspected.tool_health`.
#[derive(Debug, Serialize)]
pub(super) struct Health {
    pub(super) ts: Option<DateTime<Utc>>,
    pub(super) tool: String,
    pub(super) key: String,
    pub(super) client: Option<Client>,
    pub(super) transport: Option<Transport>,
    pub(super) target: Option<String>,
    pub(super) file: Option<String>,
    pub(super) line: Option<u64>,
    #[serde(flatten)]
    pub(super) outcome: Outcome,
}

/// Adds rows to the history of probes.
pub(super) fn record(store: &Store, project: &str, rows: &[Health]) -> Result<()> {
    #[derive(Serialize)]
    struct Probe<'a> {
        project: &'a str,
        #[serde(flatten)]
        health: &'a Health,
    }
    store.insert("raw.probes", &rows.iter().map(|health| Probe { project, health }).collect::<Vec<_>>())
}
