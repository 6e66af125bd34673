//! The rules about dispatches, each with hits and near misses.

use serde_json::{Value, json};

use super::lines::yakos::{LOG, finish, refusal, spawn, start, violation};
use super::lines::{Edit, at, jsonl};
use super::{define, findings, shop};
use crate::scratch::{Scratch, assert_has};

const DAY: i64 = 86_400;

/// A start and a finish for each value of `key`.
fn runs(agent: &str, project: &str, key: &str, values: &str) -> Vec<Value> {
    let run = |(value, second): (&str, i64)| {
        [start(agent, project, second), finish(agent, project, second + 10, 0)]
            .map(|line| line.with(json!({key: value})))
    };
    values.split(' ').zip((0..).step_by(60)).flat_map(run).collect()
}

#[test]
fn wrong_runtime_counts_finishes_against_the_frontmatter() {
    let scratch = Scratch::new();
    let shop = shop(&scratch);
    let mut lines = Vec::new();
    for (agent, keys, runtimes) in [
        ("drifted", "runtime: claude", "codex codex claude"),
        ("plurality", "runtime: claude # as ever", "codex codex agy claude"),
        ("fallback", "runtime: codex\nruntime-fallback: [claude]", "claude claude claude"),
        ("project-fallback", "runtime: codex", "gemini gemini gemini"),
        ("two-runs", "runtime: claude", "codex codex"),
        ("tie", "runtime: claude", "claude codex claude codex"),
        ("scattered", "runtime: claude", "claude codex agy"),
        ("as-declared", "runtime: codex", "codex codex codex"),
        ("undeclared", "", "codex codex claude"),
    ] {
        define(&scratch, agent, keys);
        lines.extend(runs(agent, shop, "runtime", runtimes));
        // Lines that are no finishes count for nothing, whether or not they name a runtime.
        let gateway = json!({"type": "gateway_request", "ts": at(1), "status": 200});
        lines.extend([refusal(agent, 1), gateway, start(agent, shop, 900).with(json!({"runtime": "codex"}))]);
    }
    scratch.write(".yakos.yml", "default-fallback: [gemini]\n");
    // A project's agent beats the framework's, which serves for the rest.
    scratch.write("~/.yakos", scratch.path("~/yakos").to_str().unwrap());
    for agent in ["as-declared", "framework"] {
        scratch.write(format!("~/yakos/lib/agents/{agent}.md"), "---\nruntime: agy\n---\n");
    }
    lines.extend(runs("framework", shop, "runtime", "claude claude claude"));
    lines.extend(runs("two-runs", "/far/other", "runtime", "codex codex"));
    scratch.write(LOG, jsonl(&lines));

    let audit = scratch.audit(&["dispatch", "--all-projects"]);
    let expected = [
        "drifted warn codex 2 3",
        "fallback info claude 3 3",
        "framework warn claude 3 3",
        "plurality warn codex 2 4",
        "project-fallback info gemini 3 3",
    ];
    assert_eq!(findings(&audit, "wrong-runtime", &["subject", "severity", "usual", "usual_runs", "runs"]), expected);
}

#[test]
fn wrong_model_compares_families_on_claude_runtimes() {
    let scratch = Scratch::new();
    let shop = shop(&scratch);
    let mut lines = Vec::new();
    for (agent, declared, models) in [
        ("dearer", "haiku", "opus claude-opus-4-5 haiku"),
        ("by-alias", "best", "sonnet sonnet sonnet"),
        ("same-family", "balanced", "sonnet claude-sonnet-4-5-20250929 sonnet"),
        ("half", "haiku", "opus haiku opus haiku"),
        ("two-runs", "haiku", "opus opus"),
        ("inherits", "inherit", "opus opus opus"),
    ] {
        define(&scratch, agent, &format!("model: {declared}"));
        lines.extend(runs(agent, shop, "model", models));
    }
    define(&scratch, "on-codex", "model: opus");
    lines.extend(
        runs("on-codex", shop, "runtime", "codex codex codex")
            .into_iter()
            .map(|line| line.with(json!({"model": "sonnet"}))),
    );
    scratch.write(LOG, jsonl(&lines));
    let audit = scratch.audit(&["dispatch"]);
    assert_eq!(
        findings(&audit, "wrong-model", &["subject", "declared", "usual"]),
        ["by-alias opus sonnet", "dearer haiku opus"]
    );
}

