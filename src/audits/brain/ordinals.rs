//! Reads the ordinals that number shipped work, such as "One-hundred-and-thirteenth project slice".

use serde::Serialize;

use super::layer::Layer;
use super::top_entry;
use crate::audits::documents::markdown::Document;
use crate::audits::documents::passages;
use crate::base::files;
use crate::rules::Input;
use crate::settings::audits::BrainConfig;

const UNITS: &str = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen \
    sixteen seventeen eighteen nineteen";
const TENS: &str = "twenty thirty forty fifty sixty seventy eighty ninety";
const IRREGULAR: [(&str, u64); 7] =
    [("first", 1), ("second", 2), ("third", 3), ("fifth", 5), ("eighth", 8), ("ninth", 9), ("twelfth", 12)];

/// No ordinal below a million has more words.
const MAX_WORDS: usize = 12;

#[derive(Debug, PartialEq, Serialize)]
pub(super) struct Ordinal {
    written: String,
    /// `None` if the words make no number.
    number: Option<u64>,
}

fn cardinal(word: &str) -> Option<u64> {
    let place = |list: &str| list.split(' ').position(|known| known == word).map(|at| at as u64);
    match word {
        "hundred" => Some(100),
        "thousand" => Some(1000),
        _ => place(UNITS).or_else(|| place(TENS).map(|at| 20 + 10 * at)),
    }
}

fn ordinal(word: &str) -> Option<u64> {
    let irregular = IRREGULAR.iter().find(|(known, _)| *known == word).map(|(_, number)| *number);
    let tens = || cardinal(&format!("{}y", word.strip_suffix("ieth")?));
    irregular.or_else(tens).or_else(|| cardinal(word.strip_suffix("th")?))
}

/// Each value must be smaller than the room that those before it leave: "twenty-twelfth" is no number.
fn sum(values: &[u64]) -> Option<u64> {
    let (mut thousands, mut rest, mut room) = (0, 0, 100);
    for &value in values {
        match value {
            1000 if thousands == 0 => (thousands, rest, room) = (rest.max(1) * 1000, 0, 100),
            100 if rest < 20 => (rest, room) = (rest.max(1) * 100, 100),
            _ if value < room => (rest, room) = (rest + value, if value >= 20 { 10 } else { 0 }),
            _ => return None,
        }
    }
    Some(thousands + rest)
}

/// The ordinal that a lower-case text ends with, and where it starts.
fn ending(text: &str) -> Option<(usize, Option<u64>)> {
    let word_before = |end: usize| {
        let head = text[..end].trim_end_matches([' ', '-', '‑', '–']);
        let start = head.trim_end_matches(|c: char| c.is_ascii_alphanumeric()).len();
        (start, &head[start..])
    };
    let (mut start, last) = word_before(text.len());
    if let Some(digits) =
        ["st", "nd", "rd", "th"].iter().find_map(|ending| last.strip_suffix(ending)?.parse::<u32>().ok())
    {
        let thousands = text[..start].strip_suffix(',').map(|head| word_before(head.len())).filter(|_| last.len() == 5);
        let thousands = thousands.and_then(|(start, word)| Some((start, word.parse::<u32>().ok()?)));
        let (start, thousands) = thousands.unwrap_or((start, 0));
        return Some((start, Some(u64::from(thousands) * 1000 + u64::from(digits))));
    }
    let mut values = Vec::new();
    let mut cursor = start;
    while values.len() < MAX_WORDS {
        let (at, word) = word_before(cursor);
        match cardinal(word) {
            Some(value) => {
                values.insert(0, value);
                start = at;
            }
            None if word == "and" => {}
            // A word that is joined on, but is no number, is a misspelt one.
            None if !word.is_empty() && text[at + word.len()..].starts_with('-') => {
                return Some((at, None)).filter(|_| ordinal(last).is_some());
            }
            None => break,
        }
        cursor = at;
    }
    match ordinal(last) {
        Some(value) => Some((start, sum(&[&values[..], &[value]].concat()))),
        None => (!values.is_empty() || (last.ends_with("th") && last.len() > 5)).then_some((start, None)),
    }
}

