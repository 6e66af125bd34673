//! Probes over HTTP: both eras, SSE, plain endpoints, credentials and redirects.

use super::site::{GOOD_TOKEN, NARROW_TOKEN, Site};
use super::*;

fn probe(servers: Value) -> Probed {
    let scratch = Scratch::new();
    declare(&scratch, ".mcp.json", servers);
    Probed::trusting(&scratch, &[])
}

#[test]
fn a_server_that_refuses_head_and_get_is_healthy_in_either_era() {
    let (modern, legacy) = (Site::start(), Site::start());
    let probed = probe(json!({"modern": modern.entry("/modern"), "legacy": legacy.entry("/legacy")}));
    assert_eq!(probed.expect("modern", "healthy not-checked", "1 tool")["protocol"], "2026-07-28");
    assert_eq!(modern.seen(), ["POST /modern server/discover", "POST /modern tools/list"]);
    assert_eq!(probed.expect("legacy", "healthy not-checked", "1 tool")["protocol"], "2025-03-26");
    assert_eq!(
        legacy.seen().join(", ").replace("POST /legacy ", ""),
        "server/discover, initialize, notifications/initialized, tools/list, DELETE /legacy"
    );
}

#[test]
fn a_404_for_discover_falls_back_to_initialize_and_a_405_for_that_to_sse() {
    let [site, declared, undeclared] = [(); 3].map(|()| Site::start());
    let probed = probe(json!({
        "picky": site.entry("/discover-404"),
        "future": site.entry("/future"),
        "declared": {"type": "sse", "url": declared.url("/sse")},
        "undeclared": undeclared.entry("/sse"),
    }));
    probed.expect("picky", "healthy not-checked", "1 tool");
    probed.expect("future", "unknown not-checked", "only later revisions");
    probed.expect("declared", "healthy not-checked", "1 tool");
    assert_eq!(declared.seen()[..2], ["GET /sse", "POST /messages?s=1 initialize"]);
    probed.expect("undeclared", "healthy not-checked", "only the older SSE transport");
}

#[test]
fn a_health_endpoint_gets_head_and_then_get_if_head_is_refused() {
    let (scratch, site) = (Scratch::new(), Site::start());
    let entry = |name: &str, path: &str| json!({"name": name, "mcp": name == "mcp", "health_endpoint": site.url(path)});
    let mut keyed = entry("keyed", "/guarded-health");
    (keyed["credential_env"], keyed["auth_method"]) = ("KEY".into(), "api_key".into());
    let mut stale = entry("stale", "/guarded-health");
    stale["credential_env"] = "OLD".into();
    let policy = json!({
        "schema_version": 1,
        "company-wide": [{"name": "head", "mcp": false}, {"name": "bare", "mcp": false}, keyed, stale],
        "skill": {"deploy": [
            entry("head", "/health"), entry("head", "/health"), entry("get", "/no-head"), entry("down", "/status/503"),
            entry("anonymous", "/guarded-health"), entry("mcp", "/modern"),
        ]},
    });
    scratch.write("allowed-tools.yaml", policy.to_string());
    let probed = Probed::by(&scratch, probe_command(&scratch, &[]).envs([("KEY", GOOD_TOKEN), ("OLD", "old-token")]));
    assert_eq!(probed.expect("head", "healthy not-checked", "HTTP 200")["tried"], json!(["HEAD"]));
    assert_eq!(site.seen().iter().filter(|seen| seen.ends_with(" /health")).count(), 1);
    assert_eq!(probed.expect("get", "healthy not-checked", "HTTP 200")["tried"], json!(["HEAD", "GET"]));
    probed.expect("down", "degraded not-checked", "HTTP 503");
    probed.expect("keyed", "healthy valid", "HTTP 200");
    probed.expect("stale", "unreachable rejected", "HTTP 401");
    probed.expect("anonymous", "unknown not-checked", "wants a credential");
    probed.expect("bare", "unknown not-checked", "no health_endpoint");
    probed.expect("mcp", "healthy not-checked", "1 tool");
}

#[test]
fn an_expired_token_shows_in_its_own_column_even_when_the_handshake_works() {
    let site = Site::start();
    let probed = probe(json!({
        "good": site.entry_with("/guarded", GOOD_TOKEN),
        "expired": site.entry_with("/guarded", "old-token"),
        "connects": site.entry_with("/guarded-list", "old-token"),
        "narrow": site.entry_with("/guarded", NARROW_TOKEN),
    }));
    probed.expect("good", "healthy valid", "1 tool");
    probed.expect("expired", "unreachable rejected", "HTTP 401");
    assert_eq!(probed.expect("connects", "unreachable rejected", "HTTP 401")["protocol"], "2025-03-26");
    probed.expect("narrow", "unreachable insufficient-scope", "HTTP 403");
    assert_eq!(probed.audit.subjects("tools/unreachable"), ["connects", "expired", "narrow"]);
}

