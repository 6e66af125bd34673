//! Axes: round ticks, and the place of a value between two edges.

use chrono::{Datelike, NaiveDateTime, NaiveTime};
use plotters::coord::ranged1d::Ranged;
use plotters::coord::types::RangedCoordf64;

use crate::analysis::chart::pivot::{Slots, Step, wall_clock};
use crate::base::units::Unit;

const HOUR: f64 = 3600.0;
const DAY: f64 = 24.0 * HOUR;
const CLOCK_STEPS: [f64; 14] =
    [1.0, 2.0, 5.0, 10.0, 30.0, 60.0, 120.0, 300.0, 600.0, 1800.0, HOUR, 3.0 * HOUR, 6.0 * HOUR, 12.0 * HOUR];

/// plotters maps to whole pixels, and a PNG has several for each unit of layout.
const SUBPIXELS: f64 = 16.0;

/// A range of values with its labelled ticks.
pub(super) struct Scale {
    range: RangedCoordf64,
    pub(super) ticks: Vec<(f64, String)>,
    /// Whether each tick is the midnight that begins a day.
    pub(super) marks_days: bool,
}

/// The least and the greatest.
pub(super) fn extent(values: impl IntoIterator<Item = f64>) -> (f64, f64) {
    values
        .into_iter()
        .fold(None, |seen, v| Some(seen.map_or((v, v), |(a, b)| (v.min(a), v.max(b)))))
        .unwrap_or_default()
}

fn round_step(least: f64) -> f64 {
    let power = 10f64.powf(least.log10().floor());
    [1.0, 2.0, 5.0].into_iter().map(|times| times * power).find(|step| *step >= least).unwrap_or(10.0 * power)
}

impl Scale {
    /// A scale without ticks.
    pub(super) fn bare(low: f64, high: f64) -> Self {
        Self { range: (low..if high > low { high } else { low + 1.0 }).into(), ticks: Vec::new(), marks_days: false }
    }

    /// Widens the values' range to round numbers, in about `steps` steps.
    pub(super) fn of_numbers(values: impl IntoIterator<Item = f64>, unit: Unit, steps: f64) -> Self {
        let mut is_whole = true;
        let (mut low, mut high) = extent(values.into_iter().inspect(|value| is_whole &= value.fract() == 0.0));
        if high - low <= (high.abs() * 1e-12).max(1e-290) {
            let margin = (high.abs() * 0.1).max(1.0);
            (low, high) = (if low == 0.0 { low } else { low - margin }, high + margin);
        }
        let least = ((high - low) / steps.max(2.0)).max(if is_whole { 1.0 } else { 0.0 });
        let step = match unit {
            Unit::Seconds if least > 1.0 => {
                CLOCK_STEPS.into_iter().find(|step| *step >= least).unwrap_or_else(|| round_step(least / HOUR) * HOUR)
            }
            _ => round_step(least),
        };
        let (first, last) = ((low / step).floor() as i64, (high / step).ceil() as i64);
        let ticks = (first..=last).map(|at| at as f64 * step).map(|value| (value, unit.tick(value, step))).collect();
        Self { ticks, ..Self::bare(first as f64 * step, last as f64 * step) }
    }

    /// A scale of seconds on the wall clock, with at most about `steps` steps.
    pub(super) fn of_times((low, high): (f64, f64), steps: f64) -> Self {
        let (low, high) = if high > low { (low, high) } else { (low - HOUR, high + HOUR) };
        let least = (high - low) / steps.max(2.0);
        let even = CLOCK_STEPS.into_iter().chain([DAY, 2.0 * DAY, 7.0 * DAY, 14.0 * DAY]).find(|step| *step >= least);
        let (times, pattern): (Vec<f64>, _) = if let Some(step) = even {
            // Weeks start on a Monday, and 1970 began on a Thursday.
            let first = ((low - 4.0 * DAY) / step).ceil() * step + 4.0 * DAY;
            let times = (0..).map(|at| first + f64::from(at) * step).take_while(|time| *time <= high);
            (times.collect(), if step < 60.0 { "%H:%M:%S" } else { "%H:%M" })
        } else {
            let months = least / (30.0 * DAY);
            let every = [1.0, 2.0, 3.0, 6.0].into_iter().find(|every| *every >= months);
            let every = every.unwrap_or_else(|| 12.0 * round_step(months / 12.0).max(1.0)) as i32;
            let starts = Step::Month.starts(wall_clock(low), wall_clock(high));
            let starts = starts.filter(|start| (start.year() * 12 + start.month0() as i32) % every == 0);
            (starts.map(|start| start.and_utc().timestamp() as f64).filter(|time| *time >= low).collect(), "%b %Y")
        };
        let label = |time: NaiveDateTime| {
            time.format(if even.is_some() && time.time() == NaiveTime::MIN { "%-d %b" } else { pattern }).to_string()
        };
        Self {
            marks_days: even.is_some_and(|step| step >= DAY),
            ticks: times.into_iter().map(|time| (time, label(wall_clock(time)))).collect(),
            ..Self::bare(low, high)
        }
    }

    /// Where a value lies, if the scale runs from `start` to `end`.
    pub(super) fn place(&self, value: f64, start: f64, end: f64) -> f64 {
        let range = self.range.range();
        let length = ((end - start).abs() * SUBPIXELS) as i32;
        let along = self.range.map(&value.clamp(range.start, range.end), (0, length));
        start + (end - start).signum() * f64::from(along) / SUBPIXELS
    }
}

/// Short labels for slots that stand in a row, each in a band of this width.
pub(super) fn slot_labels(slots: &Slots, band: f64) -> Vec<String> {
    let Slots::Periods(step, starts) = slots else { return slots.names() };
    let pattern = match step {
        Step::Day if band >= 82.0 => "%a %-d %b",
        Step::Day if starts.len() <= 8 && band < 52.0 => "%-d",
        Step::Day | Step::Week => "%-d %b",
        _ => return slots.names(),
    };
    starts.iter().map(|start| start.format(pattern).to_string()).collect()
}
