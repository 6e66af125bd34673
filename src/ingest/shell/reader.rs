//! Splits a script into simple commands, in one pass. Whatever it is given, it gives a result.

use std::borrow::Cow;
use std::ops::Range;

use super::bodies::{Bodies, Heredoc};
use super::invocation;

/// What is nested deeper is dropped unread, which bounds the stack.
pub(super) const MAX_NESTING: usize = 24;
/// A script inside a string is read again, so each level costs another pass.
const STRING_NESTING: usize = 4;
const MAX_COMMANDS: usize = 1024;
const MAX_WORDS: usize = 64;

/// A program and its arguments, without quotes and redirections.
#[derive(Debug, Default)]
pub(super) struct SimpleCommand {
    pub(super) words: Vec<String>,
    /// It reads the output of the command before it.
    pub(super) is_piped: bool,
    /// It only works out a value for another command, as in `$(date)`.
    pub(super) is_substituted: bool,
}

/// A script that has been read.
pub(super) struct Script<'a> {
    /// The script without its bodies.
    pub(super) text: Cow<'a, str>,
    pub(super) commands: Vec<SimpleCommand>,
    /// A heredoc that the script ended in the middle of.
    pub(super) unfinished: Option<Heredoc>,
}

pub(super) fn read(script: &str, bodies: Bodies, nesting: usize) -> Script<'_> {
    let mut reader = Reader { script, bodies, nesting, ..Reader::default() };
    reader.commands(None);
    reader.drop_joined_body();
    Script { text: reader.edited(), commands: reader.commands, unfinished: reader.unfinished }
}

#[derive(Default)]
pub(super) struct Reader<'a> {
    pub(super) script: &'a str,
    pub(super) at: usize,
    pub(super) bodies: Bodies,
    pub(super) nesting: usize,
    /// The heredocs whose bodies begin after the current line.
    pub(super) pending: Vec<Heredoc>,
    pub(super) unfinished: Option<Heredoc>,
    /// A search for the end of a patch has failed, so no later one can succeed.
    pub(super) has_no_patch_end: bool,
    pub(super) commands: Vec<SimpleCommand>,
    /// What is to be replaced in the script, in order.
    edits: Vec<(Range<usize>, String)>,
}

/// Where the reader is in one list of commands.
#[derive(Default)]
struct List {
    command: SimpleCommand,
    open_brackets: usize,
    open_cases: usize,
    /// The words are those of a `case` pattern.
    is_in_pattern: bool,
    /// The words are those of `[[ … ]]`, where brackets and bars are no operators.
    is_in_test: bool,
    /// The words are the arguments of `apply_patch`.
    is_patch: bool,
}

