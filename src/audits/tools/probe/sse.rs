//! MCP over the older HTTP+SSE transport: a GET opens the stream on which every answer arrives.

use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::{Duration, Instant};

use serde_json::Value as Json;
use ureq::http::Method;

use super::events::Event;
use super::guard;
use super::mcp::{self, Channel, Session};
use super::trace::{Failure, Trace};
use super::web::Web;
use crate::audits::tools::expand::Site;

/// The stream must outlast every step: opening it, the handshake, its notification and the list.
const STEPS: u32 = 4;

pub(super) fn probe(site: &Site, limit: Duration, trace: &mut Trace) -> Result<(), Failure> {
    let mut stream = Stream::open(site, limit, trace)?;
    let mut session = Session::new(&mut stream, trace);
    session.initialize(limit)?;
    session.list_tools(limit)
}

struct Stream {
    /// Points at the address that the server named for our messages.
    web: Web,
    events: Receiver<Result<Event, Failure>>,
}

impl Stream {
    /// The stream has one long time limit, so threads read it while each step waits with its own.
    fn open(site: &Site, limit: Duration, trace: &mut Trace) -> Result<Self, Failure> {
        let mut web = Web::new(site, limit)?;
        web.set_header("Accept", Some("text/event-stream"));
        trace.step("open the event stream");
        let asked = Instant::now();
        let (opened, opening) = mpsc::channel();
        thread::spawn(move || opened.send((web.send(&Method::GET, None, limit * STEPS), web)).ok());
        let (reply, web) = opening.recv_timeout(limit).map_err(|_| Failure::Timeout(limit))?;
        let reply = reply?.accept(asked, trace)?;
        if !reply.is_event_stream() {
            return Err(Failure::Garbled("it answered the GET with no event stream".into()));
        }
        let (sender, events) = mpsc::sync_channel(16);
        thread::spawn(move || {
            let mut stream = reply.events();
            loop {
                let event = stream.next_event();
                let is_last = event.is_err();
                if sender.send(event).is_err() || is_last {
                    break;
                }
            }
        });
        let mut stream = Self { web, events };
        loop {
            let event = stream.next_event(asked, limit)?;
            if event.name == "endpoint" {
                trace.answered(asked);
                stream.web.url = guard::follow(&stream.web.url, &event.data).map_err(Failure::Declined)?;
                return Ok(stream);
            }
        }
    }

    fn next_event(&self, asked: Instant, limit: Duration) -> Result<Event, Failure> {
        let event = limit.checked_sub(asked.elapsed()).and_then(|left| self.events.recv_timeout(left).ok());
        event.unwrap_or(Err(Failure::Timeout(limit)))
    }
}

impl Channel for Stream {
    fn exchange(&mut self, id: u64, request: &Json, limit: Duration, trace: &mut Trace) -> Result<Json, Failure> {
        let asked = Instant::now();
        self.notify(request, limit, trace)?;
        loop {
            let message = serde_json::from_str(&self.next_event(asked, limit)?.data).unwrap_or_default();
            if mcp::answers(&message, id) {
                trace.answered(asked);
                return Ok(message);
            }
            if let Some(reply) = mcp::reply_to(&message) {
                self.web.post(&reply, limit.saturating_sub(asked.elapsed())).ok();
            }
        }
    }

    fn notify(&mut self, notification: &Json, limit: Duration, trace: &mut Trace) -> Result<(), Failure> {
        let asked = Instant::now();
        self.web.post(notification, limit)?.accept(asked, trace).map(drop)
    }
}
