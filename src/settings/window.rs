//! The one kind of time window that every command uses: half-open, in calendar days of one zone.

use std::fmt;

use anyhow::{Result, anyhow, bail};
use chrono::{DateTime, Datelike, Days, NaiveDate, NaiveDateTime, NaiveTime, TimeDelta, TimeZone, Utc, Weekday};
use chrono_tz::Tz;
use serde::ser::{Serialize, SerializeStruct, Serializer};

/// The zone and the present moment.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Clock {
    pub(crate) tz: Tz,
    pub(crate) now: DateTime<Utc>,
}

impl Clock {
    pub(crate) fn today(&self) -> NaiveDate {
        day_of(self.now, self.tz)
    }

    /// Prices change by the day in UTC, so that a call costs the same in every zone.
    pub(crate) fn utc_day(&self) -> NaiveDate {
        self.now.date_naive()
    }

    /// "16 Dec", with the year unless it is this one.
    pub(crate) fn short_day(&self, day: NaiveDate) -> String {
        day.format(if day.year() == self.today().year() { "%-d %b" } else { "%-d %b %Y" }).to_string()
    }

    /// The next midnight, or now if it is midnight.
    fn end_of_today(&self) -> DateTime<Utc> {
        let start = start_of(self.today(), self.tz);
        if start == self.now { start } else { shift_days(start, 1, self.tz) }
    }
}

/// The window flags as typed.
#[derive(Clone, Debug, Default)]
pub(crate) struct WindowFlags {
    pub(crate) since: Option<String>,
    pub(crate) until: Option<String>,
    pub(crate) week: Option<String>,
}

/// From `since` up to but not including `until`. A missing end is open.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Window {
    pub(crate) since: Option<DateTime<Utc>>,
    pub(crate) until: Option<DateTime<Utc>>,
    pub(crate) tz: Tz,
}

impl Window {
    /// Resolves the flags. With `default_days`, both ends are always set.
    pub(crate) fn resolve(flags: &WindowFlags, default_days: Option<i64>, clock: Clock) -> Result<Self> {
        let tz = clock.tz;
        if let Some(week) = &flags.week {
            let since = start_of(parse_week(week, clock)?, tz);
            return Ok(Self { since: Some(since), until: Some(shift_days(since, 7, tz)), tz });
        }
        let parse = |flag, text: &Option<String>, day_ends| {
            text.as_deref().map(|text| parse_bound(flag, text, day_ends, clock)).transpose()
        };
        let mut since = parse("--since", &flags.since, false)?;
        let mut until = parse("--until", &flags.until, true)?;
        if let Some(days) = default_days {
            let end = *until.get_or_insert(clock.end_of_today());
            since.get_or_insert(shift_days(end, -days, tz));
        }
        if let (Some(since), Some(until)) = (since, until)
            && since >= until
        {
            bail!(
                "the window is empty: it would start at {} and end at {}; check --since and --until",
                since.with_timezone(&tz).to_rfc3339(),
                until.with_timezone(&tz).to_rfc3339()
            );
        }
        Ok(Self { since, until, tz })
    }

    pub(crate) fn first_day(&self) -> Option<NaiveDate> {
        self.since.map(|since| day_of(since, self.tz))
    }

    pub(crate) fn last_day(&self) -> Option<NaiveDate> {
        self.until.map(|until| day_of(until - TimeDelta::microseconds(1), self.tz))
    }

    /// The length in days, if both ends are midnights.
    pub(crate) fn whole_days(&self) -> Option<i64> {
        let (since, until) = (self.since?, self.until?);
        (self.is_midnight(since) && self.is_midnight(until))
            .then(|| (day_of(until, self.tz) - day_of(since, self.tz)).num_days())
    }

    fn is_midnight(&self, time: DateTime<Utc>) -> bool {
        start_of(day_of(time, self.tz), self.tz) == time
    }

    /// The ISO week, such as `2026-W51`, if the window is exactly one.
    pub(crate) fn iso_week(&self) -> Option<String> {
        let first = self.first_day()?;
        (self.whole_days() == Some(7) && first.weekday() == Weekday::Mon).then(|| first.format("%G-W%V").to_string())
    }
}

impl fmt::Display for Window {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let describe = |time: DateTime<Utc>, day: Option<NaiveDate>| match day {
            Some(day) if self.is_midnight(time) => day.format("%-d %b %Y").to_string(),
            _ => time.with_timezone(&self.tz).format("%-d %b %Y %H:%M").to_string(),
        };
        let since = self.since.map(|time| describe(time, self.first_day()));
        let until = self.until.map(|time| describe(time, self.last_day()));
        match (since, until) {
            (Some(since), Some(until)) if since == until => write!(out, "{since}"),
            (Some(since), Some(until)) => write!(out, "{since} to {until}"),
            (Some(since), None) => write!(out, "since {since}"),
            (None, Some(until)) => write!(out, "up to {until}"),
            (None, None) => write!(out, "all time"),
        }?;
        write!(out, " ({})", self.tz)
    }
}

impl Serialize for Window {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let local = |time: Option<DateTime<Utc>>| time.map(|time| time.with_timezone(&self.tz).fixed_offset());
        let mut window = serializer.serialize_struct("Window", 3)?;
        window.serialize_field("since", &local(self.since))?;
        window.serialize_field("until", &local(self.until))?;
        window.serialize_field("tz", self.tz.name())?;
        window.end()
    }
}

