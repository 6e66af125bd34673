//! Draws results for people and programs. Nothing here judges or compares.

mod address;
pub(crate) mod audit;
pub(crate) mod chart;
pub(crate) mod compare;
pub(crate) mod cost;
mod drill;
pub(crate) mod plan;
pub(crate) mod prices;
pub(crate) mod proof;
pub(crate) mod report;
pub(crate) mod rows;
pub(crate) mod rules;
pub(crate) mod session;
pub(crate) mod sources;
mod spark;
pub(crate) mod status;
pub(crate) mod terminal;
