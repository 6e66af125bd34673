//! Prices by date and by spelling, and `retrolog prices`.

use serde_json::{Value, json};

use super::lines::claude::Transcript;
use super::rows;
use crate::scratch::{Scratch, assert_has};

const COSTS: &str = "select api_equivalent_usd from model_calls order by line";

/// A session with a call of this many input tokens, and a hundred of output, for each model and time.
fn calls(scratch: &Scratch, calls: &[(&'static str, &str, i64)]) {
    let mut lead = Transcript::lead("s", "/p", 0);
    for (at, &(model, time, input)) in calls.iter().enumerate() {
        lead.model = model;
        lead.answers(&format!("m{at}"), 100)
            .with(json!({"timestamp": time, "message": {"usage": {"input_tokens": input}}}));
    }
    lead.save(scratch);
}

#[test]
fn a_call_is_priced_by_its_own_day_however_its_model_is_spelled() {
    let scratch = Scratch::new();
    let today = "2026-12-20T10:00:00Z";
    let cases = [
        (("gpt-5.6-sol", "2026-08-20T23:59:59Z", 1000), "0.008"),
        (("gpt-5.6-sol", "2026-08-21T00:00:00Z", 1000), "0.006"),
        (("gpt-5.6-sol", "2026-12-01T00:00:00Z", 1000), "0.008"),
        (("claude-opus-4-6", "2026-03-12T10:00:00Z", 300_000), "3.00375"),
        (("claude-opus-4-6", "2026-03-13T10:00:00Z", 300_000), "1.5025"),
        (("claude-opus-5-6", today, 1000), "0.006"),
        (("anthropic/claude-sonnet-5.6", today, 1000), "0.003"),
        (("eu.anthropic.claude-opus-5-6", today, 1000), "0.0066"),
        (("claude-opus-5.6-fast", today, 1000), "0.012"),
        (("global.openai.gpt-6.2-sol", today, 1000), "0.003"),
        (("gpt-6.2-astra", today, 300_000), "4.806"),
        (("claude-opus-9", today, 1000), "-"),
    ];
    calls(&scratch, &cases.map(|(call, _)| call));
    assert_eq!(rows(&scratch, COSTS), cases.map(|(_, usd)| usd));
    let elsewhere = scratch.ok(&["sql", "--tz", "Pacific/Auckland", "--format", "csv", &format!("{COSTS} limit 2")]);
    assert_eq!(elsewhere, "api_equivalent_usd\n0.008\n0.006\n");

    let sql =
        "select output, valid_from, valid_to, output in (select output from prices where prices.model = cards.model)
        from price_history as cards where model = 'gpt-5.6-sol' and speed = 'standard' and above_prompt_tokens = 0
        order by valid_from nulls first";
    assert_eq!(rows(&scratch, sql), ["30 - 2026-08-20 true", "20 2026-08-21 2026-11-30 false", "30 2026-12-01 - true"]);
    let twice = "select model from prices group by model, speed, above_prompt_tokens having count(*) > 1";
    assert_eq!(rows(&scratch, twice), [""; 0]);
}

fn litellm_list(opus_output: f64) -> String {
    let entry = |output: f64| json!({"litellm_provider": "anthropic", "mode": "chat", "input_cost_per_token": 4e-6, "output_cost_per_token": output});
    json!({"claude-opus-9": entry(1e-4), "claude-opus-5-6": entry(opus_output)}).to_string()
}

#[test]
fn an_update_prices_new_models_and_changes_others_from_its_day_on() {
    let scratch = Scratch::new();
    let days = ["2026-12-20T10:00:00Z", "2026-12-21T08:00:00Z", "2026-12-23T08:00:00Z"];
    calls(
        &scratch,
        &[
            ("claude-opus-9", days[0], 1000),
            ("claude-opus-5-6", days[0], 1000),
            ("claude-opus-5-6", days[1], 1000),
            ("claude-opus-5-6", days[2], 1000),
        ],
    );
    let listed: Value = serde_json::from_str(&scratch.ok(&["prices", "claude-3-haiku", "--json"])).unwrap();
    assert_eq!((&listed["rates"][0]["output"], &listed["rates"][0]["age_days"]), (&json!(1.25), &json!(224)));
    assert_has(scratch.ok(&["prices"]).split_once("have no price").unwrap().1, "claude-opus-9");

    scratch.write("list.json", litellm_list(1e-5));
    assert_has(scratch.ok(&["prices", "--update", "list.json", "--dry-run"]), "1 new, 1 changed");
    assert!(!scratch.path("~/.local").exists() && !scratch.path("~/Library").exists());
    scratch.ok(&["prices", "--update", "list.json"]);
    assert_eq!(rows(&scratch, COSTS), ["0.014", "0.006", "0.005", "0.005"]);

    let server = tiny_http::Server::http("127.0.0.1:0").unwrap();
    let url = format!("http://{}/list.json", server.server_addr());
    let answers = [(200, litellm_list(3e-5)), (404, String::new()), (200, "<html>".into()), (200, litellm_list(-1.0))];
    let serving = std::thread::spawn(move || {
        for (status, body) in answers {
            server.recv().unwrap().respond(tiny_http::Response::from_string(body).with_status_code(status)).unwrap();
        }
    });
    let update = || scratch.run(&["prices", "--update", &url, "--now", "2026-12-22"]);
    assert_has(update().expect(0).stdout, "0 new, 1 changed, 1 the same");
    for cause in ["HTTP 404", "not a JSON object", "negative"] {
        let error = update().expect(2).stderr;
        [&url, cause].iter().for_each(|words| assert_has(&error, words));
    }
    serving.join().unwrap();
    assert_eq!(rows(&scratch, COSTS), ["0.014", "0.006", "0.005", "0.007"]);
}
