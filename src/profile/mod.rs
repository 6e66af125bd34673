//! Follows a conversation's context and clock, call by call. It takes and gives plain values, in tokens and microseconds.

mod approval;
mod calls;
pub(crate) mod chains;
mod clock;
pub(crate) mod context;
pub(crate) mod lever;
pub(crate) mod ongoing;
pub(crate) mod outlook;
pub(crate) mod price;
pub(crate) mod purpose;
pub(crate) mod replay;
pub(crate) mod start;
pub(crate) mod time;

pub(crate) use self::calls::{Dispatch, Micros, ModelCall, Pause, Place, Session, StartPart, ToolCall, Usage};

/// Raise it when a loop gives other rows for the same calls, so that stored sessions are followed again.
pub(crate) const VERSION: u32 = 2;
