//! `whatif` and `tune`: the replay, the plan, its edits and their proof.

mod edits;
mod plan;
mod proof;
mod whatif;

use serde_json::{Value, json};

use crate::ledger::Session;
use crate::logs::lines::codex::Rollout;
use crate::scratch::Scratch;

const DAY: i64 = 86_400;
const SETTINGS: &str = ".claude/settings.json";

fn json_of(scratch: &Scratch, args: &[&str]) -> Value {
    serde_json::from_str(&scratch.ok(&[args, &["--format", "json"]].concat())).unwrap()
}

/// One field of each entry in a list.
fn each<'a>(list: &'a Value, field: &str) -> Vec<&'a str> {
    list.as_array().unwrap().iter().map(|entry| entry[field].as_str().unwrap()).collect()
}

/// The entry of a list whose lever begins so.
#[track_caller]
fn entry<'a>(list: &'a Value, lever: &str) -> &'a Value {
    let found = list.as_array().unwrap().iter().find(|entry| entry["lever"].as_str().unwrap().starts_with(lever));
    found.unwrap_or_else(|| panic!("no {lever} in {list:#}"))
}

#[track_caller]
fn assert_near(got: &Value, wanted: f64, share: f64) {
    let got = got.as_f64().unwrap();
    assert!((got - wanted).abs() <= share * wanted.abs() + 1e-9, "{got} is not {wanted}");
}

/// A session of 100,000 tokens with twenty breaks of ten minutes, each of which loses a cache of five minutes.
pub fn with_breaks(scratch: &Scratch, id: &str, second: i64) -> Session {
    let mut session = Session::new(scratch, id, second, 100_000);
    for _ in 0..20 {
        session.works(1).rests(600);
    }
    session
}

/// The same work with a cache that lives an hour.
fn with_breaks_for_an_hour(scratch: &Scratch, id: &str, second: i64) {
    let mut session = with_breaks(scratch, id, second);
    let mut cached = 0;
    for usage in session.answers().transcript.lines.iter_mut().filter_map(|line| line.pointer_mut("/message/usage")) {
        let context =
            usage["cache_read_input_tokens"].as_i64().unwrap() + usage["cache_creation_input_tokens"].as_i64().unwrap();
        usage["cache_read_input_tokens"] = cached.into();
        usage["cache_creation_input_tokens"] = (context - cached).into();
        usage["cache_creation"] =
            json!({"ephemeral_5m_input_tokens": 0, "ephemeral_1h_input_tokens": context - cached});
        cached = context;
    }
    session.transcript.save(scratch);
}

/// A session that grows from 20,000 to 190,000 tokens, and then makes 300 more calls.
fn long(scratch: &Scratch, id: &str, second: i64) {
    let mut session = Session::new(scratch, id, second, 20_000);
    for _ in 0..170 {
        session.uses("Grep", json!({}), 1, Ok(0)).context += 1000;
    }
    session.works(300).save(scratch);
}

/// A session that is offered these skills, each of 10,000 tokens.
fn with_skills(scratch: &Scratch, id: &str, second: i64, skills: &[&str]) -> Session {
    let mut session = Session::new(scratch, id, second, 20_000 + 10_000 * skills.len() as i64);
    let content: String = skills.iter().map(|name| format!("{:x<39999}\n", format!("- {name}: "))).collect();
    let listing = json!({"type": "skill_listing", "content": content, "names": skills});
    session.transcript.push(json!({"type": "attachment", "attachment": listing}));
    session
}

/// A Codex session of 200,000 tokens that polls one command.
fn polling(scratch: &Scratch, id: &str, second: i64, polls: i64, every_s: i64) {
    let mut rollout = Rollout::new(id, scratch.project.to_str().unwrap(), second, json!({}));
    rollout.turn("t").calls("run", "exec_command", json!({"cmd": "make"})).spends([200_000, 0, polls]);
    rollout.gets("run", "Process running with session ID 7");
    for poll in 0..polls {
        let (id, cached) = (format!("poll{poll}"), 200_000 + 100 * poll);
        rollout.calls(&id, "write_stdin", json!({"session_id": 7, "chars": ""})).spends([cached + 100, cached, 50]);
        rollout.waits(every_s - 3).gets(&id, "Process running with session ID 7");
    }
    rollout
        .says("assistant", "PRIVATE")
        .spends([200_100 + 100 * polls, 200_000 + 100 * polls, 50])
        .completes()
        .save(scratch);
}

/// Sessions in each of which a command waits five times for ten minutes.
fn waiting_for(scratch: &Scratch, command: &str, sessions: i64) {
    for number in 0..sessions {
        let mut session = Session::new(
            scratch,
            &format!("{}{number}", command.replace(|c: char| !c.is_alphanumeric(), "")),
            number * 9000,
            1000,
        );
        for _ in 0..5 {
            session.runs(command, 700, Ok(10));
        }
        session.save(scratch);
    }
}
