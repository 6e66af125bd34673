//! Keeps a command's shape, and drops the sentences and the assigned values in it.

use std::ops::Range;

use super::prose::{self, SENTENCE_WORDS, word_count};
use super::reader::{self, Reader, STRING_NESTING};
use super::roles::{self, Role};
use super::{assignments, bodies, invocation, paths, tools};
use crate::base::secrets::{self, MASK};

/// Stands for the words that were dropped.
pub(super) const DROPPED: &str = "'…'";

impl Reader<'_> {
    /// Shapes the argument that has just been read from `start` on, and gives what is left of it.
    pub(super) fn shape_argument(&mut self, start: usize, word: String, before: &[String]) -> String {
        let written = &self.script[start..self.at];
        let is_one_word = word.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_./*".contains(&byte));
        let last = before.last().map_or("", String::as_str);
        if let Some(name) = assignments::awaiting_value(before)
            && (last != "=" || written.starts_with(['"', '\'']))
            && !assignments::is_harmless(name, &word)
        {
            self.replace(start..self.at, MASK);
            return MASK.into();
        }
        let is_run_here = invocation::takes_script(before);
        if is_one_word && !is_run_here && !self.is_cut {
            return word;
        }
        let (flag, value) = word.split_at(attached_flag(&word, written));
        let role = Role::of(before, if flag.is_empty() { last } else { flag.trim_end_matches('=') });
        if is_run_here || role == Role::Script || flag.is_empty() && self.is_command(value, role) {
            self.shape_script(start, &word, is_run_here);
            return word;
        }
        if bodies::may_hold_one(&word) {
            self.shape_script(start, &word, false);
        }
        if assignments::split(&word).is_none() && self.is_sentence(start, value, role) {
            self.replace(start..self.at, format!("{flag}{DROPPED}"));
            return format!("{flag}…");
        }
        self.mask_values(start, word)
    }

    /// Shapes a word that is no argument: the target of a redirection, or a pattern of a `case`.
    pub(super) fn shape_text(&mut self, start: usize, word: String, role: Role) {
        if self.is_sentence(start, &word, role) {
            self.replace(start..self.at, DROPPED);
        } else {
            self.mask_values(start, word);
        }
    }

    /// Drops the sentences that are spread over several words of a command, each of which lies at its span.
    pub(super) fn drop_sentences(&mut self, words: &mut Vec<String>, spans: &[Range<usize>]) {
        let is_cut = self.at == self.script.len() && (self.is_cut || self.script.ends_with('…'));
        for run in prose::sentences(words, is_cut).into_iter().rev() {
            // A redirection may stand between two of the words, and a heredoc must keep its opening.
            let is_parted = |pair: &[Range<usize>]| self.script[pair[0].end..pair[1].start].contains("<<");
            if spans[run.clone()].windows(2).any(is_parted) {
                spans[run.clone()].iter().for_each(|span| self.replace(span.clone(), DROPPED));
            } else {
                self.replace(spans[run.start].start..spans[run.end - 1].end, DROPPED);
            }
            words.splice(run, ["…".to_owned()]);
        }
    }

    /// Drops the comment that begins here, and its line if it has one to itself.
    pub(super) fn drop_comment(&mut self) {
        let start = self.script[..self.at].trim_end_matches([' ', '\t']).len();
        self.skip_while(|byte| byte != b'\n');
        let has_own_line =
            start == 0 || self.script[..start].ends_with('\n') && !self.script[..start].ends_with("\\\n");
        self.replace(start..(self.at + usize::from(has_own_line)).min(self.script.len()), "");
    }

    fn is_sentence(&self, start: usize, text: &str, role: Role) -> bool {
        // The scheme and the credential of a header are no words, and masking takes the credential.
        let is_header = text.get(..14).is_some_and(|name| name.eq_ignore_ascii_case("authorization:"));
        let count = if is_header { word_count(&secrets::mask(text)) } else { word_count(text) };
        // What was cut off may have had any number of words.
        let is_cut_sentence =
            self.is_cut && count > 0 && (role == Role::Message || self.script[start..self.at].contains(' '));
        (count >= SENTENCE_WORDS || is_cut_sentence) && !paths::is_spaced(text, role)
    }

    /// Whether a string is a command by its looks. A sentence may begin with a program's name, but has no flags.
    fn is_command(&self, text: &str, role: Role) -> bool {
        let mut words = text.split(' ');
        let program = words.next().map_or("", roles::name_of);
        let has_syntax = words.any(|word| word == "&&" || word.starts_with('-') && word.contains(char::is_alphabetic));
        (role == Role::Runnable || role == Role::Other && has_syntax && !text.contains('\n'))
            && text.contains(' ')
            && tools::is_known(program)
            && !prose::has_grammar(text)
    }

    /// Reads a string as a script, and keeps its shape.
    fn shape_script(&mut self, start: usize, word: &str, is_run_here: bool) {
        let inner = reader::read(word, self.bodies, self.nesting + STRING_NESTING);
        if is_run_here {
            self.add_commands(inner.commands);
        }
        if inner.text != word {
            if let Some(heredoc) = inner.unfinished {
                self.skip_spilled_body(&heredoc);
            }
            self.replace(start..self.at, quoted(&inner.text));
        }
    }

    fn mask_values(&mut self, start: usize, word: String) -> String {
        let written = &self.script[start..self.at];
        // The reader leaves the items of a list, and what a command prints, out of the word.
        let unread = written.split_once('=').and_then(|(_, value)| {
            let printed = value.trim_matches('"').strip_prefix("$(echo ").filter(|words| !words.contains(['$', '|']));
            printed.or(value.strip_prefix('(').filter(|items| !items.contains("$(")))
        });
        let whole = match (assignments::split(&word), unread) {
            (Some((name, _)), Some(items)) => format!("{name}={}", items.replace(['"', '\'', ')'], "")),
            _ => word.clone(),
        };
        let masked = assignments::masked(&whole, written.contains("='$"));
        if masked == whole {
            return word;
        }
        let text = match written.chars().next() {
            Some('"') if !masked.contains('"') => format!("\"{masked}\""),
            _ if written.starts_with('\'')
                || masked.contains(|c: char| c.is_whitespace() || "\"'|;&()<>".contains(c)) =>
            {
                quoted(&masked)
            }
            _ => masked.to_string(),
        };
        self.replace(start..self.at, text);
        masked.into_owned()
    }
}

/// The length of the flag that a word begins with, if a value touches it: `--body=…` or `-m"…"`.
fn attached_flag(word: &str, written: &str) -> usize {
    let length = |text: &str| text.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || *byte == b'-').count();
    let (name, as_written) = (length(word), length(written));
    match word.starts_with('-') {
        true if word[name..].starts_with('=') => name + 1,
        true if (2..=4).contains(&as_written) && written[as_written..].starts_with(['"', '\'', '$']) => {
            as_written.min(name)
        }
        _ => 0,
    }
}

/// A text as one word of a script.
pub(super) fn quoted(text: &str) -> String {
    if text.contains('\'') && !text.contains(['"', '\\', '`']) && !text.contains("$(") {
        format!("\"{text}\"")
    } else {
        format!("'{}'", text.replace('\'', r"'\''"))
    }
}
