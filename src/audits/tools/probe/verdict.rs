//! Turns what a probe observed into a status, an auth state and a remedy, with all text masked.

use std::io::ErrorKind;
use std::time::Duration;

use super::trace::{Failure, RpcError, Trace};
use crate::audits::tools::entry::Transport;
use crate::audits::tools::expand::{Program, Target};
use crate::audits::tools::health::{Auth, Cause, Outcome, Status};
use crate::audits::tools::redact::Redactor;
use crate::base::text::counted;

/// The slowest answer that is still healthy.
const HEALTHY_WITHIN: Duration = Duration::from_secs(2);
/// Commands that may download the server before they start it.
const INSTALLERS: [&str; 6] = ["npx", "uvx", "bunx", "pnpx", "pipx", "docker"];

/// One thing that is wrong with a tool.
struct Complaint {
    status: Status,
    cause: Cause,
    detail: String,
    remedy: String,
}

fn complaint(status: Status, cause: Cause, detail: impl Into<String>, remedy: impl Into<String>) -> Complaint {
    Complaint { status, cause, detail: detail.into(), remedy: remedy.into() }
}

pub(super) fn judge(target: &Target, trace: Trace, result: Result<(), Failure>, redactor: &Redactor) -> Outcome {
    let sent_credential = matches!(target, Target::Site(site) if site.sends_credential);
    let auth = match &result {
        _ if !sent_credential => Auth::NotChecked,
        Err(Failure::Http { status: 401 | 403, challenge, .. }) if challenge.contains("insufficient_scope") => {
            Auth::InsufficientScope
        }
        Err(Failure::Http { status: 401 | 403, .. }) => Auth::Rejected,
        Err(_) if trace.protocol.is_none() => Auth::NotChecked,
        _ => Auth::Valid,
    };
    let failed = result.err().map(|failure| of_failure(failure, auth, target, &trace));
    let complaints: Vec<Complaint> = [failed, of_noise(&trace), of_latency(&trace)].into_iter().flatten().collect();
    let mut details: Vec<String> = complaints.iter().map(|complaint| complaint.detail.clone()).collect();
    if complaints.is_empty() {
        details.push(match trace.tool_count {
            Some(count) => {
                format!("it lists {}; none was called, so what lies behind them was not tested", counted(count, "tool"))
            }
            None => format!("its health endpoint answered HTTP {}", trace.http_status.unwrap_or_default()),
        });
    }
    let milliseconds = |time: Duration| (time.as_secs_f64() * 10_000.0).round() / 10.0;
    let worst = complaints.first();
    Outcome {
        status: worst.map_or(Status::Healthy, |worst| worst.status),
        auth,
        latency_ms: trace.latency.map(milliseconds),
        startup_ms: trace.startup.map(milliseconds),
        protocol: trace.protocol.map(|text| redactor.clean(&text)),
        server: trace.server.map(|text| redactor.clean(&text)),
        tool_count: trace.tool_count,
        http_status: trace.http_status,
        cause: worst.map(|worst| worst.cause),
        detail: details.iter().chain(&trace.remarks).map(|text| redactor.clean(text)).collect::<Vec<_>>().join("; "),
        tried: trace.tried,
        remedy: worst.map(|worst| worst.remedy.clone()),
    }
}

fn of_noise(trace: &Trace) -> Option<Complaint> {
    let (lines, first) = (counted(trace.noise_lines, "line"), trace.first_noise.as_ref()?);
    let detail = format!("it wrote {lines} of other text to standard output, starting with: {first}");
    let remedy = "Make the server log to standard error; stricter clients drop the connection over this.";
    Some(complaint(Status::Degraded, Cause::Noise, detail, remedy))
}

fn of_latency(trace: &Trace) -> Option<Complaint> {
    let latency = trace.latency.filter(|latency| *latency > HEALTHY_WITHIN)?;
    let detail = format!(
        "it took {:.1} s to answer, over the {} s of a healthy tool",
        latency.as_secs_f64(),
        HEALTHY_WITHIN.as_secs()
    );
    let remedy = "Probe again to see whether it lasts; if so, look at the server's load and the network.";
    Some(complaint(Status::Degraded, Cause::Slow, detail, remedy))
}

