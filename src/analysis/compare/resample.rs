//! Tells a real change from chance by resampling whole sessions, since the calls of one session are alike.
//!
//! A bootstrap gives the bounds. With few or very unequal sessions its bounds are too narrow, so a verdict
//! also needs a permutation test, whose rate of false alarms holds for any data.

use anyhow::Result;
use polars::prelude::{Column, DataFrame, IdxCa, IdxSize, IntoLazy, SortMultipleOptions, col};
use polars::series::IsSorted;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::{Definition, Metric, Verdict};
use crate::analysis::trends::numbers;

const DRAWS: usize = 4000;
/// A change of fewer standard errors than this has no chance of a verdict.
const LEAST_ERRORS: f64 = 2.4;
const SEED: u64 = 14;

/// A metric needs this many sessions on each side.
const MIN_SESSIONS: usize = 5;

/// More sessions than this are dealt into this many groups, which are resampled in their place.
const MAX_GROUPS: usize = 150;

/// A row per session, with the columns `NAME_top` and `NAME_bottom` for each metric.
pub(super) struct Sides {
    pub(super) before: DataFrame,
    pub(super) after: DataFrame,
}

/// The top and the bottom of a ratio.
type Sums = (f64, f64);

fn ratio((top, bottom): Sums) -> Option<f64> {
    (bottom > 0.0).then(|| top / bottom)
}

fn change(before: Sums, after: Sums) -> Option<f64> {
    Some(ratio(after)? - ratio(before)?)
}

fn rows(frame: &DataFrame, metric: &str) -> Result<Vec<Sums>> {
    let [tops, bottoms] = ["top", "bottom"].map(|part| numbers(frame, &format!("{metric}_{part}")));
    Ok(tops?.into_iter().zip(bottoms?).map(|(top, bottom)| (top.unwrap_or(0.0), bottom.unwrap_or(0.0))).collect())
}

fn total(rows: &[Sums]) -> Sums {
    rows.iter().fold((0.0, 0.0), |sums, row| (sums.0 + row.0, sums.1 + row.1))
}

/// A first-order estimate of the variance of the rows' ratio.
fn variance(rows: &[Sums]) -> f64 {
    let (top, bottom) = total(rows);
    rows.iter().map(|row| ((row.0 - top / bottom * row.1) / bottom).powi(2)).sum()
}

/// The same numbers on every run.
struct Dice(u64);

impl Dice {
    fn below(&mut self, limit: usize) -> usize {
        self.0 += 1;
        (xxh3_64_with_seed(&self.0.to_le_bytes(), SEED) % limit as u64) as usize
    }
}

/// Sums the metrics' columns over each group of picked rows.
fn summed(frame: &DataFrame, metrics: &[Definition], picks: impl Iterator<Item = (usize, usize)>) -> Result<DataFrame> {
    let (groups, picked): (Vec<u32>, Vec<IdxSize>) = picks.map(|(group, row)| (group as u32, row as IdxSize)).unzip();
    let names: Vec<String> =
        metrics.iter().flat_map(|metric| ["top", "bottom"].map(|part| format!("{}_{part}", metric.name))).collect();
    let mut group = Column::new("group".into(), &groups);
    // Polars sums runs of neighbours many times faster than groups that it has to look up.
    if groups.is_sorted() {
        group.set_sorted_flag(IsSorted::Ascending);
    }
    let taken = frame.select(&names)?.take(&IdxCa::from_vec("row".into(), picked))?.hstack(&[group])?;
    let sums: Vec<_> = names.iter().map(|name| col(name.as_str()).sum()).collect();
    Ok(taken.lazy().group_by([col("group")]).agg(sums).sort(["group"], SortMultipleOptions::default()).collect()?)
}

impl Sides {
    fn has(&self, metric: &str) -> bool {
        self.before.column(&format!("{metric}_top")).is_ok()
    }

