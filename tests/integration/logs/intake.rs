//! Each line counts exactly once, whatever happens to its file and however it was saved.

use std::fs;
use std::io::Write;
use std::path::PathBuf;

use serde_json::{Value, json};

use super::lines::claude::Transcript;
use super::lines::yakos::{LOG, finish, start};
use super::lines::{Edit, ORIGIN, jsonl};
use super::rows;
use crate::scratch::{Scratch, assert_has};

/// One finish per letter. Equal letters give identical lines.
fn log(agents: &str) -> String {
    agents.chars().map(|agent| format!("{}\n", finish(&agent.to_string(), "/p", agent as i64, 0))).collect()
}

/// The stored finishes, in the notation of [`log`].
#[track_caller]
fn stored(scratch: &Scratch) -> String {
    rows(scratch, "select agent from dispatches order by agent").concat()
}

fn gzip(text: &str) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

fn utf16(text: &str, unit: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(unit).collect()
}

#[test]
fn a_second_ingest_adds_nothing_and_an_append_reads_only_the_new_lines() {
    let scratch = Scratch::new();
    scratch.write(LOG, log("abc"));
    assert_has(scratch.ok(&["ingest"]), "Read 3 new lines from 1 of 1 file.");
    assert_has(scratch.ok(&["ingest"]), "Read 0 new lines from 0 of 1 file.\nThe store holds 3 dispatches");
    scratch.append(LOG, log("d"));
    assert_has(scratch.ok(&["ingest"]), "Read 1 new line from 1 of 1 file.\nThe store holds 4 dispatches");
}

#[test]
fn rotating_copying_compressing_trimming_and_truncating_lose_and_double_nothing() {
    let scratch = Scratch::new();
    let rotation = |suffix: &str| scratch.path(format!("{LOG}{suffix}"));
    scratch.write(LOG, log("abb"));
    assert_eq!(stored(&scratch), "abb");

    // The log grew once more before it was rotated.
    scratch.append(LOG, log("c"));
    fs::rename(rotation(""), rotation(".1")).unwrap();
    scratch.write(LOG, log("de"));
    let placed = rows(&scratch, "select agent, parse_filename(file), line from dispatches order by agent, line");
    let places = ["a .1 1", "b .1 2", "b .1 3", "c .1 4", "d  1", "e  2"];
    assert_eq!(placed.iter().map(|row| row.replace("dispatch-log.ndjson", "")).collect::<Vec<_>>(), places);

    scratch.write(rotation(".2.gz"), gzip(&log("abbc")));
    fs::remove_file(rotation(".1")).unwrap();
    scratch.write("~/.yakos-state/dispatch-log.copy.ndjson", log("de"));
    scratch.write("~/.yakos-state/dispatch-log.joined.ndjson", log("abbcdef"));
    scratch.write(rotation(".3.zst"), zstd::encode_all(log("fg").as_bytes(), 0).unwrap());
    assert_eq!(stored(&scratch), "abbcdefg");

    // Trimmed at the front and grown back to its old size.
    scratch.write(LOG, log("eh"));
    assert_eq!(stored(&scratch), "abbcdefgh");

    // Truncated, and grown past its old size.
    scratch.write(LOG, log("ijk"));
    assert_eq!(stored(&scratch), "abbcdefghijk");

    fs::remove_dir_all(scratch.path("~/.yakos-state")).unwrap();
    assert_eq!(stored(&scratch), "abbcdefghijk");
}

#[test]
fn twins_count_when_they_arrive_in_separate_ingests() {
    let scratch = Scratch::new();
    scratch.write(LOG, log("ab"));
    assert_eq!(stored(&scratch), "ab");
    scratch.append(LOG, log("ba"));
    assert_eq!(stored(&scratch), "aabb");
    scratch.append(LOG, log("b"));
    fs::rename(scratch.path(LOG), scratch.path(format!("{LOG}.1"))).unwrap();
    scratch.write(LOG, log("ab"));
    assert_eq!(stored(&scratch), "aabbb");
}

#[test]
fn a_line_whose_time_is_finer_than_the_stores_is_known_again() {
    let scratch = Scratch::new();
    let line = jsonl(&[finish("a", "/p", 0, 0).with(json!({"ts": "2026-12-15T10:00:00.123456789Z"}))]);
    scratch.write(LOG, &line);
    assert_eq!(stored(&scratch), "a");
    scratch.write(format!("{LOG}.1"), &line);
    assert_eq!(stored(&scratch), "a");
}

