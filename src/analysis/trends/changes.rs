//! What changed: the agents behind a change in money or failures, and days far off their median.

use anyhow::Result;
use polars::prelude::{
    DataFrame, Expr, IntoLazy, LazyFrame, RollingOptionsFixedWindow, SortMultipleOptions, col, lit, when,
};
use serde::Serialize;

use super::{numbers, texts};

/// With fewer runs than this in either period, a change in money is not explained.
const MIN_RUNS: f64 = 5.0;
const MAX_DRIVERS: usize = 3;

/// Drivers are named until they account for this share of the change.
const EXPLAINED_SHARE: f64 = 0.75;

/// A day is compared with the median of this many earlier days with activity, so weekends do not count.
const MEDIAN_DAYS: usize = 14;
const MIN_MEDIAN_DAYS: usize = 7;
const OUTLIER_FACTOR: f64 = 3.0;
const MAX_OUTLIERS: usize = 2;

/// A day is worth a line only if what it adds to the median is this share of the whole window.
const LEAST_OUTLIER_SHARE: f64 = 0.1;

/// A column of `queries/report/agent_days.sql` whose changes are explained.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Measure {
    SpendUsd,
    EquivalentUsd,
    Failures,
}

impl Measure {
    pub(crate) const ALL: [Self; 3] = [Self::SpendUsd, Self::EquivalentUsd, Self::Failures];

    pub(crate) fn column(self) -> &'static str {
        match self {
            Self::SpendUsd => "spend_usd",
            Self::EquivalentUsd => "equivalent_usd",
            Self::Failures => "failures",
        }
    }

    fn runs(self) -> &'static str {
        match self {
            Self::SpendUsd => "spend_runs",
            Self::EquivalentUsd => "equivalent_runs",
            Self::Failures => "dispatches",
        }
    }

    /// A smaller difference is noise, however large its ratio.
    fn least_difference(self) -> f64 {
        if self == Self::Failures { 3.0 } else { 1.0 }
    }
}

/// A total and its number of runs, in both periods.
#[derive(Clone, Debug, Default, Serialize)]
pub(crate) struct Totals {
    pub(crate) now: f64,
    pub(crate) before: f64,
    pub(crate) runs_now: f64,
    pub(crate) runs_before: f64,
    /// The part of the change that the number of runs explains, had each cost what it did before.
    /// The rest comes from what a run costs.
    pub(crate) from_runs: f64,
}

impl Totals {
    pub(crate) fn change(&self) -> f64 {
        self.now - self.before
    }

    pub(crate) fn is_mostly_from_runs(&self) -> bool {
        self.from_runs * self.change().signum() >= self.change().abs() / 2.0
    }
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Driver {
    pub(crate) agent: String,
    #[serde(flatten)]
    pub(crate) totals: Totals,
}

/// A change against the period before, and the agents that account for most of it.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Change {
    pub(crate) measure: Measure,
    #[serde(flatten)]
    pub(crate) totals: Totals,
    pub(crate) drivers: Vec<Driver>,
}

impl Change {
    /// `None` when the change or the sample is too small to speak of.
    pub(crate) fn of(agent_days: &DataFrame, measure: Measure) -> Result<Option<Self>> {
        let sum = |column, period| col(column).filter(col("period").eq(lit(period))).sum();
        let from_runs = when(col("runs_before").gt(lit(0.0)))
            .then((col("runs_now") - col("runs_before")) * col("before") / col("runs_before"))
            .otherwise(col("now"));
        let agents = (agent_days.clone().lazy())
            .group_by([col("agent")])
            .agg([
                sum(measure.column(), "now").alias("now"),
                sum(measure.column(), "before").alias("before"),
                sum(measure.runs(), "now").alias("runs_now"),
                sum(measure.runs(), "before").alias("runs_before"),
            ])
            .with_columns([from_runs.alias("from_runs"), (col("now") - col("before")).alias("change")])
            // The agents that moved the same way as the total come first, the largest at the top.
            .sort_by_exprs(
                [col("change") * col("change").sum(), col("agent")],
                SortMultipleOptions::new().with_order_descending_multi([true, false]),
            )
            .collect()?;
        let names = ["now", "before", "runs_now", "runs_before", "from_runs"];
        let totals = read_totals(&agents.clone().lazy().select(names.map(|name| col(name).sum())).collect()?)?
            .pop()
            .unwrap_or_default();

        let change = totals.change();
        if change.abs() < measure.least_difference().max(0.1 * totals.before)
            || totals.runs_now.min(totals.runs_before) < MIN_RUNS
        {
            return Ok(None);
        }
        let mut explained = 0.0;
        let all = texts(&agents, "agent")?
            .into_iter()
            .zip(read_totals(&agents)?)
            .map(|(agent, totals)| Driver { agent, totals });
        let drivers = all.take(MAX_DRIVERS).take_while(|driver| {
            let is_needed = explained < EXPLAINED_SHARE && driver.totals.change() / change >= 0.1;
            explained += driver.totals.change() / change;
            is_needed
        });
        Ok(Some(Self { measure, drivers: drivers.collect(), totals }))
    }
}