#[test]
fn a_budget_violation_is_found_with_or_without_its_event_and_counts_once() {
    let scratch = Scratch::new();
    let spent = |agent, second, usd: f64| {
        finish(agent, shop(&scratch), second, 0).with(json!({"usage": {"total_cost_usd": usd}}))
    };
    for agent in ["both", "go", "at-cap", "subscribed", "unknown-cost", "parallel"] {
        define(&scratch, agent, "max-cost-per-task: 0.50");
    }
    let lines = [
        violation("both", 10, 0.8),
        spent("both", 10, 0.8),
        violation("disagrees", 20, 0.62),
        spent("disagrees", 20, 0.21),
        spent("go", 30, 0.51),
        spent("go", 40, 2.0),
        spent("at-cap", 50, 0.5),
        spent("subscribed", 60, 3.0).with(json!({"billing": "subscription", "api_equivalent_usd": 3.0})),
        finish("unknown-cost", shop(&scratch), 70, 0),
        spent("no-cap", 80, 99.0),
        violation("parallel", 90, 0.7),
        violation("parallel", 90, 0.7),
        spent("parallel", 90, 0.7),
        spent("parallel", 90, 0.7),
    ];
    scratch.write(LOG, jsonl(&lines));
    let audit = scratch.audit(&["dispatch"]);
    let expected =
        ["both err 1 0.8", "disagrees err 1 0.62", "go err 2 2", "parallel err 2 0.7", "subscribed info 1 3"];
    assert_eq!(findings(&audit, "budget-violation", &["subject", "severity", "dispatches", "worst_usd"]), expected);
    assert_eq!(audit.status, 1);
}

#[test]
fn only_a_success_ends_a_streak_of_failures() {
    let scratch = Scratch::new();
    let shop = shop(&scratch);
    let mut lines = Vec::new();
    for (agent, step, history) in [
        ("broken", 60, "oxxx"),
        ("recovered", 60, "xxxxo"),
        ("two-and-two", 60, "xxoxx"),
        ("bash-starts", 60, "sxsxs"),
        ("go-starts", 60, "xgxgrx"),
        ("same-second", 0, "oxxx"),
        ("same-second-broken", 0, "xxox"),
        ("logged-backwards", -60, "oxxx"),
    ] {
        lines.extend(history.chars().zip(0..).map(|(kind, index)| {
            match kind {
                'o' => finish(agent, shop, index * step, 0),
                'x' => finish(agent, shop, index * step, 1 + index % 2)
                    .with(json!({"stderr_tail": format!("trace\nfault {index}")})),
                's' => start(agent, shop, index * step),
                'g' => start(agent, shop, index * step).with(json!({"exit_code": 0})),
                _ => refusal(agent, index * step).with(json!({"project": shop})),
            }
        }));
    }
    // One name in two projects is two agents.
    lines.extend([finish("shared", shop, 0, 1), finish("shared", "/far/other", 1, 1), finish("shared", shop, 2, 1)]);
    scratch.write(LOG, jsonl(&lines));

    let audit = scratch.audit(&["dispatch", "--all-projects"]);
    let expected =
        ["broken err 3", "go-starts err 3", "logged-backwards warn 3", "recovered warn 4", "same-second err 3"];
    assert_eq!(findings(&audit, "repeated-failures", &["subject", "severity", "failures"]), expected);
    assert_eq!(
        findings(&audit, "repeated-failures", &["message", "line"])[0],
        "broken failed 3 times in a row on 15 Dec (exit 1, 2), and has not succeeded since. Last error: `fault 3` 4"
    );
}

#[test]
fn unused_agents_unfinished_runs_and_unreadable_lines_are_found() {
    let scratch = Scratch::new();
    let shop = shop(&scratch);
    for (stem, keys) in [
        ("idle", ""),
        ("long-ago", ""),
        ("elsewhere", ""),
        ("team/nested", "name: nested-idle"),
        ("by-stem", "id: other-id"),
        ("file-one", "id: by-id"),
        ("team/file-two", "name: By-Name"),
        ("in-session", ""),
        ("README", ""),
        ("lead-template", ""),
        ("captain", "role: orchestrator"),
        ("skipper", "extends: lead-template"),
    ] {
        define(&scratch, stem, keys);
    }
    let mut lines = ["by-stem", "by-id", "by-name"].map(|agent| finish(agent, shop, 0, 0)).to_vec();
    lines.extend([finish("long-ago", shop, -40 * DAY, 0), finish("elsewhere", "/far/other", 0, 0)]);
    lines.extend([start("lost", shop, 0), start("lost", shop, 60), start("running", shop, 6 * DAY - 7200)]);
    scratch.write(LOG, jsonl(&lines[..1]) + "{\"type\":\"dispatch_fin\n" + &jsonl(&lines[1..]));
    scratch.write("work/current/logs/team-lifecycle.ndjson", jsonl(&[spawn("yakos:in-session", "s", 0)]));

    let audit = scratch.audit(&["dispatch"]);
    assert_eq!(audit.subjects("dispatch/unused-agent"), ["elsewhere", "idle", "long-ago", "nested-idle"]);
    assert_eq!(findings(&audit, "unfinished", &["subject", "dispatches"]), ["lost 2"]);
    assert_eq!(findings(&audit, "unreadable-lines", &["line", "lines"]), ["2 1"]);
    assert_has(audit.subjects("dispatch/unreadable-lines")[0], ".yakos-state/dispatch-log.ndjson");
    assert!(audit.json["findings"].as_array().unwrap().iter().all(|finding| finding["fix"].is_string()));

    let quiet = scratch.audit(&["dispatch", "--week", "2026-W49"]);
    for check in
        quiet.json["checks"].as_array().unwrap().iter().filter(|check| check["rule"] != "dispatch/unreadable-lines")
    {
        assert_eq!(check["status"], "n/a", "{check}");
    }
    assert_eq!(quiet.subjects("dispatch/unreadable-lines"), [""; 0]);
}
