//! Stores and inputs that cannot be used: a clear message, and nothing overwritten.

use std::os::unix::fs::symlink;
use std::time::Duration;

use super::*;
use crate::scratch::assert_has;

/// Runs with file permissions in force. Root would ignore them, so it gives up its privileges first.
fn unprivileged(scratch: &Scratch, args: &[&str]) -> Ran {
    if !rustix::process::geteuid().is_root() {
        return scratch.run(args);
    }
    wrapped(scratch, &["setpriv", "--bounding-set=-all", "--inh-caps=-all"], args).output().unwrap().into()
}

fn chmod(path: &Path, mode: u32) {
    fs::set_permissions(path, fs::Permissions::from_mode(mode)).unwrap();
}

fn make_fifo(path: &Path) {
    assert!(Command::new("mkfifo").arg(path).status().unwrap().success());
}

#[track_caller]
fn assert_refused(scratch: &Scratch, args: &[&str], words: &str) {
    let before = fs::read(scratch.store()).unwrap();
    let error = scratch.run(args).expect(2).stderr;
    assert_has(&error, scratch.store().to_str().unwrap());
    assert_has(&error, words);
    assert!(fs::read(scratch.store()).unwrap() == before, "{error}");
    assert_eq!(store_files(scratch), ["store.duckdb"]);
}

#[test]
fn a_damaged_store_is_named_and_left_as_it_is() {
    let scratch = Scratch::new();
    scratch.write(DISPATCH_LOG, dispatch(&scratch.project, 0, "wqlandmark"));
    scratch.ok(&["ingest"]);
    let whole = fs::read(scratch.store()).unwrap();
    let spoiled = |places: Vec<usize>| {
        let mut bytes = whole.clone();
        places.into_iter().for_each(|place| bytes[place] ^= 0xff);
        bytes
    };
    for bytes in [spoiled(vec![9]), spoiled(vec![4100]), whole[..whole.len() / 2].to_vec(), whole[..100].to_vec()] {
        fs::write(scratch.store(), bytes).unwrap();
        assert_refused(&scratch, &["ingest"], "restore a backup");
    }
    fs::write(scratch.store(), spoiled(memchr::memmem::find_iter(&whole, "error wqlandmark").collect())).unwrap();
    assert_refused(&scratch, &["sql", "select error from dispatches"], "restore a backup");
    assert_refused(&scratch, &["forget", "--match", "x", "--yes"], "restore a backup");
}

#[test]
fn a_store_that_lacks_only_its_end_is_not_written_to() {
    // The rows that come last lie at the end of the file, after the catalog, so DuckDB opens it.
    let scratch = busy(2);
    for round in 0..4 {
        scratch.append(DISPATCH_LOG, dispatches(&scratch, 2 + round * 3000..3002 + round * 3000));
        scratch.ok(&["ingest"]);
    }
    scratch.append(DISPATCH_LOG, dispatches(&scratch, 20_000..20_001));
    let whole = fs::read(scratch.store()).unwrap();
    for lost in [100, 65_536, 5 * 65_536] {
        fs::write(scratch.store(), &whole[..whole.len() - lost]).unwrap();
        ["damaged", "move the file away"].iter().for_each(|words| assert_refused(&scratch, &["report"], words));
    }
}

#[test]
fn a_newer_store_and_another_programs_database_are_refused() {
    let scratch = busy(2);
    connect(&scratch.store()).execute_batch("create table orders as select 1 as id").unwrap();
    assert_refused(&scratch, &["ingest"], "not a retrolog store");
    fs::write(scratch.store(), "id,name\n1,a table of the user's\n").unwrap();
    assert_refused(&scratch, &["ingest"], "not a DuckDB file");

    fs::remove_file(scratch.store()).unwrap();
    scratch.ok(&["ingest"]);
    connect(&scratch.store()).execute_batch("update raw.meta set value = '999' where name = 'format'").unwrap();
    assert_refused(&scratch, &["ingest"], "upgrade retrolog");
    assert_refused(&scratch, &["sql", "--no-ingest", "select 1"], "upgrade retrolog");
}

#[test]
fn a_store_that_is_no_regular_file_is_refused() {
    let scratch = Scratch::new();
    let refusal = || scratch.run(&["ingest"]).expect(2).stderr;
    for target in [scratch.store(), scratch.root.join("unmounted/store.duckdb")] {
        symlink(&target, scratch.store()).unwrap();
        assert_has(refusal(), "a link that leads nowhere");
        assert_eq!(scratch.store().read_link().unwrap(), target);
        fs::remove_file(scratch.store()).unwrap();
    }
    make_fifo(&scratch.store());
    assert_has(refusal(), "not a regular file");
    fs::rename(scratch.store(), scratch.root.join("store.duckdb.wal")).unwrap();
    assert_has(refusal(), "store.duckdb.wal is not a regular file");
}

