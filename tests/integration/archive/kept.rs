//! Stores that earlier releases wrote: every later release must open them and find their rows.

use std::path::PathBuf;

use super::*;
use crate::scratch::assert_has;

/// What is checked of a kept store. It reads only the public contract, and must never change.
const SUMMARY: &str = "
    select 'dispatches ' || source || ' ' || coalesce(outcome, '') as subject, count(*) as rows,
        concat_ws(' ', sum(duration_s)::bigint, sum(output_tokens), round(sum(cost_usd), 2), max(project), epoch(max(finished_at))::bigint) as facts
    from dispatches group by all
    union all select 'model_calls', count(*), concat_ws(' ', sum(input_tokens), sum(cache_read_tokens), max(model)) from model_calls
    union all select 'tool_calls', count(*), concat_ws(' ', max(tool), max(agent)) from tool_calls
    union all select 'sessions', count(*), max(project) from sessions
    union all select 'events', count(*), max(type) from events
    union all select 'receipts', count(*), max(skill) from receipts
    union all select 'agents', count(*), max(agent) from agents
    union all select 'anchors', count(*), max(anchor) from anchors
    union all select 'probes', count(*), max(tool) from probes
    union all select 'runs', count(*), null from runs
    union all select 'checks', count(*), max(rule) from checks
    union all select 'findings', count(*), max(message) from findings
    union all select 'sources', count(*), max(file) from sources
    union all select 'rejects', count(*), max(reason) from rejects
    order by subject";

const COLUMNS: &str = "select concat_ws(' ', schema_name, table_name, column_name, data_type) from duckdb_columns()
    semi join duckdb_tables() using (table_oid) order by schema_name, table_name, column_index";

