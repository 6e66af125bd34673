//! The price list: `queries/prices.csv` with the config's additions and corrections.

use anyhow::{Result, bail};
use chrono::NaiveDate;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use crate::queries;
use crate::settings::Settings;
use crate::settings::config::Rates;
use crate::store::Store;

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
struct Card {
    model: String,
    speed: String,
    above_prompt_tokens: u64,
    up_to_prompt_tokens: Option<u64>,
    input: f64,
    output: f64,
    cache_read: f64,
    cache_write_5m: f64,
    cache_write_1h: f64,
    as_of: Option<NaiveDate>,
    origin: String,
}

/// A model's name as the price list has it: without provider, region, date or context suffix.
pub(super) fn price_name(model: &str) -> String {
    let model = model.trim().to_ascii_lowercase();
    let name = model.rsplit('/').next().unwrap_or_default();
    let name = name.rsplit("anthropic.").next().unwrap_or_default();
    let name = name.split(['[', '@']).next().unwrap_or_default();
    let name = ["-v1:0", "-v2:0", "-v1", "-latest"].iter().fold(name, |name, end| name.trim_end_matches(end));
    let without_date = ["-%Y%m%d", "-%Y-%m-%d"].iter().zip([9, 11]).find_map(|(format, length)| {
        let (base, date) = name.split_at_checked(name.len().checked_sub(length)?)?;
        (date.starts_with("-20") && NaiveDate::parse_from_str(date, format).is_ok()).then_some(base)
    });
    without_date.unwrap_or(name).to_owned()
}

fn built_in() -> Result<Vec<Card>> {
    let mut reader = csv::ReaderBuilder::new().comment(Some(b'#')).from_reader(queries::text("prices.csv").as_bytes());
    reader.deserialize().map(|card| Ok(Card { origin: "built-in".into(), ..card? })).collect()
}

/// Lays the config's rates for one model over the list. `model:fast` names the fast card.
fn configure(cards: &mut Vec<Card>, name: &str, rates: &Rates) -> Result<()> {
    let (model, speed) = name.strip_suffix(":fast").map_or((name, "standard"), |model| (model, "fast"));
    let model = price_name(model);
    let listed = cards
        .extract_if(.., |card| card.model == model && card.speed == speed)
        .min_by_key(|card| card.above_prompt_tokens);
    let listed_rate = |rate: fn(&Card) -> f64| listed.as_ref().map(rate);
    let (Some(input), Some(output)) =
        (rates.input.or(listed_rate(|card| card.input)), rates.output.or(listed_rate(|card| card.output)))
    else {
        bail!("[prices.\"{name}\"] is a new model, so it needs both input and output");
    };
    // Cache rates that are left out keep their ratio to the input rate.
    let cache = |given: Option<f64>, rate: fn(&Card) -> f64, usual_ratio: f64| {
        let ratio = listed.as_ref().filter(|card| card.input > 0.0).map(|card| rate(card) / card.input);
        given.unwrap_or(input * ratio.unwrap_or(usual_ratio))
    };
    let card = Card {
        cache_read: cache(rates.cache_read, |card| card.cache_read, 0.1),
        cache_write_5m: cache(rates.cache_write_5m, |card| card.cache_write_5m, 1.25),
        cache_write_1h: cache(rates.cache_write_1h, |card| card.cache_write_1h, 2.0),
        model,
        speed: speed.into(),
        input,
        output,
        origin: "config".into(),
        ..Card::default()
    };
    if ![input, output, card.cache_read, card.cache_write_5m, card.cache_write_1h]
        .iter()
        .all(|rate| (0.0..=1e6).contains(rate))
    {
        bail!("[prices.\"{name}\"] has a rate that is not between 0 and 1,000,000 dollars per million tokens");
    }
    cards.push(card);
    Ok(())
}

/// Brings the `prices` table in line with this version and this config.
pub(super) fn save(store: &Store, settings: &Settings) -> Result<()> {
    let mut cards = built_in()?;
    for (name, rates) in &settings.config.prices {
        configure(&mut cards, name, rates).map_err(|error| error.context(settings.config_origin()))?;
    }
    cards.sort_by(|a, b| (&a.model, &a.speed, a.above_prompt_tokens).cmp(&(&b.model, &b.speed, b.above_prompt_tokens)));
    for at in 1..cards.len() {
        if (&cards[at].model, &cards[at].speed) == (&cards[at - 1].model, &cards[at - 1].speed) {
            cards[at - 1].up_to_prompt_tokens = Some(cards[at].above_prompt_tokens);
        }
    }
    let digest = format!("{:x}", xxh3_64(&serde_json::to_vec(&cards)?));
    if store.meta("prices")?.as_ref() == Some(&digest) {
        return Ok(());
    }
    store.transaction(|| {
        store.script("delete from raw.prices")?;
        store.insert("raw.prices", &cards)?;
        store.set_meta("prices", &digest)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_model_has_one_price_name() {
        for model in [
            "claude-sonnet-4-5-20250929",
            "us.anthropic.claude-sonnet-4-5-20250929-v1:0",
            "claude-sonnet-4-5@20250929",
            "anthropic/claude-sonnet-4-5[1m]",
        ] {
            assert_eq!(price_name(model), "claude-sonnet-4-5");
        }
        assert_eq!(price_name("gpt-5.4-2026-03-05"), "gpt-5.4");
    }

    #[test]
    fn the_built_in_list_is_dated_and_has_no_card_twice() {
        let cards = built_in().unwrap();
        let distinct: std::collections::HashSet<_> =
            cards.iter().map(|card| (&card.model, &card.speed, card.above_prompt_tokens)).collect();
        assert_eq!(distinct.len(), cards.len());
        assert!(cards.iter().all(|card| card.as_of.is_some() && card.model == price_name(&card.model)));
    }
}
