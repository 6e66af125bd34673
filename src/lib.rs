//! Embedded analytics over AI-agent dispatch logs.

mod archive;
mod charts;
mod cli;
mod files;
mod http;
mod inspect;
mod logs;
mod projects;
mod queries;
mod render;
mod rules;
mod secrets;
mod settings;
mod store;
mod text;
mod trends;

#[doc(hidden)]
pub use cli::main as run_program;
pub use polars;
pub use rules::{Check, Finding, Severity, Status};
