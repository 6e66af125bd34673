//! A store that an earlier release wrote from the public transcripts, opened by this one.

use std::fs::File;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::process::Command;

use duckdb::{Connection, params};
use xxhash_rust::xxh3::xxh3_64;

use super::{reference_data, with_transcripts};
use crate::logs::rows;
use crate::scratch::Scratch;

const TABLES: &[&str] =
    &["model_calls", "tool_calls", "dispatches", "sessions", "usage", "session_events", "offered_tools", "rate_limits"];

const RELEASES: [&str; 2] = ["5a1a8b3", "d1e39a6"];

fn unpack_store(scratch: &Scratch, release: &str) {
    let packed = reference_data().join(format!("stores/{release}.duckdb.xz"));
    assert!(
        Command::new("xz")
            .arg("-dc")
            .arg(packed)
            .stdout(File::create(scratch.store()).unwrap())
            .status()
            .unwrap()
            .success()
    );
}

/// Every row from a transcript, without the file's name. Sums of dollars differ in their last digits from run to run.
fn transcript_rows(scratch: &Scratch) -> Vec<String> {
    let of_table = |table: &&str| {
        format!(
            "select '{table} ' || to_json(one)::varchar
             from (select columns(lambda name: name <> 'file' and name not like '%usd'), {} from {table} where source <> 'yakos') as one",
            if ["model_calls", "dispatches", "sessions", "usage"].contains(table) { "round(api_equivalent_usd, 9)" } else { "0" }
        )
    };
    rows(scratch, &format!("{} order by all", TABLES.iter().map(of_table).collect::<Vec<_>>().join(" union all ")))
}

/// Makes the store remember its files in this home, as if it had been written there.
fn rehome(scratch: &Scratch) {
    let store = Connection::open(scratch.store()).unwrap();
    let mut listing = store.prepare("select file from raw.sources").unwrap();
    let files: Vec<String> = listing.query_map([], |row| row.get(0)).unwrap().map(Result::unwrap).collect();
    for file in files {
        let here: PathBuf = scratch.home.join(file.split_once("/home/").unwrap().1);
        let values = params![here.to_str(), xxh3_64(here.as_os_str().as_bytes()), file];
        store.execute("update raw.sources set file = ?, file_hash = ? where file = ?", values).unwrap();
    }
}

#[test]
#[ignore = "needs RETROLOG_REFERENCE_DATA and xz"]
fn a_released_store_ends_with_the_rows_of_a_new_one_whether_or_not_its_home_has_moved() {
    let data = reference_data();
    let expected = transcript_rows(&with_transcripts(&data));
    assert!(expected.len() > 1000);
    for (release, has_moved) in RELEASES.iter().flat_map(|release| [(release, false), (release, true)]) {
        let scratch = with_transcripts(&data);
        unpack_store(&scratch, release);
        if !has_moved {
            rehome(&scratch);
        }
        let found = transcript_rows(&scratch);
        let only_in = |one: &[String], other: &[String]| -> Vec<String> {
            one.iter().filter(|row| !other.contains(row)).take(5).cloned().collect()
        };
        assert_eq!(only_in(&found, &expected), only_in(&expected, &found), "{release}, moved: {has_moved}");
        assert_eq!(found.len(), expected.len());
        // The store's yakOS log is not among the files, so its rows must simply stay.
        let sql = "select count(*), count(distinct dispatch_id) from events";
        assert_eq!(rows(&scratch, sql), ["800 400"]);
    }
}

#[test]
#[ignore = "needs RETROLOG_REFERENCE_DATA and xz"]
fn nothing_comes_back_of_the_transcripts_that_the_first_release_forgot() {
    let scratch = with_transcripts(&reference_data());
    unpack_store(&scratch, RELEASES[0]);
    let store = Connection::open(scratch.store()).unwrap();
    for table in ["threads", "responses", "tool_uses", "tool_results", "endings"] {
        store
            .execute_batch(&format!("insert into raw.forgotten select key from raw.{table}; delete from raw.{table}"))
            .unwrap();
    }
    store.execute_batch("update raw.sources set file = null, parser_state = null where format <> 'yakos'").unwrap();
    drop(store);
    assert_eq!(transcript_rows(&scratch), [""; 0]);
    assert_eq!(rows(&scratch, "select distinct format from sources"), ["yakos"]);
}

#[test]
#[ignore = "needs RETROLOG_REFERENCE_DATA and xz"]
fn a_released_team_folder_keeps_its_rows_and_loses_its_error_text_in_the_next_share() {
    let scratch = Scratch::new();
    let packed = reference_data().join("stores/d1e39a6.team.tar.xz");
    assert!(Command::new("tar").arg("-xJf").arg(packed).current_dir(&scratch.project).status().unwrap().success());
    let counts: Vec<String> = TABLES.iter().map(|table| format!("(select count(*) from {table})")).collect();
    let sql = format!(
        "select {}, count(error_signature), count(distinct error_signature) from tool_calls",
        counts.join(", ")
    );
    let seen = || scratch.ok(&["sql", "--format", "csv", "--team", "team", &sql]);
    let texts = || rows(&scratch, "select count(error_signature) from 'team/person=ann/*/tool_calls/*/*.parquet'");
    let before = seen();
    assert_ne!(texts(), ["0"]);
    scratch.ok(&["share", "team", "--as", "ann", "--machine", "a8c205a406a7b0ae", "--all-projects"]);
    assert_eq!((seen(), texts()), (before, vec!["0".into()]));
}
