//! Tells a real change from chance by resampling whole sessions, since the calls of one session are alike.
//!
//! A bootstrap gives the bounds. With few or very unequal sessions its bounds are too narrow, so a verdict
//! also needs a permutation test, whose rate of false alarms holds for any data.

use std::iter::repeat_n;
use std::ops::Range;

use anyhow::Result;
use polars::prelude::{Column, DataFrame, IdxCa, IdxSize, IntoLazy, SortMultipleOptions, col};
use polars::series::IsSorted;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::estimate::{Sums, change, total};
use super::metrics::{Definition, Metric};
use super::sides::{MIN_SESSIONS, Sides};

const DRAWS: usize = 4000;
/// A test that shares its false alarms with many others needs more draws to be passed at all.
const MOST_DRAWS: usize = 40_000;
/// Draws are made in batches, which bounds their memory and lets a test stop once it has failed.
const MOST_DRAWS_AT_ONCE: usize = 500;
const MOST_ROWS_AT_ONCE: usize = 500_000;
const SEED: u64 = 14;

/// More sessions than this on a side are dealt into about this many groups, which are resampled in their place.
const MAX_GROUPS: usize = 150;

/// The same numbers on every run.
struct Dice(u64);

impl Dice {
    fn below(&mut self, limit: usize) -> usize {
        self.0 += 1;
        (xxh3_64_with_seed(&self.0.to_le_bytes(), SEED) % limit as u64) as usize
    }
}

/// Lists of rows, each of which is to be summed.
#[derive(Default)]
struct Picks {
    lists: Vec<u32>,
    rows: Vec<Option<IdxSize>>,
    count: u32,
}

impl Picks {
    fn add(&mut self, rows: impl Iterator<Item = usize>) {
        self.rows.extend(rows.map(|row| Some(row as IdxSize)));
        // An empty list needs a sum too, and gets it from a row of nulls.
        if self.rows.len() == self.lists.len() {
            self.rows.push(None);
        }
        self.lists.resize(self.rows.len(), self.count);
        self.count += 1;
    }

    /// A row for each list.
    fn summed(self, frame: &DataFrame) -> Result<DataFrame> {
        let mut list = Column::new("list".into(), &self.lists);
        // Polars sums runs of neighbours many times faster than groups that it has to look up.
        list.set_sorted_flag(IsSorted::Ascending);
        let sums: Vec<_> = frame.get_column_names().into_iter().map(|name| col(name.clone()).sum()).collect();
        let taken = frame.take(&self.rows.into_iter().collect::<IdxCa>())?.hstack(&[list])?;
        let summed = taken.lazy().group_by([col("list")]).agg(sums).sort(["list"], SortMultipleOptions::default());
        Ok(summed.collect()?.drop("list")?)
    }
}

fn rows(frame: &DataFrame, metric: &Definition) -> Result<Vec<Sums>> {
    let [tops, bottoms] = metric.columns().map(|name| anyhow::Ok(frame.column(&name)?.f64()?.into_no_null_iter()));
    Ok(tops?.zip(bottoms?).collect())
}

/// The sessions of the strata that are on both sides, alone or in groups.
pub(super) struct Sample<'a> {
    metrics: &'a [Definition],
    frame: DataFrame,
    /// Each stratum's rows before, and straight after them its rows after.
    strata: Vec<[Range<usize>; 2]>,
}

impl<'a> Sample<'a> {
    /// Nothing may stand in the way of a verdict on the metrics, and there must be one at least.
    pub(super) fn of(sides: &Sides, metrics: &'a [Definition]) -> Result<Self> {
        let largest = sides.shared().flatten().map(Vec::len).sum::<usize>().div_ceil(2 * MAX_GROUPS);
        let (mut picks, mut strata) = (Picks::default(), Vec::new());
        for stratum in sides.shared() {
            // A stratum's groups have the same size on both sides, so that they can stand in for each other.
            let size = largest.min(stratum[0].len().min(stratum[1].len()) / MIN_SESSIONS).max(1);
            strata.push(stratum.each_ref().map(|rows| {
                let (first, groups) = (picks.count as usize, rows.len() / size);
                (0..groups).for_each(|group| picks.add(rows[group..].iter().step_by(groups).copied()));
                first..first + groups
            }));
        }
        let frame = picks.summed(&sides.sessions.frame.select(metrics.iter().flat_map(Definition::columns))?)?;
        Ok(Self { metrics, frame, strata })
    }

    /// The sizes of the batches that make up so many draws.
    fn batches(&self, draws: usize) -> impl Iterator<Item = usize> {
        let size = (MOST_ROWS_AT_ONCE / self.frame.height()).clamp(1, MOST_DRAWS_AT_ONCE);
        (0..draws).step_by(size).map(move |done| size.min(draws - done))
    }

