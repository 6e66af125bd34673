//! The table of `retrolog cost`, with the columns and numbers of `yakos cost`.

use super::terminal::Terminal;
use crate::cost::{Cost, Row, Tokens};
use crate::settings::Places;
use crate::text::counted;

fn money(usd: Option<f64>) -> String {
    match usd {
        None => "-".into(),
        Some(usd) if usd < 0.000_05 => "<0.0001".into(),
        Some(usd) => format!("{usd:.4}"),
    }
}

/// A column's heading and its cells, the total last.
struct Column(&'static str, Vec<String>);

fn columns(cost: &Cost) -> Vec<Column> {
    let rows = &cost.rows;
    let whole = |name, value: &dyn Fn(&Row) -> i64| {
        Column(
            name,
            rows.iter().map(value).chain([rows.iter().map(value).sum()]).map(|number| number.to_string()).collect(),
        )
    };
    let tokens = |name, value: fn(Tokens) -> i64| whole(name, &|row| row.tokens.map_or(0, value));
    let dollars = |name, value: fn(&Row) -> Option<f64>| {
        let total = rows.iter().filter_map(value).reduce(|sum, usd| sum + usd)?;
        Some(Column(name, rows.iter().map(value).chain([Some(total)]).map(money).collect()))
    };
    let seconds = rows.iter().map(|row| row.total_duration_s);
    let seconds = seconds.clone().chain([seconds.sum()]).map(|seconds| ((seconds * 10.0).round() / 10.0).to_string());

    let mut columns = vec![
        whole("count", &|row| row.count),
        whole("ok", &|row| row.ok),
        whole("fail", &|row| row.fail),
        Column("dur(s)", seconds.collect()),
    ];
    // Only yakOS makes estimates.
    if !cost.has_ledger() || rows.iter().any(|row| row.total_in_tokens + row.total_out_tokens > 0) {
        columns.extend([
            whole("est_in_tok", &|row| row.total_in_tokens),
            whole("est_out_tok", &|row| row.total_out_tokens),
        ]);
    }
    if cost.has_ledger() {
        columns.extend([
            tokens("in", |tokens| tokens.input),
            tokens("out", |tokens| tokens.output),
            tokens("cache", |tokens| tokens.cache_read + tokens.cache_creation),
            tokens("tokens", |tokens| tokens.total),
        ]);
        columns.extend(
            [dollars("usd", |row| row.usd), dollars("api_equiv", |row| row.api_equivalent_usd)].into_iter().flatten(),
        );
    }
    // As in `yakos cost`, the total leaves these two blank.
    for Column(_, cells) in &mut columns[1..3] {
        cells[rows.len()].clear();
    }
    columns
}

pub(crate) fn table(cost: &Cost, places: &Places, terminal: Terminal) -> String {
    let columns = columns(cost);
    let header: Vec<&str> = ["key"].into_iter().chain(columns.iter().map(|column| column.0)).collect();
    let keys = cost.rows.iter().map(|row| places.abbreviate(&row.key)).chain(["TOTAL".into()]);
    let cells = |at: usize| columns.iter().map(move |column| column.1[at].clone());
    let rows: Vec<Vec<String>> =
        keys.enumerate().map(|(at, key)| [key].into_iter().chain(cells(at)).collect()).collect();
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
        caveats.push(
            "api_equiv is what unbilled work would cost at API rates. It is not spend, and no part of usd.".into(),
        );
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
    if cost.is_lower_bound() {
        caveats.push("Some subagents' output counts are placeholders, so out and api_equiv are lower bounds.".into());
    }
    caveats
}
