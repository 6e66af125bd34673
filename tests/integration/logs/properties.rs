//! Seeded random logs, judged by the program and by plain Rust. Each case is an agent in one log.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use serde_json::json;

use super::lines::yakos::{LOG, finish, refusal, start};
use super::lines::{Edit, ORIGIN, jsonl};
use super::{define, findings, rows, shop};
use crate::scratch::Scratch;

const CASES: usize = 200;

pub fn draw<S: Strategy>(strategy: S, runner: &mut TestRunner) -> S::Value {
    strategy.new_tree(runner).unwrap().current()
}

fn cases<S: Strategy>(case: S) -> impl Iterator<Item = (String, S::Value)> {
    let cases = draw(vec(case, CASES), &mut TestRunner::deterministic());
    cases.into_iter().enumerate().map(|(index, case)| (format!("a{index:03}"), case))
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Run {
    Ok,
    Failed,
    Unfinished,
    Refused,
}

/// The streak that is still going, else the longest.
fn worst_streak(runs: &[(i64, Run)]) -> Option<(&'static str, usize)> {
    let mut runs = runs.to_vec();
    runs.sort_by_key(|(minute, _)| *minute);
    let failures = |part: &[(i64, Run)]| part.iter().filter(|(_, run)| *run == Run::Failed).count();
    let streaks: Vec<usize> = runs.split(|(_, run)| *run == Run::Ok).map(failures).collect();
    let candidates = [("err", *streaks.last()?), ("warn", *streaks.iter().max()?)];
    candidates.into_iter().find(|(_, length)| *length >= 3)
}

#[test]
fn streaks_match_a_plain_count() {
    let scratch = Scratch::new();
    let kind =
        proptest::sample::select(vec![Run::Ok, Run::Failed, Run::Failed, Run::Failed, Run::Unfinished, Run::Refused]);
    let (mut lines, mut expected) = (Vec::new(), Vec::new());
    for (agent, runs) in cases(vec((0..5i64, kind), 0..14)) {
        lines.extend(runs.iter().map(|&(minute, run)| match run {
            Run::Ok => finish(&agent, "/p", minute * 60, 0),
            Run::Failed => finish(&agent, "/p", minute * 60, 1),
            Run::Unfinished => start(&agent, "/p", minute * 60),
            Run::Refused => refusal(&agent, minute * 60).with(json!({"project": "/p"})),
        }));
        expected.extend(worst_streak(&runs).map(|(severity, length)| format!("{agent} {severity} {length}")));
    }
    scratch.write(LOG, jsonl(&lines));
    assert!((CASES / 5..CASES * 4 / 5).contains(&expected.len()));
    let audit = scratch.audit(&["dispatch", "--all-projects"]);
    assert_eq!(findings(&audit, "repeated-failures", &["subject", "severity", "failures"]), expected);
}

#[test]
fn runtime_drift_matches_a_plain_count() {
    const RUNTIMES: [&str; 3] = ["claude", "codex", "agy"];
    let scratch = Scratch::new();
    let (mut lines, mut expected) = (Vec::new(), Vec::new());
    for (agent, (declared, fallback, runs)) in cases((0..3usize, 0..3usize, vec(0..3usize, 0..8))) {
        define(
            &scratch,
            &agent,
            &format!("runtime: {}\nruntime-fallback: [{}]", RUNTIMES[declared], RUNTIMES[fallback]),
        );
        lines.extend(
            runs.iter().map(|run| finish(&agent, shop(&scratch), 0, 0).with(json!({"runtime": RUNTIMES[*run]}))),
        );
        let count = |runtime: usize| runs.iter().filter(|run| **run == runtime).count();
        let ahead: Vec<usize> = (0..3).filter(|runtime| count(*runtime) > count(declared)).collect();
        if runs.len() >= 3 && !ahead.is_empty() {
            expected.push(format!("{agent} {}", if ahead == [fallback] { "info" } else { "warn" }));
        }
    }
    scratch.write(LOG, jsonl(&lines));
    assert!((CASES / 5..CASES * 4 / 5).contains(&expected.len()));
    assert_eq!(findings(&scratch.audit(&["dispatch"]), "wrong-runtime", &["subject", "severity"]), expected);
}

/// Runs overlap, lose either line, and log a duration that is a little off. Their finishes name no
/// project, so the right project shows the right start.
#[test]
fn pairing_finds_the_runs_that_made_the_log() {
    let scratch = Scratch::new();
    let (mut lines, mut expected) = (Vec::new(), Vec::new());
    for (agent, runs) in cases(vec((3..60i64, -2..=2i64, 0..6u8), 1..8)) {
        for (&(duration, error, fate), index) in runs.iter().zip(0..) {
            let (began, project) = (index * 5, format!("/p{index}"));
            let ended = began + duration;
            let (has_start, has_finish) = (fate != 0, fate != 1);
            let finished =
                finish(&agent, "", ended, 0).without("project").with(json!({"duration_s": duration + error}));
            lines.extend(has_start.then(|| (began, start(&agent, &project, began))));
            lines.extend(has_finish.then_some((ended, finished)));
            let start = if has_start { format!("{project} {began}") } else { "- -".into() };
            expected.push(format!("{agent} {start} {}", if has_finish { ended.to_string() } else { "-".into() }));
        }
    }
    lines.sort_by_key(|(second, _)| *second);
    expected.sort();

    // The middle third is read first, so partners arrive early, late and together.
    let thirds: Vec<String> =
        lines.chunks(lines.len().div_ceil(3)).map(|part| jsonl(part.iter().map(|(_, line)| line))).collect();
    scratch.write(LOG, &thirds[1]);
    scratch.ok(&["ingest"]);
    scratch.append(LOG, &thirds[2]);
    scratch.ok(&["ingest"]);
    scratch.write(format!("{LOG}.1"), &thirds[0]);
    let sql = format!(
        "select agent, project, epoch(started_at) - {ORIGIN} as began, epoch(finished_at) - {ORIGIN} as ended from dispatches"
    );
    let mut found = rows(&scratch, &sql);
    found.sort();
    assert_eq!(found, expected);
}
