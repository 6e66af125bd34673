//! Shapes rows that are drawn one by one, each at its own place.

use std::ops::Range;

use anyhow::{Result, bail};
use chrono::{DateTime, NaiveDateTime};

use super::{Columns, Combine, Shape, Values, fold};

/// What the numbers along an axis mean.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Axis {
    Number,
    /// Seconds since 1970 on the wall clock.
    Time,
    /// The place of a name in this list.
    Names(Vec<String>),
}

/// The time that a number on a time axis stands for.
pub(crate) fn wall_clock(seconds: f64) -> NaiveDateTime {
    DateTime::from_timestamp(seconds as i64, 0).unwrap_or_default().naive_utc()
}

/// The points of one series, by ascending x. A point without y breaks a line.
#[derive(Clone, Debug)]
pub(crate) struct Track {
    pub(crate) name: String,
    pub(crate) points: Vec<(f64, Option<f64>)>,
}

/// Points on two axes, of which only y may hold names.
#[derive(Clone, Debug)]
pub(crate) struct Points {
    pub(crate) x: Axis,
    pub(crate) y: Axis,
    /// Whether the first column runs along y, because it holds names.
    pub(crate) is_turned: bool,
    /// The stretch of x to show at least, and the part of it that was watched.
    pub(crate) window: Option<(Range<f64>, Range<f64>)>,
    pub(crate) tracks: Vec<Track>,
}

impl Points {
    pub(crate) fn points(&self) -> impl Iterator<Item = (f64, f64)> {
        self.tracks.iter().flat_map(|track| &track.points).filter_map(|(x, y)| Some((*x, (*y)?)))
    }
}

fn seconds(time: NaiveDateTime) -> f64 {
    time.and_utc().timestamp_millis() as f64 / 1e3
}

/// Sorts rows into series. No series at all means no data.
pub(crate) fn points(columns: &Columns, shape: &Shape) -> Result<Points> {
    let series = columns.coded_series();
    let ones = vec![Some(1.0); series.codes.len()];
    let measure = |values: &Values| -> Result<(Axis, Vec<Option<f64>>)> {
        Ok(match values {
            Values::Numbers(numbers) => (Axis::Number, numbers.clone()),
            Values::Times(times) => (Axis::Time, times.iter().map(|time| time.map(seconds)).collect()),
            Values::Names(_) => {
                let lanes = fold(values.coded(), &ones, shape.max_names.unwrap_or(usize::MAX), Combine::Sum)?;
                (Axis::Names(lanes.labels), lanes.codes.iter().map(|code| code.map(f64::from)).collect())
            }
        })
    };
    let is_turned = matches!(columns.x, Values::Names(_));
    let (along_x, along_y) = if is_turned { (&columns.value, &columns.x) } else { (&columns.x, &columns.value) };
    if matches!(along_x, Values::Names(_)) {
        bail!("a scatter chart needs numbers or times in its first or last column; --kind heatmap takes names in two");
    }
    let ((x, xs), (y, ys)) = (measure(along_x)?, measure(along_y)?);
    let series = fold(series, &ones, shape.max_series, Combine::Sum)?;
    let mut tracks: Vec<_> = series.labels.into_iter().map(|name| Track { name, points: Vec::new() }).collect();
    for ((code, x), y) in series.codes.into_iter().zip(xs).zip(ys) {
        if let (Some(code), Some(x)) = (code, x) {
            tracks[code as usize].points.push((x, y));
        }
    }
    tracks.retain(|track| track.points.iter().any(|(_, y)| y.is_some()));
    tracks.iter_mut().for_each(|track| track.points.sort_by(|a, b| a.0.total_cmp(&b.0)));
    let in_seconds = |range: Range<NaiveDateTime>| seconds(range.start)..seconds(range.end);
    let span = shape.span.as_ref().filter(|_| x == Axis::Time);
    let window = span.map(|span| (in_seconds(span.shown()), in_seconds(span.watched.clone())));
    Ok(Points { x, y, is_turned, window, tracks })
}
