//! Kills, a full disk, writers and other processes: the rows always equal those of a clean run.

use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use super::*;
use crate::scratch::assert_has;
use crate::shell::Shell;

/// The contents after one undisturbed ingest, and how long that took.
fn clean_run(scratch: &Scratch) -> (String, Duration) {
    let folder = tempfile::tempdir().unwrap();
    let (store, started) = (folder.path().join("clean.duckdb"), Instant::now());
    scratch.ok(&["ingest", "--db", store.to_str().unwrap()]);
    let took = started.elapsed();
    (contents(scratch, &store), took)
}

/// Kills a run somewhere in the `round`th of `rounds` parts of its time, and tells whether it was still going.
fn kill(scratch: &Scratch, args: &[&str], took: Duration, round: u32, rounds: u32) -> bool {
    let jitter = f64::from(xxhash_rust::xxh3::xxh3_64(&round.to_le_bytes()) as u8) / 256.0;
    let mut run = spawn(scratch.command(args));
    thread::sleep(took.mul_f64((f64::from(round) + jitter) / f64::from(rounds)));
    run.kill().unwrap();
    run.wait().unwrap().code().is_none()
}

/// Each round starts from no store, or from one that holds the first half of the log.
fn kill_ingests(count: i64, rounds: u32) {
    let scratch = busy(count);
    let (clean, took) = clean_run(&scratch);
    let whole = scratch.read(DISPATCH_LOG);
    let half = scratch.path("~/half.duckdb");
    scratch.write(DISPATCH_LOG, &whole[..whole.len() / 2]);
    scratch.ok(&["ingest", "--db", half.to_str().unwrap(), scratch.path(DISPATCH_LOG).to_str().unwrap()]);
    scratch.append(DISPATCH_LOG, &whole[whole.len() / 2..]);

    let mut hits = 0;
    for round in 0..rounds {
        if round % 2 == 1 {
            fs::copy(&half, scratch.store()).unwrap();
        }
        hits += u32::from(kill(&scratch, &["ingest"], took, round, rounds));
        scratch.ok(&["ingest"]);
        assert_eq!(contents(&scratch, &scratch.store()), clean, "round {round}");
        assert_eq!(store_files(&scratch), ["store.duckdb"], "round {round}");
        fs::remove_file(scratch.store()).unwrap();
    }
    println!("{hits} of {rounds} kills hit a running ingest");
    assert!(hits > 0);
}

#[test]
fn a_killed_ingest_loses_and_doubles_nothing() {
    kill_ingests(2000, 4);
}

#[test]
fn an_ingest_without_new_lines_folds_in_a_wal() {
    let scratch = busy(40);
    scratch.ok(&["ingest"]);
    connect(&scratch.store())
        .execute_batch("pragma disable_checkpoint_on_shutdown; create table notes as select 'mine'")
        .unwrap();
    assert_eq!(store_files(&scratch), ["store.duckdb", "store.duckdb.wal"]);
    scratch.ok(&["ingest"]);
    assert_eq!(store_files(&scratch), ["store.duckdb"]);
    assert_eq!(texts(&connect(&scratch.store()), "from notes"), ["mine"]);
}

#[test]
#[ignore = "takes minutes"]
fn soak_fifty_kills_lose_and_double_nothing() {
    kill_ingests(10_000, 50);
}

#[test]
#[ignore = "takes minutes"]
fn soak_a_killed_forget_does_all_or_nothing() {
    let scratch = busy(2000);
    scratch.ok(&["ingest"]);
    let (bytes, before) = (fs::read(scratch.store()).unwrap(), contents(&scratch, &scratch.store()));
    let forget = ["forget", "--before", "2026-12-02", "--yes"];
    let started = Instant::now();
    scratch.ok(&forget);
    let (took, after) = (started.elapsed(), contents(&scratch, &scratch.store()));
    for round in 0..10 {
        fs::write(scratch.store(), &bytes).unwrap();
        kill(&scratch, &forget, took, round, 10);
        assert!([&before, &after].contains(&&contents(&scratch, &scratch.store())), "round {round}");
    }
    scratch.ok(&forget);
    assert_eq!((contents(&scratch, &scratch.store()), store_files(&scratch)), (after, vec!["store.duckdb".into()]));
}

fn fill_disk(count: i64, sizes: impl IntoIterator<Item = u64>) {
    let scratch = busy(count);
    let (clean, _) = clean_run(&scratch);
    let mut refusals = 0;
    for bytes in sizes {
        let ran = with_room(&scratch, bytes, &["ingest"]);
        // With room for the WAL the rows are safe, even if they cannot be moved into the store yet.
        if ran.status != 0 {
            refusals += 1;
            let error = ran.expect(2).stderr;
            ["store.duckdb", "File too large", "free some space"].iter().for_each(|words| assert_has(&error, words));
        }
        scratch.ok(&["ingest"]);
        assert_eq!(contents(&scratch, &scratch.store()), clean, "at {bytes} bytes");
        assert_eq!(store_files(&scratch), ["store.duckdb"]);
        fs::remove_file(scratch.store()).unwrap();
    }
    assert!(refusals >= 2);
}

#[test]
fn a_full_disk_gives_a_clear_error_and_the_next_run_catches_up() {
    fill_disk(3000, [10_000, 100_000, 600_000]);
}

#[test]
#[ignore = "takes minutes"]
fn soak_a_disk_that_fills_at_any_size_loses_nothing() {
    // The load is larger than a row group, which DuckDB writes to the store before the commit.
    fill_disk(70_000, (0..8).map(|step| 100_000 << step));
}

