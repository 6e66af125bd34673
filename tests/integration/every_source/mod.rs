//! What every source must get right. A new source adds its example to the list, and the first test fails until it has.

mod examples;
mod unknown_counts;

use std::fs;

use serde_json::Value;

use crate::clients::{self, Files};
use crate::logs::pieces::EVERYTHING;
use crate::logs::rows;
use crate::scratch::Scratch;

/// Stands in every prompt, answer and tool output of an example.
pub const PRIVATE: &str = "PRIVATE";

/// Stands in a command and in an error.
pub const SECRET: &str = "ghp_Zq8vN3xKd72LmPw94RtYb61HsJc50FgUeAoV";

/// A small home of one source.
struct Example {
    source: &'static str,
    /// Its files, by their path. Two tags of one length give files of one length that have no record in common.
    files: fn(tag: &str) -> Files,
}

const EXAMPLES: &[Example] = &[
    Example { source: "yakos", files: examples::yakos },
    Example { source: "receipts", files: examples::receipts },
    Example { source: "claude", files: examples::claude },
    Example { source: "codex", files: examples::codex },
    Example { source: "gemini", files: clients::gemini::example },
    Example { source: "qwen", files: clients::qwen::example },
    Example { source: "opencode", files: clients::opencode::example },
    Example { source: "copilot", files: clients::copilot::example },
    Example { source: "pi", files: clients::pi::example },
    Example { source: "cline", files: clients::cline::example },
    Example { source: "otel", files: clients::otel::example },
];

impl Example {
    /// Cline describes a session in a file beside its messages.
    fn is_sidecar(&self, path: &str) -> bool {
        self.source == "cline" && !path.ends_with("messages.json")
    }
}

/// Adds to a file, or runs statements on a database.
pub fn write(scratch: &Scratch, path: &str, bytes: &[u8]) {
    if !path.ends_with(".db") {
        return scratch.append(path, bytes);
    }
    scratch.append(path, "");
    let database = rusqlite::Connection::open(scratch.path(path)).unwrap();
    database.execute_batch(&format!("pragma synchronous = off; {}", str::from_utf8(bytes).unwrap())).unwrap();
}

/// One home with all the examples, since starting the program costs more than reading them.
fn home() -> (Scratch, Files) {
    let files: Files = EXAMPLES.iter().flat_map(|example| (example.files)("0000")).collect();
    let scratch = Scratch::new();
    files.iter().for_each(|(path, text)| write(&scratch, path, text.as_bytes()));
    (scratch, files)
}

fn stored(scratch: &Scratch) -> Vec<String> {
    let more = "
        select concat_ws(' ', 'total', ts, session_id, input_tokens, output_tokens) from usage where is_total
        union all select concat_ws(' ', 'link', call_id, previous_call_id, turn, duration_s, prompt_bytes) from model_calls
        union all select concat_ws(' ', kind, ts, session_id, turn) from session_events";
    rows(scratch, &format!("({EVERYTHING}) union all {more} order by row"))
}

/// The rows once everything in the home has been taken in, wherever it lies.
fn taken_in(scratch: &Scratch) -> Vec<String> {
    scratch.ok(&["ingest", scratch.home.to_str().unwrap()]);
    stored(scratch)
}

#[test]
fn every_listed_source_has_an_example_that_it_finds_and_recognises() {
    let (in_usual_places, named) = (home().0, home().0);
    in_usual_places.write(clients::otel::CONFIG.0, clients::otel::CONFIG.1);
    let listed: Vec<Value> = serde_json::from_str(&in_usual_places.ok(&["sources", "--format", "json"])).unwrap();
    assert_eq!(listed.len(), EXAMPLES.len(), "a source has no example");
    for (source, example) in listed.iter().zip(EXAMPLES) {
        let files = (example.files)("0000").iter().filter(|(path, _)| !example.is_sidecar(path)).count();
        assert_eq!(
            (source["name"].as_str(), source["files_read"].as_u64()),
            (Some(example.source), Some(files as u64))
        );
        assert!(source["latest_at"].is_string() && source["rejected"] == 0 && source["passed_over"] == 0, "{source}");
    }
    assert_eq!(taken_in(&named), stored(&in_usual_places));
    let formats = "select format, count(*) from sources group by all order by all";
    assert_eq!(named.query(formats), in_usual_places.query(formats));
}

#[test]
fn a_file_counts_once_when_it_is_read_again_rewritten_or_copied() {
    let (scratch, files) = home();
    let once = taken_in(&scratch);
    assert_eq!(taken_in(&scratch), once, "read twice");
    for (path, text) in &files {
        fs::remove_file(scratch.path(path)).unwrap();
        write(&scratch, path, text.as_bytes());
    }
    assert_eq!(taken_in(&scratch), once, "rewritten");
    let copy = scratch.root.join("copy");
    for (path, text) in &files {
        let path = copy.join(scratch.path(path).strip_prefix(&scratch.root).unwrap());
        write(&scratch, path.to_str().unwrap(), text.as_bytes());
    }
    scratch.ok(&["ingest", copy.to_str().unwrap()]);
    assert_eq!(taken_in(&scratch), once, "copied");
}

