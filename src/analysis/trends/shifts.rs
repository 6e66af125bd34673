//! Which causes, branches and people account for a change in what the sessions cost.

use anyhow::Result;
use polars::prelude::{DataFrame, IntoLazy, SortMultipleOptions, col, lit};
use serde::Serialize;

use super::{numbers, texts};

/// What the ledger's queries call the work that was on no branch.
pub(crate) const NO_BRANCH: &str = "(no branch)";

const MOST_NAMED: usize = 3;

/// A smaller move than this share of the larger total is not worth naming.
const LEAST_SHARE: f64 = 0.04;

/// The ledger of the window against that of the period before.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Shift {
    pub(crate) now: f64,
    pub(crate) before: f64,
    /// The largest moves first, in either direction.
    pub(crate) causes: Vec<Move>,
    pub(crate) branches: Vec<Move>,
    /// Empty outside a team. They are in order of name.
    pub(crate) people: Vec<Move>,
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Move {
    pub(crate) name: String,
    pub(crate) now: f64,
    pub(crate) before: f64,
}

impl Shift {
    /// Reads the rows of `queries/report/ledger_now.sql` and `ledger_before.sql`. `None` when nothing moved enough to speak of.
    pub(crate) fn of(ledgers: &DataFrame) -> Result<Option<Self>> {
        let (causes, branches) = (moves(ledgers, "cause")?, moves(ledgers, "branch")?);
        let (now, before) =
            causes.iter().fold((0.0, 0.0), |(now, before), cause| (now + cause.now, before + cause.before));
        let least = (LEAST_SHARE * f64::max(now, before)).max(1.0);
        let largest = |moves: Vec<Move>| {
            // A lone branch is the total again.
            let has_several = moves.len() > 1;
            moves
                .into_iter()
                .take(MOST_NAMED)
                .filter(|one| has_several && (one.now - one.before).abs() >= least)
                .collect::<Vec<_>>()
        };
        let mut people = largest(moves(ledgers, "person")?);
        people.sort_by(|one, other| one.name.cmp(&other.name));
        let shift = Self { now, before, causes: largest(causes), branches: largest(branches), people };
        Ok((now > 0.0 && before > 0.0 && !shift.causes.is_empty()).then_some(shift))
    }
}

fn moves(ledgers: &DataFrame, key: &str) -> Result<Vec<Move>> {
    let sum = |period| col("usd").filter(col("period").eq(lit(period))).sum().alias(period);
    let change = || col("now") - col("before");
    let moved = (ledgers.clone().lazy())
        .group_by([col(key)])
        .agg([sum("now"), sum("before")])
        .sort_by_exprs(
            [change() * change(), col(key)],
            SortMultipleOptions::new().with_order_descending_multi([true, false]),
        )
        .collect()?;
    let amounts = numbers(&moved, "now")?.into_iter().flatten().zip(numbers(&moved, "before")?.into_iter().flatten());
    Ok(texts(&moved, key)?.into_iter().zip(amounts).map(|(name, (now, before))| Move { name, now, before }).collect())
}
