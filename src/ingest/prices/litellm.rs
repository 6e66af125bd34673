//! Reads the price list that LiteLLM publishes, `model_prices_and_context_window.json`.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use anyhow::{Context, Result, ensure};
use regex::Regex;
use serde_json::{Map, Value as Json};

use super::list::{Card, Speed};
use super::names::{lookup_key, price_name};
use crate::base::text::pattern;

/// The makers of models, and how the names of their own begin. The list also has hundreds of
/// resellers, whose prices for the same models differ.
const VENDORS: [(&str, &[&str]); 13] = [
    ("anthropic", &[""]),
    ("openai", &[""]),
    ("gemini", &[""]),
    ("dashscope", &["qwen"]),
    ("deepseek", &[""]),
    ("moonshot", &["kimi"]),
    ("zai", &[""]),
    ("minimax", &[""]),
    ("xai", &[""]),
    ("mistral", &["mistral", "codestral", "devstral", "magistral"]),
    ("xiaomi_mimo", &[""]),
    ("meta", &["muse"]),
    ("github_copilot", &["mai-"]),
];

/// Models that no coding agent runs on.
static NOT_FOR_AGENTS: LazyLock<Regex> = pattern!(
    r"^ft:|^chat$|audio|realtime|search|tts|image|vision|-vl-|omni|robotics|computer-use|lyria|genie|gemma|healthcare|-law$|rosalind|-beta|experimental"
);

/// How the keys of the rates of OpenAI's service tiers end.
const TIERS: [(Speed, &str); 3] =
    [(Speed::Fast, "_priority"), (Speed::Ultrafast, "_ultrafast"), (Speed::Flex, "_flex")];

static LONG_PROMPT: LazyLock<Regex> = pattern!(r"^input_cost_per_token_above_([0-9]{1,6})k_tokens$");

type Entry = Map<String, Json>;

/// The cards of the list, without dates.
pub(super) fn parse(text: &str) -> Result<Vec<Card>> {
    let entries: BTreeMap<String, Json> = serde_json::from_str(text).context("it is not a JSON object of models")?;
    let mut entries: Vec<_> = entries.iter().filter_map(|(id, entry)| Some((id, entry.as_object()?))).collect();
    // A model's plain name has its present price, and its dated ones may have older prices.
    entries.sort_by_key(|(id, _)| id.rsplit('/').next().map(str::len));
    let (mut cards, mut models) = (Vec::new(), BTreeSet::new());
    for (id, entry) in entries {
        let model = price_name(id);
        let found = if is_wanted(&model, entry) { cards_of(&model, entry) } else { Vec::new() };
        if !found.is_empty() && models.insert(lookup_key(&model)) {
            ensure!(found.iter().all(Card::has_sane_rates), "{id} has a rate that is negative or absurd");
            cards.extend(found);
        }
    }
    ensure!(!cards.is_empty(), "it prices no chat model of a vendor that retrolog knows");
    Ok(cards)
}

fn is_wanted(model: &str, entry: &Entry) -> bool {
    let text = |key| entry.get(key).and_then(Json::as_str);
    let is_own = |(vendor, starts): &(&str, &[&str])| {
        text("litellm_provider") == Some(vendor) && starts.iter().any(|start| model.starts_with(start))
    };
    (text("litellm_provider").is_none() || VENDORS.iter().any(is_own))
        && matches!(text("mode"), None | Some("chat" | "responses"))
        && !model.is_empty()
        && !NOT_FOR_AGENTS.is_match(model)
}

fn cards_of(model: &str, entry: &Entry) -> Vec<Card> {
    let sized = |tier: &str| {
        let sizes = entry.keys().filter_map(|key| LONG_PROMPT.captures(key)?[1].parse::<u64>().ok());
        let long = sizes.filter_map(|size| card(entry, size * 1000, &format!("_above_{size}k_tokens{tier}")));
        card(entry, 0, tier).map_or_else(Vec::new, |first| [first].into_iter().chain(long).collect())
    };
    let standard = match entry.get("tiered_pricing").and_then(Json::as_array) {
        Some(tiers) => {
            tiers.iter().filter_map(|tier| card(tier.as_object()?, tier["range"][0].as_f64()? as u64, "")).collect()
        }
        None => sized(""),
    };
    // A price of nothing stands for a trial or an unknown price.
    if !standard.iter().any(|card| card.above_prompt_tokens == 0 && card.output != 0.0) {
        return Vec::new();
    }
    let at = |speed, cards: Vec<Card>| cards.into_iter().map(move |card| Card { speed, ..card });
    let others: Vec<Card> = match entry.get("provider_specific_entry").and_then(|more| more["fast"].as_f64()) {
        Some(factor) => {
            let scaled = |card: &Card| with_rates(card.above_prompt_tokens, card.rates().map(|rate| rate * factor));
            at(Speed::Fast, standard.iter().map(scaled).collect()).collect()
        }
        None if entry.get("litellm_provider").is_some_and(|vendor| vendor == "openai") => {
            TIERS.into_iter().flat_map(|(speed, ending)| at(speed, sized(ending))).collect()
        }
        None => Vec::new(),
    };
    let cards = standard.into_iter().chain(others);
    cards.map(|card| Card { model: model.to_owned(), ..card }).collect()
}

