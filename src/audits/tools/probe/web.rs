//! Sends one HTTP request for a probe, following redirects only within the origin.

use std::io::{self, BufReader, ErrorKind, Read};
use std::time::{Duration, Instant};
use std::{error, fmt};

use serde_json::Value as Json;
use ureq::config::Config;
use ureq::http::{HeaderMap, HeaderName, HeaderValue, Method, Request, Response, Uri};
use ureq::unversioned::resolver::{DefaultResolver, ResolvedSocketAddrs, Resolver};
use ureq::unversioned::transport::{DefaultConnector, NextTimeout};
use ureq::{Agent, Body};
use url::Url;

use super::events::Events;
use super::trace::{Failure, Trace};
use super::{MAX_BYTES, guard, mcp};
use crate::audits::tools::expand::Site;
use crate::audits::tools::health::{Cause, Obstacle};
use crate::base::http;

const MAX_REDIRECTS: usize = 5;

/// One site, at the address that its redirects have led to.
#[derive(Clone)]
pub(super) struct Web {
    agent: Agent,
    pub(super) url: Url,
    headers: HeaderMap,
}

/// A response whose body is still to be read.
pub(super) struct Reply {
    response: Response<Body>,
    limit: Duration,
    redirect: Option<u16>,
}

impl Web {
    pub(super) fn new(site: &Site, limit: Duration) -> Result<Self, Failure> {
        // A server may close a connection after any answer, and a probe must not take that for a fault.
        let config = http::config(&site.url, limit).max_redirects(0).max_idle_connections(0).build();
        let agent = Agent::with_parts(config, DefaultConnector::default(), GuardedResolver::default());
        let mut web = Self { agent, url: site.url.clone(), headers: HeaderMap::new() };
        for (name, value) in &site.headers {
            if !web.set_header(name, Some(value)) {
                let detail = format!("its header {name} holds a character that HTTP forbids");
                let remedy = "Remove line breaks from the header and its variables.";
                return Err(Failure::Declined(Obstacle::new(Cause::Invalid, detail, remedy)));
            }
        }
        Ok(web)
    }

    /// Sets or removes a header of all later requests. False if HTTP cannot carry it.
    pub(super) fn set_header(&mut self, name: &str, value: Option<&str>) -> bool {
        match (HeaderName::try_from(name), value.map(HeaderValue::from_str).transpose()) {
            (Ok(name), Ok(Some(value))) => drop(self.headers.insert(name, value)),
            (Ok(name), Ok(None)) => drop(self.headers.remove(name)),
            _ => return false,
        }
        true
    }

    pub(super) fn post(&mut self, message: &Json, limit: Duration) -> Result<Reply, Failure> {
        self.set_header("Accept", Some("application/json, text/event-stream"));
        self.send(&Method::POST, Some(&message.to_string()), limit)
    }

    pub(super) fn send(&mut self, method: &Method, body: Option<&str>, limit: Duration) -> Result<Reply, Failure> {
        let (started, mut redirect) = (Instant::now(), None);
        for _ in 0..=MAX_REDIRECTS {
            let left = limit.checked_sub(started.elapsed()).ok_or(Failure::Timeout(limit))?;
            let response = self.send_once(method, body, left).map_err(|error| failure(error, limit))?;
            let reply = Reply { response, limit, redirect };
            let (status @ (301..=303 | 307 | 308), Some(location)) = (reply.status(), reply.header("location")) else {
                return Ok(reply);
            };
            self.url = guard::follow(&self.url, location).map_err(Failure::Declined)?;
            // Clients turn a POST into a GET on the other codes, which no handshake survives.
            if body.is_some() && status < 307 {
                return Ok(reply);
            }
            redirect = Some(status);
        }
        Err(Failure::Connection(format!("it redirects more than {MAX_REDIRECTS} times")))
    }

    fn send_once(&self, method: &Method, body: Option<&str>, limit: Duration) -> Result<Response<Body>, ureq::Error> {
        let mut request = Request::builder().method(method).uri(self.url.as_str()).body(())?;
        *request.headers_mut() = self.headers.clone();
        let agent = &self.agent;
        match body {
            None => agent.run(agent.configure_request(request).timeout_global(Some(limit)).build()),
            Some(body) => {
                request.headers_mut().insert("content-type", HeaderValue::from_static("application/json"));
                agent.run(agent.configure_request(request.map(|()| body)).timeout_global(Some(limit)).build())
            }
        }
    }
}

