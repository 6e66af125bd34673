//! Splits a script into simple commands, in one pass. Whatever it is given, it gives a result.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::ops::Range;

use super::bodies::{Bodies, Heredoc};
use super::roles::Role;
use super::shape::DROPPED;
use super::variables::Variables;
use super::{invocation, task, tools};

/// What is nested deeper is dropped unread, which bounds the stack.
pub(super) const MAX_NESTING: usize = 24;
/// A script inside a string is read again, so each level costs another pass.
pub(super) const STRING_NESTING: usize = 4;
const MAX_COMMANDS: usize = 1024;
/// The further words of a command are dropped unread.
const MAX_WORDS: usize = 64;

/// A program and its arguments, without quotes and redirections.
#[derive(Debug, Default)]
pub(super) struct SimpleCommand {
    pub(super) words: Vec<String>,
    /// How many of its first words were typed just as they are, without quotes, variables or redirections.
    pub(super) literal_words: usize,
    pub(super) join: Join,
    pub(super) output: Output,
    /// How deep it lies in substitutions and strings.
    pub(super) nesting: usize,
    /// It is part of a script that a shell is given as a string.
    pub(super) is_in_string: bool,
    /// It is a shell that is given such a script.
    pub(super) runs_string: bool,
    pub(super) is_background: bool,
    /// Its program is a function that the script has defined.
    pub(super) calls_function: bool,
}

/// How a command is joined to the one before it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum Join {
    #[default]
    Sequence,
    And,
    Or,
    Pipe,
}

/// What becomes of a command's output.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) enum Output {
    /// It is not substituted.
    #[default]
    Shown,
    /// It is printed, tested or read by another command, as in `echo "$(make)"` and `diff <(make) a`.
    Examined,
    /// It is kept in this variable.
    Assigned(String),
    /// It is a word of another command, as in `rg x $(go env GOPATH)`.
    Argument,
}

/// A script that has been read.
pub(super) struct Script<'a> {
    /// The shape of the script.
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
    /// The script has ended inside a string.
    pub(super) is_cut: bool,
    pub(super) commands: Vec<SimpleCommand>,
    variables: Variables,
    /// The names of the functions that the script has defined.
    functions: Vec<String>,
    /// What is to be replaced in the script.
    edits: Vec<(Range<usize>, String)>,
}

/// Where the reader is in one list of commands.
#[derive(Default)]
struct List {
    command: SimpleCommand,
    /// Where each word of the command lies in the script.
    spans: Vec<Range<usize>>,
    open_brackets: usize,
    open_cases: usize,
    /// The words are those of a `case` pattern.
    is_in_pattern: bool,
    /// The words are those of `[[ … ]]`, where brackets and bars are no operators.
    is_in_test: bool,
    /// The words are the arguments of `apply_patch`.
    is_patch: bool,
}

