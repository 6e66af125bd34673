//! What must hold of the built-in list.

use std::collections::HashSet;

use super::*;

/// Names that a maker routes to another model: the name, the model, and the first and the last day of that.
const ALIASES: [(&str, &str, &str, &str); 42] = [
    ("coder-model", "qwen3.7-max", "2026-07-21", ""),
    ("codestral", "codestral-2508", "", ""),
    ("daybreak-blue", "gpt-daybreak-blue", "", ""),
    ("daybreak-red", "gpt-daybreak-red", "", ""),
    ("deepseek-chat", "deepseek-v4-flash", "2026-04-26", "2026-07-24"),
    ("deepseek-reasoner", "deepseek-chat", "2025-09-05", ""),
    ("deepseek-v4-flash", "deepseek-flash", "2026-09-10", ""),
    ("deepseek-v4.1-flash", "deepseek-flash", "", ""),
    ("gemini-2.5-flash", "gemini-3.5-flash-lite", "2026-12-01", ""),
    ("gemini-2.5-pro", "gemini-3.8-flash", "2026-12-01", ""),
    ("gemini-3.1-pro-preview-customtools", "gemini-3.1-pro-preview", "", ""),
    ("gemini-flash", "gemini-2.5-flash", "", "2026-01-20"),
    ("gemini-flash", "gemini-3-flash-preview", "2026-01-21", "2026-05-18"),
    ("gemini-flash", "gemini-3.5-flash", "2026-05-19", "2026-07-20"),
    ("gemini-flash", "gemini-3.8-flash", "2026-07-21", ""),
    ("gemini-flash-lite", "gemini-3.5-flash-lite", "", ""),
    ("gemini-pro", "gemini-2.5-pro", "", "2026-01-20"),
    ("gemini-pro", "gemini-3.1-pro-preview", "2026-01-21", ""),
    ("gpt-5.6", "gpt-5.6-sol", "", ""),
    ("grok-3", "grok-4.3", "2026-05-15", ""),
    ("grok-4", "grok-4.3", "2026-05-15", ""),
    ("grok-4-1-fast-non-reasoning", "grok-4.3", "2026-05-15", ""),
    ("grok-4-1-fast-reasoning", "grok-4.3", "2026-05-15", ""),
    ("grok-4-fast-non-reasoning", "grok-4.3", "2026-05-15", ""),
    ("grok-4-fast-reasoning", "grok-4.3", "2026-05-15", ""),
    ("grok-4.20-0309-non-reasoning", "grok-4.20", "", ""),
    ("grok-4.20-0309-reasoning", "grok-4.20", "", ""),
    ("grok-4.20-multi-agent", "grok-4.20-multi-agent-0309", "", ""),
    ("grok-build", "grok-4.5", "", ""),
    ("grok-code-fast", "grok-code-fast-1", "", ""),
    ("grok-code-fast-1", "grok-build-0.1", "2026-05-15", ""),
    ("grok-code-fast-1-0825", "grok-code-fast-1", "", ""),
    ("k3", "kimi-k3", "", ""),
    ("k3.1-pro", "kimi-k3.1-pro", "", ""),
    ("k3.1-pro-highspeed", "kimi-k3.1-pro-highspeed", "", ""),
    ("kimi-k2-instruct-0905", "kimi-k2-0905-preview", "", ""),
    ("mistral-5-0-flash", "mistral-5-flash", "", ""),
    ("mistral-5-0-nano", "mistral-5-nano", "", ""),
    ("mistral-large", "mistral-large-4", "2026-10-29", ""),
    ("mistral-large-4-0", "mistral-large-4", "", ""),
    ("mistral-medium", "mistral-medium-2604", "2026-06-16", ""),
    ("mistral-small", "mistral-small-2603", "2026-03-16", ""),
];

#[test]
fn an_alias_costs_what_its_model_costs_on_every_day_and_at_every_speed() {
    let list = PriceList::built_in().unwrap();
    for (alias, model, first, last) in ALIASES {
        let (first, last) = (first.parse().unwrap_or(NaiveDate::MIN), last.parse().unwrap_or(NaiveDate::MAX));
        let changes = list.cards.iter().filter(|card| [alias, model].contains(&card.model.as_str()));
        for day in changes.filter_map(|card| card.valid_from).chain([first]).filter(|day| (first..=last).contains(day))
        {
            assert!(!list.on(day, alias, Speed::Standard).is_empty(), "{alias} has no price on {day}");
            for speed in Speed::ALL {
                let is_same = have_same_rates(list.on(day, alias, speed), list.on(day, model, speed));
                assert!(is_same, "{alias} and {model} differ on {day} at {speed:?}");
            }
        }
    }
}

#[test]
fn the_built_in_list_is_dated_and_gives_every_call_one_card() {
    let list = PriceList::built_in().unwrap();
    let rows = queries::text("prices.csv").lines().filter(|line| !line.starts_with('#')).count() - 1;
    assert_eq!(list.cards.len(), rows, "a card is there twice");
    assert!(list.cards.iter().all(|card| card.as_of.is_some() && card.model == price_name(&card.model)));
    let distinct = |name: fn(&Card) -> String| list.cards.iter().map(name).collect::<HashSet<_>>().len();
    assert_eq!(distinct(|card| lookup_key(&card.model)), distinct(|card| card.model.clone()));
    assert!(list.periods().all(|period| period[0].above_prompt_tokens == 0));
    assert!(list.cards.iter().all(Card::has_sane_rates));
    // The days on which Qwen Code's alias stood for earlier models are not known.
    let firsts = list.cards.chunk_by(|a, b| a.series() == b.series()).map(|series| &series[0]);
    let late: Vec<&str> = firsts.filter(|card| card.valid_from.is_some()).map(|card| card.model.as_str()).collect();
    assert_eq!(late, ["coder-model"]);
}

#[test]
fn a_period_ends_on_the_day_before_the_next() {
    let list = PriceList::built_in().unwrap();
    let on = |day: &str| {
        let cards = list.on(day.parse().unwrap(), "gpt-5.6-sol", Speed::Standard);
        (cards[0].output, cards[0].up_to_prompt_tokens, cards[1].valid_to.map(|day| day.to_string()))
    };
    assert_eq!(on("2026-08-20"), (30.0, Some(272_000), Some("2026-08-20".into())));
    assert_eq!(on("2026-08-21"), (20.0, Some(272_000), Some("2026-11-30".into())));
    assert_eq!(on("2026-12-01"), (30.0, Some(272_000), None));
}
