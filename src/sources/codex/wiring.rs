//! How Codex is made to run retrolog.

use crate::ingest::controls::{Caller, Wiring};
use crate::settings::Places;

const TRUST: &str = "Codex runs a hook only once you trust it. When you next start `codex`, it says that hooks need \
    review: choose \"Review hooks\" and trust retrolog's two. `/hooks` opens that list later.";

pub(super) const WIRING: Wiring = Wiring {
    folder: Places::codex_folder,
    file: "hooks.json",
    has_status_line: false,
    servers: |places| (places.codex_folder().join("config.toml"), "mcp_servers"),
    obstacle: |_| Some(TRUST),
    children_of: |_| Vec::new(),
    caller: |meta| Some(Caller::Session(meta.get("threadId")?.as_str()?.to_owned())),
    session_variable: "CODEX_THREAD_ID",
};