/// The rates whose keys have this ending. Where caching has no rate, it costs what input costs.
fn card(entry: &Entry, above_prompt_tokens: u64, ending: &str) -> Option<Card> {
    let rate = |name: &str| entry.get(&format!("{name}{ending}"))?.as_f64().map(|per_token| per_token * 1e6);
    let input = rate("input_cost_per_token")?;
    let write = rate("cache_creation_input_token_cost").filter(|rate| *rate != 0.0).unwrap_or(input);
    let read =
        rate("cache_read_input_token_cost").or_else(|| rate("explicit_cache_read_input_token_cost")).unwrap_or(input);
    let long_write = rate("cache_creation_input_token_cost_above_1hr").unwrap_or(write);
    Some(with_rates(above_prompt_tokens, [input, rate("output_cost_per_token")?, read, write, long_write]))
}

fn with_rates(above_prompt_tokens: u64, rates: [f64; 5]) -> Card {
    Card::with_rates(above_prompt_tokens, rates.map(|rate| (rate * 1e6).round() / 1e6))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_vendors_own_entries_give_cards_for_each_speed_and_size() {
        let entry = |vendor: &str, input: f64| json!({"litellm_provider": vendor, "input_cost_per_token": input, "output_cost_per_token": 9e-6});
        let mut list = json!({
            "gpt-9": entry("openai", 1e-6),
            "gpt-9-2027-01-01": entry("openai", 7e-6),
            "azure/gpt-8": entry("azure", 7e-6),
            "gpt-9-audio": entry("openai", 7e-6),
            "claude-opus-9": entry("anthropic", 3e-6),
            "dashscope/qwen9": {"litellm_provider": "dashscope", "tiered_pricing": [
                {"range": [0, 32000.0], "input_cost_per_token": 1e-6, "output_cost_per_token": 2e-6},
                {"range": [32000.0, 99000.0], "input_cost_per_token": 2e-6, "output_cost_per_token": 4e-6},
            ]},
            "note": "no model",
        });
        for ending in ["_above_272k_tokens", "_priority", "_ultrafast", "_flex"] {
            list["gpt-9"][format!("input_cost_per_token{ending}")] = json!(2e-6);
            list["gpt-9"][format!("output_cost_per_token{ending}")] = json!(1e-5);
        }
        list["claude-opus-9"]["provider_specific_entry"] = json!({"fast": 2});
        list["claude-opus-9"]["cache_read_input_token_cost"] = json!(3e-7);
        let cards = parse(&list.to_string()).unwrap();
        let shown = |card: &Card| {
            format!("{} {} {} {:?}", card.model, card.speed.name(), card.above_prompt_tokens, &card.rates()[..3])
        };
        let expected = [
            "qwen9 standard 0 [1.0, 2.0, 1.0]",
            "qwen9 standard 32000 [2.0, 4.0, 2.0]",
            "gpt-9 standard 0 [1.0, 9.0, 1.0]",
            "gpt-9 standard 272000 [2.0, 10.0, 2.0]",
            "gpt-9 fast 0 [2.0, 10.0, 2.0]",
            "gpt-9 ultrafast 0 [2.0, 10.0, 2.0]",
            "gpt-9 flex 0 [2.0, 10.0, 2.0]",
            "claude-opus-9 standard 0 [3.0, 9.0, 0.3]",
            "claude-opus-9 fast 0 [6.0, 18.0, 0.6]",
        ];
        assert_eq!(cards.iter().map(shown).collect::<Vec<_>>(), expected);
    }
}
