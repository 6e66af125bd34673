//! The columns and numbers of `yakos cost`, which scripts may read.

use super::Column;
use crate::analysis::cost::{Cost, Row, Tokens};
use crate::settings::Places;

fn money(usd: Option<f64>) -> String {
    match usd {
        None => "-".into(),
        Some(usd) if usd < 0.000_05 => "<0.0001".into(),
        Some(usd) => format!("{usd:.4}"),
    }
}

pub(super) fn columns(cost: &Cost, places: &Places) -> Vec<Column> {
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
    if !cost.has_ledger || rows.iter().any(|row| row.total_in_tokens + row.total_out_tokens > 0) {
        columns.extend([
            whole("est_in_tok", &|row| row.total_in_tokens),
            whole("est_out_tok", &|row| row.total_out_tokens),
        ]);
    }
    if cost.has_ledger {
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
    let keys = rows.iter().map(|row| places.abbreviate(&row.key)).chain(["TOTAL".into()]);
    columns.insert(0, Column("key", keys.collect()));
    columns
}
