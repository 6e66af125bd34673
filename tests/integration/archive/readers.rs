//! Nobody waits for a reader, or for a command whose output or question waits for a person.

use std::io::{BufRead, BufReader, Read};
use std::os::unix::fs::MetadataExt;
use std::process::ChildStdout;

use super::*;
use crate::scratch::assert_has;
use crate::shell::Shell;

const COUNT: &str = "select count(*) from dispatches";

/// Far more rows than a pipe holds.
const LONG_RESULT: &str = "from range(300000)";

/// A command whose output has been read as far as a pager would: one line.
struct Paged {
    child: Child,
    output: BufReader<ChildStdout>,
}

impl Paged {
    fn start(scratch: &Scratch, args: &[&str]) -> Self {
        let mut child = scratch.command(args).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let mut output = BufReader::new(child.stdout.take().unwrap());
        assert_ne!(output.read_line(&mut String::new()).unwrap(), 0);
        Self { child, output }
    }

    fn sql(scratch: &Scratch, script: &str) -> Self {
        Self::start(scratch, &["sql", "--format", "csv", script])
    }

    /// Reads the rest. The command must have been waiting until now.
    fn finish(mut self) -> String {
        assert!(self.child.try_wait().unwrap().is_none(), "its output fitted in the pipe");
        let mut rest = String::new();
        self.output.read_to_string(&mut rest).unwrap();
        assert!(self.child.wait().unwrap().success());
        rest
    }
}

fn inode(scratch: &Scratch) -> u64 {
    scratch.store().metadata().unwrap().ino()
}

#[test]
fn beside_a_reader_the_store_is_copied_only_for_new_lines() {
    let scratch = busy(40);
    let reader = Paged::sql(&scratch, &format!("{LONG_RESULT}; {COUNT}"));
    let first = inode(&scratch);
    for args in
        [&["cost"][..], &["ingest"], &["sources"], &["prices"], &["compare"], &["show", "last"], &["sql", COUNT]]
    {
        scratch.ok(args);
        assert_eq!(inode(&scratch), first, "{args:?}");
    }

    scratch.append(DISPATCH_LOG, dispatches(&scratch, 40..43));
    assert_eq!(scratch.query(COUNT), ["43"]);
    assert_ne!(inode(&scratch), first);
    assert_eq!((store_files(&scratch), mode(&scratch.store())), (vec!["store.duckdb".to_owned()], 0o600));
    assert_eq!(reader.finish().lines().last(), Some("40"), "the reader goes on with the rows that it began with");
    assert_eq!(scratch.query(COUNT), ["43"]);
}

#[test]
fn several_writers_pass_a_reader_and_none_loses_its_rows() {
    let scratch = busy(2);
    let reader = Paged::sql(&scratch, LONG_RESULT);
    let start = |number: i64| {
        let log = scratch.write(format!("~/more/{number}.ndjson"), dispatches(&scratch, number..number + 1));
        spawn(scratch.command(&["ingest", log.to_str().unwrap()]))
    };
    [10, 11, 12, 13].map(start).into_iter().for_each(|run| drop(finish(run).expect(0)));
    reader.finish();
    assert_eq!(scratch.query(COUNT), ["6"]);
    assert_eq!(store_files(&scratch), ["store.duckdb"]);
}

#[test]
fn the_copy_keeps_what_a_killed_writer_committed_and_a_killed_copy_is_removed() {
    let scratch = busy(2);
    scratch.ok(&["ingest"]);
    let writer = connect(&scratch.store());
    writer
        .execute_batch("pragma disable_checkpoint_on_shutdown; insert into raw.meta values ('committed', 'yes')")
        .unwrap();
    drop(writer);
    assert_eq!(store_files(&scratch), ["store.duckdb", "store.duckdb.wal"]);
    let committed = "select value from raw.meta where name = 'committed'";
    let reader = Paged::sql(&scratch, &format!("{LONG_RESULT}; {committed}"));
    scratch.append(DISPATCH_LOG, dispatches(&scratch, 2..3));
    assert_eq!([scratch.query(COUNT), scratch.query(committed)], [["3"], ["yes"]]);
    assert_eq!(reader.finish().lines().last(), Some("yes"));

    scratch.write(scratch.root.join("store.duckdb.rewrite/draft.duckdb"), "half");
    scratch.append(DISPATCH_LOG, dispatches(&scratch, 3..4));
    scratch.ok(&["ingest"]);
    assert_eq!(store_files(&scratch), ["store.duckdb"]);
}