/// The first ordinal in a text that stands before one of the nouns.
pub(super) fn first_in(text: &str, nouns: &[String]) -> Option<Ordinal> {
    let lower = text.to_ascii_lowercase();
    let places = nouns.iter().flat_map(|noun| {
        let noun = format!(" {}", noun.trim().to_ascii_lowercase());
        let is_whole = |at: &usize| !lower[at + noun.len()..].starts_with(char::is_alphanumeric);
        lower.match_indices(&noun).map(|(at, _)| at).filter(is_whole).collect::<Vec<_>>()
    });
    let found = places.filter_map(|end| Some((end, ending(&lower[..end])?))).min_by_key(|(end, _)| *end);
    found.map(|(end, (start, number))| Ordinal { written: text[start..end].trim().to_owned(), number })
}

#[derive(Serialize)]
pub(super) struct Row {
    file: String,
    line: usize,
    #[serde(flatten)]
    ordinal: Ordinal,
    /// The number that the top entry should have, and whether the user gave it.
    pub(super) last_shipped: Option<u64>,
    is_supplied: bool,
}

/// The first ordinal of each entry, with its line. In a file without entry headings, each passage is an entry.
fn by_entry(text: &str, config: &BrainConfig) -> Vec<(usize, Ordinal)> {
    let headings = Document::new(text).headings();
    let level = top_entry::heading(&headings, config).map(|at| headings[at].level);
    let starts: Vec<usize> = headings.iter().filter(|it| Some(it.level) <= level).map(|it| it.line).collect();
    let preamble = top_entry::heading(&headings, config).map_or(0, |at| headings[at].line);
    let mut found: Vec<(usize, Ordinal)> = (passages::of(text).iter())
        .filter(|passage| !passage.is_quoted && passage.line_at(0) >= preamble)
        .filter_map(|passage| {
            let ordinal = first_in(&passage.text, &config.sequence_nouns)?;
            let at = passage.text.find(&ordinal.written).filter(|at| !passage.is_struck(*at))?;
            Some((passage.line_at(at), ordinal))
        })
        .collect();
    if level.is_some() {
        found.dedup_by_key(|(line, _)| starts.partition_point(|start| start <= line));
    }
    found
}

pub(super) fn observe(layer: &Layer, config: &BrainConfig, supplied: Option<u64>) -> Result<Vec<Row>, Input> {
    let ordinals = by_entry(layer.pending.text()?, config);
    if ordinals.is_empty() {
        return Err(layer.pending.lacks(&format!("ordinal before \"{}\"", config.sequence_nouns.join("\" or \""))));
    }
    let shipped = by_entry(layer.history.text().unwrap_or_default(), config);
    let last_shipped = supplied.or_else(|| shipped.iter().filter_map(|(_, ordinal)| ordinal.number).max());
    let file = files::path_text(&layer.pending.path);
    let row =
        |(line, ordinal)| Row { file: file.clone(), line, ordinal, last_shipped, is_supplied: supplied.is_some() };
    Ok(ordinals.into_iter().map(row).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ordinals_are_read_whole() {
        let number = |words: &str| {
            first_in(&format!("v2 — {words} project slice."), &["project slice".into()]).map(|it| it.number)
        };
        for (words, expected) in [
            ("One-hundred-and-thirteenth", 113),
            ("the twenty-first", 21),
            ("TWO HUNDRED NINETIETH", 290),
            ("one thousand and twelfth", 1012),
            ("hundredth", 100),
            ("113th", 113),
            ("1,002nd", 1002),
        ] {
            assert_eq!(number(words), Some(Some(expected)), "{words}");
        }
        for words in ["one-hundred-and-thirtheenth", "twenty-twelfth", "fourty-first"] {
            assert_eq!(number(words), Some(None), "{words}");
        }
        assert_eq!([number("the next"), number("the last")], [None, None]);
    }
}
