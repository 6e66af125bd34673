//! Where the manifest comes from, and what happens without one.

use std::sync::mpsc::{self, Receiver};

use super::*;
use crate::scratch::assert_has;

/// A registry on loopback that gives these answers in turn, and hands over each request's headers.
fn registry(answers: Vec<(u16, String)>) -> (String, Receiver<String>) {
    let server = tiny_http::Server::http("127.0.0.1:0").unwrap();
    let address = server.server_addr().to_string();
    let (sender, requests) = mpsc::channel();
    std::thread::spawn(move || {
        for ((status, body), request) in answers.into_iter().zip(server.incoming_requests()) {
            sender.send(format!("{:?}", request.headers()).to_lowercase()).ok();
            request.respond(tiny_http::Response::from_string(body).with_status_code(status)).ok();
        }
    });
    (address, requests)
}

#[test]
fn a_stub_is_incomplete_until_a_manifest_is_named() {
    let scratch = &healthy();
    scratch.write("skills-manifest.json", r#"{"canonical-registry": "unused", "installed-version": "v0.20.0"}"#);
    for agent in FOURTEEN.split(' ') {
        scratch.write(format!("~/.claude/agents/{agent}.md"), QA);
    }
    let ran = report(scratch, &["--record"]).expect(2);
    assert_eq!(overall(&ran), "OVERALL: INCOMPLETE");
    assert_has(&ran.stdout, "Phase 1b: skills-manifest.json lists no skills — drift check skipped.");
    assert!(!scratch.path(".agent-os-checked").exists());
    assert_has(scratch.read(RECEIPTS), r#""version":"unknown""#);
    assert_has(scratch.run(&["audit", "install"]).expect(2).stdout, "install  n/a");

    let unnamed = scratch.audit(&[]);
    assert_eq!((unnamed.status, &unnamed.check("install/skill-missing")["status"]), (0, &"n/a".into()));
    for flag in ["--manifest", "--online"] {
        assert_has(&unnamed.check("install/skill-missing")["reason"], flag);
    }

    scratch.write("~/full.json", MANIFEST);
    assert_eq!(overall(&report(scratch, &["--manifest", "../../full.json"]).expect(0)), "OVERALL: PASS");
    scratch.write("~/mine.toml", "[install]\nmanifest = '~/full.json'\n");
    assert_has(report(scratch, &["--config", "../../mine.toml"]).expect(0).stdout, "Manifest: ~/full.json (v3.1.0)");

    remove(scratch, "CLAUDE.md");
    assert_eq!(overall(&report(scratch, &[]).expect(2)), "OVERALL: FAIL (1 issues)");
}

#[test]
fn the_registry_is_asked_only_online_and_its_last_answer_is_the_fallback() {
    let scratch = &healthy();
    let newer = MANIFEST.replace(r#""triage""#, r#""triage", "research""#);
    let too_large = format!("{newer}{}", " ".repeat(1 << 20));
    let (address, requests) =
        registry(vec![(404, String::new()), (200, newer), (200, "{\n\"skills\": 1}".into()), (200, too_large)]);
    let url = format!("http://ann:hunter2@{address}/m.json");
    edit(scratch, "skills-manifest.json", "{", &format!(r#"{{"canonical-registry": "{url}","#));
    let before = scratch.snapshot("~");
    let expect = |flags: &[&str], status: i32, part: &str| {
        let text = report(scratch, flags).expect(status).stdout;
        assert_has(&text, part);
        assert!(!text.contains("hunter2"), "{text}");
        text
    };

    expect(&[], 0, "for want of --online, so the fallback was used: the project's skills-manifest.json.");
    assert!(requests.try_recv().is_err());
    expect(&["--online"], 0, "HTTP 404 Not Found), so the fallback was used: the project's");
    assert!(!expect(&["--online"], 1, "research is not installed").contains("fallback"));
    expect(&["--online"], 1, "at line 2 column 11), so the fallback was used: the copy fetched on 2026-12-21.");
    expect(&["--online"], 1, "over the limit of 1 MiB");
    expect(&[], 1, "the copy fetched on 2026-12-21");
    expect(&["--online", "--manifest", "skills-manifest.json"], 0, "OVERALL: PASS");

    let requests = Vec::from_iter(requests.try_iter());
    assert_eq!(requests.len(), 4);
    assert!(requests.iter().all(|headers| !headers.contains("authorization") && !headers.contains("cookie")));
    assert!(scratch.snapshot("~") == before);
}

#[test]
fn a_broken_manifest_is_an_error_with_file_and_position() {
    let scratch = &healthy();
    scratch.write("stub.json", "{}");
    assert_has(report(scratch, &["--manifest", "stub.json"]).expect(2).stderr, "stub.json lists no skills");
    assert_has(report(scratch, &["--manifest", "typo.json"]).expect(2).stderr, "typo.json: no such file");

    edit(scratch, "skills-manifest.json", r#""triage"]"#, r#""triage",]"#);
    let ran = report(scratch, &[]).expect(2);
    assert_has(&ran.stderr, "shop/skills-manifest.json is not a valid manifest: trailing comma at line 3 column 55");
    assert_has(&ran.stdout, "### Phase 1: Skill Install Check — COULD NOT RUN");
    assert_has(&ran.stdout, "### Phase 2: Orchestrator Skill Check — PASSED");
}

#[test]
fn a_skill_installed_under_its_new_name_is_not_missing() {
    let scratch = &healthy();
    edit(scratch, "skills-manifest.json", r#""renames": ["#, r#""renames": [{"from": "triage", "to": "sort"},"#);
    fs::rename(scratch.path("~/.claude/skills/triage"), scratch.path("~/.claude/skills/sort")).unwrap();
    assert_eq!(overall(&report(scratch, &[])), "OVERALL: PASS");
}
