//! Readers of the kinds of file that several audits look at.

pub(super) mod claude_project;
pub(super) mod markdown;
pub(super) mod passages;
pub(crate) mod readings;
