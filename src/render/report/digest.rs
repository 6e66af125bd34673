//! A report in a few lines, to paste into a chat: the figures, what earlier changes gave, and what to do next.

use super::page::Page;
use crate::analysis::report::Report;
use crate::render::proof;
use crate::settings::window::Clock;

/// The template puts a heading above them.
const MOST_LINES: usize = 9;
const MOST_PROVED: usize = 2;

pub(super) fn lines(page: &Page, report: &Report, clock: Clock) -> Vec<String> {
    let figures = page.tiles.iter().map(|tile| {
        let details = tile.in_short.join(", ");
        format!("{} {}{}", tile.label, tile.value, if details.is_empty() { details } else { format!(" ({details})") })
    });
    let mut lines = match Vec::from_iter(figures).join(" · ") {
        figures if figures.is_empty() => page.remarks.iter().take(1).cloned().collect(),
        figures => vec![figures],
    };
    lines.extend(page.team_gap.clone());
    let past_limit = report.past_limit_usd.map(|usd| crate::render::cost::past_limit(Some(usd)));
    lines.extend(past_limit.map(|exception| format!("The API equivalent is not what a subscription pays{exception}.")));
    let latest = report.proof.changes.iter().rev().take(MOST_PROVED);
    lines.extend(latest.map(|proved| format!("Earlier change: {}", proof::in_short(proved, clock))));
    lines.extend(page.plan.clone().filter(|_| report.plan.levers.len() > 1));
    lines.extend(page.actions.iter().map(|action| match action.saving.as_ref().zip(action.basis.as_ref()) {
        Some((saving, basis)) => format!("Next: {}. That {saving} ({basis}).", action.sentence),
        None => format!("Next: {}. {}.", first_sentence(&action.sentence), first_sentence(&action.fix)),
    }));
    lines.extend((page.actions.is_empty() && !page.tiles.is_empty()).then(|| "Next: nothing needs changing.".into()));
    lines.truncate(MOST_LINES);
    lines
}

/// Without its full stop. One between backticks ends no sentence.
fn first_sentence(text: &str) -> &str {
    let mut stops = text.match_indices(". ").map(|(at, _)| &text[..at]);
    stops.find(|start| start.matches('`').count() % 2 == 0).unwrap_or(text.trim_end_matches('.'))
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_sentence_does_not_end_inside_code() {
        assert_eq!(super::first_sentence("`git add . && make` failed. It ran twice."), "`git add . && make` failed");
        assert_eq!(super::first_sentence("Read a.rs."), "Read a.rs");
    }
}
