//! The headline numbers, each against the period before and over eight weeks.

use anyhow::Result;
use chrono::{DateTime, TimeDelta, Utc};
use polars::prelude::{DataFrame, DataType, Expr, IntoLazy, NULL, col, lit, when};
use serde::{Deserialize, Serialize};

use super::numbers;
use crate::render::chart::Unit;

/// With fewer runs than this in either period, a change is shown but not judged.
const MIN_SAMPLE: f64 = 10.0;

/// When each kind of source begins.
#[derive(Clone, Copy, Debug, Deserialize)]
pub(crate) struct FirstRecords {
    yakos: Option<DateTime<Utc>>,
    transcripts: Option<DateTime<Utc>>,
}

/// Which kinds of source a figure is made of.
#[derive(Clone, Copy, PartialEq)]
enum Basis {
    Dispatches,
    Spend,
    Equivalent,
    Transcripts,
}

/// How to read one column of `queries/report/headline.sql`.
struct Metric {
    column: &'static str,
    label: &'static str,
    unit: Unit,
    basis: Basis,
    /// Whether more is better; `None` when it is neither.
    more_is_better: Option<bool>,
}

const fn metric(
    column: &'static str,
    label: &'static str,
    unit: Unit,
    basis: Basis,
    more_is_better: Option<bool>,
) -> Metric {
    Metric { column, label, unit, basis, more_is_better }
}

const METRICS: [Metric; 9] = [
    metric("dispatches", "Dispatches", Unit::Plain, Basis::Dispatches, None),
    metric("success_pct", "Success rate", Unit::Percent, Basis::Dispatches, Some(true)),
    metric("spend_usd", "Spend", Unit::Dollars, Basis::Spend, Some(false)),
    metric("equivalent_usd", "API equivalent", Unit::Dollars, Basis::Equivalent, Some(false)),
    metric("p50_s", "Duration p50", Unit::Seconds, Basis::Dispatches, Some(false)),
    metric("p95_s", "Duration p95", Unit::Seconds, Basis::Dispatches, Some(false)),
    metric("sessions", "Sessions", Unit::Plain, Basis::Transcripts, None),
    metric("lead_share_pct", "Lead's share", Unit::Percent, Basis::Transcripts, None),
    metric("cache_hit_pct", "Cache hit rate", Unit::Percent, Basis::Equivalent, Some(true)),
];

/// What a change means.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Verdict {
    Better,
    Worse,
    /// Too small a change or sample to judge, or a figure that is neither good nor bad.
    Neutral,
}

/// One headline number.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Figure {
    pub(crate) name: &'static str,
    pub(crate) label: &'static str,
    #[serde(skip)]
    pub(crate) unit: Unit,
    pub(crate) value: f64,
    /// `None` when the period before has no such figure, or lies before the first record.
    pub(crate) before: Option<f64>,
    /// In percentage points for a rate, else in percent.
    pub(crate) change: Option<f64>,
    /// Set when the records begin inside the period before, which is then incomplete.
    pub(crate) records_begin: Option<DateTime<Utc>>,
    pub(crate) verdict: Verdict,
    /// Oldest first; `None` is a gap.
    pub(crate) weeks: Vec<Option<f64>>,
}

/// The counts behind the window's figures.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub(crate) struct Coverage {
    pub(crate) dispatches: u64,
    /// Dispatches that ended ok or failed.
    pub(crate) judged: u64,
    pub(crate) yakos_dispatches: u64,
    pub(crate) yakos_runs: u64,
    pub(crate) billed_runs: u64,
    pub(crate) equivalent_runs: u64,
    pub(crate) responses: u64,
    pub(crate) priced_responses: u64,
    /// Responses whose output count is a placeholder.
    pub(crate) placeholders: u64,
}

#[derive(Clone, Debug)]
pub(crate) struct Headline {
    /// Only those that the window has.
    pub(crate) figures: Vec<Figure>,
    pub(crate) coverage: Coverage,
}

impl Headline {
    pub(crate) fn of(periods: &DataFrame, first: FirstRecords) -> Result<Self> {
        let counts = [
            "dispatches",
            "judged",
            "yakos_dispatches",
            "yakos_runs",
            "billed_runs",
            "equivalent_runs",
            "responses",
            "priced_responses",
            "placeholders",
        ];
        let window = periods.clone().lazy().filter(col("period").eq(lit("now"))).collect()?;
        let mut values = [0; 9];
        for (value, name) in values.iter_mut().zip(counts) {
            *value = numbers(&window, name)?.pop().flatten().unwrap_or(0.0) as u64;
        }
        let [
            dispatches,
            judged,
            yakos_dispatches,
            yakos_runs,
            billed_runs,
            equivalent_runs,
            responses,
            priced_responses,
            placeholders,
        ] = values;
        let coverage = Coverage {
            dispatches,
            judged,
            yakos_dispatches,
            yakos_runs,
            billed_runs,
            equivalent_runs,
            responses,
            priced_responses,
            placeholders,
        };

        let mut figures = Vec::new();
        for metric in &METRICS {
            figures.extend(figure(periods, metric, coverage.watched_since(metric.basis, first))?);
        }
        figures.retain(|figure| figure.name != "dispatches" || figure.value > 0.0 || figure.before > Some(0.0));
        Ok(Self { figures, coverage })
    }