impl List {
    /// Forgets the words that have been read, which are no command.
    fn clear(&mut self) {
        self.command.words.clear();
        self.command.literal_words = 0;
        self.spans.clear();
    }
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
        self.edits.push((part, with.into()));
    }

    fn edited(&mut self) -> Cow<'a, str> {
        if self.edits.is_empty() {
            return Cow::Borrowed(self.script);
        }
        let (mut text, mut done) = (String::new(), 0);
        // Of the edits that begin at one place, the widest holds, and of those the latest.
        self.edits.reverse();
        self.edits.sort_by_key(|(part, _)| (part.start, Reverse(part.end)));
        for (part, with) in &self.edits {
            if part.start >= done {
                text.extend([&self.script[done..part.start], with]);
            }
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
                [b'#', ..] => self.drop_comment(),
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
                    self.drop_sentences(&mut list.command.words, &list.spans);
                    self.functions.extend(list.command.words.pop().filter(|_| self.functions.len() < MAX_WORDS));
                    list.clear();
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
            [b'&', b'&', ..] => list.command.join = Join::And,
            [b'|', b'|', ..] => list.command.join = Join::Or,
            [b'|', ..] => list.command.join = Join::Pipe,
            _ => self.commands.last_mut().into_iter().for_each(|command| command.is_background = true),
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
            [b'<', b'<', b'<', ..] if target.contains('\n') => self.replace(start..self.at, DROPPED),
            [b'<', b'<', b'<', ..] => self.shape_text(start, target, Role::Message),
            [b'<', b'<', ..] if self.at > start => {
                self.pending.push(Heredoc::new(target, &self.script[start..self.at], operator[2] == b'-', self.at));
            }
            _ => self.shape_text(start, target, Role::File),
        }
    }

    fn argument(&mut self, list: &mut List, closer: Option<u8>) {
        let (start, known) = (self.at, self.commands.len());
        let word = self.word(closer);
        if self.commands.len() > known {
            let output = task::output_in(&word, &list.command);
            // What supplies a word of a substituted command does so wherever that command's output goes.
            let substituted = self.commands[known..].iter_mut().filter(|command| command.output == Output::Examined);
            substituted.for_each(|command| command.output = output.clone());
        }
        let words = &mut list.command.words;
        let is_first = words.last().is_none_or(|last| invocation::is_keyword(last));
        match word.as_str() {
            "esac" if is_first && list.open_cases > 0 => {
                (list.open_cases, list.is_in_pattern) = (list.open_cases - 1, false);
            }
            _ if list.is_in_pattern => self.shape_text(start, word, Role::Other),
            "in" if words.len() >= 2 && words[words.len() - 2] == "case" => {
                list.clear();
                (list.open_cases, list.is_in_pattern) = (list.open_cases + 1, true);
            }
            _ if list.is_patch => self.replace(start..self.at, DROPPED),
            _ if words.len() == MAX_WORDS => {
                list.spans[MAX_WORDS - 1].end = self.at;
                self.replace(list.spans[MAX_WORDS - 1].clone(), DROPPED);
            }
            _ => {
                list.is_in_test = if list.is_in_test { word != "]]" } else { is_first && word == "[[" };
                let gap = list.spans.last().map_or("", |last| &self.script[last.end..start]);
                let is_literal = self.script[start..self.at] == word && !word.contains('$') && gap.trim().is_empty();
                list.command.literal_words += usize::from(is_literal && list.command.literal_words == words.len());
                list.command.runs_string |= invocation::takes_script(words);
                self.variables.note(&word, words);
                let word = self.shape_argument(start, word, words);
                if word.ends_with('…') {
                    // The shell runs what a sentence has between backticks, but that is mostly a name that it quotes.
                    let is_program = |command: &SimpleCommand| {
                        invocation::split(&command.words).is_some_and(|(program, _)| tools::is_known(program))
                    };
                    let quoted = self.commands.split_off(known);
                    self.commands.extend(quoted.into_iter().filter(is_program));
                }
                words.push(word);
                list.spans.push(start..self.at);
                list.is_patch = invocation::is_patch_tool(words);
            }
        }
    }

    pub(super) fn add_commands(&mut self, commands: Vec<SimpleCommand>) {
        let room = MAX_COMMANDS.saturating_sub(self.commands.len());
        self.commands
            .extend(commands.into_iter().take(room).map(|command| SimpleCommand { is_in_string: true, ..command }));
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
            self.drop_sentences(&mut list.command.words, &std::mem::take(&mut list.spans));
            let mut command = std::mem::take(&mut list.command);
            self.variables.expand(&mut command.words);
            command.calls_function = !self.functions.is_empty()
                && invocation::split(&command.words).is_some_and(|(name, _)| self.functions.iter().any(|f| f == name));
            command.output = if closer.is_some() { Output::Examined } else { Output::Shown };
            command.nesting = self.nesting;
            if self.commands.len() < MAX_COMMANDS {
                self.commands.push(command);
            }
        }
    }
}
