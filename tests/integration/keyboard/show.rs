//! `show` on a session that is still going, and on the caller's own.

use std::thread;
use std::time::Duration;

use serde_json::{Value, json};

use super::{input, line, long_session, status};
use crate::ledger::Session;
use crate::logs::lines::codex::Rollout;
use crate::logs::lines::{ORIGIN, at};
use crate::mcp::Client;
use crate::scratch::{Ran, Scratch, assert_has};

#[test]
fn show_opens_with_what_the_status_line_says_for_a_day() {
    let scratch = Scratch::new();
    let limits = json!({"rate_limits": {"seven_day": {"used_percentage": 62, "resets_at": ORIGIN + 300_000}}});
    let given = input(&scratch, &long_session(&scratch, "s"), limits);
    for second in [60, 36_000] {
        let (expected, now) = (line(&scratch, &given, second), at(second));
        let shown = scratch.ok(&["show", "last", "--now", &now]);
        assert_eq!(shown.lines().nth(3).unwrap(), format!("Now, at {}: {}", &now[11..16], expected.trim_end()));
        let shown: Value =
            serde_json::from_str(&scratch.ok(&["show", "s", "--format", "json", "--now", &now])).unwrap();
        let without_sum = |mut status: Value| status.as_object_mut().unwrap().remove("session_usd").map(|_| status);
        assert_eq!(without_sum(shown["status"].clone()), without_sum(status(&scratch, &given, second)));
    }
    assert!(!scratch.ok(&["show", "last"]).contains("next call"));
}

#[test]
fn a_cache_without_a_stated_lifetime_is_priced_for_a_break() {
    let scratch = Scratch::new();
    let mut rollout = Rollout::new("r1", "/work/shop", 0, json!({}));
    rollout.turn("t").spends([10_000, 0, 10]).spends([200_000, 10_000, 10]).completes().save(&scratch);
    let shown = |second| scratch.ok(&["show", "last", "--now", &at(second)]);
    assert_has(shown(600), "200k · next call $0.05, $0.50 after a break · compacting pays after 3 calls\n");
    assert_has(shown(7200), "200k · next call $0.50, cache cold");
}

#[test]
fn current_is_the_session_that_calls_and_not_the_latest() {
    let scratch = Scratch::new();
    let mut caller = long_session(&scratch, "caller");
    long_session(&scratch, "before-clear");
    let mut rollout = Rollout::new("r1", scratch.project.to_str().unwrap(), 100, json!({}));
    rollout.turn("t").spends([1000, 0, 10]).save(&scratch);
    rollout.child("r2", json!({})).turn("u").spends([2000, 0, 10]).save(&scratch);
    Session::new(&scratch, "latest", 5000, 1000).save(&scratch);
    let mut elsewhere = Session::new(&scratch, "elsewhere", 9000, 1000);
    elsewhere.transcript.lines.clear();
    elsewhere.transcript.envelope["cwd"] = "/work/other".into();
    elsewhere.save(&scratch);

    let current = |client: &mut Client, meta: Value| {
        let params = json!({"name": "show", "arguments": {"session": "current"}, "_meta": meta});
        client.ask("tools/call", params)["content"][0]["text"].as_str().unwrap().to_owned()
    };
    let mut client = Client::of(scratch.command(&["mcp"]).env("CLAUDE_CODE_SESSION_ID", "before-clear"));
    assert_has(current(&mut client, json!({})), "\nbefore-clear · claude");
    assert_has(current(&mut client, json!({"threadId": "r2"})), "\nr1 · codex");
    assert_has(current(&mut client, json!({"threadId": "unlogged"})), "no session's id starts with unlogged");
    thread::scope(|scope| {
        scope.spawn(|| {
            thread::sleep(Duration::from_millis(400));
            caller.transcript.calls("toolu_asks", "mcp__retrolog__show", json!({})).save(&scratch);
        });
        assert_has(current(&mut client, json!({"claudecode/toolUseId": "toolu_asks"})), "\ncaller · claude");
    });
    client.stop();

    let mut client = Client::start(&scratch);
    let guessed = current(&mut client, json!({}));
    assert_has(&guessed, "\nlatest · claude");
    assert_has(&guessed, "does not name its session");
    client.stop();

    let by_agent = scratch.command(&["show", "current"]).env("CODEX_THREAD_ID", "r1").output().unwrap();
    assert_has(Ran::from(by_agent).expect(0).stdout, "\nr1 · codex");
    assert_has(scratch.run(&["show", "current"]).expect(2).stderr, "no client has named a current session");
}
