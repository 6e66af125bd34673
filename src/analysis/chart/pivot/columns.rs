//! Reads a frame as a chart does: the first column is x, the last the value, a middle one the series.

use anyhow::{Result, bail};
use chrono::{DateTime, Datelike, NaiveDate, NaiveDateTime, NaiveTime};
use chrono_tz::Tz;
use polars::prelude::{Column, DataFrame, DataType};

use super::{Coded, in_row_order};

/// Sums and axes of numbers beyond this would overflow, so they count as unknown, like infinity.
const MAX_NUMBER: f64 = 1e290;

/// Enough for the days of a month.
const MAX_RUN: f64 = 32.0;

const UNKNOWN: &str = "unknown";

/// One column, as the kind of thing that an axis can show.
#[derive(Clone, Debug)]
pub(crate) enum Values {
    Numbers(Vec<Option<f64>>),
    /// On the wall clock.
    Times(Vec<Option<NaiveDateTime>>),
    Names(Vec<String>),
}

impl Values {
    fn read(column: &Column, tz: Tz, clean: &dyn Fn(&str) -> String) -> Result<Self> {
        let plausible = |time: &NaiveDateTime| (1..=9999).contains(&time.year());
        Ok(match column.dtype() {
            kind if kind.is_primitive_numeric() => {
                let numbers = column.cast(&DataType::Float64)?;
                Self::Numbers(numbers.f64()?.iter().map(|number| number.filter(|n| n.abs() < MAX_NUMBER)).collect())
            }
            DataType::Date => {
                let time = |days| NaiveDate::from_epoch_days(days).map(NaiveDateTime::from).filter(plausible);
                Self::Times(column.to_physical_repr().i32()?.iter().map(|days| days.and_then(time)).collect())
            }
            DataType::Datetime(_, zone) => {
                let tz = if zone.is_some() { tz } else { Tz::UTC };
                let time = |micros| {
                    let time = DateTime::from_timestamp_micros(micros).filter(|time| plausible(&time.naive_utc()))?;
                    Some(time.with_timezone(&tz).naive_local())
                };
                Self::Times(column.to_physical_repr().i64()?.iter().map(|micros| micros.and_then(time)).collect())
            }
            DataType::List(_) => bail!("the column {} holds lists; unnest it, or cast it to varchar", column.name()),
            _ => {
                let texts = column.cast(&DataType::String)?;
                let texts = texts.str()?;
                // `strftime` and VALUES give days as text.
                let as_day = |text: &str| text.parse::<NaiveDate>().ok().map(NaiveDateTime::from).filter(plausible);
                let days: Option<Vec<_>> = texts.iter().map(|text| text.and_then(as_day).map(Some)).collect();
                let name = |text: Option<&str>| match text {
                    None => UNKNOWN.to_owned(),
                    Some(text) if text.trim().is_empty() => "(empty)".to_owned(),
                    Some(text) => clean(text),
                };
                days.map_or_else(|| Self::Names(texts.iter().map(name).collect()), Self::Times)
            }
        })
    }

    /// The label of each row.
    pub(crate) fn labels(&self) -> Vec<String> {
        let Coded { labels, codes } = self.coded();
        codes
            .into_iter()
            .map(|code| code.map_or_else(|| UNKNOWN.to_owned(), |code| labels[code as usize].clone()))
            .collect()
    }

    /// As labels: names in the order of their rows, numbers and times ascending with unknown last.
    pub(super) fn coded(&self) -> Coded {
        fn sorted<T: Copy + PartialOrd>(
            values: &[Option<T>],
            mut distinct: Vec<T>,
            label: impl Fn(T) -> String,
        ) -> Coded {
            distinct.extend(values.iter().flatten());
            distinct.sort_by(|a, b| a.partial_cmp(b).unwrap_or(std::cmp::Ordering::Equal));
            distinct.dedup();
            let place = |value: Option<T>| value.map_or(distinct.len(), |v| distinct.partition_point(|d| *d < v));
            let unknown = values.iter().any(Option::is_none).then(|| UNKNOWN.to_owned());
            Coded {
                codes: values.iter().map(|value| Some(place(*value) as u32)).collect(),
                labels: distinct.iter().copied().map(label).chain(unknown).collect(),
            }
        }
        match self {
            Self::Names(names) => in_row_order(names),
            Self::Numbers(numbers) => sorted(numbers, whole_run(numbers), |number| {
                if number.fract() == 0.0 { number.to_string() } else { (number as f32).to_string() }
            }),
            Self::Times(times) => sorted(times, Vec::new(), |time| {
                time.format(if time.time() == NaiveTime::MIN { "%-d %b %Y" } else { "%-d %b %H:%M" }).to_string()
            }),
        }
    }
}

/// Every whole number from the least to the greatest, if they are few, so that a missing hour leaves a space.
fn whole_run(numbers: &[Option<f64>]) -> Vec<f64> {
    let known = || numbers.iter().flatten().copied();
    match (known().reduce(f64::min), known().reduce(f64::max)) {
        (Some(low), Some(high)) if high - low < MAX_RUN && known().all(|number| number.fract() == 0.0) => {
            (0..=(high - low) as u32).map(|step| low + f64::from(step)).collect()
        }
        _ => Vec::new(),
    }
}

/// A result's columns by their part in the chart.
#[derive(Clone, Debug)]
pub(crate) struct Columns {
    pub(crate) x: Values,
    pub(crate) series: Option<Values>,
    pub(crate) value: Values,
    pub(crate) x_name: String,
    pub(crate) value_name: String,
    /// Whether the values are of an integer type, as counts are.
    pub(crate) is_whole: bool,
    rows: usize,
}

impl Columns {
    /// Times are moved to `tz`, and every text goes through `clean`.
    pub(crate) fn read(frame: &DataFrame, tz: Tz, clean: &dyn Fn(&str) -> String) -> Result<Self> {
        let (x, series, value) = match frame.columns() {
            [x, value] => (x, None, value),
            [x, series, value] => (x, Some(series), value),
            other => bail!(
                "a chart needs two columns (x, value) or three (x, series, value), but the query returns {}",
                other.len()
            ),
        };
        // A column of nothing but NULL has no type that says what it is.
        let values = match value.null_count() == value.len() {
            true => Values::Numbers(vec![None; value.len()]),
            false => Values::read(value, tz, clean)?,
        };
        Ok(Self {
            x: Values::read(x, tz, clean)?,
            series: series.map(|series| Values::read(series, tz, clean)).transpose()?,
            value: values,
            x_name: clean(x.name()),
            value_name: clean(value.name()),
            is_whole: value.dtype().is_integer(),
            rows: frame.height(),
        })
    }

    /// Without a middle column there is one series, which has no name.
    pub(super) fn coded_series(&self) -> Coded {
        let single = || Coded { labels: vec![String::new()], codes: vec![Some(0); self.rows] };
        self.series.as_ref().map_or_else(single, Values::coded)
    }
}
