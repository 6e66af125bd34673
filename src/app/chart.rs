//! Charts a query of the user's.

use anyhow::{Result, bail, ensure};

use super::explore::Explorer;
use crate::analysis::chart::{Chart, ChartBuilder, Kind, Size, Spec, Window};
use crate::base::text;
use crate::store::shift_lines;
use crate::store::statements::{self, Token};

/// More rows than this cannot be told apart in a picture.
const MAX_ROWS: usize = 100_000;

pub(crate) fn of_query(
    explorer: &mut Explorer,
    sql: &str,
    kind: Kind,
    adjust: impl Fn(Spec) -> Spec,
    size: Size,
) -> Result<Chart> {
    let [query] = statements::split(sql)[..] else {
        bail!("--sql must hold exactly one query");
    };
    explorer.provide_for(query)?;
    let archive = explorer.archive;
    ensure!(!statements::writes(query), "--sql must be a query that changes nothing");
    let limited = format!("from (\n{query}\n) limit {}", MAX_ROWS + 1);
    let frame = archive.store.users_frame(&limited).map_err(|error| shift_lines(error, -1))?;
    let limit = text::grouped(MAX_ROWS as u64);
    ensure!(frame.height() <= MAX_ROWS, "the query returns more than {limit} rows; group or sample them");
    ensure!(
        kind != Kind::Heatmap || frame.width() == 3,
        "a heatmap needs three columns (x, y, value), but the query returns {}",
        frame.width()
    );

    let names: Vec<&str> = frame.columns().iter().map(|column| column.name().as_str()).collect();
    let spec = Spec::infer(kind, &names, if reads_window(query) { Window::Same } else { Window::Unknown });
    ChartBuilder::new(archive).chart(&adjust(spec), &frame, size)
}

/// Whether the scope and the window have any say in a query.
pub(crate) fn reads_window(query: &str) -> bool {
    statements::tokens(query).into_iter().any(|(_, token)| match token {
        Token::Word(name) | Token::Quoted(name) => {
            name.to_lowercase().starts_with("window_") || name.eq_ignore_ascii_case("in_window")
        }
        _ => false,
    })
}
