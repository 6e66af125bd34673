//! MCP over Streamable HTTP: each message is a POST, answered by JSON or by a short event stream.

use std::time::{Duration, Instant};

use serde_json::Value as Json;
use ureq::http::Method;

use super::mcp::{self, Channel, Session};
use super::sse;
use super::trace::{Failure, Trace};
use super::web::Web;
use crate::audits::tools::expand::Site;

/// Ending a session is a courtesy, and not worth a long wait.
const FAREWELL_LIMIT: Duration = Duration::from_secs(1);

/// Tries the eras from the newest back, as the specification says: discover, initialize, then SSE.
pub(super) fn probe(site: &Site, limit: Duration, trace: &mut Trace) -> Result<(), Failure> {
    let mut posts = Posts { web: Web::new(site, limit)?, is_modern: false, has_session: false };
    let mut session = Session::new(&mut posts, trace);
    let handshake = match session.discover(limit) {
        Err(failure) if failure.invites_fallback() => {
            mcp::too_new(&failure).map_or_else(|| session.initialize(limit), Err)
        }
        handshake => handshake,
    };
    let result = handshake.and_then(|()| session.list_tools(limit));
    if posts.has_session {
        posts.web.send(&Method::DELETE, None, FAREWELL_LIMIT).ok();
    }
    match result {
        Err(refusal @ Failure::Http { status: 400 | 404 | 405, .. }) if trace.protocol.is_none() => {
            let status = trace.http_status;
            match sse::probe(site, limit, trace) {
                Err(failure) if trace.protocol.is_none() && failure.invites_fallback() => {
                    trace.http_status = status;
                    Err(refusal)
                }
                result => result.inspect(|()| trace.remark("it speaks only the older SSE transport")),
            }
        }
        result => result,
    }
}

struct Posts {
    web: Web,
    is_modern: bool,
    has_session: bool,
}

impl Channel for Posts {
    fn exchange(&mut self, id: u64, request: &Json, limit: Duration, trace: &mut Trace) -> Result<Json, Failure> {
        self.web.set_header("Mcp-Method", request["method"].as_str().filter(|_| self.is_modern));
        let asked = Instant::now();
        let reply = self.web.post(request, limit)?.accept(asked, trace)?;
        if let Some(session) = reply.header("mcp-session-id").filter(|_| request["method"] == "initialize") {
            self.has_session = self.web.set_header("Mcp-Session-Id", Some(session));
        }
        let answer = if reply.is_event_stream() {
            let mut events = reply.events();
            loop {
                let message = serde_json::from_str(&events.next_event()?.data).unwrap_or_default();
                if mcp::answers(&message, id) {
                    break message;
                }
                if let (Some(reply), Some(left)) = (mcp::reply_to(&message), limit.checked_sub(asked.elapsed())) {
                    self.web.post(&reply, left).ok();
                }
            }
        } else {
            reply.json()?
        };
        trace.answered(asked);
        if mcp::answers(&answer, id) {
            Ok(answer)
        } else {
            Err(Failure::Garbled("it answered with JSON that is not MCP".into()))
        }
    }

    fn notify(&mut self, notification: &Json, limit: Duration, trace: &mut Trace) -> Result<(), Failure> {
        let asked = Instant::now();
        match self.web.post(notification, limit)?.accept(asked, trace) {
            // Whether the server minds its own refusal shows in the list that follows.
            Err(failure) if !failure.invites_fallback() => Err(failure),
            _ => Ok(()),
        }
    }

    fn set_revision(&mut self, revision: Option<&str>) {
        self.is_modern = revision == Some(mcp::MODERN);
        self.web.set_header("MCP-Protocol-Version", revision);
    }
}
