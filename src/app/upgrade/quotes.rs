//! Finds the commands and errors that a stored finding quotes, so that they lose what their rows have lost.

use std::collections::BTreeMap;
use std::ops::Bound::{Included, Unbounded};

use crate::base::text;

/// Each text that the upgrade changed, and what became of it.
#[derive(Default)]
pub(super) struct Changes(BTreeMap<String, String>);

impl Changes {
    pub(super) fn note(&mut self, old: &str, new: &str) {
        // A rule may quote only the last line, or put the text on one line and between backticks.
        let forms: [fn(&str) -> String; 4] = [
            str::to_owned,
            |text| text.trim().lines().last().unwrap_or_default().to_owned(),
            |text| text.replace('`', "'"),
            |text| text.split_whitespace().collect::<Vec<_>>().join(" "),
        ];
        self.0.extend(forms.iter().map(|form| (form(old), form(new))).filter(|(old, new)| old != new));
    }

    /// The text with each quotation, whole or cut short, replaced.
    pub(super) fn requote(&self, text: &str) -> String {
        let (mut requoted, mut rest) = (String::new(), text);
        while let Some(next) = rest.chars().next() {
            let starts_word = !requoted.ends_with(char::is_alphanumeric);
            let length = match starts_word.then(|| self.quotation_opening(rest)).flatten() {
                Some((length, new)) => {
                    requoted.push_str(&new);
                    length
                }
                None => {
                    requoted.push(next);
                    next.len_utf8()
                }
            };
            rest = &rest[length..];
        }
        requoted
    }

    /// The length of the quotation that `text` opens with, and what takes its place.
    fn quotation_opening(&self, text: &str) -> Option<(usize, String)> {
        let shortened = text.match_indices('…').filter_map(|(length, mark)| {
            let shown = &text[..length];
            let (old, new) = self.0.range::<str, _>((Included(shown), Unbounded)).next()?;
            let shows_lost_text = old.starts_with(shown) && !new.starts_with(shown);
            shows_lost_text.then(|| (length + mark.len(), text::cap(new, shown.chars().count() + 1).into_owned()))
        });
        shortened.chain(self.longest_opening(text)).max()
    }

    /// The last key up to a text is its opening, or shows how long an opening can be at most.
    fn longest_opening(&self, mut text: &str) -> Option<(usize, String)> {
        while !text.is_empty() {
            let (old, new) = self.0.range::<str, _>((Unbounded, Included(text))).next_back()?;
            if text.starts_with(old) {
                return (!old.is_empty()).then(|| (old.len(), new.clone()));
            }
            text = &text[..common_length(old, text)];
        }
        None
    }
}

/// How many bytes of whole characters two texts have in common at their start.
fn common_length(one: &str, other: &str) -> usize {
    one.chars().zip(other.chars()).take_while(|(a, b)| a == b).map(|(a, _)| a.len_utf8()).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_whole_or_shortened_quotation_is_replaced_and_other_text_stays() {
        let mut changes = Changes::default();
        changes.note("git commit -m 'let `Bob` go today' && git push", "git commit -m '…' && git push");
        changes.note("X=swordfish make", "X=*** make");
        changes.note("X=swordfish make all", "X=*** make all");
        changes.note("Traceback\nCommand '['a', 'b']' failed", "Traceback\nCommand '…' failed");
        for (old, new) in [
            ("ran `git commit -m 'let `Bob` go today' && git push`.", "ran `git commit -m '…' && git push`."),
            ("`git commit -m 'let `Bob` go t…` (`X=swordfish make`)", "`git commit -m '…' && git push` (`X=*** make`)"),
            ("Last error: `Command '['a', 'b']' failed`", "Last error: `Command '…' failed`"),
            ("`git commit -…` and git commit -m", "`git commit -…` and git commit -m"),
        ] {
            assert_eq!(changes.requote(old), new);
        }
    }
}
