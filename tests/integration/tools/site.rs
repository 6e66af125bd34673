//! A stand-in for HTTP servers on 127.0.0.1. The first part of a request's path chooses the behaviour.

use std::io::Write;
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use serde_json::{Value, json};
use tiny_http::{Header, Request, Response, Server};

pub const GOOD_TOKEN: &str = "good-token";
pub const NARROW_TOKEN: &str = "narrow-token";

pub struct Site {
    server: Arc<Server>,
    state: Arc<State>,
}

#[derive(Default)]
struct State {
    /// Each request as `METHOD /path rpc-method`.
    seen: Mutex<Vec<String>>,
    /// The open event stream of the SSE transport.
    stream: Mutex<Option<Box<dyn Write + Send>>>,
}

impl Site {
    pub fn start() -> Self {
        let site = Self { server: Arc::new(Server::http("127.0.0.1:0").unwrap()), state: Arc::default() };
        let (server, state) = (site.server.clone(), site.state.clone());
        thread::spawn(move || {
            for request in server.incoming_requests() {
                let state = state.clone();
                thread::spawn(move || state.serve(request));
            }
        });
        site
    }

    pub fn port(&self) -> u16 {
        self.server.server_addr().to_ip().unwrap().port()
    }

    pub fn url(&self, path: &str) -> String {
        format!("http://127.0.0.1:{}{path}", self.port())
    }

    /// A Claude Code entry for one of its paths.
    pub fn entry(&self, path: &str) -> Value {
        json!({"type": "http", "url": self.url(path)})
    }

    pub fn entry_with(&self, path: &str, token: &str) -> Value {
        json!({"type": "http", "url": self.url(path), "headers": {"Authorization": format!("Bearer {token}")}})
    }

    pub fn seen(&self) -> Vec<String> {
        self.state.seen.lock().unwrap().clone()
    }
}

impl Drop for Site {
    fn drop(&mut self) {
        self.server.unblock();
    }
}

fn respond(request: Request, status: u16, headers: &[(&str, &str)], body: impl ToString) {
    let mut response = Response::from_string(body.to_string()).with_status_code(status);
    for (name, value) in headers {
        response.add_header(Header::from_bytes(*name, *value).unwrap());
    }
    request.respond(response).ok();
}

