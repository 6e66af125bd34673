//! The saved queries, and every query in the docs.

use std::fs;
use std::path::{Path, PathBuf};

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag, TagEnd};
use retrolog::{Options, Store};
use serde_json::{Value, json};

use crate::scratch::{NOW, Scratch, assert_has};
use crate::sql::{DISPATCH_LOG, finished};

fn files_in(folder: &str, extension: &str) -> Vec<PathBuf> {
    let entries = Path::new(env!("CARGO_MANIFEST_DIR")).join(folder).read_dir().unwrap();
    entries
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.extension().is_some_and(|ours| ours == extension))
        .collect()
}

/// Runs the demo, and returns its home and its store.
fn demo(scratch: &Scratch) -> (PathBuf, PathBuf) {
    let mut command = scratch.command(&["demo", "--out", "demo"]);
    assert!(command.output().unwrap().status.success());
    let store = scratch.snapshot(&scratch.root).into_iter().map(|(path, _)| path);
    let store = store.into_iter().find(|path| path.extension().is_some_and(|extension| extension == "duckdb")).unwrap();
    (scratch.path("demo/home"), store)
}

#[test]
fn every_saved_query_is_listed_and_has_an_answer_in_the_sample() {
    let scratch = Scratch::new();
    let listed: Vec<Value> = serde_json::from_str(&scratch.ok(&["sql", "--saved", "--format", "json"])).unwrap();
    let files = files_in("queries/saved", "sql");
    assert!(listed.len() == files.len() && listed.len() >= 12);
    assert!(listed.iter().all(|query| query["about"].as_str().unwrap().ends_with('.')), "{listed:?}");
    assert_has(scratch.run(&["sql", "--saved", "retrys"]).expect(2).stderr, "did you mean retries?");

    let (home, store) = demo(&scratch);
    let mut store = Store::open(Options::new().home(home).db(store).tz("UTC").now(NOW)).unwrap();
    for file in files {
        let frame = store.sql(&fs::read_to_string(&file).unwrap()).unwrap_or_else(|error| panic!("{file:?}: {error}"));
        assert!(frame.height() > 0, "{file:?} has no rows");
    }
}

fn sql_blocks(page: &str) -> Vec<String> {
    let mut events = Parser::new(page);
    let mut blocks = Vec::new();
    while let Some(event) = events.next() {
        if matches!(event, Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(language))) if &*language == "sql") {
            let inside = events.by_ref().take_while(|event| *event != Event::End(TagEnd::CodeBlock));
            blocks.push(
                inside
                    .filter_map(|event| if let Event::Text(text) = event { Some(text.into_string()) } else { None })
                    .collect(),
            );
        }
    }
    blocks
}

#[test]
fn every_query_in_the_docs_runs_on_the_sample() {
    let scratch = Scratch::new();
    let (home, store) = demo(&scratch);
    let on_sample = ["--no-ingest", "--home", home.to_str().unwrap(), "--db", store.to_str().unwrap()];
    scratch.ok(&[&["export", "lake"], &on_sample[..]].concat());
    let mut count = 0;
    for page in [files_in(".", "md"), files_in("docs", "md")].concat() {
        for sql in sql_blocks(&fs::read_to_string(&page).unwrap()) {
            let ran = scratch.run(&[&["sql", &sql], &on_sample[..]].concat());
            assert_eq!(ran.status, 0, "{page:?}:\n{sql}\n{}", ran.stderr);
            count += 1;
        }
    }
    assert!(count >= 3, "only {count} queries were found");
}

#[test]
fn saved_queries_count_what_they_say() {
    let scratch = Scratch::new();
    let usage = json!({"input_tokens": 10, "output_tokens": 20, "cache_read": 300, "cache_creation": 70, "total_cost_usd": 0.25});
    let run = |time: &str, exit_code: i32| {
        finished(&scratch, &format!("2026-12-{time}:00Z"), "backend", json!({"exit_code": exit_code, "usage": usage}))
    };
    // The first failure is retried after ten minutes, and the second not until the next day.
    let runs = [run("15T10:00", 1), run("15T10:10", 0), run("15T12:00", 1), run("15T23:30", 0), run("01T10:00", 0)];
    scratch.write(DISPATCH_LOG, runs.concat());
    let saved =
        |name| scratch.ok(&["sql", "--saved", name, "--format", "csv", "--week", "last", "--tz", "Europe/Berlin"]);
    assert_eq!(
        saved("usage-daily"),
        "day,input_tokens,output_tokens,cache_read_tokens,cache_write_tokens,total_tokens,cost_usd,api_equivalent_usd,is_lower_bound\n\
         2026-12-15,30,60,900,210,1200,0.75,,false\n2026-12-16,10,20,300,70,400,0.25,,false\n"
    );
    assert_has(saved("retries"), "\nbackend,2,1,1,600.0\n");
    assert_has(saved("flakiest-agents"), "\nbackend,4,2,50.0,3,100.0\n");
    assert_has(saved("cache-hit-rate"), "\nbackend,1520,1200,78.9\n");
}