#[test]
fn a_writer_may_append_and_rotate_during_ingests() {
    let scratch = Scratch::new();
    let is_done = AtomicBool::new(false);
    let (written, runs) = thread::scope(|scope| {
        let writer = scope.spawn(|| {
            let mut number = 0;
            while !is_done.load(Ordering::Relaxed) {
                // Each write ends inside a line.
                for piece in dispatches(&scratch, number..number + 1).as_bytes().chunks(150) {
                    scratch.append(DISPATCH_LOG, piece);
                    thread::sleep(Duration::from_millis(1));
                }
                number += 1;
                if number % 40 == 0 {
                    let name = |age| {
                        scratch.path(if age == 0 { DISPATCH_LOG.into() } else { format!("{DISPATCH_LOG}.{age}") })
                    };
                    (0..number / 40).rev().for_each(|age| fs::rename(name(age), name(age + 1)).unwrap());
                }
            }
            number
        });
        let runs: Vec<Ran> = (0..5).map(|_| scratch.run(&["ingest"])).collect();
        is_done.store(true, Ordering::Relaxed);
        (writer.join().unwrap(), runs)
    });
    runs.into_iter().for_each(|ran| drop(ran.expect(0)));
    let sql = "select count(*), count(started_at), count(project), (select count(*) from rejects) from dispatches";
    assert_eq!(scratch.query(sql), [format!("{written},{written},{written},0")]);
    assert_eq!(contents(&scratch, &scratch.store()), clean_run(&scratch).0);
}

#[test]
fn four_processes_at_once_share_a_new_store_and_an_old_one() {
    let scratch = busy(200);
    for round in 0..2 {
        scratch.append(DISPATCH_LOG, dispatches(&scratch, 200 + round..201 + round));
        let commands = [&["ingest"][..], &["cost"], &["sql", "select 1"], &["audit", "dispatch", "--fail-on", "never"]];
        let runs = commands.map(|args| spawn(scratch.command(args)));
        runs.into_iter().for_each(|run| drop(finish(run).expect(0)));
    }
    assert_eq!(contents(&scratch, &scratch.store()), clean_run(&scratch).0);
    assert_eq!(store_files(&scratch), ["store.duckdb"]);
}

#[test]
#[ignore = "takes half a minute"]
fn soak_a_second_process_waits_thirty_seconds_and_names_the_holder() {
    let scratch = Scratch::new();
    scratch.ok(&["ingest"]);
    let (_holder, started) = (connect(&scratch.store()), Instant::now());
    let error = scratch.run(&["ingest"]).expect(2).stderr;
    assert!(started.elapsed() >= Duration::from_secs(30));
    assert_has(&error, "Waiting for the store");
    assert_has(&error, &format!("(PID {}) still has it open after 30 s", std::process::id()));
}

#[test]
fn an_open_shell_sees_what_a_report_and_a_forget_did() {
    let scratch = busy(2);
    let mut shell = Shell::open(&scratch);
    scratch.append(DISPATCH_LOG, dispatches(&scratch, 2..5));
    scratch.ok(&["report"]);
    scratch.ok(&["forget", "--match", "error 4", "--yes"]);
    assert_has(shell.enter("select count(*) as n from dispatches;\r"), "n\n4\n");
}

#[test]
fn the_drafts_of_a_killed_report_go_with_the_next_one() {
    let scratch = Scratch::new();
    let mut ended = Command::new(on_path("true")).spawn().unwrap();
    ended.wait().unwrap();
    let draft = |pid: u32| format!("out/.retrolog-draft-{pid}-aB3xYz");
    let abandoned = [draft(ended.id()), "out/.retrolog-aB3xYz".into(), "out/charts/.retrolog-Zq81Lm".into()];
    let in_use = [draft(std::process::id()), "out/.retrolog-backup".into()];
    abandoned.iter().chain(&in_use).for_each(|name| drop(scratch.write(name, "half")));
    scratch.ok(&["report", "--out", "out"]);
    assert!(abandoned.iter().all(|name| !scratch.path(name).exists()));
    assert!(in_use.iter().all(|name| scratch.path(name).exists()));
}

#[test]
fn a_closed_pipe_is_no_error() {
    let scratch = busy(2);
    for args in [
        &["ingest"][..],
        &["cost"],
        &["sql", "from range(100000)"],
        &["rules"],
        &["forget", "--match", "x", "--dry-run"],
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let status = scratch.command(args).stdout(writer.try_clone().unwrap()).stderr(writer).status().unwrap();
        assert_eq!(status.code(), Some(0), "{args:?}");
    }
}

#[test]
fn older_logs_and_an_older_store_can_be_restored() {
    let scratch = Scratch::new();
    // The rotation falls between a start and its finish.
    let whole = dispatches(&scratch, 0..9);
    let lines: Vec<&str> = whole.split_inclusive('\n').collect();
    scratch.write(DISPATCH_LOG, lines[5..12].concat());
    scratch.ok(&["ingest"]);
    let backup = fs::read(scratch.store()).unwrap();
    scratch.append(DISPATCH_LOG, lines[12..].concat());
    scratch.write(format!("{DISPATCH_LOG}.1"), lines[..5].concat());
    scratch.ok(&["ingest"]);
    let (clean, _) = clean_run(&scratch);
    assert_has(&clean, "dispatches,9,");
    assert_eq!(contents(&scratch, &scratch.store()), clean);

    fs::write(scratch.store(), backup).unwrap();
    scratch.ok(&["ingest"]);
    assert_eq!(contents(&scratch, &scratch.store()), clean);

    scratch.write(DISPATCH_LOG, lines[5..9].concat());
    scratch.ok(&["ingest"]);
    assert_eq!(contents(&scratch, &scratch.store()), clean);
}
