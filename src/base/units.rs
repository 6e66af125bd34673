//! Writes numbers for people, in their unit.

use super::text::grouped;

/// What a number measures.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Unit {
    Plain,
    Dollars,
    Seconds,
    Milliseconds,
    Percent,
}

impl Unit {
    /// A value as a label or in a sentence.
    pub(crate) fn value(self, value: f64) -> String {
        let size = value.abs();
        let text = match self {
            Self::Dollars if (0.01..100.0).contains(&size) => format!("${size:.2}"),
            Self::Dollars if size > 0.0 && size < 0.01 => format!("${}", trimmed(size, decimals_for(size / 10.0))),
            Self::Seconds if (59.95..1e7).contains(&size) => clock(size),
            Self::Milliseconds if (999.5..1e10).contains(&size) => Self::Seconds.value(size / 1e3),
            Self::Seconds if size >= 1.0 => self.mark(&number(size, 0.1)),
            _ if size >= 1e5 => self.mark(&number(size, size / 100.0)),
            _ => self.mark(&number(size, (size / 100.0).min(1.0))),
        };
        signed(value, text)
    }

    /// A value on an axis whose ticks are `step` apart.
    pub(crate) fn tick(self, value: f64, step: f64) -> String {
        let size = value.abs();
        let text = match self {
            Self::Seconds if step >= 1.0 && (60.0..3600.0).contains(&size) => clock(size),
            Self::Seconds if step >= 60.0 && (60.0..1e7).contains(&size) => clock(size),
            Self::Milliseconds if step >= 500.0 => Self::Seconds.tick(size / 1e3, step / 1e3),
            Self::Dollars if (0.01..1.0).contains(&step) && size > 0.0 => format!("${size:.2}"),
            _ if size >= 1e3 && step >= 1e3 => self.mark(&abbreviated(size, step)),
            _ => self.mark(&number(size, step).replace(',', "")),
        };
        signed(value, text)
    }

    fn mark(self, number: &str) -> String {
        match self {
            Self::Plain => number.to_owned(),
            Self::Dollars => format!("${number}"),
            Self::Seconds => format!("{number}s"),
            Self::Milliseconds => format!("{number} ms"),
            Self::Percent => format!("{number}%"),
        }
    }
}

fn signed(value: f64, text: String) -> String {
    if value < 0.0 { format!("−{text}") } else { text }
}

fn decimals_for(precision: f64) -> usize {
    (-precision.log10() - 1e-9).ceil().clamp(0.0, 12.0) as usize
}

fn trimmed(size: f64, decimals: usize) -> String {
    let text = format!("{size:.decimals$}");
    if decimals == 0 { text } else { text.trim_end_matches('0').trim_end_matches('.').to_owned() }
}

/// A number that is not negative, with digits down to `precision`.
fn number(size: f64, precision: f64) -> String {
    match size {
        0.0 => "0".into(),
        _ if !(1e-6..1e15).contains(&size) => format!("{size:.1e}"),
        _ if precision >= 1e3 => abbreviated(size, precision),
        _ if precision >= 1.0 => grouped(size.round() as u64),
        _ => trimmed(size, decimals_for(precision)),
    }
}

fn abbreviated(size: f64, precision: f64) -> String {
    let (unit, suffix) = match size {
        1e15.. => return format!("{size:.1e}"),
        1e12.. => (1e12, 'T'),
        1e9.. => (1e9, 'B'),
        1e6.. => (1e6, 'M'),
        _ => (1e3, 'k'),
    };
    format!("{}{suffix}", trimmed(size / unit, decimals_for(precision / unit)))
}

fn clock(seconds: f64) -> String {
    let (count, large, small) = match seconds.round() {
        whole @ ..3600.0 => (whole as u64, 'm', 's'),
        whole => ((whole / 60.0).round() as u64, 'h', 'm'),
    };
    match count % 60 {
        0 => format!("{}{large}", count / 60),
        rest => format!("{}{large} {rest}{small}", count / 60),
    }
}

#[cfg(test)]
mod tests {
    use super::Unit::*;

    #[test]
    fn values_read_well() {
        let plain = [0.0, 7.0, 0.12345, 1234.4, -2.5, 1_234_567.0].map(|value| Plain.value(value));
        assert_eq!(plain, ["0", "7", "0.123", "1,234", "−2.5", "1.23M"]);
        assert_eq!([0.0, 0.0042, 3.5, 1234.5].map(|value| Dollars.value(value)), ["$0", "$0.0042", "$3.50", "$1,235"]);
        assert_eq!([4.26, 59.99, 95.0, 5400.0].map(|value| Seconds.value(value)), ["4.3s", "1m", "1m 35s", "1h 30m"]);
        assert_eq!([85.0, 2400.0].map(|value| Milliseconds.value(value)), ["85 ms", "2.4s"]);
        assert_eq!(
            [Plain.tick(1.5e6, 5e5), Plain.tick(0.1 + 0.2, 0.1), Dollars.tick(0.5, 0.5)],
            ["1.5M", "0.3", "$0.50"]
        );
    }
}
