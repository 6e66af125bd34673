//! The headline numbers, each against the period before and over eight weeks.

use anyhow::Result;
use chrono::{DateTime, TimeDelta, Utc};
use polars::prelude::{DataFrame, DataType, Expr, IntoLazy, NULL, col, lit, when};
use serde::Serialize;

use super::numbers;
use crate::analysis::first_records::FirstRecords;
use crate::analysis::shortfall::{LEAST_PRICED_TO_COMPARE, Shortfall};
use crate::base::units::Unit;

/// With fewer runs than this in either period, a change is shown but not judged.
const MIN_SAMPLE: f64 = 10.0;

/// Below this, a single slow dispatch could move the 95th percentile.
const MIN_SAMPLE_FOR_P95: f64 = 40.0;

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

/// More work is not worse, so what a prompt costs is judged, and the total is not.
const METRICS: [Metric; 11] = [
    metric("dispatches", "Dispatches", Unit::Plain, Basis::Dispatches, None),
    metric("success_pct", "Success rate", Unit::Percent, Basis::Dispatches, Some(true)),
    metric("spend_usd", "Spend", Unit::Dollars, Basis::Spend, None),
    metric("equivalent_usd", "API equivalent", Unit::Dollars, Basis::Equivalent, None),
    metric("p50_s", "Duration p50", Unit::Seconds, Basis::Dispatches, Some(false)),
    metric("p95_s", "Duration p95", Unit::Seconds, Basis::Dispatches, Some(false)),
    metric("sessions", "Sessions", Unit::Plain, Basis::Transcripts, None),
    metric("lead_share_pct", "Lead's share", Unit::Percent, Basis::Transcripts, None),
    metric("cache_hit_pct", "Cache hit rate", Unit::Percent, Basis::Equivalent, Some(true)),
    metric("turns", "Prompts", Unit::Plain, Basis::Transcripts, None),
    metric("usd_per_turn", "Cost per prompt", Unit::Dollars, Basis::Transcripts, Some(false)),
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
    /// True when the figure lacks some tokens or prices, or the work of a subagent or of someone in the team.
    pub(crate) is_incomplete: bool,
    /// Oldest first; `None` is a gap.
    pub(crate) weeks: Vec<Option<f64>>,
}

/// The counts behind the window's figures.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub(crate) struct Coverage {
    pub(crate) dispatches: u64,
    /// Dispatches that ended ok or failed.
    pub(crate) judged: u64,
    pub(crate) failed_dispatches: u64,
    pub(crate) yakos_dispatches: u64,
    pub(crate) yakos_runs: u64,
    pub(crate) billed_runs: u64,
    pub(crate) equivalent_runs: u64,
    pub(crate) responses: u64,
    pub(crate) priced_responses: u64,
    /// Responses with a token count that is unknown or a placeholder.
    pub(crate) placeholders: u64,
    /// Subagents that ran, and whose transcript is missing.
    pub(crate) missing_children: u64,
    pub(crate) sessions: u64,
    pub(crate) turns: u64,
    /// The share of the prompts' cost that their most expensive tenth had. It is 0 with fewer than ten.
    pub(crate) top_tenth_pct: u64,
}

#[derive(Clone, Debug)]
pub(crate) struct Headline {
    /// Only those that the window has.
    pub(crate) figures: Vec<Figure>,
    pub(crate) coverage: Coverage,
}

impl Headline {
    pub(crate) fn of(periods: &DataFrame, first: FirstRecords, shortfall: Shortfall) -> Result<Self> {
        let window = periods.clone().lazy().filter(col("period").eq(lit("now"))).collect()?;
        let count = |name| anyhow::Ok(numbers(&window, name)?.pop().flatten().unwrap_or(0.0) as u64);
        let coverage = Coverage {
            dispatches: count("dispatches")?,
            judged: count("judged")?,
            failed_dispatches: count("failed_dispatches")?,
            yakos_dispatches: count("yakos_dispatches")?,
            yakos_runs: count("yakos_runs")?,
            billed_runs: count("billed_runs")?,
            equivalent_runs: count("equivalent_runs")?,
            responses: count("responses")?,
            priced_responses: count("priced_responses")?,
            placeholders: count("placeholders")?,
            missing_children: count("missing_children")?,
            sessions: count("sessions")?,
            turns: count("turns")?,
            top_tenth_pct: count("top_tenth_pct")?,
        };

        let mut figures = Vec::new();
        for metric in &METRICS {
            figures.extend(figure(periods, metric, coverage.watched_since(metric.basis, first))?);
        }
        let has_equivalent = figures.iter().any(|figure| figure.name == "equivalent_usd");
        for figure in &mut figures {
            figure.is_incomplete = match figure.name {
                "equivalent_usd" => shortfall.lacks_dollars() || coverage.missing_children > 0,
                "usd_per_turn" => shortfall.of_responses().lacks_dollars() || coverage.missing_children > 0,
                // What was billed is exact, so the mark goes to the other figure if there is one.
                "spend_usd" => shortfall.unpriced() > 0 && !has_equivalent,
                "lead_share_pct" => coverage.missing_children > 0,
                _ => false,
            };
        }
        figures.retain(|figure| figure.name != "dispatches" || figure.value > 0.0 || figure.before > Some(0.0));
        Ok(Self { figures, coverage })
    }

    /// For a team of which someone's work may be missing.
    pub(crate) fn mark_totals_incomplete(&mut self) {
        let totals = ["dispatches", "spend_usd", "equivalent_usd", "sessions", "turns"];
        self.figures.iter_mut().for_each(|figure| figure.is_incomplete |= totals.contains(&figure.name));
    }

    pub(crate) fn figure(&self, name: &str) -> Option<&Figure> {
        self.figures.iter().find(|figure| figure.name == name)
    }
}

impl Coverage {
    /// Whether dispatches carry the work, as in a yakOS fleet, rather than people's prompts.
    pub(crate) fn is_fleet(self) -> bool {
        self.yakos_dispatches > self.turns.max(self.sessions)
    }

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
        Basis::Transcripts if metric.unit == Unit::Dollars => {
            let is_priced = col("priced_responses").gt_eq(col("responses") * lit(LEAST_PRICED_TO_COMPARE));
            when(is_priced).then(col("sessions").fill_null(lit(0))).otherwise(lit(0))
        }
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
    let least_sample = if metric.column == "p95_s" { MIN_SAMPLE_FOR_P95 } else { MIN_SAMPLE };
    let is_comparable = one("sample")? >= Some(least_sample) && records_begin.is_none();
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
        is_incomplete: false,
        weeks,
    }))
}