    /// Each stratum's real sums.
    fn sums(&self, metric: &Definition) -> Result<Vec<[Sums; 2]>> {
        let rows = rows(&self.frame, metric)?;
        Ok(self.strata.iter().map(|sides| sides.clone().map(|side| total(rows[side].iter().copied()))).collect())
    }

    /// For each metric, whether dealing each stratum's sessions out at random gives as large a change as the real one
    /// no more often than `level`.
    pub(super) fn defies_chance(&self, level: f64) -> Result<Vec<bool>> {
        let draws = ((2.0 / level) as usize).clamp(DRAWS, MOST_DRAWS);
        let passes = |as_large: &usize| (as_large + 1) as f64 / (draws + 1) as f64 <= level;
        let real_sums = self.metrics.iter().map(|metric| self.sums(metric)).collect::<Result<Vec<_>>>()?;
        let (mut dice, mut deck) = (Dice(0), Vec::from_iter(0..self.frame.height()));
        let mut as_large = vec![0; self.metrics.len()];
        for batch in self.batches(draws) {
            if !as_large.iter().any(passes) {
                break;
            }
            let mut picks = Picks::default();
            for [before, after] in repeat_n(&self.strata, batch).flatten() {
                let deck = &mut deck[before.start..after.end];
                (0..after.len()).for_each(|at| deck.swap(at, at + dice.below(deck.len() - at)));
                picks.add(deck[..after.len()].iter().copied());
            }
            let dealt = picks.summed(&self.frame)?;
            for ((metric, sums), as_large) in self.metrics.iter().zip(&real_sums).zip(&mut as_large) {
                let real = change(sums.iter().copied()).map_or(0.0, f64::abs);
                let is_as_large = |afters: &&[Sums]| {
                    let strata = sums
                        .iter()
                        .zip(*afters)
                        .map(|([one, other], after)| [(one.0 + other.0 - after.0, one.1 + other.1 - after.1), *after]);
                    change(strata).is_none_or(|change| change.abs() >= real * (1.0 - 1e-9))
                };
                *as_large += rows(&dealt, metric)?.chunks(sums.len()).filter(is_as_large).count();
            }
        }
        Ok(as_large.iter().map(passes).collect())
    }

    /// For each metric, its changes in the bootstrap's draws, in order of size.
    ///
    /// Each draw is summed and weighted by stratum, but drawn from its whole side. Drawn within its stratum,
    /// a lone session would come up every time and so pass for certain.
    fn redrawn_changes(&self) -> Result<Vec<Vec<f64>>> {
        let sides: [Vec<usize>; 2] =
            [0, 1].map(|side| self.strata.iter().flat_map(|both| both[side].clone()).collect());
        let (mut dice, mut changes) = (Dice(1 << 40), vec![Vec::new(); self.metrics.len()]);
        for batch in self.batches(DRAWS) {
            let mut picks = Picks::default();
            for _ in 0..batch {
                let mut times = vec![0; self.frame.height()];
                for side in &sides {
                    (0..side.len()).for_each(|_| times[side[dice.below(side.len())]] += 1);
                }
                for rows in self.strata.iter().flatten() {
                    picks.add(rows.clone().flat_map(|row| repeat_n(row, times[row])));
                }
            }
            let drawn = picks.summed(&self.frame)?;
            for (metric, changes) in self.metrics.iter().zip(&mut changes) {
                let sums = rows(&drawn, metric)?;
                let draws = sums.as_chunks::<2>().0.chunks(self.strata.len());
                changes.extend(draws.filter_map(|strata| change(strata.iter().copied())));
            }
        }
        changes.iter_mut().for_each(|changes| changes.sort_by(f64::total_cmp));
        Ok(changes)
    }

