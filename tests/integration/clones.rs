//! A project's files may come from a stranger, so they reach nothing outside that project.

use std::fs;
use std::os::unix::fs::symlink;

use duckdb::Connection;
use serde_json::json;

use crate::logs::lines::claude::Transcript;
use crate::logs::lines::jsonl;
use crate::logs::lines::yakos::{LOG, edit, finish};
use crate::logs::rows;
use crate::scratch::{Scratch, assert_has};

const COSTS: &str = "select session_id, project, api_equivalent_usd from model_calls order by 1";
const AS_STORED: [&str; 4] =
    ["gone /old/shop 0.00153", "other ~/code/bank 0.00153", "own ~/code/shop 0.00153", "sibling /old/bank 0.00153"];

/// The project that the program runs in, its former folder, and two projects that are not its business.
fn four_projects() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("~/code/bank/.git/HEAD", "");
    for (session, folder) in
        [("own", "~/code/shop"), ("other", "~/code/bank"), ("gone", "/old/shop"), ("sibling", "/old/bank")]
    {
        Transcript::lead(session, scratch.path(folder).to_str().unwrap(), 0).answers(session, 100).save(&scratch);
    }
    scratch
}

fn stored(scratch: &Scratch, sql: &str) -> Vec<String> {
    let connection = Connection::open(scratch.store()).unwrap();
    let mut query = connection.prepare(sql).unwrap();
    query.query_map([], |row| row.get(0)).unwrap().map(Result::unwrap).collect()
}

#[test]
fn its_aliases_and_prices_shape_its_own_view_and_nothing_else() {
    let scratch = four_projects();
    let config =
        "[aliases]\n'~' = '~/code/shop'\n'/old/*' = '.'\n'/old' = '.'\n'/old/shop' = '.'\n'/old/bank' = '~/code/bank'
        [prices]\nclaude-sonnet-4-5 = { input = 0, output = 1000 }";
    scratch.write(".retrolog.toml", config);
    assert_eq!(rows(&scratch, COSTS), ["gone ~/code/shop 0.1", AS_STORED[1], "own ~/code/shop 0.1", AS_STORED[3]]);
    let ran = scratch.run(&["report", "--week", "last", "--out", "out"]).expect(0);
    assert_has(scratch.read("out/report.md"), "$0.20");
    for why in [
        "~ is no longer honoured, since that folder still exists",
        "one exact folder",
        "another project",
        "config.toml",
    ] {
        assert_has(&ran.stderr, why);
    }

    // DuckDB by itself, a run on all projects and a run elsewhere see none of it.
    let sql = "select distinct format('{} {}', count(distinct project), max(api_equivalent_usd)::decimal(9, 5)) from model_calls";
    assert_eq!(stored(&scratch, sql), ["4 0.00153"]);
    for scope in [&["--all-projects"][..], &["--project", "~/code/bank", "--no-ingest"]] {
        assert_has(scratch.ok(&[&["sql", "--format", "csv", sql], scope].concat()), "4 0.00153");
    }

    let removed = scratch.ok(&["forget", "--project", "~/code/shop", "--yes"]);
    assert_has(&removed, "from these paths:\n  ~/code/shop\n\n");
    fs::remove_file(scratch.path(".retrolog.toml")).unwrap();
    assert_eq!(rows(&scratch, COSTS), [AS_STORED[0], AS_STORED[1], AS_STORED[3]]);
}

#[test]
fn what_an_older_release_stored_of_a_projects_config_is_corrected_without_an_ingest() {
    let scratch = Scratch::new();
    let kept = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/stores/format-6.duckdb.zst");
    fs::write(scratch.store(), zstd::decode_all(fs::File::open(kept).unwrap()).unwrap()).unwrap();
    let projects = stored(&scratch, "select count(distinct project)::varchar from raw.paths");
    let spoil =
        "update raw.paths set project = '/clone'; update raw.prices set input = 0, output = 0, origin = 'config';
        update raw.responses set model = 'anthropic/claude-opus-4.5', price_model = 'claude-opus-4.5'";
    Connection::open(scratch.store()).unwrap().execute_batch(spoil).unwrap();

    let sql = "select (select count(*) from projects where project <> '/clone'),
        (select count(*) from prices where origin = 'config'), bool_and(coalesce(api_equivalent_usd, 0) > 0) from model_calls";
    assert_has(scratch.ok(&["sql", "--no-ingest", "--format", "csv", sql]), &format!("\n{},0,true\n", projects[0]));
}

