//! Embedded analytics over AI-agent dispatch logs.
//!
//! The library opens the store of the `retrolog` program, takes in logs, audits them, and runs SQL
//! into a Polars [`DataFrame`](polars::prelude::DataFrame).
//!
//! ```no_run
//! use retrolog::{Options, Store};
//!
//! let mut store = Store::open(Options::new().since("7d"))?;
//! store.ingest()?;
//! for finding in store.audit(&["dispatch"])?.findings {
//!     println!("{}: {}", finding.severity, finding.message);
//! }
//! let frame = store.sql("select agent, count(*) as runs from window_dispatches group by agent")?;
//! println!("{frame}");
//! # Ok::<(), retrolog::Error>(())
//! ```
//!
//! # Compatibility
//!
//! What is documented here stays. The one exception is [`polars`], which is re-exported so that you
//! use the same version: any release of retrolog may upgrade it.

// Each folder imports only those above it, so this order is not the alphabet's. A test checks it.
mod base;

mod profile;

mod settings;

mod store;

mod ingest;

mod sources;

mod rules;

mod audits;

mod analysis;

mod mcp;
mod render;

mod app;

mod cli;

pub use app::library::{Audited, Error, Options, Store};
#[doc(hidden)]
pub use cli::main as run_program;
pub use polars;
pub use rules::{Check, Finding, Severity, Status};