impl Reply {
    fn status(&self) -> u16 {
        self.response.status().as_u16()
    }

    pub(super) fn header(&self, name: &str) -> Option<&str> {
        self.response.headers().get(name)?.to_str().ok()
    }

    pub(super) fn is_event_stream(&self) -> bool {
        self.header("content-type").is_some_and(|kind| kind.to_ascii_lowercase().starts_with("text/event-stream"))
    }

    /// Notes the answer in the trace, and turns an error status into a failure.
    pub(super) fn accept(self, asked: Instant, trace: &mut Trace) -> Result<Self, Failure> {
        let status = self.status();
        trace.answered(asked);
        trace.http_status = Some(status);
        if let Some(redirect) = self.redirect {
            trace.remark(&format!("followed a {redirect} redirect within its origin"));
        }
        if self.response.status().is_success() {
            return Ok(self);
        }
        let challenges = self.response.headers().get_all("www-authenticate").iter();
        let challenge = challenges.filter_map(|value| value.to_str().ok()).collect();
        let error = if self.is_event_stream() { None } else { self.json().ok().as_ref().and_then(mcp::error_in) };
        Err(Failure::Http { status, challenge, error })
    }

    pub(super) fn json(self) -> Result<Json, Failure> {
        let (status, limit) = (self.status(), self.limit);
        let kind = self.header("content-type").unwrap_or("no content type").to_owned();
        let mut bytes = Vec::new();
        self.response
            .into_body()
            .into_reader()
            .take(MAX_BYTES)
            .read_to_end(&mut bytes)
            .map_err(|error| read_failure(error, limit))?;
        if bytes.len() as u64 == MAX_BYTES {
            return Err(Failure::EndlessOutput);
        }
        serde_json::from_slice(&bytes)
            .map_err(|_| Failure::Garbled(format!("HTTP {status} came with no MCP message ({kind})")))
    }

    pub(super) fn events(self) -> Events<impl Read + Send + use<>> {
        Events::new(BufReader::new(self.response.into_body().into_reader().take(MAX_BYTES)), self.limit)
    }
}

pub(super) fn read_failure(error: io::Error, limit: Duration) -> Failure {
    failure(error.into(), limit)
}

fn failure(error: ureq::Error, limit: Duration) -> Failure {
    match error {
        ureq::Error::Timeout(_) => Failure::Timeout(limit),
        ureq::Error::Io(error) if error.kind() == ErrorKind::TimedOut => Failure::Timeout(limit),
        ureq::Error::Io(error) if error.kind() == ErrorKind::ConnectionRefused => {
            Failure::Connection("the connection was refused".into())
        }
        ureq::Error::Io(error) => Failure::Connection(format!("the connection failed: {error}")),
        ureq::Error::Other(error) => match error.downcast::<Refused>() {
            Ok(refused) => Failure::Declined(refused.0),
            Err(error) => Failure::Connection(format!("the connection failed: {error}")),
        },
        error => Failure::Connection(format!("the connection failed: {error}")),
    }
}

/// Checks the very addresses that will be connected to, so that a name cannot hide a link-local one.
#[derive(Debug, Default)]
struct GuardedResolver(DefaultResolver);

impl Resolver for GuardedResolver {
    fn resolve(&self, uri: &Uri, config: &Config, timeout: NextTimeout) -> Result<ResolvedSocketAddrs, ureq::Error> {
        let addresses = self.0.resolve(uri, config, timeout)?;
        let checked = addresses.iter().try_for_each(|address| guard::check_address(address.ip()));
        checked.map(|()| addresses).map_err(|obstacle| ureq::Error::Other(Box::new(Refused(obstacle))))
    }
}

/// Carries the guard's verdict through ureq.
#[derive(Debug)]
struct Refused(Obstacle);

impl fmt::Display for Refused {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.0.detail)
    }
}

impl error::Error for Refused {}
