//! Turns a query's rows into the shape of a chart: pivoted, the long tail folded, missing periods filled.

mod calendar;
mod columns;
mod points;

use std::collections::HashMap;

use anyhow::{Result, bail};
use chrono::NaiveDateTime;
use polars::prelude::{DataFrame, Expr, IntoLazy, NULL, SortMultipleOptions, col, df, lit, when};

pub(crate) use self::calendar::{Span, Step};
pub(crate) use self::columns::{Columns, Values};
pub(crate) use self::points::{Axis, Points, Track, points, wall_clock};
use crate::base::text::grouped;

/// How values that share a place in a chart become one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Combine {
    Sum,
    /// For medians, rates and the like, whose sum means nothing.
    Highest,
}

impl Combine {
    /// Polars sums nothing to 0, but unknown must stay unknown.
    fn of(self, values: Expr) -> Expr {
        match self {
            Self::Sum => when(values.clone().count().gt(lit(0))).then(values.sum()).otherwise(lit(NULL)),
            Self::Highest => values.max(),
        }
    }
}

/// How much a chart can hold, and how its rows are to be read.
#[derive(Clone, Debug)]
pub(crate) struct Shape {
    /// The most names along x; `None` when they are a sequence, which is never folded.
    pub(crate) max_names: Option<usize>,
    pub(crate) max_series: usize,
    /// Whether a series without any known value stays, as a row of a heatmap does.
    pub(crate) keeps_blank_series: bool,
    pub(crate) combine: Combine,
    /// The time that the chart covers, if it is more than its rows show.
    pub(crate) span: Option<Span>,
}

/// The places along x.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Slots {
    /// Each must be labelled.
    Names(Vec<String>),
    /// In an order that lets a reader infer a label that is left out.
    Sequence(Vec<String>),
    /// The start of each period, on the wall clock.
    Periods(Step, Vec<NaiveDateTime>),
}

impl Slots {
    /// A label for each slot that is clear by itself.
    pub(crate) fn names(&self) -> Vec<String> {
        match self {
            Self::Names(names) | Self::Sequence(names) => names.clone(),
            Self::Periods(step, starts) => starts.iter().map(|start| step.name(*start)).collect(),
        }
    }
}

/// One value for each slot; `None` is a gap.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Series {
    pub(crate) name: String,
    pub(crate) values: Vec<Option<f64>>,
}

/// Rows pivoted to one column for each series.
#[derive(Clone, Debug)]
pub(crate) struct Pivot {
    pub(crate) slots: Slots,
    pub(crate) series: Vec<Series>,
    /// Whether any value stands for several rows.
    pub(crate) has_combined: bool,
    /// Whether the first and the last period with data were only partly in the window, or partly watched.
    pub(crate) partial_ends: [bool; 2],
}

impl Pivot {
    /// The known values of one slot.
    pub(crate) fn at(&self, slot: usize) -> impl Iterator<Item = f64> {
        self.series.iter().filter_map(move |series| series.values[slot])
    }

    /// The sum across series, which only a stack may ask for.
    pub(crate) fn total(&self, slot: usize) -> Option<f64> {
        self.at(slot).reduce(|sum, value| sum + value)
    }

    pub(crate) fn values(&self) -> impl Iterator<Item = f64> {
        self.series.iter().flat_map(|series| series.values.iter().flatten().copied())
    }
}

/// Whether a label is one that [`fold`] gave to a long tail.
pub(crate) fn is_tail(label: &str) -> bool {
    let count = label.strip_prefix("other (").and_then(|rest| rest.strip_suffix(')'));
    count.is_some_and(|count| count.chars().all(|c| c.is_ascii_digit() || c == ','))
}

/// Distinct labels, and for each row the place of its label among them.
struct Coded {
    labels: Vec<String>,
    codes: Vec<Option<u32>>,
}

