//! The rule about a lead that does specialists' work, from hook logs and from transcripts.

use serde_json::json;

use super::lines::claude::Transcript;
use super::lines::jsonl;
use super::lines::yakos::{LOG, command, edit, finish};
use super::{define, findings, shop};
use crate::scratch::{Scratch, assert_has};

const RULE: &str = "lead-did-specialist-work";

#[test]
fn commands_and_edits_in_hook_logs_count_and_their_near_misses_do_not() {
    let scratch = Scratch::new();
    scratch.write("~/.yakos-state/audit-patterns.txt", "\u{feff}# ours\r\n\r\nterraform\\s+apply\r\n");
    let commands = [
        ("git -C x commit -m done", Some("commit")),
        ("git push origin main", Some("push")),
        ("cd x && npm install", Some("install")),
        ("python3 -m pip install x", Some("install")),
        ("sudo -u deploy npm ci", Some("install")),
        ("CI=1 cargo build --release", Some("build")),
        ("make -j4 2>&1 | tail", Some("build")),
        ("terraform  apply", Some("listed command")),
        ("git status", None),
        ("git log --grep commit", None),
        ("echo \"git commit\"", None),
        ("git stash push", None),
        ("npm test && make lint", None),
        ("command -v make; yarn -v", None),
        ("make tests/unit", None),
        ("yakos dispatch backend 'npm install, then git commit'", None),
    ];
    let edits = [
        ("lead", "REPO/src/a.ts", Some("edit")),
        ("lead", "src/a.ts", Some("edit")),
        ("backend", "REPO/src/a.ts", None),
        ("lead", "REPO/work/current/decisions.md", None),
        ("lead", "notes/plan.md", None),
        ("lead", "REPO-two/a.ts", None),
        ("lead", "/tmp/a.ts", None),
    ];
    // Each case is a project of its own.
    let mut expected = Vec::new();
    let mut case = |name: &str, file: &str, line: serde_json::Value, kind: Option<&str>| {
        scratch.write(format!("~/agent-control/{name}/.project-path"), format!("/repos/{name}"));
        scratch.write(format!("~/agent-control/{name}/work/{file}.ndjson"), jsonl(&[line]));
        expected.extend(kind.map(|kind| format!("{name} lead {}", json!({kind: 1}))));
    };
    for ((text, kind), index) in commands.into_iter().zip(10..) {
        case(&format!("c{index}"), "current/supervisor-buffer", command("lead", "s", index, text), kind);
    }
    for ((agent, file, kind), index) in edits.into_iter().zip(10..) {
        let line = edit(agent, "s", index, &file.replace("REPO", &format!("/repos/e{index}")));
        case(&format!("e{index}"), "archive/v1/logs/path-log", line, kind);
    }
    case("specialist", "current/supervisor-buffer", command("backend", "s", 0, "git push"), None);

    let mut dispatches = Vec::new();
    for (name, text, agent, second, kind) in [
        ("x-after", "git commit -m a", "maintainer", 600, None),
        ("x-before", "git commit -m b", "release-manager", -600, None),
        ("x-far", "git commit -m c", "maintainer", -7200, Some("commit")),
        ("x-other", "git commit -m d", "backend", -60, Some("commit")),
        ("x-push", "git commit -m e && git push", "maintainer", -60, Some("push")),
    ] {
        case(name, "current/supervisor-buffer", command("lead", "s", 0, text), kind);
        dispatches.push(finish(agent, &format!("/repos/{name}"), second, 0));
    }
    scratch.write(LOG, jsonl(&dispatches));
    let audit = scratch.audit(&["dispatch", "--all-projects"]);
    assert_eq!(findings(&audit, RULE, &["project", "subject", "kinds"]), expected);
}

#[test]
fn a_transcript_is_judged_only_where_there_are_specialists() {
    let scratch = Scratch::new();
    let shop = shop(&scratch);
    let editing = |path: &str| json!({"file_path": path, "new_string": "PRIVATE"});
    let mut lead = Transcript::lead("s", shop, 0);
    lead.runs("git commit -m x", None)
        .runs("git push", Some("The user doesn't want to proceed with this tool use."))
        .runs("npm install", Some("Permission to use Bash has been denied."))
        .runs("cat > notes <<EOF\ncargo build\nEOF", None)
        .uses("Read", editing(&format!("{shop}/a.ts")), None)
        .uses("Write", editing(&format!("{shop}/a.ts")), None)
        .save(&scratch);
    lead.child("a", "go").runs("cargo build", None).save(&scratch);

    // A linked worktree is the repository too, but yakOS's control folder is not.
    scratch.write("~/code/tree/.git", format!("gitdir: {shop}/.git/worktrees/tree\n"));
    scratch.write("~/agent-control/shop/.project-path", shop);
    for (session, folder) in [("tree", "~/code/tree"), ("control", "~/agent-control/shop")] {
        let folder = scratch.path(folder).display().to_string();
        Transcript::lead(session, &folder, 100).uses("Edit", editing(&format!("{folder}/b.md")), None).save(&scratch);
    }

    let alone = scratch.audit(&["dispatch"]);
    assert_has(alone.check(&format!("dispatch/{RULE}")), "the project defines no specialists");
    define(&scratch, "backend", "");
    let audit = scratch.audit(&["dispatch"]);
    assert_eq!(findings(&audit, RULE, &["subject", "kinds"]), [r#"lead {"commit":1,"edit":2}"#]);
}