    /// Those of the metrics that enough sessions have.
    fn testable(&self, metrics: &[Definition]) -> Result<Vec<Definition>> {
        let mut testable = Vec::new();
        for metric in metrics.iter().filter(|metric| self.has(metric.name)) {
            let count = |side| anyhow::Ok(rows(side, metric.name)?.iter().filter(|(_, bottom)| *bottom > 0.0).count());
            testable.extend((count(&self.before)?.min(count(&self.after)?) >= MIN_SESSIONS).then_some(*metric));
        }
        Ok(testable)
    }

    /// Groups of both sides get the same size, so that they can stand in for each other.
    fn grouped(&self, metrics: &[Definition]) -> Result<Self> {
        let size = (self.before.height() + self.after.height())
            .div_ceil(2 * MAX_GROUPS)
            .min(self.before.height().min(self.after.height()) / MIN_SESSIONS)
            .max(1);
        let group =
            |side: &DataFrame| summed(side, metrics, (0..side.height()).map(|row| (row % (side.height() / size), row)));
        Ok(Self { before: group(&self.before)?, after: group(&self.after)? })
    }

    /// For each metric, how often dealing the sessions out at random gives as large a change as the real one.
    /// With fewer `draws` than all, it is the least that this chance can still come to.
    fn chances(&self, metrics: &[Definition], draws: usize) -> Result<Vec<f64>> {
        let all = self.before.vstack(&self.after)?;
        let (mut dice, mut deck, hand) = (Dice(0), Vec::from_iter(0..all.height()), self.after.height());
        let picks = (0..draws * hand).map(|pick| {
            let (draw, at) = (pick / hand, pick % hand);
            let other = at + dice.below(deck.len() - at);
            deck.swap(at, other);
            (draw, deck[at])
        });
        let dealt = summed(&all, metrics, picks)?;
        let chance = |metric: &Definition| {
            let whole = total(&rows(&all, metric.name)?);
            let size =
                |after: Sums| change((whole.0 - after.0, whole.1 - after.1), after).map_or(f64::INFINITY, f64::abs);
            let real = size(total(&rows(&self.after, metric.name)?));
            let as_large =
                rows(&dealt, metric.name)?.into_iter().filter(|after| size(*after) >= real * (1.0 - 1e-9)).count();
            Ok((as_large + 1) as f64 / (DRAWS + 1) as f64)
        };
        metrics.iter().map(chance).collect()
    }

    /// The metrics that have a chance of a verdict, and their share of those that could be tested.
    pub(super) fn promising(&self, metrics: &[Definition]) -> Result<(Vec<Definition>, f64)> {
        let tested = self.testable(metrics)?;
        let mut promising = Vec::new();
        for metric in &tested {
            let (before, after) = (rows(&self.before, metric.name)?, rows(&self.after, metric.name)?);
            let size = change(total(&before), total(&after)).unwrap_or(0.0).abs();
            promising.extend((size > LEAST_ERRORS * (variance(&before) + variance(&after)).sqrt()).then_some(*metric));
        }
        let share = promising.len() as f64 / tested.len().max(1) as f64;
        Ok((promising, share))
    }

    /// Whether any of these testable metrics passes the permutation test, which takes a third of the time of [`Self::judge`].
    pub(super) fn defies_chance(&self, metrics: &[Definition], false_alarms: f64) -> Result<bool> {
        let level = false_alarms / metrics.len() as f64;
        let groups = self.grouped(metrics)?;
        let passes = |draws| anyhow::Ok(groups.chances(metrics, draws)?.into_iter().any(|chance| chance <= level));
        Ok(passes(DRAWS / 8)? && passes(DRAWS)?)
    }

