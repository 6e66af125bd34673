//! The MCP conversation, over any transport and in both eras of the protocol.
//!
//! Revisions up to 2025-11-25 open with `initialize`. From 2026-07-28 there is no session: a client
//! asks `server/discover`, and repeats its version in every request.

use std::time::{Duration, Instant};

use serde::Deserialize;
use serde_json::{Value as Json, json};

use super::trace::{Failure, RpcError, Trace};
use crate::audits::tools::health::{Cause, Obstacle};

pub(super) const MODERN: &str = "2026-07-28";
const NEWEST_LEGACY: &str = "2025-11-25";
const OLDEST: &str = "2024-10-07";
const METHOD_NOT_FOUND: i64 = -32601;
const UNSUPPORTED_VERSION: i64 = -32022;
const MAX_PAGES: usize = 100;

/// A way to exchange messages with one server.
pub(super) trait Channel {
    /// Sends a request and waits for the message that answers `id`.
    fn exchange(&mut self, id: u64, request: &Json, limit: Duration, trace: &mut Trace) -> Result<Json, Failure>;

    fn notify(&mut self, notification: &Json, limit: Duration, trace: &mut Trace) -> Result<(), Failure>;

    /// Hears which revision the following messages belong to.
    fn set_revision(&mut self, _revision: Option<&str>) {}
}

/// Whether a message answers `id`. A server that could not read the request answers with a null id.
pub(super) fn answers(message: &Json, id: u64) -> bool {
    let is_ours = message["id"] == id || message["id"].as_str().is_some_and(|text| text.parse() == Ok(id));
    message.get("method").is_none() && (is_ours || message["id"].is_null() && message["error"].is_object())
}

/// Our reply to a request of the server's own, which may wait for it before answering ours.
pub(super) fn reply_to(message: &Json) -> Option<Json> {
    let id = message.get("id")?;
    Some(match message["method"].as_str()? {
        "ping" => json!({"jsonrpc": "2.0", "id": id, "result": {}}),
        _ => json!({"jsonrpc": "2.0", "id": id, "error": {"code": METHOD_NOT_FOUND, "message": "Method not found"}}),
    })
}

pub(super) fn error_in(message: &Json) -> Option<RpcError> {
    let error = &message["error"];
    Some(RpcError {
        code: error["code"].as_i64()?,
        message: error["message"].as_str().unwrap_or_default().to_owned(),
        supported: Vec::deserialize(&error["data"]["supported"]).unwrap_or_default(),
    })
}

/// The obstacle, if a failure says that the server speaks only revisions later than ours.
pub(super) fn too_new(failure: &Failure) -> Option<Failure> {
    let error = failure.rpc_error().filter(|error| error.code == UNSUPPORTED_VERSION)?;
    error.supported.iter().min().filter(|oldest| oldest.as_str() > MODERN).map(|_| {
        let detail = format!("it speaks only later revisions of MCP than {MODERN}: {}", error.supported.join(", "));
        Failure::Declined(Obstacle::new(Cause::Unsupported, detail, "Upgrade retrolog."))
    })
}

pub(super) struct Session<'a> {
    channel: &'a mut dyn Channel,
    trace: &'a mut Trace,
    last_id: u64,
    is_modern: bool,
    advertises_tools: bool,
}

impl<'a> Session<'a> {
    pub(super) fn new(channel: &'a mut dyn Channel, trace: &'a mut Trace) -> Self {
        Self { channel, trace, last_id: 0, is_modern: false, advertises_tools: false }
    }