#[test]
fn sql_that_reads_the_stores_file_is_not_written_under() {
    let scratch = busy(2);
    let reads_it = format!("create temp table bytes as from read_blob('{}')", scratch.store().display());
    let reader = Paged::sql(&scratch, &format!("{reads_it}; {LONG_RESULT}; {COUNT}"));
    let (mut its_file, before) = (fs::File::open(scratch.store()).unwrap(), fs::read(scratch.store()).unwrap());
    scratch.append(DISPATCH_LOG, dispatches(&scratch, 2..5));
    assert_eq!(scratch.query(COUNT), ["5"]);
    let mut after = Vec::new();
    its_file.read_to_end(&mut after).unwrap();
    assert!(after == before);
    assert_eq!(reader.finish().lines().last(), Some("2"));
}

#[test]
fn a_custom_rule_cannot_read_the_stores_file() {
    let scratch = busy(2);
    let rule = |from: &str| {
        let from = from.replace("STORE", scratch.store().to_str().unwrap());
        format!("-- title: Reads\n-- severity: info\n-- fix: None.\nselect 'a' as subject, 'b' as message from {from}")
    };
    let reads = [("blob", "read_blob('STORE')"), ("name", "'STORE'"), ("text", "query('from read_text(''STORE'')')")];
    for (name, from) in reads {
        scratch.write(format!("~/.config/retrolog/rules/{name}.sql"), rule(from));
    }
    scratch.write("~/.config/retrolog/rules/fine.sql", rule("raw.meta limit 1"));
    let audit = scratch.audit(&["custom"]);
    for (name, _) in reads {
        assert_has(&audit.check(&format!("custom/{name}"))["reason"], "may read tables but no files");
    }
    assert_eq!(audit.subjects("custom/fine"), ["a"]);
}

#[test]
fn an_audit_prints_only_once_it_has_closed_the_store() {
    let scratch = busy(2);
    let many = "-- title: Many\n-- severity: info\n-- fix: None.\nselect range as subject, 'found' as message from range(2000)";
    scratch.write(".retrolog/rules/many.sql", many);
    let audit = Paged::start(&scratch, &["audit", "custom", "--format", "json"]);
    assert_eq!(scratch.query("select count(*) from findings"), ["2000"]);
    assert_eq!(audit.finish().matches("\"found\"").count(), 2000);
}

#[test]
fn the_question_before_a_probe_holds_up_no_writer() {
    let scratch = busy(2);
    scratch.write(".mcp.json", json!({"mcpServers": {"db": {"command": "true"}}}).to_string());
    let mut terminal = Shell::start(&scratch, &["audit", "tools", "--probe"]);
    terminal.type_until("", "[y/N]");
    scratch.append(DISPATCH_LOG, dispatches(&scratch, 2..3));
    assert_eq!(scratch.query(COUNT), ["3"]);
    terminal.type_until("n\r", "you did not approve it");
}

#[test]
fn a_reader_of_a_teams_copy_holds_up_no_other() {
    let (scratch, folder) = (busy(2), tempfile::tempdir().unwrap());
    let team = folder.path().to_str().unwrap();
    let count = || scratch.ok(&["sql", "--team", team, "--format", "csv", COUNT]);
    let copy = || {
        let name = store_files(&scratch).into_iter().find(|name| name.contains(".team-")).unwrap();
        scratch.root.join(name).metadata().unwrap().ino()
    };
    scratch.ok(&["share", team, "--as", "ann"]);
    let reader = Paged::start(&scratch, &["sql", "--team", team, "--format", "csv", LONG_RESULT]);
    let first = copy();
    assert_eq!((count().lines().last(), copy()), (Some("2"), first));
    scratch.append(DISPATCH_LOG, dispatches(&scratch, 2..5));
    scratch.ok(&["share", team, "--as", "ann"]);
    assert_eq!(count().lines().last(), Some("5"));
    reader.finish();
}
