//! Rates, and changes to them, as tables.

use super::terminal::Terminal;
use crate::analysis::prices::{AgedCard, Prices, Unpriced};
use crate::base::text::{counted, grouped, listed};
use crate::ingest::prices::{Card, Change, Origin, Update};

const CARD_COLUMNS: [&str; 8] =
    ["model", "speed", "prompt over", "input", "output", "cache read", "5m write", "1h write"];

fn rate(dollars: f64) -> String {
    format!("{dollars:.4}").trim_end_matches('0').trim_end_matches('.').to_owned()
}

fn cells(card: &Card) -> Vec<String> {
    let over = if card.above_prompt_tokens > 0 { grouped(card.above_prompt_tokens) } else { String::new() };
    [card.model.clone(), card.speed.name().into(), over].into_iter().chain(card.rates().map(rate)).collect()
}

fn card_table(rows: &[Vec<String>], last_column: &str, terminal: Terminal) -> String {
    terminal.table(&[&CARD_COLUMNS[..], &[last_column]].concat(), rows, |at| (2..CARD_COLUMNS.len()).contains(&at))
}

pub(crate) fn list(prices: &Prices, terminal: Terminal) -> String {
    let row = |AgedCard { card, age_days }: &AgedCard| {
        let age = counted(age_days.unwrap_or_default(), "day");
        let age = match card.origin {
            Origin::BuiltIn => age,
            Origin::Update if age_days.is_none() => "from your prices.csv".into(),
            Origin::Update => format!("{age}, from your update"),
            Origin::Config => "from the config".into(),
        };
        [cells(card), vec![age]].concat()
    };
    let rows: Vec<_> = prices.rates.iter().map(row).collect();
    let mut parts = vec![terminal.bold("Today's rates, in US dollars per million tokens")];
    parts.push(if rows.is_empty() {
        "No listed model has that name.".into()
    } else {
        card_table(&rows, "age", terminal)
    });

    let row = |Unpriced { model, speed, calls, tokens }: &Unpriced| {
        vec![model.clone(), speed.clone().unwrap_or_default(), grouped(*calls), grouped(*tokens)]
    };
    let rows: Vec<_> = prices.unpriced.iter().map(row).collect();
    if !rows.is_empty() {
        parts.push(terminal.bold("Models in your logs that have no price"));
        parts.push(terminal.table(&["model", "speed", "calls", "tokens"], &rows, |at| at > 1));
        let advice =
            "Take in a newer list with `retrolog prices --update FILE|URL`, or add them under [prices] in your config.";
        parts.push(terminal.wrap(advice, 0));
    }
    parts.join("\n\n") + "\n"
}

pub(crate) fn update(update: &Update, terminal: Terminal) -> String {
    let mut rows = Vec::new();
    for Change { before, after } in &update.changes {
        let labelled = [(before, "until yesterday"), (after, if before.is_empty() { "new" } else { "from today" })];
        for (cards, label) in labelled {
            rows.extend(cards.iter().map(|card| [cells(card), vec![label.into()]].concat()));
        }
    }
    let new = update.changes.iter().filter(|change| change.before.is_empty()).count();
    let table = if rows.is_empty() { String::new() } else { card_table(&rows, "applies", terminal) + "\n\n" };
    let changed = update.changes.len() - new;
    let mut text = format!("{table}Prices: {new} new, {changed} changed, {} the same.\n", update.unchanged);
    if !update.outdated.is_empty() {
        let models = listed(&update.outdated, "and");
        text +=
            &terminal.wrap(&format!("For {models}, the list still has rates that have ended. They were left out."), 0);
        text.push('\n');
    }
    text
}