    /// `false_alarms` is the chance of any verdict when nothing has changed, and is shared among the metrics.
    pub(super) fn judge(&self, metrics: &[Definition], false_alarms: f64) -> Result<Vec<Metric>> {
        let mut judged = Vec::new();
        for &Definition { name, label, unit } in metrics {
            let (before, after) = (ratio(total(&rows(&self.before, name)?)), ratio(total(&rows(&self.after, name)?)));
            judged.push(Metric { name, label, unit, before, after, low: None, high: None, verdict: Verdict::Unclear });
        }
        let tested = self.testable(metrics)?;
        if tested.is_empty() {
            return Ok(judged);
        }
        let (groups, level, mut dice) = (self.grouped(&tested)?, false_alarms / tested.len() as f64, Dice(1 << 40));
        let mut redraw = |side: &DataFrame| {
            summed(
                side,
                &tested,
                (0..DRAWS * side.height()).map(|pick| (pick / side.height(), dice.below(side.height()))),
            )
        };
        let (befores, afters) = (redraw(&groups.before)?, redraw(&groups.after)?);
        for (Definition { name, .. }, chance) in tested.iter().zip(groups.chances(&tested, DRAWS)?) {
            let pairs = rows(&befores, name)?.into_iter().zip(rows(&afters, name)?);
            let mut changes: Vec<f64> = pairs.filter_map(|(before, after)| change(before, after)).collect();
            changes.sort_by(f64::total_cmp);
            let tail = (changes.len() as f64 * level / 2.0) as usize;
            let (Some(&low), Some(&high)) = (changes.get(tail), changes.iter().nth_back(tail)) else { continue };
            let (low, high) = if chance <= level { (low, high) } else { (low.min(0.0), high.max(0.0)) };
            for metric in judged.iter_mut().filter(|metric| metric.name == *name) {
                (metric.low, metric.high) = (Some(low), Some(high));
                metric.verdict = if high < 0.0 {
                    Verdict::Better
                } else if low > 0.0 {
                    Verdict::Worse
                } else {
                    Verdict::Unclear
                };
            }
        }
        Ok(judged)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::compare::{FALSE_ALARMS, METRICS};

    /// Sessions whose sizes differ by a factor of 400, each with rates of its own. The start differs by a factor of 1.6.
    fn sessions(count: usize, start_factor: f64, dice: &mut Dice) -> DataFrame {
        let mut spread = |ratio: f64| ratio.powf(dice.below(1000) as f64 / 1000.0);
        let sizes: Vec<f64> = (0..count).map(|_| spread(400.0).round()).collect();
        let columns = METRICS.iter().flat_map(|metric| {
            let row = |size: &f64| match metric.name {
                "start_tokens" => (start_factor * 30_000.0 * spread(1.6), 1.0),
                _ => (size * spread(30.0), *size),
            };
            let (tops, bottoms): (Vec<f64>, Vec<f64>) = sizes.iter().map(row).unzip();
            [("top", tops), ("bottom", bottoms)]
                .map(|(part, values)| Column::new(format!("{}_{part}", metric.name).into(), values))
        });
        DataFrame::new(count, columns.collect()).unwrap()
    }

    fn verdicts(before: usize, after: usize, start_factor: f64, seed: u64) -> Vec<Metric> {
        let mut dice = Dice(seed << 20);
        let sides = Sides { before: sessions(before, 1.0, &mut dice), after: sessions(after, start_factor, &mut dice) };
        sides
            .judge(&METRICS, FALSE_ALARMS)
            .unwrap()
            .into_iter()
            .filter(|metric| metric.verdict != Verdict::Unclear)
            .collect()
    }

    #[test]
    fn unchanged_sessions_get_a_verdict_in_at_most_one_run_of_twenty() {
        let alarms = (1..=60).filter(|seed| !verdicts(8 + *seed as usize % 9, 12, 1.0, *seed).is_empty()).count();
        assert!(alarms <= 3, "{alarms} of 60");
    }

    #[test]
    fn a_cut_of_thirty_percent_is_found_and_bounded() {
        for seed in 1..=5 {
            let found = verdicts(15, 15, 0.7, seed);
            let start = found.iter().find(|metric| metric.name == "start_tokens").unwrap();
            let real = start.after.unwrap() - start.before.unwrap();
            assert!(start.verdict == Verdict::Better && start.low < Some(real) && Some(real) < start.high, "{start:?}");
        }
        assert!(verdicts(4, 30, 0.1, 1).is_empty(), "four sessions are too few to tell");
    }
}