    pub(crate) fn figure(&self, name: &str) -> Option<&Figure> {
        self.figures.iter().find(|figure| figure.name == name)
    }
}

impl Coverage {
    /// From when every kind of source that feeds a figure in this window has been recorded.
    fn watched_since(self, basis: Basis, first: FirstRecords) -> Option<DateTime<Utc>> {
        let (from_yakos, from_transcripts) = match basis {
            Basis::Dispatches => (self.yakos_dispatches > 0, self.dispatches > self.yakos_dispatches),
            Basis::Spend => (true, false),
            Basis::Equivalent => (self.yakos_runs > 0, self.responses > 0),
            Basis::Transcripts => (false, true),
        };
        let feeding = first.yakos.filter(|_| from_yakos).max(first.transcripts.filter(|_| from_transcripts));
        feeding.or_else(|| first.yakos.into_iter().chain(first.transcripts).min())
    }
}

fn figure(periods: &DataFrame, metric: &Metric, watched_since: Option<DateTime<Utc>>) -> Result<Option<Figure>> {
    let Some(watched_since) = watched_since else { return Ok(None) };
    let micros = |name| col(name).cast(DataType::Int64);
    let of = |period: &'static str, value: Expr| value.filter(col("period").eq(lit(period))).first();
    // Logs seldom begin at midnight, so a period counts as whole if they begin in its first day.
    let is_whole = micros("since").gt_eq(lit((watched_since - TimeDelta::days(1)).timestamp_micros()));
    let is_watched = micros("until").gt(lit(watched_since.timestamp_micros()));

    // A watched period without rows had no dispatches, but it has no rate, and its money is unknown.
    let raw = col(metric.column).cast(DataType::Float64);
    let value = if metric.unit == Unit::Plain { raw.fill_null(lit(0.0)) } else { raw };
    let watched = when(is_watched).then(value.clone()).otherwise(lit(NULL));
    let (now, before) = (of("now", watched.clone()), of("before", watched));
    let change = match metric.unit {
        Unit::Percent => now.clone() - before.clone(),
        _ => (now.clone() / before.clone() - lit(1.0)) * lit(100.0),
    };
    let sample = match metric.basis {
        Basis::Dispatches => col("judged").fill_null(lit(0)),
        Basis::Spend => col("billed_runs").fill_null(lit(0)),
        _ => col("equivalent_runs").fill_null(lit(0)) + col("sessions").fill_null(lit(0)),
    };
    let compared = (periods.clone().lazy())
        .with_columns([
            when(is_whole.clone().or(col("week").eq(lit(7)))).then(value).otherwise(lit(NULL)).alias("weekly"),
            now.alias("now"),
            before.alias("before"),
            change.alias("change"),
            of("before", is_whole).cast(DataType::Float64).alias("is_whole"),
            sample.filter(col("week").is_null()).min().alias("sample"),
        ])
        .filter(col("week").is_not_null())
        .collect()?;

    let one =
        |name| Ok::<_, anyhow::Error>(numbers(&compared, name)?.pop().flatten().filter(|number| number.is_finite()));
    let Some(value) = one("now")? else { return Ok(None) };
    if metric.basis == Basis::Transcripts && value == 0.0 {
        return Ok(None);
    }
    let (before, change) = (one("before")?, one("change")?);
    let records_begin = (before.is_some() && one("is_whole")? == Some(0.0)).then_some(watched_since);
    let is_comparable = one("sample")? >= Some(MIN_SAMPLE) && records_begin.is_none();
    let least = if metric.unit == Unit::Percent { 3.0 } else { 15.0 };
    let verdict = match change.zip(metric.more_is_better).filter(|(change, _)| is_comparable && change.abs() >= least) {
        Some((change, more_is_better)) if (change > 0.0) == more_is_better => Verdict::Better,
        Some(_) => Verdict::Worse,
        None => Verdict::Neutral,
    };
    let weeks = numbers(&compared, "weekly")?;
    Ok(Some(Figure {
        name: metric.column,
        label: metric.label,
        unit: metric.unit,
        value,
        before,
        change,
        records_begin,
        verdict,
        weeks,
    }))
}
