//! What retrolog can be asked to do, one file per use. The command line and the library are front ends to it.

pub(crate) mod chart;
pub(crate) mod compare;
pub(crate) mod demo;
pub(crate) mod explore;
pub(crate) mod export;
pub(crate) mod forget;
pub(crate) mod hook;
pub(crate) mod ingest;
pub(crate) mod library;
pub(crate) mod prices;
pub(crate) mod report;
pub(crate) mod setup;
pub(crate) mod share;
pub(crate) mod show;
pub(crate) mod statusline;
mod team_copy;
pub(crate) mod tune;
pub(crate) mod upgrade;