#[test]
fn a_401_when_nothing_was_sent_is_no_alarm_and_no_header_helper_runs() {
    let (scratch, site) = (Scratch::new(), Site::start());
    let marker = scratch.root.join("helper-ran");
    let mut helped = site.entry("/guarded");
    helped["headersHelper"] = format!("echo >{}", marker.display()).into();
    let empty = site.entry_with("/guarded", "${ABSENT:-}");
    declare(&scratch, ".mcp.json", json!({"oauth": site.entry("/guarded"), "helped": helped, "empty": empty}));
    let probed = Probed::trusting(&scratch, &["--fail-on", "warn"]);
    probed.expect("oauth", "unknown not-checked", "reachable but wants a credential");
    probed.expect("helped", "unknown not-checked", "header helper was not run");
    assert_eq!((probed.audit.status, probed.audit.subjects("tools/not-probed")), (0, vec!["empty", "helped", "oauth"]));
    assert!(!marker.exists());
    assert_eq!(site.seen(), ["POST /guarded server/discover"; 3]);
}

#[test]
fn a_redirect_within_the_origin_keeps_its_headers_and_is_reported() {
    let site = Site::start();
    let probed = probe(json!({"moved": site.entry_with("/moved/guarded", GOOD_TOKEN), "loop": site.entry("/loop")}));
    probed.expect("moved", "healthy valid", "followed a 307 redirect");
    probed.expect("loop", "unreachable not-checked", "redirects more than 5 times");
}

#[test]
fn neither_a_redirect_nor_an_sse_endpoint_leads_to_another_origin() {
    let (site, other) = (Site::start(), Site::start());
    let probed = probe(json!({
        "away": site.entry_with(&format!("/away/{}", other.port()), GOOD_TOKEN),
        "sse": {"type": "sse", "url": site.url(&format!("/sse-away/{}", other.port())), "headers": {"X-API-Key": GOOD_TOKEN}},
    }));
    probed.expect("away", "unknown not-checked", &format!("another origin, {}", other.url("")));
    probed.expect("sse", "unknown not-checked", "another origin");
    assert_eq!(other.seen(), [""; 0]);
}

#[test]
fn loopback_is_never_proxied() {
    let (scratch, site, proxy) = (Scratch::new(), Site::start(), Site::start());
    let by_name = json!({"type": "http", "url": site.url("/modern").replace("127.0.0.1", "localhost")});
    declare(&scratch, ".mcp.json", json!({"address": site.entry("/modern"), "name": by_name}));
    let proxies = ["HTTP_PROXY", "http_proxy", "ALL_PROXY"].map(|name| (name, proxy.url("")));
    let probed = Probed::by(&scratch, probe_command(&scratch, &[]).envs(proxies));
    probed.expect("address", "healthy not-checked", "1 tool");
    probed.expect("name", "healthy not-checked", "1 tool");
    assert_eq!(proxy.seen(), [""; 0]);
}

#[test]
fn faults_of_a_site_are_told_apart() {
    let (scratch, site) = (Scratch::new(), Site::start());
    // A port that is in use for an outgoing connection cannot be listening, nor be given to another test.
    let held = std::net::TcpStream::connect(("127.0.0.1", site.port())).unwrap();
    let mut servers: Value = ["hang", "slow", "page", "endless", "status/500", "status/404"]
        .into_iter()
        .map(|path| (path, site.entry(&format!("/{path}"))))
        .collect();
    servers["closed"] = json!({"type": "http", "url": format!("http://{}/mcp", held.local_addr().unwrap())});
    servers["silent-stream"] = json!({"type": "sse", "url": site.url("/hang")});
    servers["socket"] = json!({"type": "ws", "url": site.url("/").replace("http", "ws")});
    declare(&scratch, ".mcp.json", servers);
    let probed = Probed::trusting(&scratch, &["--probe-timeout", "6"]);
    probed.expect("hang", "unreachable not-checked", "no answer within 6 s");
    probed.expect("silent-stream", "unreachable not-checked", "no answer within 6 s");
    probed.expect("closed", "unreachable not-checked", "connection was refused");
    probed.expect("page", "unreachable not-checked", "no MCP message (text/html)");
    probed.expect("endless", "unreachable not-checked", "endless output");
    probed.expect("status/404", "unreachable not-checked", "HTTP 404");
    probed.expect("status/500", "degraded not-checked", "HTTP 500");
    probed.expect("slow", "degraded not-checked", "over the 2 s");
    probed.expect("socket", "unknown not-checked", "only stdio, Streamable HTTP and SSE");
}
