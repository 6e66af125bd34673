//! Reads numbers and days as people and spreadsheets write them.
//!
//! An error continues a sentence that opens with the cell's text.

use chrono::{Datelike, Days, NaiveDate};

use crate::ingest::prices::list::SANE_RATES;

/// Spreadsheets count days from this one.
const SERIAL_EPOCH: NaiveDate = NaiveDate::from_ymd_opt(1899, 12, 30).expect("the day exists");

/// A day outside these years is a slip, or a number in the wrong column.
const YEARS: std::ops::Range<i32> = 2000..2100;

const DAY_FIRST: [&str; 4] = ["%d/%m/%Y", "%d/%m/%y", "%d-%m-%Y", "%d-%m-%y"];
const MONTH_FIRST: [&str; 4] = ["%m/%d/%Y", "%m/%d/%y", "%m-%d-%Y", "%m-%d-%y"];
const UNAMBIGUOUS: [&str; 10] = [
    "%Y-%m-%d",
    "%Y/%m/%d",
    "%Y.%m.%d",
    "%d.%m.%Y",
    "%d.%m.%y",
    "%d %B %Y",
    "%d-%B-%Y",
    "%d-%B-%y",
    "%B %d, %Y",
    "%B %d %Y",
];

/// What the cells that can be read in only one way show about the others.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Notation {
    has_decimal_comma: bool,
    has_day_first: bool,
    has_month_first: bool,
}

impl Notation {
    pub(super) fn of(rates: &[&str], days: &[&str]) -> Self {
        let is_only = |order: &[&str], other: &[&str]| {
            days.iter().any(|text| day_in(text, order).is_some() && day_in(text, other).is_none())
        };
        Self {
            has_decimal_comma: rates.iter().any(|text| text.contains(',') && Self::default().rate(text).is_ok()),
            has_day_first: is_only(&DAY_FIRST, &MONTH_FIRST),
            has_month_first: is_only(&MONTH_FIRST, &DAY_FIRST),
        }
    }

    pub(super) fn rate(self, text: &str) -> Result<f64, String> {
        let number = text.trim_matches(|c: char| c == '$' || c.is_whitespace());
        let with_point = number.replace(',', ".");
        match with_point.parse() {
            Ok(rate) if !SANE_RATES.contains(&rate) => Err("is not between 0 and 1,000,000".into()),
            Ok(_) if number.contains(',') && is_grouped(number) && !self.has_decimal_comma => {
                Err(format!("may mean {with_point} or {}; write one of those", number.replace(',', "")))
            }
            Ok(rate) => Ok(rate),
            Err(_) => Err("is not a number; write dollars per million tokens, such as 1.25".into()),
        }
    }

    pub(super) fn rate_text(self, rate: f64) -> String {
        if self.has_decimal_comma { rate.to_string().replace('.', ",") } else { rate.to_string() }
    }

    pub(super) fn day(self, text: &str) -> Result<Option<NaiveDate>, String> {
        if text.is_empty() {
            return Ok(None);
        }
        let serial = || SERIAL_EPOCH.checked_add_days(Days::new(text.parse().ok()?)).filter(is_likely);
        if let Some(day) = day_in(text, &UNAMBIGUOUS).or_else(serial) {
            return Ok(Some(day));
        }
        match (day_in(text, &DAY_FIRST), day_in(text, &MONTH_FIRST)) {
            (Some(one), Some(other)) if one != other && self.has_day_first == self.has_month_first => {
                Err(format!("may mean {one} or {other}; write one of those"))
            }
            (Some(day), Some(_)) if self.has_day_first => Ok(Some(day)),
            (_, Some(day)) | (Some(day), None) => Ok(Some(day)),
            (None, None) => Err("is not a day; write it as 2027-01-31".into()),
        }
    }
}

pub(super) fn tokens(text: &str) -> Result<u64, String> {
    let digits = if is_grouped(text) { text.replace(is_group_mark, "") } else { text.replace(',', ".") };
    match digits.parse::<f64>() {
        _ if text.is_empty() => Ok(0),
        Ok(count) if count.fract() == 0.0 && (0.0..1e15).contains(&count) => Ok(count as u64),
        _ => Err("is not a number of tokens; write a whole number, such as 200000".into()),
    }
}

fn is_group_mark(c: char) -> bool {
    c.is_whitespace() || ",.'’_".contains(c)
}

/// Whether it can be a whole number with marks between its thousands.
fn is_grouped(text: &str) -> bool {
    let mut groups = text.split(is_group_mark);
    let first = groups.next().unwrap_or_default();
    (1..=3).contains(&first.len()) && !first.starts_with('0') && groups.all(|group| group.len() == 3)
}

fn is_likely(day: &NaiveDate) -> bool {
    YEARS.contains(&day.year())
}

/// A spreadsheet may add midnight to a day. Any other time is refused, since a period begins with a whole day.
fn day_in(text: &str, formats: &[&str]) -> Option<NaiveDate> {
    let is_midnight = |time: &str| time.starts_with([' ', 'T']) && time[1..].chars().all(|c| "0:.Z".contains(c));
    formats.iter().find_map(|format| {
        let (day, rest) = NaiveDate::parse_and_remainder(text, format).ok()?;
        (is_likely(&day) && (rest.is_empty() || is_midnight(rest))).then_some(day)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cell_that_has_two_readings_is_settled_by_the_others_or_refused() {
        let (plain, german) = (Notation::default(), Notation::of(&["0,3"], &["25/12/2026"]));
        assert_eq!(
            ["$1.25", "1,25", "0,075", "1.5E-01"].map(|text| plain.rate(text).unwrap()),
            [1.25, 1.25, 0.075, 0.15]
        );
        assert_eq!(plain.rate("3,125").unwrap_err(), "may mean 3.125 or 3125; write one of those");
        assert_eq!(german.rate("3,125"), Ok(3.125));
        for text in ["", "NaN", "inf", "-1", "3 €", "1.234,5", "#REF!"] {
            assert!(german.rate(text).is_err(), "{text}");
        }
        for text in ["272000", "272,000", "272.000", "272\u{a0}000", "272000.0", "2.72E+05"] {
            assert_eq!(tokens(text), Ok(272_000), "{text}");
        }
        let day = Ok(NaiveDate::from_ymd_opt(2027, 1, 2));
        for text in
            ["2027-1-2", "2027/01/02", "02.01.2027", "2 Jan 2027", "January 2, 2027", "46389", "2027-01-02 00:00"]
        {
            assert_eq!(plain.day(text), day, "{text}");
        }
        assert_eq!(german.day("02/01/2027"), day);
        assert_eq!(Notation::of(&[], &["12/25/26"]).day("1/2/27"), day);
        assert_eq!(plain.day("02/01/2027").unwrap_err(), "may mean 2027-01-02 or 2027-02-01; write one of those");
        for text in ["6", "2027-02-30", "2027-01-02 16:00", "soon"] {
            assert!(plain.day(text).is_err(), "{text}");
        }
    }
}