/// The bytes at which a file is cut.
///
/// A record that is not whole is never parsed. The reader looks only at line ends, brackets, quotes and escapes to see
/// where one ends, so a cut inside any other run of bytes is the same case as its neighbour. These are the cuts at both
/// ends of each line, after each closing bracket and backslash, and inside each wide character, with every 29th byte
/// for the inside of names, strings and numbers. A database grows by whole statements, which end their lines.
fn cuts(text: &str) -> impl Iterator<Item = usize> {
    let bytes = text.as_bytes();
    (0..bytes.len()).filter(move |at| {
        let is_near_line_end = bytes[at.saturating_sub(2)..=*at].contains(&b'\n');
        at % 29 == 0 || is_near_line_end || b"}]\\".contains(&bytes[at - 1]) || !text.is_char_boundary(*at)
    })
}

/// Each tag has one file that is cut at one byte, read, and then read again with the rest appended.
#[test]
fn a_file_that_was_read_while_cut_at_any_byte_ends_up_whole() {
    let (whole, cut, mut rests) = (Scratch::new(), Scratch::new(), Vec::new());
    for example in EXAMPLES {
        let files = (example.files)("0000");
        let logs = files.iter().enumerate().filter(|(_, (path, _))| !example.is_sidecar(path));
        let places = logs.flat_map(|(file, (path, text))| {
            let is_possible = move |byte: &usize| !path.ends_with(".db") || text.as_bytes()[..*byte].ends_with(b"\n");
            cuts(text).filter(is_possible).map(move |byte| (file, byte))
        });
        for (number, (cut_file, byte)) in places.enumerate() {
            for (file, (path, text)) in (example.files)(&format!("{:04}", number + 1)).into_iter().enumerate() {
                let (head, rest) = text.as_bytes().split_at(if file == cut_file { byte } else { text.len() });
                write(&whole, &path, text.as_bytes());
                write(&cut, &path, head);
                rests.push((path, rest.to_vec()));
            }
        }
    }
    taken_in(&cut);
    rests.iter().for_each(|(path, rest)| write(&cut, path, rest));
    let (found, expected) = (taken_in(&cut), taken_in(&whole));
    assert_eq!(found.iter().zip(&expected).find(|(found, expected)| found != expected), None);
    assert!(found.len() == expected.len() && found.len() > rests.len());
}

#[test]
fn no_planted_prompt_or_secret_is_stored() {
    for example in EXAMPLES {
        assert!(
            (example.files)("0000").iter().any(|(_, text)| text.contains(SECRET)),
            "{} plants nothing",
            example.source
        );
    }
    let (scratch, _) = home();
    taken_in(&scratch);
    let tables = scratch.query("select schema_name || '.' || table_name from duckdb_tables()");
    let texts: Vec<_> =
        tables.iter().map(|table| format!("select to_json(stored)::varchar from {table} as stored")).collect();
    let stored = rows(&scratch, &texts.join(" union all "));
    assert!(EXAMPLES.iter().all(|example| stored.iter().any(|row| row.contains(example.source))));
    assert_eq!(stored.iter().find(|row| row.contains(PRIVATE) || row.contains(&SECRET[4..])), None);
}

#[test]
fn show_prices_the_next_call_of_a_session_that_is_still_going() {
    let sql = "select session_id, context_tokens, strftime(ts, '%Y-%m-%dT%H:%M:%SZ') from model_calls \
               where context_tokens > 0 and not is_subagent and stands_alone is not true order by ts desc, line desc limit 1";
    // The first two log no calls, and Copilot CLI logs its input only in totals.
    for example in EXAMPLES.iter().filter(|example| !["yakos", "receipts", "copilot"].contains(&example.source)) {
        let scratch = Scratch::new();
        scratch.write(clients::otel::CONFIG.0, clients::otel::CONFIG.1);
        (example.files)("0000").iter().for_each(|(path, text)| write(&scratch, path, text.as_bytes()));
        let row = scratch.query(sql).concat();
        let [session_id, tokens, now] = row.split(',').collect::<Vec<_>>()[..] else { panic!("{}", example.source) };
        let shown = scratch.ok(&["show", session_id, "--format", "json", "--now", now]);
        let status = serde_json::from_str::<Value>(&shown).unwrap()["status"].take();
        assert_eq!(status["context_tokens"].to_string(), tokens, "{}: {status}", example.source);
        assert!(status["next_call_usd"].as_f64() > Some(0.0), "{}: {status}", example.source);
    }
}