impl<'a> Reader<'a> {
    pub(super) fn rest(&self) -> &'a [u8] {
        &self.script.as_bytes()[self.at..]
    }

    pub(super) fn skip_while(&mut self, is_skipped: impl Fn(u8) -> bool) {
        self.at += self.rest().iter().take_while(|byte| is_skipped(**byte)).count();
    }

    /// Replaces a part of the script, along with whatever was to be replaced inside that part.
    pub(super) fn replace(&mut self, part: Range<usize>, with: impl Into<String>) {
        self.edits.truncate(self.edits.partition_point(|(earlier, _)| earlier.start < part.start));
        self.edits.push((part, with.into()));
    }

    fn edited(&self) -> Cow<'a, str> {
        if self.edits.is_empty() {
            return Cow::Borrowed(self.script);
        }
        let (mut text, mut done) = (String::new(), 0);
        for (part, with) in &self.edits {
            text.extend([&self.script[done..part.start.max(done)], with]);
            done = done.max(part.end);
        }
        text += &self.script[done..];
        Cow::Owned(text.trim_end().to_owned())
    }

    /// Reads commands up to `closer` or the end.
    pub(super) fn commands(&mut self, closer: Option<u8>) {
        if self.nesting > MAX_NESTING {
            self.replace(self.at..self.script.len(), "…");
            self.at = self.script.len();
        }
        let outer_heredocs = self.pending.len();
        let mut list = List::default();
        while let Some(&byte) = self.rest().first() {
            match *self.rest() {
                [b' ' | b'\t' | b'\r', ..] => self.at += 1,
                [b'\\', b'\n', ..] => self.at += 2,
                [b'#', ..] => self.skip_while(|byte| byte != b'\n'),
                [b'\n', ..] => {
                    self.at += 1;
                    list.is_in_test = false;
                    self.finish(&mut list, closer);
                    self.drop_heredoc_bodies(outer_heredocs, closer);
                }
                [b'(' | b')' | b'|' | b'&' | b'<' | b'>', ..] if list.is_in_test => self.at += 1,
                [b'(' | b'|', ..] if list.is_in_pattern => self.at += 1,
                [b')', ..] if list.is_in_pattern => (self.at, list.is_in_pattern) = (self.at + 1, false),
                _ if Some(byte) == closer && (byte == b'`' || list.open_brackets == 0) => {
                    self.at += 1;
                    break;
                }
                [b'(', b'(', ..] if self.skip_arithmetic() => {}
                [b'(', b')', ..] => {
                    // The word before was the name of a function that is being defined.
                    self.at += 2;
                    list.command.words.clear();
                }
                [b'<' | b'>', b'(', ..] => self.substitution(2, b')'),
                [b'<' | b'>', ..] | [b'&', b'>', ..] | [b'0'..=b'9', b'<' | b'>', ..] => self.redirection(closer),
                [b'(' | b')' | b';' | b'&' | b'|', ..] => self.operator(&mut list, closer),
                _ => self.argument(&mut list, closer),
            }
        }
        self.finish(&mut list, closer);
    }

    fn operator(&mut self, list: &mut List, closer: Option<u8>) {
        self.finish(list, closer);
        let operator = self.rest();
        let is_double = matches!(operator, [b'&' | b'|' | b';', b'&', ..] | [b'|', b'|', ..] | [b';', b';', ..]);
        self.at += 1 + usize::from(is_double);
        match operator {
            [b'(', ..] => list.open_brackets += 1,
            [b')', ..] => list.open_brackets = list.open_brackets.saturating_sub(1),
            [b';', ..] => list.is_in_pattern = is_double && list.open_cases > 0,
            _ => list.command.is_piped = operator[0] == b'|' && !operator.starts_with(b"||"),
        }
    }

    fn redirection(&mut self, closer: Option<u8>) {
        self.skip_while(|byte| byte.is_ascii_digit() || byte == b'&');
        let operator = self.rest();
        self.at += match operator {
            [b'<', b'<', b'<' | b'-', ..] => 3,
            [_, b'<' | b'>' | b'&' | b'|', ..] => 2,
            _ => 1,
        };
        self.skip_while(|byte| byte == b' ' || byte == b'\t');
        let start = self.at;
        let target = self.word(closer);
        match operator {
            [b'<', b'<', b'<', ..] if target.contains('\n') => self.replace(start..self.at, "'…'"),
            [b'<', b'<', b'<', ..] => {}
            [b'<', b'<', ..] if self.at > start => {
                self.pending.push(Heredoc::new(target, &self.script[start..self.at], operator[2] == b'-', self.at));
            }
            _ => {}
        }
    }

    fn argument(&mut self, list: &mut List, closer: Option<u8>) {
        let start = self.at;
        let word = self.word(closer);
        let words = &mut list.command.words;
        let is_first = words.last().is_none_or(|last| invocation::is_keyword(last));
        match word.as_str() {
            "esac" if is_first && list.open_cases > 0 => {
                (list.open_cases, list.is_in_pattern) = (list.open_cases - 1, false);
            }
            _ if list.is_in_pattern => {}
            "in" if words.len() >= 2 && words[words.len() - 2] == "case" => {
                words.clear();
                (list.open_cases, list.is_in_pattern) = (list.open_cases + 1, true);
            }
            _ if list.is_patch => self.replace(start..self.at, "'…'"),
            _ => {
                list.is_in_test = if list.is_in_test { word != "]]" } else { is_first && word == "[[" };
                let is_script = invocation::takes_script(words);
                if is_script || super::bodies::may_hold_one(&word) {
                    self.inner_script(start, &word, is_script);
                }
                if words.len() < MAX_WORDS {
                    words.push(word);
                    list.is_patch = invocation::is_patch_tool(words);
                }
            }
        }
    }

    /// Reads a string that is a script, as after `bash -c`, or that may be one, as after `ssh host`.
    fn inner_script(&mut self, start: usize, word: &str, is_run_here: bool) {
        let inner = read(word, self.bodies, self.nesting + STRING_NESTING);
        if is_run_here {
            let room = MAX_COMMANDS.saturating_sub(self.commands.len());
            self.commands.extend(inner.commands.into_iter().take(room));
        }
        if inner.text != word {
            if let Some(heredoc) = inner.unfinished {
                self.skip_spilled_body(&heredoc);
            }
            self.replace(start..self.at, format!("'{}'", inner.text.replace('\'', r"'\''")));
        }
    }

    /// Reads the commands of `$(…)` or the like, whose opening is `opening` bytes long.
    pub(super) fn substitution(&mut self, opening: usize, closer: u8) {
        self.at += opening;
        self.nesting += 1;
        self.commands(Some(closer));
        self.nesting -= 1;
    }

    fn finish(&mut self, list: &mut List, closer: Option<u8>) {
        list.is_patch = false;
        if !list.command.words.is_empty() {
            let command = std::mem::take(&mut list.command);
            if self.commands.len() < MAX_COMMANDS {
                self.commands.push(SimpleCommand { is_substituted: closer.is_some(), ..command });
            }
        }
    }
}
