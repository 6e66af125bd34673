//! The table of `retrolog cost`, and what must be said under it.

mod readable;
mod yakos;

use super::terminal::Terminal;
use crate::analysis::cost::Cost;
use crate::analysis::shortfall::Shortfall;
use crate::base::text::{counted, listed};
use crate::base::units::Unit;
use crate::settings::Places;

/// A column's heading and its cells, the total last.
struct Column(&'static str, Vec<String>);

pub(crate) fn table(cost: &Cost, places: &Places, terminal: Terminal) -> String {
    let columns = if cost.stands_in { yakos::columns(cost, places) } else { readable::columns(cost, places) };
    let header: Vec<&str> = columns.iter().map(|column| column.0).collect();
    let row = |at: usize| columns.iter().map(|column| column.1[at].clone()).collect();
    let rows: Vec<Vec<String>> = (0..=cost.rows.len()).map(row).collect();
    // A number that is wrapped to fit cannot be read.
    terminal.unwrapped().table(&header, &rows, |column| column > 0)
}

/// How a sentence goes on that says that the API equivalent is not paid.
pub(super) fn past_limit(usd: Option<f64>) -> String {
    let exception = |usd| {
        let usd = Unit::Dollars.value(usd);
        format!(", except that {usd} of it came while a plan's limit was used up, which is probably billed")
    };
    usd.map(exception).unwrap_or_default()
}

/// What the reader must know about the figures.
pub(crate) fn caveats(cost: &Cost) -> Vec<String> {
    let mut caveats = Vec::new();
    if let Some(usd) = cost.legacy_usd {
        caveats.push(format!(
            "These logs also hold ${usd:.4} of spend, which `yakos cost` omits for them; `retrolog report` shows it."
        ));
    }
    if cost.rows.iter().any(|row| row.api_equivalent_usd.is_some()) {
        caveats.push(if cost.stands_in {
            "api_equiv is what unbilled work would cost at API rates. It is not spend, and no part of usd.".into()
        } else {
            let exception = past_limit(cost.past_limit_usd);
            format!("The API equivalent is what work without a logged bill would cost at API rates. It is not spend{exception}.")
        });
    }
    let shortfall = cost.shortfall();
    // What the responses lack in token counts is said further down.
    caveats.extend(Shortfall { uncounted_responses: 0, ..shortfall }.warning().filter(|_| cost.has_ledger));
    if shortfall.unpriced_runs > 0 {
        caveats.push(format!(
            "The cost of {} is unknown, and in neither figure.",
            counted(shortfall.unpriced_runs, "yakOS run")
        ));
    }
    let models = Vec::from_iter(cost.unpriced_models());
    if !models.is_empty() {
        caveats.push(format!("No price is known for {}; add one under [prices] in the config.", models.join(", ")));
    }
    let uncounted = [(shortfall.uncounted_responses, "response"), (shortfall.uncounted_runs, "yakOS run")];
    let uncounted: Vec<_> =
        uncounted.iter().filter(|(count, _)| *count > 0).map(|(count, noun)| counted(*count, noun)).collect();
    if cost.has_ledger && !uncounted.is_empty() {
        let estimate = match shortfall.est_unlogged_tokens {
            0 => String::new(),
            tokens => format!(" An estimated {} output tokens are missing.", Unit::Plain.value(tokens as f64)),
        };
        caveats.push(format!(
            "The logs have no final token counts for {}, so {} lower bounds.{estimate}",
            listed(&uncounted, "and"),
            if shortfall.uncounted_responses > 0 { "tokens and the API equivalent are" } else { "the tokens are" }
        ));
    }
    caveats.extend(shortfall.estimate());
    if cost.missing_transcripts > 0 {
        caveats.push(format!(
            "The transcript is missing for {}, so tokens and dollars are lower bounds.",
            counted(cost.missing_transcripts, "subagent run")
        ));
    }
    caveats
}
