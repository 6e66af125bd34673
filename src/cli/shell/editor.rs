//! Tells the line editor when input is complete, and what Tab may complete.

use clap::ValueEnum;
use rustyline::completion::Completer;
use rustyline::highlight::Highlighter;
use rustyline::hint::Hinter;
use rustyline::validate::{ValidationContext, ValidationResult, Validator};
use rustyline::{Context, Helper};

use super::COMMANDS;
use crate::app::explore::saved;
use crate::app::explore::tables::PublicTable;
use crate::render::rows::Format;
use crate::store::statements::{self, Token};

const KEYWORDS: [&str; 14] = [
    "select",
    "from",
    "where",
    "group by",
    "order by",
    "having",
    "qualify",
    "limit",
    "join",
    "using",
    "distinct",
    "describe",
    "summarize",
    "explain",
];

pub(super) struct SqlHelper {
    pub(super) tables: Vec<PublicTable>,
}

pub(super) fn is_farewell(input: &str) -> bool {
    [".quit", ".exit", ".q", "quit", "exit", "\\q"].contains(&input.trim().trim_end_matches(';'))
}

/// A command is one line. SQL goes on until a semicolon outside any string or comment ends it.
fn is_complete(input: &str) -> bool {
    input.trim().is_empty()
        || input.trim_start().starts_with('.')
        || is_farewell(input)
        || matches!(statements::tokens(input).last(), Some((_, Token::Symbol(';'))))
}

impl SqlHelper {
    /// Where the word before the cursor starts, and what it could become.
    fn candidates(&self, line: &str, cursor: usize) -> (usize, Vec<String>) {
        let is_command = line.trim_start().starts_with('.');
        let is_in_word = |c: char| c.is_alphanumeric() || c == '_' || (is_command && !c.is_whitespace());
        let before = line[..cursor].trim_end_matches(is_in_word);
        let typed = line[before.len()..cursor].to_lowercase();
        let previous = before.split_whitespace().next_back().unwrap_or_default().to_lowercase();
        let table_names = self.tables.iter().map(|table| table.name.clone());
        let mut names: Vec<String> = match previous.as_str() {
            ".schema" | "from" | "join" | "describe" | "summarize" => table_names.collect(),
            ".saved" | ".show" => saved::list().into_iter().map(|(name, _)| name.into()).collect(),
            ".format" => Format::value_variants().iter().map(|format| format!("{format:?}").to_lowercase()).collect(),
            "" if is_command => {
                COMMANDS.iter().filter_map(|[usage, _]| usage.split(' ').next()).map(Into::into).collect()
            }
            _ if is_command => Vec::new(),
            _ if before.ends_with('.') => self.columns_in(line),
            _ => self.columns_in(line).into_iter().chain(table_names).chain(KEYWORDS.map(Into::into)).collect(),
        };
        names.retain(|name| name.to_lowercase().starts_with(&typed));
        names.sort_unstable();
        names.dedup();
        (before.len(), names)
    }

    /// The columns of the tables that the line names, or of all if it names none yet.
    fn columns_in(&self, line: &str) -> Vec<String> {
        let words: Vec<&str> = line.split(|c: char| !c.is_alphanumeric() && c != '_').collect();
        let is_named = |table: &PublicTable| words.iter().any(|word| word.eq_ignore_ascii_case(&table.name));
        let names_any = self.tables.iter().any(is_named);
        let tables = self.tables.iter().filter(|table| !names_any || is_named(table));
        tables.flat_map(|table| &table.columns).map(|column| column.name.clone()).collect()
    }
}

impl Completer for SqlHelper {
    type Candidate = String;

    fn complete(&self, line: &str, cursor: usize, _: &Context<'_>) -> rustyline::Result<(usize, Vec<String>)> {
        Ok(self.candidates(line, cursor))
    }
}

impl Validator for SqlHelper {
    fn validate(&self, context: &mut ValidationContext) -> rustyline::Result<ValidationResult> {
        Ok(if is_complete(context.input()) { ValidationResult::Valid(None) } else { ValidationResult::Incomplete })
    }
}

impl Hinter for SqlHelper {
    type Hint = String;
}

impl Highlighter for SqlHelper {}

impl Helper for SqlHelper {}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::app::explore::tables::Column;

    #[test]
    fn sql_goes_on_until_its_semicolon() {
        assert!(["select 1; -- done", ".tables", "", "exit"].into_iter().all(is_complete));
        assert!(!["select 1", "select ';", "select 1; select", "select 1 -- ;"].into_iter().any(is_complete));
    }

    #[test]
    fn completion_follows_the_place_in_the_line() {
        let table = |name: &str, column: &str| PublicTable {
            name: name.into(),
            about: None,
            is_temporary: false,
            columns: vec![Column { name: column.into(), sql_type: "DOUBLE".into(), about: None }],
        };
        let helper = SqlHelper { tables: vec![table("dispatches", "duration_s"), table("probes", "dur_ms")] };
        let complete = |line: &str| helper.candidates(&line.replace('^', ""), line.find('^').unwrap()).1;
        assert_eq!(complete("select * FROM D^"), ["dispatches"]);
        assert_eq!(complete("select du^"), ["dur_ms", "duration_s"]);
        assert_eq!(complete("select 'é', d.d^ from dispatches d"), ["duration_s"]);
        assert_eq!(complete(".sc^"), [".schema"]);
        assert_eq!(complete(".saved usage-d^"), ["usage-daily"]);
        assert_eq!(complete(".format n^"), ["ndjson"]);
    }
}
