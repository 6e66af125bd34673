//! An audit of an excluded project prints its findings, and the store keeps nothing of it.

use super::*;
use crate::scratch::assert_has;

const CONFIG: &str = "~/.config/retrolog/config.toml";

/// The project `shop` has an agent, a broken import, a stray note and a server. Only `other` has logs.
fn excluded_shop() -> Scratch {
    let scratch = Scratch::new();
    scratch.write(CONFIG, "exclude_projects = ['~/code/shop']");
    scratch.write(".claude/agents/hush-agent.md", "---\nname: hush-agent\n---\nWorks.");
    scratch.write("CLAUDE.md", "See @docs/hush-import.md\n");
    scratch.write("memory/MEMORY.md", "- [Gone](hush-note.md)\n");
    scratch.write(".mcp.json", json!({"mcpServers": {"hush-server": {"command": "hush-program"}}}).to_string());
    scratch.write(
        ".retrolog/rules/agents.sql",
        "-- title: Agents\n-- severity: info\n-- fix: None.\nselect agent as subject, 'is here' as message from agents",
    );
    scratch.write("~/code/other/.git/HEAD", "ref: refs/heads/main");
    scratch.write(DISPATCH_LOG, dispatch(&scratch.path("~/code/other"), 0, "elsewhere"));
    scratch
}

#[track_caller]
fn assert_holds_nothing(store: &Path) {
    for words in ["hush", "code/shop"] {
        assert_eq!(tables_holding(store, words), [""; 0], "{words}");
        assert!(!has_bytes(store, words), "{words}");
    }
    let counts = "select count(*)::varchar from raw.runs union all select count(*)::varchar from raw.checks";
    assert_eq!(texts(&connect(store), counts), ["0", "0"]);
}

#[test]
fn audits_and_reports_show_their_findings_and_record_nothing() {
    let scratch = excluded_shop();
    for scope in [&[][..], &["--all-projects"]] {
        let audit = scratch.audit(scope);
        assert_eq!(audit.subjects("memory/dangling"), ["hush-note.md"]);
        assert_eq!(audit.subjects("custom/agents"), ["hush-agent"]);
        scratch.ok(&[&["report", "--out", "out"], scope].concat());
        assert_has(scratch.read("out/report.md"), "hush-note.md");
    }
    let probed = scratch.run(&["audit", "tools", "--probe", "--trust-project", "--format", "markdown"]);
    assert_has(probed.stdout, "hush-server");
    assert_holds_nothing(&scratch.store());
    assert_eq!(scratch.query("select count(*) from dispatches"), ["1"]);

    scratch.audit(&["--project", "../other"]);
    assert_eq!(scratch.query("select count(*) from runs"), ["1"], "another project's audit is recorded");
}

#[test]
fn a_teams_copy_holds_nothing_of_it_either() {
    let (scratch, folder) = (excluded_shop(), tempfile::tempdir().unwrap());
    let team = folder.path().to_str().unwrap();
    scratch.ok(&["share", team, "--as", "ann", "--project", "../other"]);
    assert_eq!(scratch.audit(&["--team", team]).subjects("memory/dangling"), ["hush-note.md"]);
    let copy = store_files(&scratch).into_iter().find(|name| name.contains(".team-")).unwrap();
    assert_holds_nothing(&scratch.root.join(copy));
}

#[test]
fn rows_from_before_the_exclusion_give_findings_that_are_not_kept() {
    let scratch = excluded_shop();
    let config = scratch.read(CONFIG);
    scratch.write(CONFIG, "");
    scratch.append(DISPATCH_LOG, dispatches(&scratch, 1..4));
    scratch.ok(&["ingest"]);
    scratch.write(CONFIG, config);
    let mut elsewhere = scratch.command(&["audit", "--all-projects"]);
    let ran = Ran::from(elsewhere.current_dir(scratch.path("~/code/other")).output().unwrap());
    assert_has(ran.expect(1).stdout, "backend failed 3 times in a row");
    let kept = "select (select count(*) from runs), (select count(*) from findings where project like '%shop')";
    assert_eq!(scratch.query(kept), ["1,0"]);
    assert_eq!(tables_holding(&scratch.store(), "hush-note"), [""; 0]);
}

#[test]
fn the_library_goes_back_to_the_store_after_such_an_audit() {
    let scratch = excluded_shop();
    let options = retrolog::Options::new().home(&scratch.home).db(scratch.store());
    let mut store = retrolog::Store::open(options.project(scratch.project.to_str().unwrap())).unwrap();
    assert_eq!(store.audit(&["memory"]).unwrap().findings[0].subject, "hush-note.md");
    store.ingest().unwrap();
    drop(store);
    assert_holds_nothing(&scratch.store());
    assert_eq!(texts(&connect(&scratch.store()), "select agent from dispatches"), ["backend"]);
}
