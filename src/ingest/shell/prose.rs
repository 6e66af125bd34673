//! Tells words that were written for a reader from the names and paths that a program is given.

use std::ops::Range;

use super::invocation::is_keyword;
use super::roles::{self, Speaker};
use super::tools::{self, Words};

/// So many words make a sentence.
pub(super) const SENTENCE_WORDS: usize = 3;

/// A program that nothing is known of may have two subcommands and a name after them.
const MAX_UNKNOWN_WORDS: usize = 3;

/// These hold a sentence together, and are hardly ever the name of a target, a package or a file.
#[rustfmt::skip]
const GRAMMAR: &[&str] = &[
    "the", "an", "is", "are", "was", "were", "be", "been", "has", "have", "does", "should", "will", "it", "its", "this",
    "that", "these", "those", "we", "you", "my", "our", "your", "to", "of", "in", "into", "at", "for", "with", "and",
    "or", "but", "not", "please", "sure", "why", "how", "what", "when", "el", "los", "las", "una", "que", "por", "para",
    "le", "les", "une", "des", "est", "pour", "der", "die", "das", "den", "und", "ist", "nicht", "bitte", "uma",
];

/// Chinese, Japanese, Thai, Lao, Burmese and Khmer put no spaces between their words.
fn is_unspaced(c: char) -> bool {
    matches!(c, '\u{e00}'..='\u{eff}' | '\u{1000}'..='\u{109f}' | '\u{1780}'..='\u{17ff}' | '\u{3040}'..='\u{30ff}')
        || matches!(c, '\u{3400}'..='\u{9fff}' | '\u{f900}'..='\u{faff}' | '\u{ff66}'..='\u{ff9f}' | '\u{20000}'..='\u{323af}')
}

/// How many words a text has. A variable is no word, and two characters of a script without spaces are one.
pub(super) fn word_count(text: &str) -> usize {
    let is_query = text.contains('?') && text.contains('=');
    let pieces = text.split(|c: char| c.is_whitespace() || is_query && c == '+');
    let count = |piece: &str| {
        let is_variable = piece.trim_start_matches(['(', '[', '"', '\'']).starts_with('$');
        let is_word = !is_variable && piece.contains(|c: char| c.is_alphanumeric() && !is_unspaced(c));
        let unspaced = if piece.is_ascii() { 0 } else { piece.chars().filter(|c| is_unspaced(*c)).count() };
        usize::from(is_word) + unspaced.div_ceil(2)
    };
    // Setting up the search for an escaped space costs more than counting a piece.
    let count_escaped = |piece: &str| piece.split("\\n").flat_map(|piece| piece.split("%20")).map(count).sum();
    pieces.map(|piece| if piece.contains(['\\', '%']) { count_escaped(piece) } else { count(piece) }).sum()
}

/// The runs of a command's words that are sentences without quotes around them.
pub(super) fn sentences(words: &[String], is_cut: bool) -> Vec<Range<usize>> {
    let at = roles::program_at(words);
    let first = words.iter().position(|word| !is_keyword(word)).unwrap_or(0);
    if opens_sentence(&words[first..]) {
        return std::iter::once(first..words.len()).collect();
    }
    let program = at.map_or("", |at| roles::name_of(&words[at]));
    let is_loop = words.get(first + 2).is_some_and(|word| word == "in");
    let mut start = at.map_or(first + if is_loop { 3 } else { 1 }, |at| at + 1);
    let speaker = Speaker::of(program, words.get(start).map(String::as_str));
    let mut found = Vec::new();
    while start < words.len() {
        let mut rest = words[start..].iter();
        // `echo` prints whatever follows its first word, flags too.
        let length = match speaker {
            Some(Speaker::Printer) if !words[start].starts_with('-') => None,
            _ => rest.position(|word| word.starts_with('-') && word.len() > 1 || word == "send-keys"),
        };
        let run = start..length.map_or(words.len(), |length| start + length);
        let follows_program = at.is_some_and(|at| at + 1 == start);
        let named = if follows_program { subcommands(program, &words[run.clone()]) } else { 0 };
        let text = run.start + named..run.end;
        let is_message = roles::is_message_flag(program, &words[start - 1]) && !words[start].contains(' ');
        let sentence = if speaker.is_some() || is_message {
            spoken(&words[text.clone()], is_cut && run.end == words.len())
        } else {
            let is_known = at.is_none() || tools::is_known(program);
            reads_as_prose(&words[run.clone()], is_known).then(|| between(&words[text.clone()], is_plain)).flatten()
        };
        found.extend(sentence.map(|part| text.start + part.start..text.start + part.end));
        start = run.end + 1;
    }
    found
}

