//! Finds the words that a thing is gone where they stand far from it: across its sentence, after it, or over its list.

use super::{ANCHOR, LEADS_ON, ends_sentence, is_word, joins_list, words};
use crate::audits::anchors::sources::is_among;

/// The fates that can hardly be said of anything but code, and so count from further away.
const ENDS: &str = "removed deleted gone retired eliminated superseded obsolete";
/// After a fate, these say that it is what happens to data at run time.
const WHENEVER: &str = "by when if once upon each after on automatically from";

/// A sentence that opens with "Deleted", perhaps after a short label, and goes on listing things up to the anchor.
pub(super) fn far_before<'a>(before: &[&'a str]) -> Option<&'a str> {
    let is_end = |word: &&str| is_among(word, "removed deleted dropped retired retire");
    let label = before.iter().take(4).take_while(|word| !is_end(word)).position(|word| matches!(*word, ":" | "—"));
    let before = &before[label.map_or(0, |end| end + 1)..];
    let at = before.iter().take(3).position(is_end)?;
    let is_active = before[..at].iter().all(|word| !is_word(word) || is_among(word, "we i also then later"));
    let leads_on = |word: &&str| (is_among(word, LEADS_ON) && *word != "and") || matches!(*word, "—" | "→" | "|");
    (is_active && !before[at + 1..].iter().any(leads_on)).then_some(before[at])
}

/// "…has since been deleted" or "(removed)", anywhere between the anchor's list and the next anchor.
pub(super) fn far_after<'a>(after: &[&'a str]) -> Option<&'a str> {
    let rest = &after[after.iter().position(|word| !joins_list(word))?..];
    let rest = &rest[..rest.iter().position(|word| *word == ANCHOR).unwrap_or(rest.len())];
    (1..rest.len()).find_map(|at| {
        let is_remark =
            matches!(rest[at - 1], "(" | "—" | "|" | "," | "[") || is_among(rest[at - 1], "since now later all both");
        // "(the cache was removed)" has a subject of its own.
        let auxiliaries = rest[..at]
            .iter()
            .rev()
            .take_while(|word| is_among(word, "was were has have been is are since now"))
            .count();
        let subject = (at - auxiliaries).checked_sub(1).map(|at| rest[at]);
        let is_about_it = auxiliaries > 0
            && subject.is_none_or(|word| !is_word(word) || is_among(word, "it they which but and file files"));
        match rest[at..] {
            [_, next, ..] if is_among(next, WHENEVER) => None,
            ["no", "longer", "exists" | "exist", ..] => Some("does not exist"),
            // "Before deletion of the cache" has an object of its own.
            [word @ ("deletion" | "removal"), ..]
                if rest.get(at + 1) != Some(&"of") && is_among(rest[at - 1], "before since its their") =>
            {
                Some(word)
            }
            [word, ..] if is_among(word, ENDS) && (is_remark || is_about_it) => Some(word),
            _ => None,
        }
    })
}

/// "It was deleted in May", after a sentence whose last anchors these are.
pub(super) fn in_next_sentence<'a>(after: &[&str], next: &[&'a str]) -> Option<&'a str> {
    let is_last = !after.iter().skip_while(|word| joins_list(word)).any(|word| *word == ANCHOR);
    let [_, opening, rest @ ..] = next else { return None };
    let words = &rest[..rest.iter().position(|word| !is_word(word)).unwrap_or(rest.len()).min(6)];
    let end =
        |at: &usize| is_among(words[*at], ENDS) && !words.get(at + 1).is_some_and(|next| is_among(next, WHENEVER));
    match *opening {
        _ if !is_last => None,
        "it" | "they" | "both" | "all" | "these" | "those" | "now" | "since" => {
            (0..words.len()).find(end).map(|at| words[at])
        }
        _ if is_among(opening, ENDS) && words.first().is_none_or(|word| is_among(word, "in since")) => Some(opening),
        _ => None,
    }
}

/// A longer sentence that introduces a list of what went, and not of what came instead.
pub(super) fn announcement(lead_in: &str) -> Option<String> {
    let lead_in = lead_in.to_lowercase();
    let words = words(&lead_in);
    let words = words.rsplit(|word| ends_sentence(word)).next().filter(|words| words.last() == Some(&":"))?;
    let at =
        (0..words.len()).rfind(|at| is_among(words[*at], ENDS) || words[*at..].starts_with(&["longer", "exist"]))?;
    let turns =
        words[at..].iter().any(|word| is_among(word, "instead now use by with to into from so but remain remaining"));
    (!turns && !words[..at].contains(&ANCHOR)).then(|| words[at].replace("longer", "no longer"))
}