    /// Gives bounds and a verdict to those of `measured` that it holds. They include zero unless `defies_chance` says so.
    pub(super) fn judge(&self, measured: &mut [Metric], defies_chance: &[bool], level: f64) -> Result<()> {
        for ((definition, changes), &is_real) in self.metrics.iter().zip(self.redrawn_changes()?).zip(defies_chance) {
            let tail = (changes.len() as f64 * level / 2.0) as usize;
            let (Some(&low), Some(&high)) = (changes.get(tail), changes.iter().nth_back(tail)) else { continue };
            let (low, high) = if is_real { (low, high) } else { (low.min(0.0), high.max(0.0)) };
            measured
                .iter_mut()
                .filter(|metric| metric.name == definition.name)
                .for_each(|metric| metric.bound(low, high));
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use chrono::DateTime;

    use super::*;
    use crate::analysis::compare::judged;
    use crate::analysis::compare::metrics::{METRICS, START_TOKENS, Verdict, Withheld};
    use crate::analysis::compare::sides::{Sessions, Split};

    /// How many sessions a person has before and after, and the factor by which all their figures differ from others'.
    type Person = ([usize; 2], f64);

    /// Sessions whose sizes differ by a factor of 400, each with rates of its own. The start differs by a factor of 1.6.
    fn metrics(people: &[Person], start_after: f64, seed: u64) -> Vec<Metric> {
        let mut dice = Dice(seed << 20);
        let mut spread = |ratio: f64| ratio.powf(dice.below(1000) as f64 / 1000.0);
        let (mut persons, mut began_us) = (Vec::new(), Vec::new());
        let mut numbers = BTreeMap::<String, Vec<f64>>::new();
        for (person, ([before, after], factor)) in people.iter().enumerate() {
            for (began, start_factor) in repeat_n((-1_i64, 1.0), *before).chain(repeat_n((1, start_after), *after)) {
                let size = spread(400.0).round();
                let facts = METRICS.iter().flat_map(|metric| metric.needs.columns());
                let mut row: BTreeMap<String, f64> = facts.map(|column| (column.into(), 1.0)).collect();
                for metric in METRICS {
                    let values = match metric.name {
                        START_TOKENS => [factor * start_factor * 30_000.0 * spread(1.6), 1.0],
                        _ => [factor * size * spread(30.0), size],
                    };
                    row.extend(metric.columns().into_iter().zip(values));
                }
                row.into_iter().for_each(|(name, value)| numbers.entry(name).or_default().push(value));
                persons.push(person.to_string());
                began_us.push(began);
            }
        }
        let mut columns = vec![Column::new("began_us".into(), began_us), Column::new("person".into(), &persons)];
        columns.extend(["project", "source", "model"].map(|name| Column::new(name.into(), vec![""; persons.len()])));
        columns.extend(numbers.into_iter().map(|(name, values)| Column::new(name.into(), values)));
        let sessions = Sessions::of(DataFrame::new_infer_height(columns).unwrap()).unwrap();
        judged(&sessions.split(Split { at: DateTime::UNIX_EPOCH, days: 1, project: None, new_model_of: None })).unwrap()
    }

    fn alarms(people: impl Fn(usize) -> Vec<Person>) -> usize {
        let has_verdict = |metric: &Metric| metric.verdict != Verdict::Unclear;
        let runs = (1..=60).map(|seed| metrics(&people(seed), 1.0, seed as u64));
        runs.inspect(|run| assert!(run.iter().all(|metric| metric.low.is_some()), "{run:?}"))
            .filter(|run| run.iter().any(has_verdict))
            .count()
    }

    #[test]
    fn unchanged_sessions_get_a_verdict_in_at_most_one_run_of_twenty() {
        let alarms = alarms(|seed| vec![([8 + seed % 9, 12], 1.0)]);
        assert!(alarms <= 3, "{alarms} of 60");
    }

    #[test]
    fn so_do_unchanged_people_whose_share_of_the_work_changes() {
        let alarms = alarms(|seed| vec![([12, 1 + seed % 4], 5.0), ([2, 12], 1.0), ([1, 1], 2.0), ([0, 20], 0.3)]);
        assert!(alarms <= 3, "{alarms} of 60");
    }

    #[test]
    fn a_cut_of_thirty_percent_is_found_and_bounded() {
        let alone = [([15, 15], 1.0)];
        let hidden_by_the_mix = [([4, 10], 2.0), ([10, 4], 1.0), ([4, 4], 1.5), ([0, 10], 3.0)];
        let in_groups = [([400, 100], 1.0), ([100, 400], 2.0)];
        for (seed, people) in (1..=15).zip([&alone[..], &hidden_by_the_mix, &in_groups].iter().cycle()) {
            let start = metrics(people, 0.7, seed).remove(0);
            let (before, after) = (start.before.unwrap(), start.after.unwrap());
            let is_bounded = start.low < Some(after - before) && Some(after - before) < start.high;
            assert!(
                start.verdict == Verdict::Better && is_bounded && (0.6..0.8).contains(&(after / before)),
                "{start:?}"
            );
        }
    }

    #[test]
    fn four_sessions_in_common_are_too_few_to_tell() {
        let outcome = |people: &[Person]| {
            let start = metrics(people, 0.1, 1).remove(0);
            (start.verdict, start.low, start.withheld)
        };
        assert_eq!(outcome(&[([4, 30], 1.0)]), (Verdict::Unclear, None, Some(Withheld::TooFewSessions)));
        assert_eq!(outcome(&[([4, 30], 1.0), ([30, 0], 1.0)]), (Verdict::Unclear, None, Some(Withheld::DifferentWork)));
    }
}