#[test]
fn a_bad_line_costs_that_line_alone_and_an_unfinished_one_waits() {
    let scratch = Scratch::new();
    let bad_time = jsonl(&[finish("x", "/p", 0, 0).with(json!({"ts": "01/02/2026"}))]);
    let (torn, waiting) = (&log("x")[..40], log("f"));
    let lines = [&log("a"), torn, "\n", &log("b"), torn, &log("c"), "oops\n", &bad_time, &log("d"), &log("e")];
    scratch.write(LOG, lines.concat() + &waiting[..30]);
    let ran = scratch.run(&["ingest"]).expect(0);
    assert_has(&ran.stdout, "4 rejected");
    assert_has(&ran.stderr, "dispatch-log.ndjson:5: the line is not a JSON object");
    assert_has(&ran.stderr, "dispatch-log.ndjson:6: ts is \"01/02/2026\", which is not an ISO 8601");

    let summary = "select string_agg(agent || line, ' ' order by line) as good,
                       (select list(line order by line)::varchar from rejects) as bad from dispatches";
    scratch.append(LOG, waiting[30..].trim_end());
    assert_eq!(rows(&scratch, summary), ["a1 b3 c4 d7 e8 f9 [2, 4, 5, 6]"]);

    // Mending the file takes its rejects away.
    scratch.write(LOG, log("abcdef"));
    assert_eq!(rows(&scratch, summary), ["a1 b3 c4 d7 e8 f9 -"]);
}

#[test]
fn bad_lines_may_come_one_at_a_time() {
    let scratch = Scratch::new();
    scratch.write(LOG, log("a") + &"oops\n".repeat(5));
    assert_has(scratch.ok(&["ingest"]), "5 rejected");
    scratch.append(LOG, log("b") + "oops\n");
    assert_has(scratch.ok(&["ingest"]), "1 rejected (see the table rejects).\nThe store holds 2 dispatches");
}

#[test]
fn files_load_as_people_save_them() {
    let scratch = Scratch::new();
    let lines = |name: &str| [start(name, "/p/café", 0), finish(name, "/p/café", 10, 3)];
    let windows = |name: &str| jsonl(&lines(name)).replace('\n', "\r\n");
    let pretty = |line: &Value| serde_json::to_string_pretty(line).unwrap();
    let respelled = |name: &str, ts: [Value; 2]| {
        let ([start, finish], [began, ended]) = (lines(name), ts);
        jsonl(&[
            start.with(json!({"ts": began})),
            finish.with(json!({"ts": ended, "exit_code": "3", "duration_s": "10"})),
        ])
    };
    let files: [(&str, Vec<u8>); 11] = [
        ("array", pretty(&json!(lines("array"))).into()),
        ("blank", jsonl(&lines("blank")).replace('\n', "\n\n \n").trim_end().into()),
        ("bom", format!("\u{feff}{}", windows("bom")).into()),
        ("epoch", respelled("epoch", [json!(ORIGIN), json!((ORIGIN + 10) * 1000)]).into()),
        ("gzip", gzip(&windows("gzip"))),
        ("offset", respelled("offset", [json!("2026-12-15 10:00:00"), json!("2026-12-15T15:00:10.000+05:00")]).into()),
        ("oneline", json!(lines("oneline")).to_string().into()),
        ("pretty", lines("pretty").map(|line| pretty(&line)).join("\n").replace('\n', "\r\n").into()),
        ("utf16be", utf16(&windows("utf16be"), u16::to_be_bytes)),
        ("utf16le", utf16(&windows("utf16le"), u16::to_le_bytes)),
        ("zstd", zstd::encode_all(windows("zstd").as_bytes(), 0).unwrap()),
    ];
    for (name, bytes) in &files {
        scratch.write(format!("~/.yakos-state/dispatch-log.{name}.ndjson"), bytes);
        // A plain copy of the same lines adds nothing.
        if !["epoch", "offset"].contains(name) {
            scratch.append(LOG, jsonl(&lines(name)));
        }
    }
    let mut session = Transcript::lead("s", "/p", 0);
    session.says("hello").answers("m", 7);
    scratch.write(session.file(), utf16(&jsonl(&session.lines).replace('\n', "\r\n"), u16::to_le_bytes));

    let sql = "select agent, project, exit_code, epoch(finished_at - started_at) as took, (select count(*) from rejects) as bad,
                   (select sum(output_tokens) from model_calls) as output from dispatches order by agent";
    assert_eq!(rows(&scratch, sql), files.map(|(name, _)| format!("{name} /p/café 3 10 0 7")));
}