fn of_failure(failure: Failure, auth: Auth, target: &Target, trace: &Trace) -> Complaint {
    let detail = describe(&failure);
    let unreachable = |cause, remedy: &str| complaint(Status::Unreachable, cause, &detail, remedy);
    let is_plain = matches!(target, Target::Site(site) if site.transport == Transport::Endpoint);
    match (failure, target) {
        (Failure::Declined(obstacle), _) => complaint(Status::Unknown, obstacle.cause, detail, obstacle.remedy),
        (Failure::Http { status: status @ (401 | 403), .. }, _) => of_denial(status, auth, is_plain),
        (Failure::Http { status: 407, .. }, _) => complaint(
            Status::Unknown,
            Cause::Connection,
            detail,
            "Put the proxy's credentials in HTTPS_PROXY, or set NO_PROXY.",
        ),
        _ if trace.protocol.is_some() => complaint(
            Status::Degraded,
            Cause::ListFailed,
            format!("the handshake worked but tools/list failed: {detail}"),
            "Read the server's log; agents get none of its tools until the list works.",
        ),
        (Failure::Http { status: 429 | 500.., .. }, _) => complaint(
            Status::Degraded,
            Cause::HttpError,
            detail,
            "Look at the service's log or status page, and probe again.",
        ),
        (Failure::Http { .. }, _) if is_plain => {
            complaint(Status::Degraded, Cause::HttpError, detail, "Check that health_endpoint is the right address.")
        }
        (Failure::Timeout(_), Target::Program(program)) => unreachable(Cause::Timeout, &slow_start_remedy(program)),
        (Failure::Timeout(_), _) => {
            unreachable(Cause::Timeout, "Check that the service is up; if it is only slow, raise --probe-timeout.")
        }
        (Failure::Connection(_), _) => unreachable(
            Cause::Connection,
            "Start the service, or correct its address; check any VPN, proxy or certificate.",
        ),
        (Failure::CannotStart(_), _) => unreachable(
            Cause::CannotStart,
            "Install the command or correct its path. No shell is used, so its arguments belong in args.",
        ),
        (Failure::Exited { .. }, _) => unreachable(
            Cause::Exited,
            "Run the command by hand to see why. A probe passes on only a few variables, unlike Claude Code; \
             declare the others in the entry's env, or in pass_env under [tools].",
        ),
        (Failure::EndlessOutput, _) => {
            unreachable(Cause::EndlessOutput, "Check that the entry names an MCP server, and that it logs elsewhere.")
        }
        (Failure::Rpc(_) | Failure::Http { .. } | Failure::Garbled(_), _) => unreachable(
            Cause::HandshakeFailed,
            "Check that the entry names an MCP server with the right type and path, and read the server's log.",
        ),
    }
}

fn of_denial(status: u16, auth: Auth, is_plain: bool) -> Complaint {
    let refused = |detail: String, remedy| complaint(Status::Unreachable, Cause::Credentials, detail, remedy);
    match auth {
        Auth::InsufficientScope => refused(
            format!("the credential lacks a scope that it needs (HTTP {status})"),
            "Issue a credential with the scopes that the server asks for.",
        ),
        Auth::Rejected => refused(
            format!("it rejected the credential (HTTP {status})"),
            "Renew the credential, which may have expired, and probe again.",
        ),
        Auth::Valid | Auth::NotChecked => complaint(
            Status::Unknown,
            Cause::NoCredential,
            format!("it is reachable but wants a credential (HTTP {status}), and the probe had none to send"),
            if is_plain {
                "Name the variable that holds its credential as credential_env in the policy."
            } else {
                "Nothing, if your client signs in by itself; otherwise give the entry an Authorization header."
            },
        ),
    }
}

fn slow_start_remedy(program: &Program) -> String {
    match INSTALLERS.into_iter().find(|name| program.path.ends_with(name)) {
        Some(name) => format!(
            "{name} may still have been downloading the server, and the time limit discards that work. \
             Run the command once by hand, or raise --startup-timeout."
        ),
        None => "Run the command by hand to see what it waits for; if it is only slow, raise --startup-timeout.".into(),
    }
}

/// The server's own words come last, where the cap can cut them.
fn describe(failure: &Failure) -> String {
    let said = |error: &RpcError| format!("error {}: {}", error.code, error.message);
    match failure {
        Failure::Rpc(error) => format!("it answered with {}", said(error)),
        Failure::Http { status, error: None, .. } => format!("it answered HTTP {status}"),
        Failure::Http { status, error: Some(error), .. } => format!("it answered HTTP {status} with {}", said(error)),
        Failure::Timeout(limit) => format!("it gave no answer within {} s", limit.as_secs_f64()),
        Failure::Connection(cause) | Failure::Garbled(cause) => cause.clone(),
        Failure::CannotStart(error) if error.kind() == ErrorKind::NotFound => "its command was not found".into(),
        Failure::CannotStart(error) => format!("its command could not start: {error}"),
        Failure::Exited { how, stderr } if stderr.is_empty() => format!("its command {how}"),
        Failure::Exited { how, stderr } => format!("its command {how}, saying: {stderr}"),
        Failure::EndlessOutput => "it sent endless output and no answer".into(),
        Failure::Declined(obstacle) => obstacle.detail.clone(),
    }
}