#[test]
fn forget_rewrites_the_file_that_a_link_leads_to() {
    let scratch = busy(2);
    let target = scratch.write("~/elsewhere/real.duckdb", "");
    symlink(&target, scratch.store()).unwrap();
    scratch.ok(&["forget", "--match", "error 1", "--yes"]);
    assert!(scratch.store().is_symlink());
    assert_eq!(texts(&connect(&target), "select error from dispatches"), ["error 0"]);
}

#[test]
fn a_read_only_store_that_seems_older_than_its_logs_can_be_read() {
    let scratch = busy(2);
    unprivileged(&scratch, &["ingest"]).expect(0);
    fs::File::open(scratch.store()).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    chmod(&scratch.store(), 0o400);
    let reading = unprivileged(&scratch, &["sql", "--format", "csv", "select count(*) as n from dispatches"]);
    assert_eq!(reading.expect(0).stdout, "n\n2\n");
}

#[test]
fn a_read_only_folder_can_be_read_and_says_why_it_takes_no_lines() {
    let scratch = busy(2);
    chmod(&scratch.root, 0o500);
    let without_store = unprivileged(&scratch, &["ingest"]);
    chmod(&scratch.root, 0o700);
    assert_has(without_store.expect(2).stderr, "cannot write to its folder: Permission denied");

    scratch.ok(&["ingest"]);
    let before = fs::read(scratch.store()).unwrap();
    scratch.append(DISPATCH_LOG, dispatches(&scratch, 2..3));
    chmod(&scratch.root, 0o500);
    let writing = unprivileged(&scratch, &["ingest"]);
    chmod(&scratch.store(), 0o400);
    let opening = unprivileged(&scratch, &["ingest"]);
    let reading =
        unprivileged(&scratch, &["sql", "--no-ingest", "--format", "csv", "select count(*) as n from dispatches"]);
    chmod(&scratch.root, 0o700);
    [writing, opening].into_iter().for_each(|ran| assert_has(ran.expect(2).stderr, "its folder writable"));
    assert_eq!(reading.expect(0).stdout, "n\n2\n");
    assert!(fs::read(scratch.store()).unwrap() == before);
}

#[test]
fn each_input_that_cannot_be_read_is_named_and_the_rest_load() {
    let scratch = Scratch::new();
    scratch.write(DISPATCH_LOG, dispatches(&scratch, 0..1));
    let rotation = |age: u32| scratch.path(format!("{DISPATCH_LOG}.{age}"));
    chmod(&scratch.write(rotation(1), dispatches(&scratch, 1..2)), 0o000);
    make_fifo(&rotation(2));
    symlink(rotation(3), rotation(3)).unwrap();
    let transcript = scratch.write("~/.claude/projects/shop/s.jsonl", turn(&scratch.project, "s", 0, "ls"));
    symlink("..", scratch.path("~/.claude/projects/shop/up")).unwrap();
    let closed = scratch.write("~/.claude/projects/closed/t.jsonl", "").with_file_name("");
    chmod(&closed, 0o000);
    make_fifo(&transcript.with_file_name("pipe.jsonl"));

    let ran = unprivileged(&scratch, &["ingest"]).expect(2);
    chmod(&closed, 0o700);
    assert_has(&ran.stdout, "holds 1 dispatch, 1 model call");
    for words in [
        "ndjson.1: Permission denied",
        "ndjson.2: not a regular file",
        "ndjson.3: Too many levels",
        "closed: Permission denied",
        "pipe.jsonl: not a regular file",
    ] {
        assert_has(&ran.stderr, words);
    }
    chmod(&rotation(1), 0o600);
    assert_has(unprivileged(&scratch, &["ingest"]).stdout, "holds 2 dispatches");
}

#[test]
fn the_store_its_wal_and_its_spill_files_are_private_under_any_umask() {
    let scratch = busy(3000);
    let store = scratch.root.join("data/store.duckdb");
    let store_flag = ["--db", store.to_str().unwrap()];
    let spill = "set memory_limit = '80MB'; create temp table big as select md5(range::varchar) from range(4000000)";
    let mut modes = std::collections::BTreeMap::new();
    // The first ingest is too large to go through the WAL, and the run that an audit records is not.
    for args in [&["ingest"][..], &["audit", "dispatch", "--fail-on", "never"], &["sql", spill]] {
        let mut run = spawn(after(&scratch, "umask 000", &[args, &store_flag].concat()));
        while run.try_wait().unwrap().is_none() {
            for entry in walkdir::WalkDir::new(scratch.root.join("data")).into_iter().flatten() {
                modes.extend(entry.metadata().map(|seen| (entry.into_path(), seen.permissions().mode() & 0o777)));
            }
            std::thread::sleep(Duration::from_millis(1));
        }
        finish(run).expect(0);
        assert!(args != ["ingest"] || !format!("{modes:?}").contains(".wal"), "{modes:?}");
    }
    let names = format!("{modes:?}");
    ["store.duckdb.wal", ".tmp/duckdb_temp"].iter().for_each(|name| assert_has(&names, name));
    assert!(modes.values().all(|mode| mode & 0o077 == 0), "{names}");
}
