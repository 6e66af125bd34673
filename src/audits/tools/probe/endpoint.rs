//! Probes a policy entry's plain health endpoint.

use std::time::{Duration, Instant};

use ureq::http::Method;

use super::streamable;
use super::trace::{Failure, Trace};
use super::web::Web;
use crate::audits::tools::expand::Site;

pub(super) fn probe(site: &Site, limit: Duration, trace: &mut Trace) -> Result<(), Failure> {
    let mut web = Web::new(site, limit)?;
    let mut ask = |method: Method, trace: &mut Trace| {
        trace.step(method.as_str());
        let asked = Instant::now();
        web.send(&method, None, limit)?.accept(asked, trace).map(drop)
    };
    // Servers refuse HEAD with all kinds of status, and some by hanging up.
    let result = match ask(Method::HEAD, trace) {
        Err(Failure::Http { status: 400..=428 | 501, .. }) => ask(Method::GET, trace),
        Err(Failure::Connection(cause)) if !cause.ends_with("refused") => ask(Method::GET, trace),
        result => result,
    };
    match result {
        // This is how a working MCP server answers plain requests.
        Err(Failure::Http { status: 400 | 405 | 406, .. }) if site.may_speak_mcp => {
            streamable::probe(site, limit, trace)
        }
        result => result,
    }
}
