//! Picks out of running text the file names, values and class names that were written without backticks.

use std::sync::LazyLock;

use regex::Regex;

use super::claims::{Found, MAX_ANCHOR_BYTES};
use super::shapes::{self, Subject};
use super::sources;
use crate::audits::documents::passages::{MASK, Passage};
use crate::base::text::pattern;

static PATH: LazyLock<Regex> =
    pattern!(r"[A-Za-z0-9_.~/@{<$*-][A-Za-z0-9_./@{}<>$*:-]*(?:\.[a-z][a-z0-9]*(?::[0-9]+(?:-[0-9]+)?)?(?-u:\b)|/)");
static VALUE: LazyLock<Regex> = pattern!(
    r#"(?-u:\b)[A-Za-z][A-Za-z0-9]*_[A-Za-z0-9_]+ ?= ?(?:-?[0-9]+(?:[_,.][0-9]+)*(?-u:\b)|"[^"]*"|'[^']*'|\{[^{}]*\})"#
);
static TYPE_NAME: LazyLock<Regex> = pattern!(r"(?-u:\b)(?:[A-Z][a-z0-9]+){2,}(?-u:\b)");

pub(super) fn guesses(passage: &Passage) -> Vec<Found> {
    let guess = |found: regex::Match, subject| Found {
        bytes: found.range(),
        anchor: found.as_str().to_owned(),
        subject,
        is_guess: true,
    };
    let is_whole = |found: &regex::Match| {
        let goes_on =
            passage.masked[found.end()..].starts_with(|c: char| c.is_ascii_alphanumeric() || "_(".contains(c));
        let goes_on = goes_on
            || (found.as_str().ends_with('/') && passage.masked[found.end()..].starts_with(char::is_alphabetic));
        !goes_on && found.len() <= MAX_ANCHOR_BYTES
    };
    let paths = PATH.find_iter(&passage.masked).filter(is_whole).filter(|found| {
        let path = shapes::without_position(found.as_str());
        sources::is_known_extension(sources::extension(path)) || (path.ends_with('/') && path.matches('/').count() > 1)
    });
    // The name may be in backticks while its value is not.
    let values = VALUE.find_iter(&passage.text).filter(|found| {
        let sign = found.start() + found.as_str().find('=').unwrap_or_default();
        !passage.masked[sign..found.end()].starts_with(MASK) && !passage.masked[..found.end()].ends_with(MASK)
    });
    let paths = paths.filter_map(|found| Some(guess(found, shapes::path(found.as_str())?)));
    let mut guesses: Vec<Found> =
        paths.chain(values.filter_map(|found| Some(guess(found, shapes::value(found.as_str())?)))).collect();

    let unclaimed = masked(passage, &guesses);
    let stands_alone = |found: &regex::Match| {
        !unclaimed[found.start()..].starts_with(MASK)
            && !passage.masked[..found.start()].ends_with(['/', '-', '.', '*'])
            && !passage.masked[found.end()..].starts_with(['-', '*'])
    };
    let names: Vec<_> = TYPE_NAME.find_iter(&passage.masked).filter(stands_alone).collect();
    guesses.extend(names.into_iter().map(|found| guess(found, Subject::TypeName(found.as_str().to_owned()))));
    guesses
}

/// The passage's masked text, with the guesses masked too.
pub(super) fn masked(passage: &Passage, guesses: &[Found]) -> String {
    let mut masked = passage.masked.clone();
    for guess in guesses {
        masked.replace_range(guess.bytes.clone(), &MASK.to_string().repeat(guess.bytes.len()));
    }
    masked
}