/// Numbers the labels in the order of their first rows.
fn in_row_order(labels: &[String]) -> Coded {
    let mut places = HashMap::new();
    let mut distinct = Vec::new();
    let codes = labels.iter().map(|label| {
        Some(*places.entry(label).or_insert_with(|| {
            distinct.push(label.clone());
            distinct.len() as u32 - 1
        }))
    });
    Coded { codes: codes.collect(), labels: distinct }
}

/// Keeps the heaviest labels in their order, and gives all the others one last label.
fn fold(coded: Coded, weights: &[Option<f64>], most: usize, combine: Combine) -> Result<Coded> {
    if coded.labels.len() <= most {
        return Ok(coded);
    }
    let keep = most.max(2) - 1;
    let weights: Vec<f64> = weights.iter().map(|weight| weight.unwrap_or(0.0).abs()).collect();
    let heaviest = df!("code" => &coded.codes, "weight" => weights)?
        .lazy()
        .filter(col("code").is_not_null())
        .group_by([col("code")])
        .agg([combine.of(col("weight")).alias("weight")])
        .sort(["weight", "code"], SortMultipleOptions::default().with_order_descending_multi([true, false]))
        .collect()?;
    let mut kept: Vec<u32> = heaviest.column("code")?.u32()?.iter().flatten().take(keep).collect();
    kept.sort_unstable();
    let tail = format!("other ({})", grouped((coded.labels.len() - kept.len()) as u64));
    let place = |code: u32| kept.binary_search(&code).unwrap_or(kept.len()) as u32;
    Ok(Coded {
        labels: kept.iter().map(|code| coded.labels[*code as usize].clone()).chain([tail]).collect(),
        codes: coded.codes.iter().map(|code| code.map(place)).collect(),
    })
}

/// Pivots rows. No series at all means no data.
pub(crate) fn table(columns: &Columns, shape: &Shape) -> Result<Pivot> {
    let Values::Numbers(values) = &columns.value else {
        bail!(
            "the last column, {}, is the value and must be a number; cast it, or use epoch() on an interval",
            columns.value_name
        );
    };
    let series = fold(columns.coded_series(), values, shape.max_series, shape.combine)?;
    let (slots, places) = match (&columns.x, shape.max_names) {
        (Values::Times(times), _) => calendar::periods(times, shape.span.as_ref()),
        (Values::Names(names), Some(most)) => {
            let folded = fold(in_row_order(names), values, most, shape.combine)?;
            (Slots::Names(folded.labels), folded.codes)
        }
        (sequence, _) => {
            let coded = sequence.coded();
            (Slots::Sequence(coded.labels), coded.codes)
        }
    };
    let cells = df!("slot" => &places, "series" => &series.codes, "value" => values)?
        .lazy()
        .filter(col("slot").is_not_null())
        .group_by([col("slot"), col("series")])
        .agg([shape.combine.of(col("value")).alias("value")])
        .collect()?;

    // Where nothing was counted there were none. A missing amount or median could be anything.
    let counts = shape.combine == Combine::Sum && (shape.span.is_some() || columns.is_whole);
    let blank = |name: &str| match &slots {
        Slots::Periods(step, starts) => {
            let is_known = |start| shape.span.as_ref().is_none_or(|span| span.knows(name, *step, start));
            starts.iter().map(|start| (counts && is_known(*start)).then_some(0.0)).collect()
        }
        Slots::Names(labels) | Slots::Sequence(labels) => vec![None; labels.len()],
    };
    let series = series.labels.into_iter().map(|name| Series { values: blank(&name), name }).collect();
    let has_combined = cells.height() < places.iter().flatten().count();
    let partial_ends = match (&slots, &shape.span) {
        (Slots::Periods(step, _), Some(span)) => span.partial_ends(*step),
        _ => [false; 2],
    };
    Ok(Pivot { series: spread(&cells, series, shape.keeps_blank_series)?, slots, has_combined, partial_ends })
}