#[test]
fn every_damaged_or_foreign_file_is_named_and_the_rest_load() {
    let scratch = Scratch::new();
    scratch.write("~/old/renamed.jsonl", log("a"));
    scratch.write("~/old/shopping.jsonl", "{\"milk\": 1}\n");
    let mut session = Transcript::lead("s", "/p", 0);
    scratch.write("~/old/deep/talk.ndjson", jsonl(&session.answers("m", 1).lines));
    let ran = scratch.run(&["ingest", scratch.path("~/old").to_str().unwrap()]).expect(0);
    assert_has(&ran.stdout, "1 dispatch, 1 model call");
    assert_has(&ran.stderr, "shopping.jsonl: not a yakOS log");

    let named = ["~/old/shopping.jsonl", "~/absent.jsonl"].map(|path| scratch.path(path).display().to_string());
    let ran = scratch.run(&["ingest", &named[0], &named[1]]).expect(2);
    named.iter().for_each(|path| assert_has(&ran.stderr, path));

    // Both break off in their first line, so that nothing but their names tells them apart.
    scratch.write(format!("{LOG}.1.gz"), &gzip(&log("b"))[..20]);
    scratch.write(format!("{LOG}.2.gz"), &gzip(&log("c"))[..24]);
    let damaged = "select parse_filename(file), line from rejects where reason like '%cut short%' order by file";
    assert_eq!(rows(&scratch, damaged), ["dispatch-log.ndjson.1.gz 1", "dispatch-log.ndjson.2.gz 1"]);
}

#[test]
fn a_corrected_parser_reads_compressed_and_moved_files_again() {
    let scratch = Scratch::new();
    let rotation = |suffix: &str| scratch.path(format!("{LOG}{suffix}"));
    let transcript = |session: &str| {
        let mut lead = Transcript::lead(session, "/p", 0);
        lead.says("go").answers(session, 5);
        (scratch.path(lead.file()), jsonl(&lead.lines))
    };
    let pack = |(path, text): &(PathBuf, String)| {
        scratch.write(path.with_extension("jsonl.zst"), zstd::encode_all(text.as_bytes(), 0).unwrap());
    };
    let (packed, packed_later) = (transcript("packed"), transcript("later"));
    scratch.write(LOG, log("a"));
    scratch.write(rotation(".1.gz"), gzip(&log("b")));
    scratch.write(rotation(".5.gz"), gzip(&log("c")));
    scratch.write(rotation(".6.gz"), gzip(&log("d")));
    scratch.write(&packed_later.0, &packed_later.1);
    let moved = transcript("moved");
    scratch.write(&moved.0, &moved.1);
    pack(&packed);
    scratch.ok(&["ingest"]);

    // Some lines were first read before their file was compressed or renamed, and one file is gone for good.
    fs::rename(rotation(".1.gz"), rotation(".2.gz")).unwrap();
    scratch.write(rotation(".1.gz"), gzip(&log("a")));
    scratch.write(LOG, log("e"));
    pack(&packed_later);
    [&packed_later.0, &rotation(".6.gz")].iter().for_each(|file| fs::remove_file(file).unwrap());
    scratch.ok(&["ingest"]);

    // An earlier release kept no hashes of a compressed file.
    let misread = "update raw.sources set parser_version = 0, stamp = 0, source_id = source_id // 2;
                   update raw.sources set head_hash = 0, tail_hash = 0 where file like '%.5.gz';
                   update raw.yakos_events set duration_s = 99, source_id = source_id // 2;
                   update raw.responses set output_tokens = 99, source_id = source_id // 2";
    duckdb::Connection::open(scratch.store()).unwrap().execute_batch(misread).unwrap();
    fs::rename(&moved.0, moved.0.with_file_name("elsewhere.jsonl")).unwrap();
    assert_eq!(stored(&scratch), "abcde");
    assert_eq!(rows(&scratch, "select agent from dispatches where duration_s = 99"), ["d"]);
    assert_eq!(rows(&scratch, "select output_tokens from model_calls"), ["5", "5", "5"]);
}