fn in_checkout(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

fn migrations() -> Vec<PathBuf> {
    let mut files: Vec<_> =
        in_checkout("queries/schema").read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    files.sort();
    files
}

fn fixture(format: usize, extension: &str) -> PathBuf {
    in_checkout(&format!("tests/fixtures/stores/format-{format}.{extension}"))
}

fn summary(scratch: &Scratch) -> String {
    scratch.ok(&["sql", "--no-ingest", "--format", "csv", SUMMARY])
}

/// Runs the demo, and returns its store and its home.
pub(super) fn demo_store(scratch: &Scratch) -> (PathBuf, PathBuf) {
    let out = scratch.path("~/demo");
    scratch.ok(&["demo", "--out", out.to_str().unwrap()]);
    let mut files = walkdir::WalkDir::new(&out).into_iter().flatten();
    (files.find(|file| file.file_name() == "retrolog.duckdb").unwrap().into_path(), out.join("home"))
}

#[test]
fn every_kept_store_opens_with_its_contents() {
    let current = migrations().len();
    assert!(fixture(current, "duckdb.zst").exists(), "format {current} has no kept store; run `make store-fixture`");
    let fresh = Scratch::new();
    fresh.ok(&["ingest"]);
    for format in (1..=current).filter(|format| fixture(*format, "duckdb.zst").exists()) {
        let scratch = Scratch::new();
        fs::write(scratch.store(), zstd::decode_all(fs::File::open(fixture(format, "duckdb.zst")).unwrap()).unwrap())
            .unwrap();
        assert_eq!(summary(&scratch), fs::read_to_string(fixture(format, "csv")).unwrap(), "format {format}");
        let columns = |scratch: &Scratch| texts(&connect(&scratch.store()), COLUMNS);
        assert_eq!(columns(&scratch), columns(&fresh), "a migration was edited after format {format} was kept");

        scratch.write(DISPATCH_LOG, dispatches(&scratch, 0..1));
        scratch.ok(&["audit", "dispatch", "--all-projects", "--fail-on", "never"]);
    }
}

#[test]
fn a_store_is_copied_before_it_is_migrated_and_the_copy_stays_until_the_upgrade_is_done() {
    let scratch = Scratch::new();
    let old = connect(&scratch.store());
    old.execute_batch(&fs::read_to_string(&migrations()[0]).unwrap()).unwrap();
    old.execute_batch(
        "insert into raw.meta values ('format', '1');
         insert into raw.yakos_events (key, ts, type, agent) values (1, '2026-12-01', 'dispatch_finished', 'elder')",
    )
    .unwrap();
    drop(old);
    let format_of = |store: &Path| texts(&connect(store), "select value from raw.meta where name = 'format'").remove(0);
    assert_has(with_room(&scratch, 10_000, &["ingest"]).expect(2).stderr, "before migrating it");
    assert_eq!((format_of(&scratch.store()), store_files(&scratch)), ("1".into(), vec!["store.duckdb".into()]));

    let obstacle = scratch.write(scratch.root.join("store.duckdb.rewrite"), "");
    scratch.run(&["ingest"]).expect(2);
    let backup = scratch.root.join("store.duckdb.format-1.bak");
    assert_eq!((format_of(&backup), format_of(&scratch.store())), ("1".into(), migrations().len().to_string()));
    assert_eq!((tables_holding(&backup, "elder"), mode(&backup)), (vec!["raw.yakos_events".into()], 0o600));

    fs::remove_file(obstacle).unwrap();
    assert_eq!(scratch.query("select agent from dispatches"), ["elder"]);
    assert_eq!(store_files(&scratch), ["store.duckdb"]);
}

#[test]
#[ignore = "writes to the checkout; `make store-fixture` runs it"]
fn write_the_fixture_of_the_current_format() {
    let scratch = Scratch::new();
    let (store, home) = demo_store(&scratch);
    fs::copy(store, scratch.store()).unwrap();
    scratch.append(home.join(".yakos-state/dispatch-log.ndjson"), "not a line of a log\n");
    scratch.ok(&["ingest", "--home", home.to_str().unwrap()]);

    let connection = connect(&scratch.store());
    let slug = |path: &str| path.replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    let home = home.to_str().unwrap();
    let moved =
        |text: &str| format!("replace(replace({text}, '{home}', '/home/sample'), '{}', '-home-sample')", slug(home));
    for table in tables(&connection) {
        let of_table = format!("from duckdb_columns() where schema_name || '.' || table_name = '{table}'");
        for column in texts(
            &connection,
            &format!("select column_name {of_table} and data_type in ('VARCHAR', 'VARCHAR[]', 'JSON')"),
        ) {
            let sql = format!(
                "update {table} set \"{column}\" = cast_to_type({}, \"{column}\")",
                moved(&format!("\"{column}\"::varchar"))
            );
            connection.execute_batch(&sql).unwrap();
        }
        // A migration must meet a row in every table, even in those that the sample leaves empty.
        let placeholders = format!(
            "select case when data_type like '%[]' then '[]' when data_type like 'TIME%' or data_type = 'DATE' then '''2026-12-01'''
                else '''1''' end {of_table} order by column_index"
        );
        let row = texts(&connection, &placeholders).join(", ");
        connection.execute_batch(&format!("insert into {table} select {row} where not exists (from {table})")).unwrap();
    }
    connection.execute_batch("update raw.sources set host = 'sample'").unwrap();
    // A fresh file holds none of the bytes that were just replaced.
    let compact = scratch.root.join("compact.duckdb");
    let options = "block_size 16384, storage_version 'v2.0.0'";
    connection
        .execute_batch(&format!(
            "attach '{}' as compact ({options}); copy from database store to compact",
            compact.display()
        ))
        .unwrap();
    drop(connection);
    let root_name = scratch.root.file_name().unwrap().to_str().unwrap().trim_start_matches('.');
    assert_eq!((tables_holding(&compact, root_name), has_bytes(&compact, root_name)), (vec![], false));

    let format = migrations().len();
    fs::write(fixture(format, "duckdb.zst"), zstd::encode_all(fs::File::open(compact).unwrap(), 19).unwrap()).unwrap();
    fs::write(fixture(format, "csv"), summary(&scratch)).unwrap();
}
