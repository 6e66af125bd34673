//! Each limit, just under and far over, with a cap on memory; and numbers that make no sense.

use std::io::{self, Read};

use super::*;
use crate::scratch::assert_has;
use crate::sql::finished;

const MIB: u64 = 1 << 20;

/// Runs with 1.5 GB for its heap and stacks, which is less than the largest inputs here.
fn capped(scratch: &Scratch, args: &[&str]) -> Ran {
    after(scratch, "ulimit -d 1500000", args).output().unwrap().into()
}

#[test]
fn nesting_is_read_up_to_128_levels() {
    let scratch = Scratch::new();
    for levels in [128, 129, 1_000_000] {
        let nested = "[".repeat(levels - 1) + &"]".repeat(levels - 1);
        let line = finished(&scratch, &at(0), "backend", json!({"deep": "NESTED"}));
        scratch.append(DISPATCH_LOG, line.replace("\"NESTED\"", &nested));
    }
    let ran = capped(&scratch, &["ingest"]).expect(0);
    assert_has(ran.stdout, "holds 1 dispatch,");
    assert_eq!(ran.stderr.matches("deeper than the limit of 128 levels").count(), 2, "{}", ran.stderr);
}

#[test]
fn markdown_and_config_are_read_up_to_16_mib() {
    let scratch = Scratch::new();
    let padded = |head: &str| head.to_owned() + &"x".repeat(16 * MIB as usize - head.len());
    let far_over = |path| fs::File::create(scratch.write(path, "")).unwrap().set_len(4096 * MIB).unwrap();
    scratch.write(".claude/agents/large.md", padded("---\nname: large\n---\n"));
    far_over(".claude/agents/huge.md");
    let ran = capped(&scratch, &["sql", "--format", "csv", "select agent from agents"]).expect(2);
    assert_eq!(ran.stdout, "agent\nlarge\n");
    assert_has(ran.stderr, "huge.md: it is over the limit of 16 MiB");

    far_over(".retrolog.toml");
    assert_has(capped(&scratch, &["ingest"]).expect(2).stderr, ".retrolog.toml: it is over the limit of 16 MiB");
}

#[test]
fn a_document_over_its_limit_is_refused_whole() {
    let scratch = Scratch::new();
    let grow = |path, size| {
        let file = scratch.write(path, "{\n  \"sessionId\": \"s\",\n  \"messages\": [\n    {\"content\": \"");
        fs::File::options().write(true).open(file).unwrap().set_len(size).unwrap();
    };
    grow("~/.gemini/tmp/shop/chats/session-1.json", 4096 * MIB);
    let ran = capped(&scratch, &["ingest"]).expect(2);
    assert_has(ran.stderr, "session-1.json: the document is over the limit of 1 GiB");
    assert_eq!(
        capped(&scratch, &["sql", "--no-ingest", "--format=csv", "select count(*) as n from rejects"]).stdout,
        "n\n0\n"
    );

    grow("export.json", 65 * MIB);
    let ran = capped(&scratch, &["ingest", "export.json"]).expect(2);
    assert_has(ran.stderr, "export.json: it is over the limit of 64 MiB for a document");
}

#[test]
#[ignore = "takes minutes"]
fn soak_a_config_of_16_mib_is_read() {
    let scratch = Scratch::new();
    scratch.write(".retrolog.toml", "#".repeat(16 * MIB as usize));
    capped(&scratch, &["ingest"]).expect(0);
}

#[test]
#[ignore = "takes minutes"]
fn soak_a_line_is_read_up_to_64_mib() {
    let scratch = Scratch::new();
    let long_line = |line: &str, length: u64| {
        let (head, tail) = line.split_once("PADDING").unwrap();
        let padding = io::repeat(b'x').take(length - (head.len() + tail.trim_end().len()) as u64);
        io::Cursor::new(head.to_owned()).chain(padding).chain(io::Cursor::new(tail.to_owned()))
    };
    let finish = finished(&scratch, &at(0), "backend", json!({"stderr_tail": "PADDING"}));
    let call = turn(&scratch.project, "s", 0, "PADDING").split_inclusive('\n').next().unwrap().to_owned();
    for (path, line, next) in [
        (DISPATCH_LOG, &finish, dispatches(&scratch, 5..6)),
        ("~/.claude/projects/shop/s.jsonl", &call, turn(&scratch.project, "s", 5, "ls")),
    ] {
        let mut lines = long_line(line, 64 * MIB).chain(long_line(line, 64 * MIB + 1)).chain(next.as_bytes());
        io::copy(&mut lines, &mut fs::File::create(scratch.write(path, "")).unwrap()).unwrap();
    }
    let bomb = fs::File::create(scratch.path(format!("{DISPATCH_LOG}.1.zst"))).unwrap();
    zstd::stream::copy_encode(long_line(&finish, 2048 * MIB).chain(dispatches(&scratch, 6..7).as_bytes()), bomb, 1)
        .unwrap();

    let ran = capped(&scratch, &["ingest"]).expect(0);
    assert_has(ran.stdout, "holds 3 dispatches, 2 model calls");
    assert_eq!(ran.stderr.matches("over the limit of 64 MiB").count(), 3, "{}", ran.stderr);
    assert!(scratch.store().metadata().unwrap().len() < 4 * MIB);
}

#[test]
fn absurd_numbers_and_dates_spoil_no_total() {
    let scratch = Scratch::new();
    let transcript = "~/.claude/projects/shop/s.jsonl";
    let (good_dispatch, good_turn) =
        (|n: i64| dispatch(&scratch.project, n * 100, "x"), |n: i64| turn(&scratch.project, "s", n * 100, "ls"));
    scratch.write(DISPATCH_LOG, good_dispatch(0));
    scratch.write(transcript, good_turn(0));
    let numbers =
        ["-5", "1e400", "-1e400", "1e300", "18446744073709551616", "9223372036854775807", "\"NaN\"", "\"inf\""];
    for (number, absurd) in (1..).zip(numbers) {
        let spoil = |line: String, goods: &[&str]| {
            goods
                .iter()
                .fold(line, |line, good| line.replace(good, &format!("{}:{absurd}", good.split(':').next().unwrap())))
        };
        let fields = ["\"duration_s\":60", "\"output_tokens\":10", "\"total_cost_usd\":0.5", "\"exit_code\":1"];
        scratch.append(DISPATCH_LOG, spoil(good_dispatch(number), &fields));
        scratch.append(transcript, spoil(good_turn(number), &["\"input_tokens\":3", "\"output_tokens\":7"]));
    }
    for absurd in
        ["99999-12-01T00:00:00Z", "9999-12-31T23:59:59Z", "0000-01-01T00:00:00Z", "2026-02-30T00:00:00Z", "-1", "1e400"]
    {
        scratch.append(DISPATCH_LOG, good_dispatch(50).replace(&at(5060), absurd));
        scratch.append(transcript, good_turn(50).replace(&at(5000), absurd));
    }
    let sql = "select sum(duration_s), sum(output_tokens), sum(cost_usd), count(*) filter (exit_code is null and outcome = 'ok'),
        (select sum(input_tokens + output_tokens) from model_calls), (select count(*) from rejects) from dispatches";
    assert_eq!(scratch.query(&sql.replace("sum(duration_s)", "sum(duration_s)::int")), ["60,10,0.5,0,10,12"]);
    scratch.ok(&["report", "--since", "2026-12-01"]);
}
