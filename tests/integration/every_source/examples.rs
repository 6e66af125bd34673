//! One small home for each source.

use serde_json::json;

use super::{PRIVATE, SECRET};
use crate::logs::lines::claude::Transcript;
use crate::logs::lines::codex::Rollout;
use crate::logs::lines::{Edit, at, jsonl, yakos};

pub(super) fn yakos(tag: &str) -> Vec<(String, String)> {
    let agent = format!("café{tag}");
    let failed = yakos::finish(&agent, "/p", 10, 1).with(json!({"stderr_tail": format!("bad token {SECRET}")}));
    let hooked = [yakos::command(&agent, tag, 20, &format!("deploy {SECRET}"))];
    vec![
        (format!("~/.yakos-state/dispatch-log-{tag}.ndjson"), jsonl(&[yakos::start(&agent, "/p", 0), failed])),
        (format!("~/agent-control/shop/work/archive/{tag}/supervisor-buffer.ndjson"), jsonl(&hooked)),
    ]
}

pub(super) fn receipts(tag: &str) -> Vec<(String, String)> {
    let receipt =
        |skill: &str| json!({"skill": skill, "timestamp": at(0), "sprint": tag, "note": format!("used {SECRET}")});
    let project = if tag == "0000" { "shop" } else { tag };
    vec![(
        format!("~/code/{project}/docs/context/skill-receipts.jsonl"),
        jsonl(&["start-sprint", "close-sprint"].map(receipt)),
    )]
}

pub(super) fn claude(tag: &str) -> Vec<(String, String)> {
    let mut lead = Transcript::lead(&format!("s{tag}"), "/p/café", 0);
    lead.says(PRIVATE).runs(&format!("deploy {SECRET}"), Some(&format!("Exit code 2\nerror: bad token {SECRET}")));
    lead.answers(&format!("m{tag}"), 9);
    vec![(lead.file(), jsonl(&lead.lines))]
}

pub(super) fn codex(tag: &str) -> Vec<(String, String)> {
    let (mut rollout, call) = (Rollout::new(&format!("r{tag}"), "/p/café", 0, json!({})), format!("c{tag}"));
    rollout.turn(&format!("t{tag}")).calls(&call, "exec_command", json!({"cmd": format!("deploy {SECRET}")}));
    rollout.spends([100, 20, 5]).gets(&call, format!("Process exited with code 0\nOutput:\n{PRIVATE}")).completes();
    vec![(rollout.file(), jsonl(&rollout.lines))]
}