/// Whether a whole line is a sentence, as when a stray quote has ended the string that it was in.
fn opens_sentence(words: &[String]) -> bool {
    let Some((first, rest)) = words.split_first() else { return false };
    let is_opening = matches!(first.as_str(), "-" | "*")
        || is_plain(first)
            && !tools::is_known(first)
            && (first.starts_with(char::is_uppercase) && !first.contains('-')
                || !first.is_ascii()
                || GRAMMAR.contains(&first.as_str()) && first != "for");
    is_opening && rest.iter().filter(|word| is_plain(word)).count() >= SENTENCE_WORDS - 1
}

/// How many of the first words after a program are its subcommands.
fn subcommands(program: &str, words: &[String]) -> usize {
    let Some(first) = words.first().filter(|word| !is_grammar(word)) else { return 0 };
    match tools::words_of(program) {
        Words::Subcommand if tools::is_group(program, first) || tools::runs_script(program, first) => {
            1 + usize::from(words.get(1).is_some_and(|word| !is_grammar(word)))
        }
        Words::Subcommand => 1,
        Words::Listed(listed) => usize::from(listed.contains(&first.as_str())),
        Words::None | Words::Targets(_) => 0,
    }
}

/// The part of a message that is words, if there are enough of them. Paths and variables at its ends stay.
fn spoken(words: &[String], is_cut: bool) -> Option<Range<usize>> {
    let is_spoken = |word: &str| word_count(word) > 0 && (word.contains(' ') || !word.contains(['/', '=', '%']));
    let count: usize = words.iter().filter(|word| is_spoken(word)).map(|word| word_count(word)).sum();
    between(words, is_spoken).filter(|_| count >= SENTENCE_WORDS || is_cut)
}

/// A list of names has no grammar, and is short unless the program is known to take many.
fn reads_as_prose(words: &[String], is_known: bool) -> bool {
    let plain: Vec<&str> = words.iter().map(String::as_str).filter(|word| is_plain(word)).collect();
    let has_grammar = plain.iter().any(|word| is_grammar(word) || !word.is_ascii())
        || plain.windows(2).any(|pair| pair[0] == "a" && pair[1].len() > 2);
    plain.len() >= SENTENCE_WORDS && has_grammar || plain.len() > MAX_UNKNOWN_WORDS && !is_known
}

/// From the first word that passes a test to the last.
fn between(words: &[String], test: impl Fn(&str) -> bool) -> Option<Range<usize>> {
    Some(words.iter().position(|word| test(word))?..words.iter().rposition(|word| test(word))? + 1)
}

fn is_grammar(word: &str) -> bool {
    GRAMMAR.iter().any(|listed| listed.eq_ignore_ascii_case(word))
}

/// Whether a word is only letters, and perhaps the mark that follows it in a sentence.
fn is_plain(word: &str) -> bool {
    let letters = word.trim_end_matches([',', '.', ':', '!', '?', '…']);
    letters.starts_with(char::is_alphabetic) && letters.chars().all(|c| c.is_alphabetic() || "-'’".contains(c))
}

/// Whether a text has a word that only a sentence would have.
pub(super) fn has_grammar(text: &str) -> bool {
    text.split(' ').any(is_grammar)
}