fn read_totals(frame: &DataFrame) -> Result<Vec<Totals>> {
    let mut rows = vec![Totals::default(); frame.height()];
    let mut fill = |name, field: fn(&mut Totals) -> &mut f64| {
        rows.iter_mut().zip(numbers(frame, name)?).for_each(|(row, number)| *field(row) = number.unwrap_or(0.0));
        anyhow::Ok(())
    };
    fill("now", |row| &mut row.now)?;
    fill("before", |row| &mut row.before)?;
    fill("runs_now", |row| &mut row.runs_now)?;
    fill("runs_before", |row| &mut row.runs_before)?;
    fill("from_runs", |row| &mut row.from_runs)?;
    Ok(rows)
}

/// A day of the window that is far above its rolling median.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Outlier {
    pub(crate) measure: Measure,
    pub(crate) day: String,
    /// `None` when it is the day's total that stands out, and no one agent.
    pub(crate) agent: Option<String>,
    pub(crate) value: f64,
    pub(crate) median: f64,
}

impl Outlier {
    pub(crate) fn all(agent_days: &DataFrame) -> Result<Vec<Self>> {
        let mut outliers = Vec::new();
        for measure in Measure::ALL {
            let active = agent_days.clone().lazy().filter(col(measure.runs()).gt(lit(0.0)));
            let mut found = Self::find(active.clone(), col("agent"), measure)?;
            let mut of_days = Self::find(active.clone(), lit(""), measure)?;
            of_days.retain(|total| !found.iter().any(|agent| agent.day == total.day));
            found.append(&mut of_days);
            let of_window =
                active.filter(col("period").eq(lit("now"))).select([col(measure.column()).sum()]).collect()?;
            let total = numbers(&of_window, measure.column())?.pop().flatten().unwrap_or(0.0);
            outliers.extend(found.into_iter().filter(|day| day.value - day.median >= LEAST_OUTLIER_SHARE * total));
        }
        let excess = |outlier: &Self| (outlier.value - outlier.median) / outlier.measure.least_difference();
        outliers.sort_by(|a, b| excess(b).total_cmp(&excess(a)));
        outliers.truncate(MAX_OUTLIERS);
        Ok(outliers)
    }

    fn find(days: LazyFrame, who: Expr, measure: Measure) -> Result<Vec<Self>> {
        let window =
            RollingOptionsFixedWindow { window_size: MEDIAN_DAYS, min_periods: MIN_MEDIAN_DAYS, ..Default::default() };
        let is_far_off = (col("value").gt(col("median") * lit(OUTLIER_FACTOR)))
            .and((col("value") - col("median")).gt_eq(lit(measure.least_difference() * 1.5)));
        let found = (days.with_column(who.alias("who")))
            .group_by([col("who"), col("day")])
            .agg([
                col(measure.column()).sum().alias("value"),
                col("period").eq(lit("now")).any(true).alias("is_in_window"),
            ])
            .sort(["day", "who"], SortMultipleOptions::default())
            .with_column(col("value").shift(lit(1)).rolling_median(window).over([col("who")])?.alias("median"))
            .filter(col("is_in_window").and(is_far_off))
            .collect()?;
        let amounts =
            numbers(&found, "value")?.into_iter().flatten().zip(numbers(&found, "median")?.into_iter().flatten());
        let places = texts(&found, "day")?.into_iter().zip(texts(&found, "who")?);
        let outlier = |((day, who), (value, median)): ((String, String), _)| Self {
            measure,
            day,
            agent: (!who.is_empty()).then_some(who),
            value,
            median,
        };
        Ok(places.zip(amounts).map(outlier).collect())
    }
}