fn open_stream(request: Request) -> Box<dyn Write + Send> {
    let mut stream = request.into_writer();
    stream.write_all(b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nConnection: close\r\n\r\n").unwrap();
    stream
}

impl State {
    fn serve(&self, mut request: Request) {
        let message: Value = serde_json::from_reader(request.as_reader()).unwrap_or_default();
        let (verb, path) = (request.method().to_string(), request.url().to_owned());
        let method = message["method"].as_str().unwrap_or_default();
        self.seen.lock().unwrap().push(format!("{verb} {path} {method}").trim().to_owned());
        let header = |name: &'static str| {
            let found = request.headers().iter().find(|header| header.field.equiv(name));
            found.map(|header| header.value.to_string()).unwrap_or_default()
        };
        let token = header("Authorization").replace("Bearer ", "") + &header("X-API-Key");
        let (session, revision) = (header("Mcp-Session-Id"), header("MCP-Protocol-Version"));
        let names_method = header("Mcp-Method") == method;
        let (mode, rest) = path[1..].split_once(['/', '?']).unwrap_or((&path[1..], ""));
        let answer = |result: Value| json!({"jsonrpc": "2.0", "id": message["id"], "result": result});
        let error =
            |code: i32, text: &str| json!({"jsonrpc": "2.0", "id": null, "error": {"code": code, "message": text}});
        let greeting = answer(json!({"protocolVersion": "2025-03-26", "capabilities": {"tools": {}}}));
        let tools = answer(json!({"tools": [{"name": "a"}]}));
        let is_guarded =
            matches!(mode, "guarded" | "guarded-health") || (mode, method) == ("guarded-list", "tools/list");
        if mode == "slow" && method == "tools/list" {
            thread::sleep(Duration::from_millis(2200));
        }
        match (mode, verb.as_str(), method) {
            _ if is_guarded && token == NARROW_TOKEN => {
                respond(request, 403, &[("WWW-Authenticate", r#"Bearer error="insufficient_scope""#)], "");
            }
            _ if is_guarded && token != GOOD_TOKEN => {
                respond(request, 401, &[], error(-32001, &format!("expired: {token}")))
            }
            ("hang", ..) => thread::sleep(Duration::from_secs(60)),
            ("status", ..) => respond(request, rest.parse().unwrap(), &[], ""),
            ("page", ..) => respond(request, 200, &[("Content-Type", "text/html")], "<html>"),
            ("echo", ..) => respond(request, 500, &[], error(-32603, &format!("cannot serve {path} for {token}"))),
            ("moved", ..) => respond(request, 307, &[("Location", &format!("/{rest}"))], ""),
            ("loop", ..) => respond(request, 308, &[("Location", "/loop")], ""),
            ("away", ..) => respond(request, 307, &[("Location", &format!("http://127.0.0.1:{rest}/legacy"))], ""),
            ("health" | "guarded-health", ..) | ("no-head", "GET", _) => respond(request, 200, &[], "ok"),
            ("endless", ..) => {
                let mut stream = open_stream(request);
                while stream.write_all(&[b'x'; 1 << 16]).is_ok() {}
            }
            ("sse" | "sse-away", "GET", _) => {
                let endpoint =
                    if mode == "sse" { "/messages?s=1".into() } else { format!("http://127.0.0.1:{rest}/m") };
                let (mut stream, mut shared) = (open_stream(request), self.stream.lock().unwrap());
                write!(stream, "event: endpoint\r\ndata: {endpoint}\r\n\r\n").and_then(|()| stream.flush()).unwrap();
                *shared = Some(stream);
            }
            ("messages", ..) => {
                if let (Some(stream), true) = (&mut *self.stream.lock().unwrap(), message["id"].is_number()) {
                    let data = if method == "initialize" { greeting } else { tools };
                    write!(stream, "event: message\ndata: {data}\n\n").and_then(|()| stream.flush()).unwrap();
                }
                respond(request, 202, &[], "");
            }
            ("sse", ..) | (_, "HEAD" | "DELETE", _) => respond(request, 405, &[], ""),
            (_, "GET", _) => respond(request, 400, &[], ""),
            ("future", ..) => {
                let refusal = json!({"error": {"code": -32022, "data": {"supported": ["2031-01-01"]}}});
                respond(request, 400, &[], refusal);
            }
            ("modern", ..)
                if !names_method
                    || message["params"]["_meta"]["io.modelcontextprotocol/protocolVersion"] != revision =>
            {
                respond(request, 400, &[], error(-32020, "header mismatch"));
            }
            ("modern", _, "server/discover") => {
                respond(
                    request,
                    200,
                    &[],
                    answer(json!({"supportedVersions": ["2026-07-28"], "capabilities": {"tools": {}}})),
                );
            }
            ("modern", ..) => respond(request, 200, &[], tools),
            ("discover-404", _, "server/discover") => respond(request, 404, &[], "Not Found"),
            (.., "initialize") => respond(request, 200, &[("Mcp-Session-Id", "s-1")], greeting),
            _ if session != "s-1" || revision != "2025-03-26" => {
                respond(request, 400, &[], error(-32000, "no session"))
            }
            (.., "tools/list") => {
                let mut stream = open_stream(request);
                let notice = json!({"jsonrpc": "2.0", "method": "notifications/message"});
                write!(stream, ": hello\n\ndata: {notice}\n\ndata: {tools}\n\n").and_then(|()| stream.flush()).unwrap();
            }
            _ => respond(request, 202, &[], ""),
        }
    }
}
