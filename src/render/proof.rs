//! What earlier changes gave, in sentences.

use super::plan::paragraph;
use super::terminal::Terminal;
use crate::analysis::plan::duration;
use crate::analysis::plan::proof::{Origin, Proof, Proved};
use crate::base::text::{cap, counted, listed, printable};
use crate::base::units::Unit::{Dollars, Percent};
use crate::settings::Settings;
use crate::settings::window::{Clock, day_of};

/// "Compact Claude Code's context at 200,000 tokens (commit 4f2a9c1, 6 Dec)".
fn heading(proved: &Proved, clock: Clock) -> String {
    let day = clock.short_day(day_of(proved.since, clock.tz));
    match &proved.origin {
        Origin::Apply => format!("{} (applied on {day})", proved.change),
        Origin::Git(commit) => format!("{} (commit {commit}, {day})", proved.change),
        Origin::Logs => format!("{} (in the logs since {day})", proved.change),
    }
}

/// Whole sentences.
fn outcome(proved: &Proved) -> Vec<String> {
    let Proved { realised_usd, realised_s, .. } = *proved;
    if proved.calls == 0 {
        return vec!["There has been no call since then.".into()];
    }
    let together = if proved.shares_its_moment { ", for all that was changed then" } else { "" };
    let verb = |amount: f64| if amount < 0.0 { "cost" } else { "saved" };
    let gain = match proved.setting.widens_permissions() {
        true => format!("{} {} of waiting", verb(realised_s), duration(realised_s.abs())),
        false => {
            let forecast = proved.forecast_usd.filter(|usd| usd.abs() >= 0.005).map(|usd| {
                format!(
                    ", against a forecast {} of {}",
                    if usd < 0.0 { "cost" } else { "saving" },
                    Dollars.value(usd.abs())
                )
            });
            let usd = Dollars.value((realised_usd.abs() * 100.0).round() / 100.0);
            format!("{} {usd}{}", verb(realised_usd), forecast.unwrap_or_default())
        }
    };
    let mut sentences =
        vec![format!("In {} since then it {gain} ({}).", counted(proved.calls, "call"), proved.basis.name())];
    sentences.extend(proved.adopted_share.map(|share| {
        let lacking = if proved.lacking.is_empty() {
            String::new()
        } else {
            format!("; most of those of {} do not", listed(&proved.lacking, "and"))
        };
        format!("{} of the calls show it{lacking}.", Percent.value((share * 100.0).round()))
    }));
    sentences.extend(proved.compared.as_ref().map(|metric| match super::compare::movement(metric) {
        Some(words) => format!("Compared with the sessions before, {words}{together}."),
        None => "There are not enough like sessions on both sides to compare them, or to tell whether the work got worse.".into(),
    }));
    sentences.extend(proved.is_gone.then(|| "The settings files no longer have it.".into()));
    sentences.extend(warning(proved));
    sentences
}

fn warning(proved: &Proved) -> Option<String> {
    let guards = Vec::from_iter(proved.guards.iter().filter_map(super::compare::movement));
    (!guards.is_empty()).then(|| format!("The work may have got worse: {}.", listed(&guards, "and")))
}

/// The change and what it gave, with any sign that the work got worse.
pub(super) fn in_short(proved: &Proved, clock: Clock) -> String {
    let sentences = Vec::from_iter(outcome(proved).into_iter().take(1).chain(warning(proved)));
    format!("{}. {}", heading(proved, clock), sentences.join(" "))
}

pub(super) fn paragraph_of(proved: &Proved, clock: Clock) -> String {
    format!("{}. {}", heading(proved, clock), outcome(proved).join(" "))
}

pub(crate) fn text(proof: &Proof, settings: &Settings, terminal: Terminal) -> String {
    let mut out = format!("{}\n", terminal.bold(&format!("What earlier changes gave: {}", settings.describe())));
    if proof.changes.is_empty() {
        out += &paragraph(terminal, 0, "No change was made with `--apply`, and neither git nor the logs show one.");
    }
    for proved in &proof.changes {
        let name = terminal.dim(&cap(&printable(&proved.lever), 60));
        out += &format!("\n{}  {name}\n", terminal.bold(&printable(&heading(proved, settings.clock))));
        out.extend(outcome(proved).iter().map(|sentence| paragraph(terminal, 2, sentence)));
    }
    out
}