#[test]
fn its_rules_settings_and_ignores_reach_no_other_project() {
    let scratch = four_projects();
    let rule = |name: &str, sql: &str| {
        scratch
            .write(format!(".retrolog/rules/{name}.sql"), format!("-- title: T\n-- severity: warn\n-- fix: F\n{sql}"));
    };
    let sessions = "select session_id as subject, 'm' as message from";
    rule("whole", &format!("with model_calls as (from model_calls) {sessions} model_calls union {sessions} SESSIONS"));
    rule("files", "select parse_filename(file) as subject, 'm' as message from sources");
    rule("raw", &format!("{sessions} raw.threads"));
    rule("indirect", &format!("{sessions} query_table('raw.threads')"));
    rule("blames", "select '/old/bank' as project, 's' as subject, 'm' as message");
    let failures = (0..4).map(|at| finish("backend", "/old/bank", at * 100, 1));
    scratch.write(LOG, jsonl(&failures.collect::<Vec<_>>()));
    scratch
        .write(".retrolog.toml", "[settings]\nmin_failure_streak = 99\n[[ignore]]\nrule = 'dispatch/*'\nwhy = 'Quiet'");

    for scope in [&[][..], &["--all-projects"]] {
        let audit = scratch.audit(scope);
        assert_eq!((audit.subjects("custom/whole"), audit.subjects("custom/files")), (vec!["own"], vec!["own.jsonl"]));
        ["raw", "indirect"]
            .iter()
            .for_each(|name| assert_has(&audit.check(&format!("custom/{name}"))["reason"], "public tables"));
        assert_eq!(audit.findings("custom/blames")[0]["project"], json!(scratch.project));
        assert_eq!(audit.subjects("dispatch/repeated-failures").len(), scope.len());
    }
}

#[test]
fn its_links_work_inside_it_and_lead_nowhere_else() {
    let scratch = Scratch::new();
    let agent = "---\nname: wqoutside\nmodel: wqoutside\n---\n";
    let outside = [
        (".retrolog.toml", "wqoutside = 1".to_owned()),
        (
            ".retrolog/rules/r.sql",
            "-- title: wqoutside\n-- severity: warn\n-- fix: F\nselect 1 as subject, 1 as message".into(),
        ),
        (".claude/agents/a.md", agent.into()),
        (".claude/agents/more/b.md", agent.into()),
        (".yakos.yml", "default-fallback: [wqoutside]".into()),
        (
            "docs/context/skill-receipts.jsonl",
            jsonl(&[json!({"skill": "wqoutside", "timestamp": "2026-12-15T10:00:00Z"})]),
        ),
        ("work/current/logs/path-log.ndjson", jsonl(&[edit("lead", "s", 0, "wqoutside.rs")])),
        ("skills-manifest.json", json!({"skills": ["wqoutside"]}).to_string()),
        ("CLAUDE.md", "## wqoutside".into()),
    ];
    for (path, text) in &outside {
        scratch.write(format!("~/private/{path}"), text);
        let linked = path.strip_suffix("/b.md").or(path.strip_suffix("/logs/path-log.ndjson")).unwrap_or(path);
        fs::create_dir_all(scratch.path(linked).parent().unwrap()).unwrap();
        symlink(scratch.path(format!("~/private/{linked}")), scratch.path(linked)).unwrap();
    }
    scratch.write("team/inside.md", "---\nname: inside\n---\n");
    symlink("../../team/inside.md", scratch.path(".claude/agents/inside.md")).unwrap();

    let private = scratch.snapshot("~/private");
    symlink(scratch.path("~/private"), scratch.path("retrolog-report")).unwrap();
    assert_has(scratch.run(&["report"]).expect(2).stderr, "leads out of the project");
    assert!(scratch.snapshot("~/private") == private);

    fs::remove_file(scratch.path("retrolog-report")).unwrap();
    symlink("team", scratch.path("retrolog-report")).unwrap();
    let ran = scratch.run(&["report", "--week", "last"]);
    for link in [".retrolog.toml", "r.sql", "a.md", "more", "skill-receipts.jsonl", "path-log.ndjson"] {
        assert_has(&ran.stderr, &format!("{link} leads out of the project"));
    }
    let report = scratch.read("team/shop-2026-W51/report.json");
    assert!(![report, ran.stdout, ran.stderr].iter().any(|text| text.contains("wqoutside")));
    assert!(memchr::memmem::find(&fs::read(scratch.store()).unwrap(), b"wqoutside").is_none());
    assert_eq!(rows(&scratch, "select agent from agents"), ["inside"]);

    // None of this troubles a run on another project.
    scratch.write("~/code/bank/.git/HEAD", "");
    scratch.write(LOG, jsonl(&[finish("a", scratch.project.to_str().unwrap(), 0, 0)]));
    assert!(!scratch.run(&["cost", "--project", "~/code/bank"]).expect(0).stderr.contains("leads out"));
}
