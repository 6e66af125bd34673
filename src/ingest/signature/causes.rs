//! Knows how common tools word a failure, and picks the line that says most.
//!
//! A line is only picked if it has the shape of an error, because output may also be the content of a file.

use std::sync::LazyLock;

use regex::bytes::{Regex, RegexBuilder, RegexSet, RegexSetBuilder};

/// What a line that names a cause needs besides itself.
#[derive(Clone, Copy, PartialEq)]
enum Take {
    /// The first such line, as it is.
    First,
    /// The last such line, since it is what ended the program.
    Last,
    /// The first such line, up to where it begins to quote something.
    Before(&'static str),
    /// The first such line, after the name of the file that heads its list.
    UnderFile,
    /// The first such line, and the next, which it announces.
    WithNext,
}

/// Windows' words for a missing program.
const NOT_RECOGNIZED: &str = r"^[^ ].* is not recognized as (?:an internal|the name of|a name of)";
/// Further into a line, those words do not follow a program's name.
const MAX_PROGRAM_BYTES: usize = 81;

/// The shapes of causes, the most telling first.
///
/// They become one automaton, which is twenty times slower unless each begins with `^` and none counts many
/// characters of any kind, as `.{0,80}` does.
const CAUSES: &[(Take, &str)] = &[
    // The shell could not start the program.
    (Take::First, r"^[^ ]+(?: line [0-9]+:| [0-9]+:)? (?:command not found: [^ ]+|[^ ]+: (?:command )?not found)$"),
    (Take::Before(", "), NOT_RECOGNIZED),
    // Compilers and type checkers.
    (Take::First, r"^error\[E[0-9]+\]: "),
    (Take::First, r"^[^ ]+(?:\([0-9]+,[0-9]+\):|:[0-9]+(?::[0-9]+)?(?::| -)) (?:fatal )?error\b"),
    (Take::First, r"^(?:\[ERROR\] [^ ]+:\[[0-9,]+\] |e: [^ ]+\.kts?:|error TS[0-9]+: )"),
    (Take::First, r"^(?:vet: )?[^ \t:]+\.go:[0-9]+:[0-9]+: [^ \t]"),
    (Take::First, r"^.*import cycle not allowed$"),
    // Tests, by name.
    (Take::First, r"^panic: test timed out"),
    (Take::First, r"^ *--- FAIL: [^ ]"),
    (Take::Before(" - "), r"^FAILED [^ ]+::"),
    (
        Take::First,
        r"^(?:test [^ ]+(?: - .*)? \.\.\. FAILED$|---- [^ ]+ stdout ----$|[^ ]+ --- FAILED$| +FAIL \[ *[0-9.]+s\] )",
    ),
    (Take::WithNext, r"^ *● Test suite failed to run"),
    (Take::First, r"^ *(?:● .+ › |FAIL +[^ ]+ > |[0-9]+\) \[[a-z]+\] › |\(fail\) |not ok [0-9]+ )"),
    (Take::Before(" # "), r"^(?:(?:FAIL|ERROR): test[^ ]* \(|rspec \./|[^ ]+ > .+ FAILED$|  Failed [^ ]+ \[)"),
    (Take::First, r"^E   +[A-Za-z.]*(?:Error|Exception)\b"),
    // Linters and formatters.
    (Take::UnderFile, r"^ +[0-9]+:[0-9]+ +error +[^ ]"),
    (Take::First, r"^[^ \t:]+\.[a-z]+:[0-9]+:[0-9]+:? (?:[A-Z]+[0-9]+ |[CWEF]: |lint/)"),
    (Take::First, r"^[^ \t:]+\.go:[0-9]+: [^ \t:].* \([a-z]+\)$"),
    (
        Take::First,
        r"^(?:[A-Z]{1,4}[0-9]{3,4} (?:\[\*\] |[A-Z`])|Diff in [^ ]+|[Ww]ould reformat:? |Code style issues found)",
    ),
    (Take::First, r"^ *\^-*\^? SC[0-9]+"),
    (Take::First, r"^[A-Za-z].*\.{5}Failed$"),
    // Git and GitHub.
    (Take::First, r"^CONFLICT \("),
    (Take::First, r"^ ! \[(?:remote )?rejected\]"),
    (Take::Before("\thttp"), r"^[^\t]+\tfail\t"),
    // Crashes.
    (Take::Before(" [recovered"), r"^(?:panic|fatal error): "),
    (Take::WithNext, r"^thread '.*' (?:\([0-9]+\) )?panicked at .*:$"),
    (
        Take::Last,
        concat!(
            r"^(?:Uncaught |Caused by: |Exception in thread [^ ]+ )?[A-Za-z_.]*[a-zA-Z](?:Error",
            r"|Exception)(?: \[[A-Z_]+\])?: "
        ),
    ),
    (Take::First, r"^[^ ]+\.rb:[0-9]+:in .* \([A-Za-z:]+\)$"),
    // Tests have run and failed, so any other error is most likely one that they logged.
    (Take::First, r"^FAIL\t[^ \t]+\t"),
    // A program's own word for an error.
    (Take::First, r"^(?:\[Request interrupted by user|level=(?:error|fatal) msg=)"),
    (Take::Before("... "), r"^(?:fatal|error|ERROR|Error|FATAL)(?: \[[A-Z_]+\])?: +[^ ]"),
    (
        Take::First,
        concat!(
            r"^(?:npm (?:ERR!|error) [A-Za-z0-9]+ [^ ]+ | ?ERR_PNPM_|error [A-Za-z]+ [a-z]|mise ERROR |E: |go: ",
            r"|gh: |jq: |curl: \([0-9]+\) |GraphQL: |HTTP [45][0-9][0-9]: |Error response from daemon",
            r"|\[ERROR\] [A-Z]| *(?:×|✘) )"
        ),
    ),
    (Take::First, r"^g?make(?:\[[0-9]+\])?: \*\*\* [^\[]|^[^ ]*[Mm]akefile:[0-9]+: \*\*\* "),
    (Take::First, r"^(?:\(eval\)|-?(?:/[a-z/]+/)?(?:ba|z|da)?sh):(?:[a-z]+:)?(?:[0-9]+:)? [^ ]"),
    (
        Take::First,
        concat!(
            r"^[A-Za-z./~][^=;{}]*: (?i:no such file or directory|permission denied|connection refused",
            r"|operation not permitted|(?:is|not) a directory|address already in use|no space left on device",
            r"|file exists|directory not (?:found|empty)|read-only file system)"
        ),
    ),
    (
        Take::First,
        concat!(
            r"^(?:[a-z][a-z0-9_.-]*: )?(?i:failed to|unable to|could ?n[o']t|cannot|can't|unknown (?:flag|option",
            r"|command|shorthand)|(?:illegal|invalid|unrecognized) (?:option|argument)|no such|no go files",
            r"|no pull requests|no checks reported|no tests? (?:found|files)|nothing to commit|no changes added",
            r"|nothing added|the following paths are ignored|command timed out|segmentation fault|killed$)"
        ),
    ),
    (Take::First, r"^(?:[a-z][a-z ]{2,40} failed: |E[A-Z]{3,12}: |[a-z][a-z0-9_.-]*: (?:error|[0-9]+: ))"),
    (Take::First, r#"^\{"(?:message|error)": ?"[^"]+""#),
    // Only that something failed, and perhaps where.
    (Take::First, r"^ *(?:● [^ ]|FAIL[ \t]+[^ ]|ERROR [^ ]+\.py)"),
    (Take::Before(" ["), r"^[Uu]sage: +[a-z]"),
    (Take::First, r"^\* [a-z]+: [0-9]+$"),
    (Take::First, r"^[^\t]+\tpending\t"),
    (Take::First, r"^(?:g?make(?:\[[0-9]+\])?: \*\*\* |error: |Execution failed for task )"),
];

/// These have the shape of a cause, but only follow one, or report progress.
const NOISE: &str = concat!(
    r"^(?:[^ ]+ could not import .* \(-: #|go: (?:downloading|finding|added|upgraded)|npm (?:ERR!",
    r"|error) (?:A complete log|command sh|Lifecycle script)|mise ERROR (?:Run with|Version|task failed)",
    r"|error Command failed| *● Console|Error: (?:Process completed|Exit code))"
);

/// The lines in which runners say that the run has failed.
const SUMMARIES: &[&str] = &[
    r"FAIL(?:$|\t| +[^ \n]+\.[a-z]+\b)|--- FAIL: |[1-9][0-9]* issues:$|ERROR task failed",
    r"test result: FAILED|error: (?:could not compile|test failed|test run failed)|error: [Rr]ecipe .* failed",
    concat!(
        r"(?:=+ )?(?:[0-9]+ [a-z]+, )*[1-9][0-9]* (?:failed|errors?)(?:, [0-9]+ [a-z]+)* in [0-9.]+s",
        r"|FAILED \((?:failures|errors)="
    ),
    r"(?:Tests|Test Suites|Test Files):? +[1-9][0-9]* failed|[1-9][0-9]* (?:failing|failed|fail)$",
    r"Found [1-9][0-9]* errors?(?:\.$| in )|✖ [0-9]+ problems? \([1-9]|[0-9]+ examples?, [1-9][0-9]* failures?",
    r"npm (?:ERR!|error) |ELIFECYCLE |error Command failed|g?make(?:\[[0-9]+\])?: \*\*\* ",
    r"BUILD FAILED|\[INFO\] BUILD FAILURE|Build FAILED|Failed! +- Failed:|\*\* (?:BUILD|TEST) FAILED",
];

/// How clients begin their own errors, where they do not mark them as such.
const TOOL_ERRORS: &[&str] = &[
    "The user doesn't want",
    "Permission for this",
    "Permission to use",
    "Claude requested permissions",
    "File content (",
    "File does not exist",
    "File has ",
    "String to replace",
    "Agent type ",
    "InputValidationError",
    "MCP error",
    "Failed to edit",
    "Failed to find ",
    "Invalid patch",
    "apply_patch verification failed",
    "failed to parse function arguments",
    "execution error",
    "exec_command failed",
    "write_stdin failed",
    "unsupported call",
    "approval policy is",
    "tool call error",
];

// Without Unicode classes, the patterns compile several times faster.
fn bytes_pattern(source: &str) -> Regex {
    RegexBuilder::new(source).unicode(false).multi_line(true).crlf(true).build().expect("the pattern is valid")
}

/// The line in which a runner says that the run has failed. A bare `FAIL` is taken only if there is no other.
pub(super) fn failed_summary(output: &str) -> Option<String> {
    static SUMMARY: LazyLock<Regex> =
        LazyLock::new(|| bytes_pattern(&format!(r"\A(?:\[[a-z][a-z0-9:_./-]*\] )? *(?:{})", SUMMARIES.join("|"))));
    // Most lines are ruled out by their first bytes, which is much faster than searching through all of them.
    let starts = std::iter::once(0).chain(memchr::memchr2_iter(b'\n', b'\r', output.as_bytes()).map(|end| end + 1));
    let rests = starts.map(|start| &output[start..]);
    let lines = rests.filter(|rest| SUMMARY.is_match(rest.as_bytes())).filter_map(|rest| rest.lines().next());
    let line = lines.min_by_key(|line| line.ends_with("FAIL"))?.trim_matches(['=', ' ']);
    let task = line.strip_prefix('[').and_then(|line| line.strip_suffix("] ERROR task failed"));
    Some(task.map_or(line.to_owned(), |task| format!("task {task} failed")))
}

pub(super) fn is_tool_error(text: &str) -> bool {
    TOOL_ERRORS.iter().any(|start| text.starts_with(start))
}

/// Whether a text is one line of plain words, as the errors of MCP servers mostly are.
pub(super) fn is_lone_sentence(text: &str) -> bool {
    let text = text.trim_end();
    text.starts_with(char::is_alphabetic)
        && text.split(' ').count() >= 3
        && !text.contains(['\n', '=', '{', ';'])
        && !text.to_ascii_lowercase().starts_with("exit code")
}

pub(super) fn best(lines: &[&str]) -> Option<String> {
    static SHAPES: LazyLock<RegexSet> = LazyLock::new(|| {
        let patterns = CAUSES.iter().map(|(_, pattern)| *pattern).chain([NOISE]);
        RegexSetBuilder::new(patterns).unicode(false).build().expect("the patterns are valid")
    });
    let ranked = lines.iter().enumerate().filter_map(|(at, line)| {
        let shapes = SHAPES.matches(line.as_bytes());
        let holds = |rank: &usize| {
            CAUSES.get(*rank).is_some_and(|(_, pattern)| *pattern != NOT_RECOGNIZED)
                || line.find(" is not recognized as ").is_some_and(|at| at <= MAX_PROGRAM_BYTES)
        };
        Some((shapes.iter().find(holds).filter(|_| !shapes.matched(CAUSES.len()))?, at))
    });
    let (rank, at) =
        ranked.min_by_key(|&(rank, at)| (rank, if CAUSES[rank].0 == Take::Last { lines.len() - at } else { at }))?;
    let line = lines[at].trim();
    Some(match CAUSES[rank].0 {
        Take::Before(quoting) => line.split(quoting).next()?.to_owned(),
        Take::UnderFile => {
            let file = lines[..at].iter().rfind(|line| !line.starts_with(' '));
            format!("{}: {}", file.unwrap_or(&""), line.split_once(' ')?.1)
        }
        Take::WithNext => format!("{}: {}", line.trim_end_matches(':'), lines.get(at + 1).unwrap_or(&"").trim()),
        _ if line.starts_with('{') => line.split('"').nth(3)?.split("\\n").next()?.to_owned(),
        Take::First | Take::Last => line.split("\thttp").next()?.to_owned(),
    })
}