    pub(super) fn initialize(&mut self, limit: Duration) -> Result<(), Failure> {
        self.is_modern = false;
        self.channel.set_revision(None);
        let params = json!({"protocolVersion": NEWEST_LEGACY, "capabilities": {}, "clientInfo": client_info()});
        let result = self.request("initialize", params, limit)?;
        let Some(revision) = result["protocolVersion"].as_str() else {
            return Err(Failure::Garbled("its answer to initialize names no protocol version".into()));
        };
        if revision < OLDEST {
            return Err(Failure::Garbled(format!(
                "it answers with the protocol version {revision}, which no client speaks"
            )));
        }
        self.channel.set_revision(Some(revision));
        self.shake_hands(revision, &result["serverInfo"], &result["capabilities"]);
        self.channel.notify(&json!({"jsonrpc": "2.0", "method": "notifications/initialized"}), limit, self.trace)
    }

    pub(super) fn discover(&mut self, limit: Duration) -> Result<(), Failure> {
        self.is_modern = true;
        self.channel.set_revision(Some(MODERN));
        let result = self.request("server/discover", json!({}), limit)?;
        match Vec::<String>::deserialize(&result["supportedVersions"]).ok() {
            None => Err(Failure::Garbled("its answer to server/discover names no versions".into())),
            Some(supported) if !supported.contains(&MODERN.into()) => Err(Failure::Rpc(RpcError {
                code: UNSUPPORTED_VERSION,
                message: "Unsupported protocol version".into(),
                supported,
            })),
            Some(_) => {
                self.shake_hands(
                    MODERN,
                    &result["_meta"]["io.modelcontextprotocol/serverInfo"],
                    &result["capabilities"],
                );
                Ok(())
            }
        }
    }

    fn shake_hands(&mut self, revision: &str, server: &Json, capabilities: &Json) {
        let words: Vec<&str> = ["name", "version"].iter().filter_map(|key| server[key].as_str()).collect();
        self.trace.server = (!words.is_empty()).then(|| words.join(" "));
        self.trace.protocol = Some(revision.to_owned());
        self.advertises_tools = !capabilities["tools"].is_null();
    }

    /// Counts the tools. All pages share one time limit.
    pub(super) fn list_tools(&mut self, limit: Duration) -> Result<(), Failure> {
        let (started, mut params, mut count) = (Instant::now(), json!({}), 0);
        for _ in 0..MAX_PAGES {
            let page = match self.request("tools/list", params, limit.saturating_sub(started.elapsed())) {
                // A server of only prompts or resources need not know the method.
                Err(failure)
                    if !self.advertises_tools && failure.rpc_error().is_some() && failure.invites_fallback() =>
                {
                    json!({"tools": []})
                }
                Err(Failure::Timeout(_)) => return Err(Failure::Timeout(limit)),
                page => page?,
            };
            count += page["tools"]
                .as_array()
                .ok_or_else(|| Failure::Garbled("its answer holds no list of tools".into()))?
                .len();
            // From 2026-07-28 an empty cursor is a cursor. Clients of earlier revisions stop at it.
            let Some(cursor) = page["nextCursor"].as_str().filter(|cursor| self.is_modern || !cursor.is_empty()) else {
                self.trace.tool_count = Some(count);
                return Ok(());
            };
            params = json!({"cursor": cursor});
        }
        Err(Failure::Garbled(format!("its list goes on for more than {MAX_PAGES} pages")))
    }

    fn request(&mut self, method: &str, mut params: Json, limit: Duration) -> Result<Json, Failure> {
        if self.is_modern {
            params["_meta"] = json!({
                "io.modelcontextprotocol/protocolVersion": MODERN,
                "io.modelcontextprotocol/clientCapabilities": {},
                "io.modelcontextprotocol/clientInfo": client_info(),
            });
        }
        self.last_id += 1;
        self.trace.step(method);
        let request = json!({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params});
        let mut answer = self.channel.exchange(self.last_id, &request, limit, self.trace)?;
        match error_in(&answer) {
            Some(error) => Err(Failure::Rpc(error)),
            None => answer
                .get_mut("result")
                .map(Json::take)
                .ok_or_else(|| Failure::Garbled(format!("its answer to {method} has no result"))),
        }
    }
}

fn client_info() -> Json {
    json!({"name": "retrolog", "version": env!("CARGO_PKG_VERSION")})
}