fn spread(cells: &DataFrame, mut series: Vec<Series>, keeps_blank: bool) -> Result<Vec<Series>> {
    let places = cells.column("series")?.u32()?.iter().zip(cells.column("slot")?.u32()?.iter());
    let values = cells.column("value")?.f64()?;
    let mut stays = vec![keeps_blank && values.iter().any(|value| value.is_some()); series.len()];
    for (place, value) in places.zip(values.iter()) {
        if let (Some(which), Some(slot)) = place {
            series[which as usize].values[slot as usize] = value;
            stays[which as usize] |= value.is_some();
        }
    }
    Ok(series.into_iter().zip(stays).filter_map(|(series, stays)| stays.then_some(series)).collect())
}

#[cfg(test)]
mod tests {
    use chrono::NaiveDate;
    use chrono_tz::Tz;

    use super::*;

    fn day(text: &str) -> NaiveDateTime {
        text.parse::<NaiveDate>().unwrap().into()
    }

    fn pivoted(frame: DataFrame, combine: Combine, span: Option<Span>) -> Pivot {
        let columns = Columns::read(&frame, Tz::UTC, &str::to_owned).unwrap();
        table(&columns, &Shape { max_names: Some(3), max_series: 8, keeps_blank_series: false, combine, span }).unwrap()
    }

    #[test]
    fn the_tail_is_folded_and_the_rest_keeps_its_order() {
        let frame = df!("x" => ["a", "b", "c", "d", "e"], "n" => [1, 7, 2, -9, 3]).unwrap();
        let summed = pivoted(frame.clone(), Combine::Sum, None);
        assert_eq!(summed.slots.names(), ["b", "d", "other (3)"]);
        assert_eq!(summed.series[0].values, [Some(7.0), Some(-9.0), Some(6.0)]);
        assert_eq!(pivoted(frame, Combine::Highest, None).series[0].values[2], Some(3.0));
    }

    #[test]
    fn only_a_watched_day_without_rows_is_zero() {
        let frame = df!(
            "day" => ["2026-12-15", "2026-12-17", "2026-12-17", "2026-12-15"],
            "series" => ["early", "early", "late", "never"],
            "usd" => [Some(1.5), None, Some(2.0), None],
        );
        let span = Span {
            window: day("2026-12-14")..day("2026-12-20"),
            watched: day("2026-12-15")..day("2026-12-19"),
            late_starts: vec![("late".into(), day("2026-12-17"))],
        };
        let table = pivoted(frame.unwrap(), Combine::Sum, Some(span));
        assert_eq!(table.series.len(), 2);
        assert_eq!(table.series[0].values, [None, Some(1.5), Some(0.0), None, Some(0.0), None]);
        assert_eq!(table.series[1].values, [None, None, None, Some(2.0), Some(0.0), None]);
    }

    #[test]
    fn periods_are_as_coarse_as_the_rows_or_the_length_ask() {
        let step_of = |days: [&str; 3]| {
            let table = pivoted(df!("day" => days, "n" => [1, 2, 4]).unwrap(), Combine::Sum, None);
            assert_eq!(table.values().sum::<f64>(), 7.0);
            let Slots::Periods(step, starts) = table.slots else { panic!("not periods") };
            (step, starts.len())
        };
        assert_eq!(step_of(["2026-12-02", "2026-12-03", "2026-12-09"]), (Step::Day, 8));
        assert_eq!(step_of(["2026-11-30", "2026-12-07", "2026-12-21"]), (Step::Week, 4));
        assert_eq!(step_of(["2026-09-02", "2026-09-03", "2026-12-09"]), (Step::Week, 15));
        assert_eq!(step_of(["2026-09-01", "2026-10-01", "2026-12-01"]), (Step::Month, 4));
        assert_eq!(step_of(["2024-12-02", "2026-12-03", "2026-12-09"]), (Step::Month, 25));
    }
}
