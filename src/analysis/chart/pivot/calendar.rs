//! Cuts time into hours, days, weeks, months or years, whichever gives a readable number of them.

use std::iter::successors;
use std::ops::Range;

use chrono::{Datelike, Months, NaiveDateTime, TimeDelta, Timelike, Weekday};

use super::Slots;

/// Two months still show day by day.
const MAX_PERIODS: usize = 62;

/// The length of a period.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub(crate) enum Step {
    Hour,
    Day,
    Week,
    Month,
    Year,
}

impl Step {
    const ALL: [Self; 5] = [Self::Hour, Self::Day, Self::Week, Self::Month, Self::Year];

    pub(crate) fn floor(self, time: NaiveDateTime) -> NaiveDateTime {
        let day = time.date();
        match self {
            Self::Hour => NaiveDateTime::from(day) + TimeDelta::hours(time.hour().into()),
            Self::Day => day.into(),
            Self::Week => day.week(Weekday::Mon).first_day().into(),
            Self::Month => day.with_day(1).unwrap_or(day).into(),
            Self::Year => day.with_ordinal(1).unwrap_or(day).into(),
        }
    }

    pub(crate) fn after(self, start: NaiveDateTime) -> NaiveDateTime {
        match self {
            Self::Hour => start + TimeDelta::hours(1),
            Self::Day => start + TimeDelta::days(1),
            Self::Week => start + TimeDelta::days(7),
            Self::Month => start + Months::new(1),
            Self::Year => start + Months::new(12),
        }
    }

    pub(crate) fn noun(self) -> &'static str {
        match self {
            Self::Hour => "hour",
            Self::Day => "day",
            Self::Week => "week",
            Self::Month => "month",
            Self::Year => "year",
        }
    }

    pub(super) fn name(self, start: NaiveDateTime) -> String {
        let pattern = match self {
            Self::Hour => "%-d %b %H:%M",
            Self::Day => "%a %-d %b",
            Self::Week => "week of %-d %b %Y",
            Self::Month => "%b %Y",
            Self::Year => "%Y",
        };
        start.format(pattern).to_string()
    }

    /// The starts of the periods that hold `first` to `last`.
    pub(crate) fn starts(self, first: NaiveDateTime, last: NaiveDateTime) -> impl Iterator<Item = NaiveDateTime> {
        successors(Some(self.floor(first)), move |start| Some(self.after(*start))).take_while(move |at| *at <= last)
    }
}

/// The time that a chart covers, on the wall clock.
#[derive(Clone, Debug)]
pub(crate) struct Span {
    pub(crate) window: Range<NaiveDateTime>,
    /// From the first record of any source until now. Outside it, no row does not mean zero.
    pub(crate) watched: Range<NaiveDateTime>,
    /// Series that come from one source, with that source's first record.
    pub(crate) late_starts: Vec<(String, NaiveDateTime)>,
}

impl Span {
    pub(super) fn knows(&self, series: &str, step: Step, start: NaiveDateTime) -> bool {
        let late = self.late_starts.iter().find(|(name, _)| name == series);
        start < self.watched.end && step.after(start) > late.map_or(self.watched.start, |(_, first)| *first)
    }

    pub(super) fn partial_ends(&self, step: Step) -> [bool; 2] {
        // The first record seldom falls on a midnight, and the hours before it were most likely idle.
        let first = self.window.start.max(Step::Day.floor(self.watched.start));
        [first, self.window.end.min(self.watched.end)].map(|end| step.floor(end) != end)
    }

    /// The window without any unwatched end so long that it would crowd out the data.
    pub(crate) fn shown(&self) -> Range<NaiveDateTime> {
        let Range { start, end } = self.window;
        let (from, to) = (self.watched.start.clamp(start, end), self.watched.end.clamp(start, end));
        let too_long = (to - from).max(TimeDelta::days(31));
        (if from - start > too_long { from } else { start })..(if end - to > too_long { to } else { end })
    }
}

/// Every period from the first to the last, and the place of each time among them.
pub(super) fn periods(times: &[Option<NaiveDateTime>], span: Option<&Span>) -> (Slots, Vec<Option<u32>>) {
    let known = || times.iter().flatten().copied();
    let ends = span.map(Span::shown).into_iter().flat_map(|shown| [shown.start, shown.end - TimeDelta::seconds(1)]);
    let all = || known().chain(ends.clone());
    let (Some(first), Some(last)) = (all().min(), all().max()) else {
        return (Slots::Periods(Step::Day, Vec::new()), vec![None; times.len()]);
    };
    // Rows that were grouped by week must not be drawn as every seventh day.
    let is_grouped_by = |step: &Step| known().all(|time| step.floor(time) == time);
    let grouping = Step::ALL.into_iter().rev().find(is_grouped_by).unwrap_or(Step::Hour);
    let finest = if span.is_some() || (first == last && grouping > Step::Day) { Step::Day } else { grouping };
    let fits = |step: &Step| *step >= finest && step.starts(first, last).nth(MAX_PERIODS).is_none();
    let step = Step::ALL.into_iter().find(fits).unwrap_or(Step::Year);
    let starts: Vec<_> = step.starts(first, last).collect();
    let place = |time| starts.binary_search(&step.floor(time)).ok().map(|place| place as u32);
    let places = times.iter().map(|time| time.and_then(place)).collect();
    (Slots::Periods(step, starts), places)
}
