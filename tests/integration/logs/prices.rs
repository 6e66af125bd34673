//! Prices by date and by spelling, and `retrolog prices`.

use serde_json::{Value, json};

use super::lines::claude::Transcript;
use super::lines::codex::Rollout;
use super::rows;
use crate::scratch::{Scratch, assert_has};

pub(super) const COSTS: &str = "select api_equivalent_usd from model_calls order by line";

/// A session with a call of this many input tokens, and a hundred of output, for each model and time.
pub(super) fn calls(scratch: &Scratch, calls: &[(&'static str, &str, i64)]) {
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
        (("gemini-flash-latest", "2026-12-31T23:59:59Z", 1000), "0.001125"),
        (("gemini-flash-latest", "2027-01-01T00:00:00Z", 1000), "0.00225"),
        (("grok-code-fast-1", "2026-05-14T10:00:00Z", 1000), "0.00035"),
        (("grok-code-fast-1", "2026-05-15T10:00:00Z", 1000), "0.0012"),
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

pub(super) fn litellm_list(opus_output: f64) -> String {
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

#[test]
fn a_list_that_lags_behind_a_dated_change_does_not_undo_it() {
    let scratch = Scratch::new();
    calls(&scratch, &[("gemini-flash-latest", "2027-01-05T10:00:00Z", 1000)]);
    let entry = json!({"input_cost_per_token": 7.5e-7, "output_cost_per_token": 3.75e-6, "cache_read_input_token_cost": 7.5e-8});
    scratch.write("list.json", json!({"gemini-flash-latest": entry}).to_string());
    let said = scratch.ok(&["prices", "--update", "list.json", "--now", "2027-01-04"]);
    assert_has(said, "For gemini-flash, the list still has rates that have ended");
    assert_eq!(rows(&scratch, COSTS), ["0.00225"]);
}

/// Each client's defaults and the models of its picker, spelled as in its package.
const CLIENTS_MODELS: [(&str, &str); 8] = [
    (
        "Claude Code 2.1.358",
        "claude-opus-5-6 claude-opus-5-6[1m] claude-opus-5-5 claude-sonnet-5-6 claude-sonnet-5-5 claude-fable-5-2 \
         claude-fable-5-1 claude-mythos-5-2 claude-haiku-5-5 claude-haiku-4-5-20251001",
    ),
    (
        "Codex 0.177.4",
        "gpt-6.3-astra gpt-6.2-sol gpt-6.2-astra gpt-6.1-terra gpt-6.1-sol gpt-6-astra gpt-6-sol gpt-6-luna gpt-5.6-sol \
         gpt-5.6-terra gpt-5.6-luna gpt-5.5 gpt-daybreak-blue-latest gpt-daybreak-red-latest",
    ),
    (
        "Copilot CLI 1.0.102",
        "claude-fable-5.2 claude-opus-5.5 claude-opus-4.8-fast claude-sonnet-5.5 claude-haiku-5.5 gemini-4-argon \
         gemini-helium gpt-6.1-sol gpt-5-mini gpt-4.1 grok-4.7 kimi-k3 kimi-k2.7-code mai-code-1-flash-picker mai-code-2 \
         mai-code-2-flash",
    ),
    (
        "Gemini CLI 0.72.0",
        "gemini-2.5-pro gemini-3-pro-preview gemini-3.1-pro-preview gemini-3.1-pro-preview-customtools gemini-3-flash \
         gemini-3-flash-preview gemini-3.5-flash gemini-3.8-flash gemini-3.1-flash-lite gemini-3.5-flash-lite",
    ),
    (
        "Qwen Code 0.24.4",
        "coder-model qwen3.7-max qwen3.7-plus qwen3.8-max qwen3.8-max-0902 qwen3.8-max-preview qwen3.8-flash qwen3.6-plus \
         qwen3.6-flash qwen3.5-plus qwen3-coder-plus qwen3-max-2026-01-23 MiniMax-M2.5 MiniMax-M2.5-highspeed MiniMax-M2.7 \
         MiniMax-M2.7-highspeed MiniMax-M3 deepseek-v3.2 deepseek-v4-flash-0731 deepseek-v4-pro-0813 glm-4.7 glm-5 glm-5.1 \
         glm-5.2 grok-4.20-0309-reasoning grok-4.3 grok-4.5 grok-build-0.1 kimi-k2.5 kimi-k2.6 kimi-k2.7-code-highspeed \
         z-ai/glm-4.5-air:free",
    ),
    (
        "OpenCode 1.19.5 and 2.2.5",
        "gpt-5 claude-sonnet-4 gemini-3-pro deepseek-v4.1-flash-free glm-5.3-flash-free muse-spark-1.3-contributor-free",
    ),
    (
        "pi 1.11.0",
        "us.anthropic.claude-opus-5-5 Ling-3.1-flash deepseek-v4.1-flash deepseek-v4-pro gemini-helium zai/glm-5.3 \
         moonshotai/Kimi-K2.7-Code accounts/fireworks/models/kimi-k3 workers-ai/@cf/zai-org/glm-5.3 mistral-medium-latest \
         kimi-k3.1-pro k3 k3.1-pro muse-spark-1.3 mimo-v2.6-pro MiniMax-M4-Highspeed mistral-5-flash gemini-flash-latest",
    ),
    (
        "Cline 3.0.76",
        "anthropic/claude-sonnet-5.5 anthropic/claude-opus-5.5 google/gemini-4-argon openai/gpt-6-astra gpt-5.4 gpt-4o \
         cline-pass/deepseek-v4.1-flash-1017 cline-pass/glm-5.3-flash cline-pass/kimi-k3.1-pro gemini-4-neon qwen4-max \
         minimax.minimax-m2.5 moonshotai/kimi-k2-instruct-0905 zai-glm-4.7 anthropic--claude-3.5-sonnet muse-ember-1.0",
    ),
];

#[test]
fn the_models_that_the_clients_offer_have_a_price() {
    let scratch = Scratch::new();
    let models = CLIENTS_MODELS.iter().flat_map(|(_, models)| models.split(' '));
    let made: Vec<_> = models.map(|model| (model, "2026-12-20T10:00:00Z", 1000)).collect();
    calls(&scratch, &made);
    let sql = "select count(*), string_agg(model) filter (coalesce(api_equivalent_usd, 0) = 0) from model_calls";
    assert_eq!(rows(&scratch, sql), [format!("{} -", made.len())]);
}

/// A Codex session of one call, with 1,000 tokens of input and 100 of output.
fn call_at_tier(scratch: &Scratch, id: &str, [release, provider, model, tier]: [&str; 4]) {
    let mut rollout = Rollout::new(id, scratch.project.to_str().unwrap(), 0, json!({"cli_version": release}));
    let settings = json!({"model": model, "model_provider_id": provider, "service_tier": tier});
    rollout.event("thread_settings_applied", json!({"thread_settings": settings}));
    rollout.push("turn_context", json!({"turn_id": id, "model": model})).says("assistant", "Done.");
    rollout.spends([1000, 0, 100]).save(scratch);
}

#[test]
fn a_service_tier_is_priced_only_where_it_was_sent_and_the_model_offers_it() {
    let scratch = Scratch::new();
    let cases = [
        (["0.177.4", "openai", "gpt-6-astra", "default"], 0.015),
        (["0.177.4", "openai", "gpt-6-astra", "ultrafast"], 0.09),
        (["0.177.4", "gateway", "gpt-6-astra", "ultrafast"], 0.015),
        (["0.177.4", "openai", "gpt-6.2-sol", "ultrafast"], 0.009),
        (["0.177.4", "openai", "gpt-6.3-astra", "ultrafast"], 0.012),
        (["0.177.4", "openai", "gpt-6.3-astra", "priority"], 0.024),
        (["0.177.4", "openai", "gpt-daybreak-blue-latest", "priority"], 0.008),
        (["0.177.4", "openai", "gpt-6-cyber", "priority"], 0.03),
        (["0.150.0", "openai", "gpt-5.4", "priority"], 0.008),
        (["0.177.4", "openai", "gpt-5.4", "priority"], 0.004),
        (["0.150.0", "openai", "gpt-5.4-mini", "priority"], 0.0012),
        (["0.150.0", "openai", "gpt-5.2", "priority"], 0.00315),
        (["0.177.4", "gateway", "claude-opus-5-6", "priority"], 0.006),
        (["0.156.0", "openai", "gpt-5.5", "flex"], 0.004),
        (["0.155.0", "openai", "gpt-5.5", "flex"], 0.008),
        (["0.177.4", "openai", "gpt-6.2-sol", "flex"], 0.003),
    ];
    for (at, (settings, _)) in cases.iter().enumerate() {
        call_at_tier(&scratch, &format!("s{at:02}"), *settings);
    }
    let sql = "select api_equivalent_usd from model_calls order by session_id";
    assert_eq!(rows(&scratch, sql), cases.map(|(_, usd)| usd.to_string()));

    let total: f64 = cases.iter().map(|(_, usd)| usd).sum();
    let replay: Value = serde_json::from_str(&scratch.ok(&["whatif", "--format", "json"])).unwrap();
    let ledger = rows(&scratch, "select sum(api_equivalent_usd) from ledger")[0].parse().unwrap();
    for usd in [replay["actual_usd"].as_f64().unwrap(), replay["replayed_usd"].as_f64().unwrap(), ledger] {
        assert!((usd - total).abs() < 1e-6, "{usd} is not {total}");
    }
}

#[test]
fn a_call_that_moves_to_another_model_keeps_its_tier_where_that_model_has_it() {
    let scratch = Scratch::new();
    call_at_tier(&scratch, "s", ["0.177.4", "openai", "gpt-5.5", "flex"]);
    for (lever, usd) in [("model=gpt-6.1-sol", 0.0015), ("model=gpt-6.2-sol", 0.003)] {
        let replay: Value = serde_json::from_str(&scratch.ok(&["whatif", lever, "--format", "json"])).unwrap();
        assert!((replay["replayed_usd"].as_f64().unwrap() - usd).abs() < 1e-9, "{replay}");
    }
}
