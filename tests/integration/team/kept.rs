//! A team folder of every released layout can still be read. docs/team.md says how its fixture is made.

use std::fs;
use std::path::{Path, PathBuf};

use crate::scratch::Scratch;

const LAYOUT: u32 = 2;

/// Something of every table. The reader's prices may change, so no price is in it.
const HOLDINGS: &str = "
    select person, project, source, count(*), sum(context_tokens), sum(output_tokens), count(distinct branch) from model_calls group by all order by all;
    select kind, outcome, count(*), sum(result_bytes), count(relative_path), count(error_signature), count(task) from tool_calls group by all order by all;
    select source, outcome, count(*), round(sum(cost_usd), 4), sum(duration_s) from dispatches group by all order by all;
    select (select count(*) from sessions), (select count(*) from session_events), (select count(*) from offered_tools),
        (select count(*) from rate_limits), (select count(*) from events)";

fn fixture(layout: u32) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/fixtures/teams/layout-{layout}"))
}

fn holdings(folder: &Path) -> String {
    let rows = Scratch::new().ok(&["sql", "--format", "csv", "--team", folder.to_str().unwrap(), HOLDINGS]);
    // The headings are DuckDB's to word.
    rows.lines().filter(|line| !line.contains("count_star()")).flat_map(|line| [line, "\n"]).collect()
}

#[test]
fn a_folder_of_each_layout_gives_what_it_gave_when_it_was_written() {
    for layout in 1..=LAYOUT {
        assert_eq!(holdings(&fixture(layout)), fs::read_to_string(fixture(layout).with_extension("csv")).unwrap());
    }
}

#[test]
fn what_is_shared_today_has_the_layout_and_every_column_of_its_fixture() {
    let scratch = Scratch::new();
    share_the_sample(&scratch, &scratch.path("today"));
    let columns = |folder: &Path| {
        let files = format!("parquet_schema('{}/*/*/*/*/*.parquet')", folder.display());
        scratch.query(&format!("select distinct string_split(file_name, '/')[-3], name, duckdb_type from {files} where type is not null order by all"))
    };
    let today = columns(&scratch.path("today"));
    assert_eq!(
        columns(&fixture(LAYOUT)).into_iter().filter(|column| !today.contains(column)).collect::<Vec<_>>(),
        [""; 0]
    );
    assert!(scratch.read("today/person=sample/machine=1/_manifest.json").contains(&format!("\"layout\": {LAYOUT},")));
}

fn share_the_sample(scratch: &Scratch, folder: &Path) {
    scratch.ok(&["demo", "--out", "demo"]);
    let home = ["--home", "demo/home", "--all-projects"];
    scratch.ok(&[&["forget", "--before", "2026-12-14", "--yes"], &home[..2]].concat());
    scratch.ok(&[&["share", folder.to_str().unwrap(), "--as", "sample", "--machine", "1"], &home[..]].concat());
}

#[test]
#[ignore = "writes into the repository; run by `make team-fixture`"]
fn write_the_team_fixture() {
    assert!(!fixture(LAYOUT).exists(), "a released fixture is never rewritten");
    share_the_sample(&Scratch::new(), &fixture(LAYOUT));
    fs::write(fixture(LAYOUT).with_extension("csv"), holdings(&fixture(LAYOUT))).unwrap();
}
