//! Picks the words that name one run of a program: the program, its subcommands and its script.

use super::invocation::{self, Invocation, file_name, is_name};
use super::tools::{self, Words};
use super::{paths, variables};

pub(super) const MAX_NAME_BYTES: usize = 48;

/// The name of a program, or `$name` for one that an unknown variable holds.
pub(super) fn of_program(program: &str) -> Option<String> {
    if let Some((variable, _)) = variables::reference(program) {
        return is_name(variable, 24).then(|| format!("${variable}"));
    }
    // A sentence that was run by mistake begins with a capital, but so do PowerShell's commands and some scripts.
    let is_sentence =
        program.starts_with(char::is_uppercase) && !program.contains(['-', '.']) && !tools::is_interpreter(program);
    (is_name(program, MAX_NAME_BYTES) && !is_sentence).then(|| program.to_owned())
}

/// The words after the program that belong to its name.
pub(super) struct Subcommands<'a> {
    pub(super) words: Vec<&'a str>,
    /// The program was given a further subcommand or script, which cannot be named.
    pub(super) is_partial: bool,
}

impl<'a> Subcommands<'a> {
    pub(super) fn of(invocation: &Invocation<'a>) -> Self {
        let Invocation { program, arguments, .. } = *invocation;
        if let Some(option) = invocation.question() {
            return Self { words: vec![option], is_partial: false };
        }
        let mut rest = arguments;
        let mut operands = std::iter::from_fn(|| {
            let operand;
            (operand, rest) = tools::past_options(program, rest).split_first()?;
            Some(operand.as_str())
        });
        let is_target = |word: &&str| word.trim_start_matches(':').split('/').all(|part| is_name(part, MAX_NAME_BYTES));
        let is_subcommand = |word: &&str| is_name(word, 24) && !word.contains(|c: char| c == '.' || c.is_uppercase());
        let (mut words, mut expected) = (Vec::new(), 1);
        match tools::words_of(program) {
            Words::None => expected = 0,
            Words::Targets(count) => words.extend(operands.take_while(is_target).take(count)),
            Words::Listed(subcommands) => {
                words.extend(operands.next().filter(|word| subcommands.contains(word)));
                expected = 0;
            }
            Words::Subcommand => {
                if program == "yarn" && arguments.first().is_some_and(|word| word == "workspace") {
                    operands.nth(1);
                }
                words.extend(operands.next().filter(is_subcommand));
                match words[..] {
                    [first] if tools::runs_script(program, first) => {
                        let script =
                            operands.next().map(|word| if word.contains('.') { file_name(word) } else { word });
                        words.extend(script.filter(is_target));
                        expected = 2;
                    }
                    [first] if tools::is_group(program, first) => {
                        words.extend(operands.next().filter(is_subcommand));
                        expected = 2;
                    }
                    _ => {}
                }
            }
        }
        let is_partial = invocation.hides_command || words.len() < expected && arguments.len() > words.len();
        Self { words, is_partial }
    }
}

/// What one run of a program is called.
pub(super) fn of(invocation: &Invocation) -> Option<String> {
    let Invocation { program, arguments, .. } = *invocation;
    let mut name = of_program(program)?;
    let mut words = Subcommands::of(invocation).words;
    if tools::is_interpreter(program) && words.is_empty() {
        let is_inline = arguments.first().is_some_and(|word| matches!(word.as_str(), "-c" | "-e" | "-p" | "-"));
        let is_script = |name: &&str| !is_inline && paths::is_script(name) && is_name(name, MAX_NAME_BYTES);
        match tools::past_options(program, arguments).first().map(|word| file_name(word)).filter(is_script) {
            // `bash test.sh` and `./test.sh` are one task.
            Some(script) if invocation::is_shell(program) => return Some(script.to_owned()),
            script => words.extend(script),
        }
    }
    name.extend(words.into_iter().flat_map(|word| [" ", word]));
    Some(name)
}
