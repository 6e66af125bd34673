//! What a probe observed on its way, and the ways in which it can fail. The text here is not yet masked.

use std::io;
use std::time::{Duration, Instant};

use crate::audits::tools::health::Obstacle;

#[derive(Default)]
pub(super) struct Trace {
    pub(super) tried: Vec<String>,
    pub(super) remarks: Vec<String>,
    /// The slowest answer.
    pub(super) latency: Option<Duration>,
    pub(super) startup: Option<Duration>,
    /// Set once the handshake has succeeded.
    pub(super) protocol: Option<String>,
    pub(super) server: Option<String>,
    pub(super) tool_count: Option<usize>,
    pub(super) http_status: Option<u16>,
    /// Lines on standard output that were no protocol message.
    pub(super) noise_lines: usize,
    pub(super) first_noise: Option<String>,
}

impl Trace {
    pub(super) fn step(&mut self, step: &str) {
        if self.tried.last().is_none_or(|last| last != step) {
            self.tried.push(step.to_owned());
        }
    }

    pub(super) fn remark(&mut self, remark: &str) {
        if !self.remarks.iter().any(|made| made == remark) {
            self.remarks.push(remark.to_owned());
        }
    }

    pub(super) fn answered(&mut self, asked: Instant) {
        self.latency = self.latency.max(Some(asked.elapsed()));
    }
}

/// A JSON-RPC error.
#[derive(Debug)]
pub(super) struct RpcError {
    pub(super) code: i64,
    pub(super) message: String,
    /// The revisions that the server offers instead of ours.
    pub(super) supported: Vec<String>,
}

#[derive(Debug)]
pub(super) enum Failure {
    Rpc(RpcError),
    /// An HTTP status other than success.
    Http {
        status: u16,
        challenge: String,
        error: Option<RpcError>,
    },
    Timeout(Duration),
    Connection(String),
    CannotStart(io::Error),
    /// The command ended, in this way and with these last words on standard error.
    Exited {
        how: String,
        stderr: String,
    },
    EndlessOutput,
    /// An answer that is not what the protocol asks for.
    Garbled(String),
    /// The probe chose not to go on.
    Declined(Obstacle),
}

impl Failure {
    pub(super) fn rpc_error(&self) -> Option<&RpcError> {
        match self {
            Self::Rpc(error) | Self::Http { error: Some(error), .. } => Some(error),
            _ => None,
        }
    }

    /// Whether the server turned down this kind of request, rather than us, so that another kind is worth a try.
    pub(super) fn invites_fallback(&self) -> bool {
        match self {
            Self::Http { status, .. } => !matches!(status, 401 | 403 | 407 | 429),
            Self::Rpc(_) | Self::Garbled(_) => true,
            _ => false,
        }
    }
}
