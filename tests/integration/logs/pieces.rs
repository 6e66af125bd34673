//! Files that arrive in pieces, cut at random bytes, give what they give when read whole.

use std::fs;
use std::path::PathBuf;

use proptest::collection::vec;
use proptest::test_runner::TestRunner;
use serde_json::json;

use super::lines::claude::{Transcript, notification};
use super::lines::codex::Rollout;
use super::lines::yakos::{LOG, finish, start, violation};
use super::lines::{Edit, jsonl};
use super::properties::draw;
use super::rows;
use crate::scratch::Scratch;

pub const EVERYTHING: &str = "
    select concat_ws(' ', 'response', ts, project, session_id, dispatch_id, agent, model, input_tokens, output_tokens,
        cache_read_tokens, cache_write_tokens, api_equivalent_usd, is_lower_bound, line) as row from model_calls
    union all select concat_ws(' ', 'dispatch', dispatch_id, started_at, ts, project, agent, outcome, output_tokens) from dispatches
    union all select concat_ws(' ', 'tool', ts, project, agent, tool, outcome, error, command, line, duration_s, awaited_call_id) from tool_calls
    union all select concat_ws(' ', 'session', session_id, started_at, last_at, project, dispatches) from sessions
    union all select concat_ws(' ', 'event', ts, type, project, dispatch_id, line) from events
    union all select concat_ws(' ', 'receipt', ts, skill, sprint, line) from receipts
    union all select concat_ws(' ', 'reject', line, reason) from rejects
    order by row";

/// Takes the files of `whole`'s home into another over several ingests, and then deletes them.
pub fn assert_pieces_add_up(whole: &Scratch, ingests: usize) -> Vec<String> {
    let expected = rows(whole, EVERYTHING);
    let scratch = Scratch::new();
    let mut runner = TestRunner::deterministic();
    let files = whole.snapshot("~").into_iter().filter(|(path, _)| path.is_file());
    let files: Vec<(PathBuf, Vec<u8>, Vec<usize>)> = files
        .map(|(path, bytes)| {
            let mut cuts = draw(vec(0..=bytes.len(), ingests - 1), &mut runner);
            cuts.extend([0, bytes.len()]);
            cuts.sort_unstable();
            (scratch.home.join(path.strip_prefix(&whole.home).unwrap()), bytes, cuts)
        })
        .collect();
    for round in 0..ingests {
        for (path, bytes, cuts) in files.iter().filter(|(_, _, cuts)| cuts[round] < cuts[round + 1]) {
            scratch.append(path, &bytes[cuts[round]..cuts[round + 1]]);
        }
        scratch.ok(&["ingest"]);
    }
    files.iter().for_each(|(path, ..)| drop(fs::remove_file(path)));
    let found = rows(&scratch, EVERYTHING);
    let only_in =
        |one: &[String], other: &[String]| one.iter().filter(|row| !other.contains(row)).cloned().collect::<Vec<_>>();
    assert_eq!(only_in(&found, &expected), only_in(&expected, &found));
    assert_eq!(found.len(), expected.len());
    found
}

/// A home with logs of every format, whose lines depend on earlier ones in every way that they can.
pub(super) fn busy_home() -> Scratch {
    let whole = Scratch::new();
    for index in 0..6 {
        let id = |name: &str| format!("{name}{index}");
        let mut lead = Transcript::lead(&id("s"), "/p/café", index * 1000);
        lead.says("½ ✓").answers(&id("m"), 1).answers(&id("m"), 90).runs("npm test", Some("PRIVATE output"));
        lead.launches(&id("bg")).child(&id("bg"), "go").answers(&id("c"), 5).answers(&id("c"), 50).save(&whole);
        let mut inline = lead.dispatches(&id("t"), "inline").child("x", &format!("PRIVATE t{index}"));
        lead.lines.extend(
            inline.answers(&id("i"), 3).answers(&id("j"), 4).lines.drain(..).map(|line| line.without("agentId")),
        );
        lead.gets(&id("t"), json!({})).says(&notification(&id("bg"), "completed")).save(&whole);

        let mut rollout = Rollout::new(&id("r"), "/p", index * 1000, json!({}));
        rollout.turn(&id("turn")).spends([100, 20, 1]).spends([200, 20, 2]);
        rollout
            .calls(&id("spawn"), "spawn_agent", json!({}))
            .gets(&id("spawn"), json!({"agent_id": id("k")}))
            .save(&whole);
        rollout
            .child(&id("k"), json!({}))
            .replays(&rollout)
            .turn(&id("own"))
            .spends([50, 0, 3])
            .completes()
            .save(&whole);

        let (began, ended) = (start("a", "/p", index * 60), finish("a", "", index * 60 + 10, 0).without("project"));
        let twins = [began.clone(), began, violation("a", index * 60 + 10, 0.9), ended.clone(), ended];
        whole.append(LOG, jsonl(&twins) + "{\"torn\":\"\n");
    }
    whole
}

#[test]
fn logs_of_every_format_may_arrive_in_pieces() {
    let found = assert_pieces_add_up(&busy_home(), 7);
    let count = |kind: &str| found.iter().filter(|row| row.starts_with(kind)).count();
    assert_eq!(["response", "dispatch", "session", "event", "reject"].map(count), [60, 30, 12, 30, 6]);
}
