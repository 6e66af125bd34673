//! Measures and compares: the values that a report, a chart or a table of costs is drawn from.

pub(crate) mod actions;
pub(crate) mod activity;
pub(crate) mod chart;
pub(crate) mod compare;
pub(crate) mod cost;
pub(crate) mod drill;
mod first_records;
pub(crate) mod hook_record;
mod past_limit;
pub(crate) mod plan;
pub(crate) mod prices;
pub(crate) mod report;
pub(crate) mod session;
pub(crate) mod shortfall;
pub(crate) mod sources;
pub(crate) mod status;
pub(crate) mod tables;
pub(crate) mod team;
pub(crate) mod trends;