pub(crate) fn day_of(time: DateTime<Utc>, tz: Tz) -> NaiveDate {
    time.with_timezone(&tz).date_naive()
}

pub(crate) fn start_of(day: NaiveDate, tz: Tz) -> DateTime<Utc> {
    at_wall_clock(day.and_time(NaiveTime::MIN), tz)
}

/// A wall-clock time that the clocks skip becomes the first one after the gap.
fn at_wall_clock(time: NaiveDateTime, tz: Tz) -> DateTime<Utc> {
    (0..=48)
        .find_map(|half_hours| tz.from_local_datetime(&(time + TimeDelta::minutes(30 * half_hours))).earliest())
        .map_or_else(|| time.and_utc(), |local| local.to_utc())
}

pub(crate) fn shift_days(time: DateTime<Utc>, days: i64, tz: Tz) -> DateTime<Utc> {
    at_wall_clock(time.with_timezone(&tz).naive_local() + TimeDelta::days(days), tz)
}

fn parse_day(text: &str) -> Option<NaiveDate> {
    NaiveDate::parse_from_str(text, "%Y-%m-%d").ok().filter(|day| (1000..=9998).contains(&day.year()))
}

/// Reads an RFC 3339 time, or a date or wall-clock time in `tz`.
pub(crate) fn parse_moment(text: &str, tz: Tz) -> Option<DateTime<Utc>> {
    let wall_clock = || {
        ["%Y-%m-%dT%H:%M:%S", "%Y-%m-%dT%H:%M"]
            .iter()
            .find_map(|format| NaiveDateTime::parse_from_str(&text.replace(' ', "T"), format).ok())
            .filter(|time| (1000..=9998).contains(&time.year()))
            .map(|time| at_wall_clock(time, tz))
    };
    DateTime::parse_from_rfc3339(text)
        .map(|time| time.to_utc())
        .ok()
        .or_else(wall_clock)
        .or_else(|| parse_day(text).map(|day| start_of(day, tz)))
}

/// Reads a date, a time or an age. With `day_ends`, a date means the end of that day.
pub(crate) fn parse_bound(flag: &str, text: &str, day_ends: bool, clock: Clock) -> Result<DateTime<Utc>> {
    if let Some(day) = parse_day(text) {
        return Ok(start_of(day + Days::new(day_ends.into()), clock.tz));
    }
    parse_moment(text, clock.tz).or_else(|| parse_age(text, clock)).ok_or_else(|| {
        anyhow!(
            "{flag} {text}: expected a date (2026-12-14), an RFC 3339 time \
             (2026-12-14T09:00:00Z) or an age (12h, 7d, 4w)"
        )
    })
}

fn parse_age(text: &str, clock: Clock) -> Option<DateTime<Utc>> {
    let (count, unit) = text.split_at_checked(text.len().checked_sub(1)?)?;
    let count = i64::from(count.parse::<u16>().ok()?);
    match unit {
        "h" => Some(clock.now - TimeDelta::hours(count)),
        "d" => Some(shift_days(clock.end_of_today(), -count, clock.tz)),
        "w" => Some(shift_days(clock.end_of_today(), -7 * count, clock.tz)),
        _ => None,
    }
}

fn parse_week(text: &str, clock: Clock) -> Result<NaiveDate> {
    let this_monday = clock.today().week(Weekday::Mon).first_day();
    match text {
        "this" => Some(this_monday),
        "last" => Some(this_monday - Days::new(7)),
        _ => {
            text.to_uppercase().split_once("-W").filter(|(year, _)| year.len() == 4).and_then(|(year, week)| {
                NaiveDate::from_isoywd_opt(year.parse().ok()?, week.parse().ok()?, Weekday::Mon)
            })
        }
    }
    .ok_or_else(|| anyhow!("--week {text}: expected an ISO week that exists (2026-W51), last or this"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn window(since: Option<&str>, until: Option<&str>, week: Option<&str>) -> Result<Window> {
        let clock = Clock { tz: Tz::Europe__Berlin, now: "2026-10-27T09:00:00Z".parse().unwrap() };
        let [since, until, week] = [since, until, week].map(|flag| flag.map(String::from));
        Window::resolve(&WindowFlags { since, until, week }, Some(7), clock)
    }

    #[test]
    fn days_are_calendar_days_across_a_change_of_the_clocks() {
        let default = window(None, None, None).unwrap();
        assert_eq!(default.to_string(), "21 Oct 2026 to 27 Oct 2026 (Europe/Berlin)");
        assert_eq!((default.until.unwrap() - default.since.unwrap()).num_hours(), 7 * 24 + 1);
        assert_eq!(default, window(Some("7d"), None, None).unwrap());
    }

    #[test]
    fn until_includes_its_day_and_weeks_start_on_monday() {
        let by_dates = window(Some("2026-10-19"), Some("2026-10-25"), None).unwrap();
        assert_eq!(by_dates, window(None, None, Some("last")).unwrap());
        assert_eq!(by_dates.iso_week().as_deref(), Some("2026-W43"));
    }

    #[test]
    fn nonsense_is_refused() {
        assert!(window(Some("yesterday-ish"), None, None).is_err());
        assert!(window(Some("2026-10-20"), Some("2026-10-01"), None).is_err());
        assert!(window(None, None, Some("2025-W53")).is_err());
    }
}
