//! Words what a lever or a whole plan saves.

use super::{Basis, Plan, Saving};
use crate::base::units::Unit::{Dollars, Percent, Seconds};

/// From ten minutes on, without the seconds.
pub(crate) fn duration(seconds: f64) -> String {
    Seconds.value(if seconds < 600.0 { seconds.round() } else { (seconds / 60.0).round() * 60.0 })
}

/// "$20" or "$20 and 1h 5m", without the time that is added.
fn amounts(usd: f64, seconds: f64) -> String {
    match (usd.abs() >= 0.005, seconds >= 1.0) {
        (false, true) => duration(seconds.round()),
        (true, true) => format!("{} and {}", Dollars.value(usd.abs()), duration(seconds.round())),
        (has_money, false) => Dollars.value(if has_money { usd.abs() } else { 0.0 }),
    }
}

fn range(low_usd: f64, high_usd: f64) -> Option<String> {
    let (low, high) = (Dollars.value(low_usd), Dollars.value(high_usd));
    (low != high && high_usd - low_usd >= 0.01).then(|| format!("{low} to {high}"))
}

impl Saving {
    pub(crate) fn has_effect(&self) -> bool {
        self.saving_usd.abs() > 1e-9
            || self.saving_s != 0.0
            || self.start_tokens_saved.is_some_and(|tokens| tokens != 0)
    }

    /// "saves $20", "saves up to $20" or "costs $3 more".
    pub(crate) fn amount(&self) -> String {
        match amounts(self.saving_usd, self.saving_s) {
            amounts if self.saving_usd <= -0.005 => format!("costs {amounts} more"),
            amounts if self.basis == Basis::Trade => format!("saves up to {amounts}"),
            amounts => format!("saves {amounts}"),
        }
    }

    /// "exact" or "modelled, $17 to $23".
    pub(crate) fn certainty(&self) -> String {
        let name = self.basis.name();
        range(self.low_usd, self.high_usd).map_or(name.into(), |range| format!("{name}, {range}"))
    }

    /// The whole advice in sentences.
    pub(crate) fn advice(&self) -> String {
        let Self { change, edit, gives_up, .. } = self;
        format!("{change}: replayed, that {} ({}). {edit} It gives up: {gives_up}", self.amount(), self.certainty())
    }
}

impl Plan {
    /// What all of its levers would have saved, in one sentence. `subject` opens it.
    pub(crate) fn in_one_line(&self, subject: &str) -> String {
        let (actual, share) =
            (Dollars.value(self.actual_usd), 100.0 * self.saving_usd.abs() / self.actual_usd.max(1e-9));
        let share = Percent.value(if share >= 10.0 { share.round() } else { (share * 10.0).round() / 10.0 });
        let detail = range(self.low_usd, self.high_usd).map_or(share.clone(), |range| format!("{share}; {range}"));
        let waited_s: f64 = self.levers.iter().map(|saving| saving.saving_s.max(0.0)).sum();
        let time = (waited_s >= 1.0).then(|| format!("{} of waiting", duration(waited_s.round())));
        let at_most = if self.levers.iter().any(|saving| saving.basis == Basis::Trade) { "up to " } else { "" };
        let rates = if self.has_billed_calls { "at API rates, billed runs included" } else { "at API rates" };
        let usd = Dollars.value(self.saving_usd.abs());
        let money = match self.saving_usd {
            ..=-0.005 => format!("added {usd} to {actual} {rates} ({detail})"),
            0.005.. => format!("saved {at_most}{usd} of {actual} {rates} ({detail})"),
            _ => return format!("{subject} would have saved {}.", time.unwrap_or(format!("nothing of {actual}"))),
        };
        let also = if self.saving_usd < 0.0 { "saved " } else { "" };
        format!("{subject} would have {money}{}.", time.map_or(String::new(), |time| format!(", and {also}{time}")))
    }
}
