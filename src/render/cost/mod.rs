//! The table of `retrolog cost`, and what must be said under it.

mod readable;
mod yakos;

use super::terminal::Terminal;
use crate::analysis::cost::Cost;
use crate::base::text::counted;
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

/// What the reader must know about the figures.
pub(crate) fn caveats(cost: &Cost) -> Vec<String> {
    let mut caveats = Vec::new();
    if let Some(usd) = cost.legacy_usd {
        caveats.push(format!(
            "These logs also hold ${usd:.4} of spend, which `yakos cost` omits for them; `retrolog report` shows it."
        ));
    }
    if cost.rows.iter().any(|row| row.api_equivalent_usd.is_some()) {
        caveats.push(String::from(if cost.stands_in {
            "api_equiv is what unbilled work would cost at API rates. It is not spend, and no part of usd."
        } else {
            "The API equivalent is what work without a logged bill would cost at API rates. It is not spend."
        }));
    }
    if cost.unpriced_runs() > 0 {
        caveats.push(format!(
            "The cost of {} is unknown, and in neither figure.",
            counted(cost.unpriced_runs(), "yakOS run")
        ));
    }
    let models = Vec::from_iter(cost.unpriced_models());
    if !models.is_empty() {
        caveats.push(format!("No price is known for {}; add one under [prices] in the config.", models.join(", ")));
    }
    if cost.placeholders() > 0 {
        caveats.push(format!(
            "The client logged no final token counts for {}, so tokens and the API equivalent are lower bounds.",
            counted(cost.placeholders(), "response")
        ));
    }
    if cost.missing_transcripts > 0 {
        caveats.push(format!(
            "The transcript is missing for {}, so tokens and dollars are lower bounds.",
            counted(cost.missing_transcripts, "subagent run")
        ));
    }
    caveats
}
