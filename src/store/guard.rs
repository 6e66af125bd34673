//! Keeps the user's own SQL from altering the store or downloading anything.
//!
//! A read-only transaction stops every write to a table, and a locked configuration stops DuckDB
//! from fetching extensions. What is left is found in the text: statements that would step out of
//! those two, and files written over the store.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, bail};

use super::Store;
use super::open::with_suffix;
use super::statements::{self, Token};
use crate::base::files;
use crate::settings::Location;

/// The DuckDB settings that name no file and fetch nothing, among those that a person may want.
const OPEN_SETTINGS: [&str; 12] = [
    "TimeZone",
    "Calendar",
    "default_collation",
    "default_null_order",
    "default_order",
    "explain_output",
    "integer_division",
    "memory_limit",
    "pivot_limit",
    "preserve_insertion_order",
    "search_path",
    "threads",
];

const STORE_IS_READ_ONLY: &str = "SQL cannot alter the store. Keep rows in a table made with CREATE TEMP TABLE, or \
                                  remove some with `retrolog forget`";

impl Store {
    /// Locks the configuration, but for [`OPEN_SETTINGS`]. A sealed store is locked already.
    pub(crate) fn lock_configuration(&self) -> Result<()> {
        self.script(&format!("set allowed_configs = ['{}']; set lock_configuration = true", OPEN_SETTINGS.join("', '")))
    }

    /// Does `work`, which runs this one statement of the user's, so that the store stays as it is.
    pub(super) fn guarded<T>(&self, statement: &str, work: impl FnOnce() -> Result<T>) -> Result<T> {
        for file in files_written(statement)? {
            self.location.refuse_overwrite(&as_duckdb_reads(&file))?;
        }
        self.script("begin transaction read only")?;
        // Temporary tables and macros may be made in such a transaction, so it is committed.
        let result = work().and_then(|value| self.script("commit").map(|()| value));
        result.map_err(|error| {
            self.script("rollback").ok();
            if error.to_string().contains("read-only mode") { anyhow!(STORE_IS_READ_ONLY) } else { error }
        })
    }
}

impl Location {
    /// Fails if `target` is the store or its WAL under any name, or a folder that holds them, which
    /// a partitioned COPY can empty.
    pub(crate) fn refuse_overwrite(&self, target: &Path) -> Result<()> {
        let Self::File(store) = self else {
            return Ok(());
        };
        let (real_store, real_target) = (resolved(store), resolved(target));
        let is_wal = |store: &PathBuf| {
            let wal = resolved(&with_suffix(store, ".wal"));
            real_target == wal || real_target.to_string_lossy().starts_with(&format!("{}.", wal.display()))
        };
        if real_store.starts_with(&real_target)
            || files::is_same(target, store)
            || [store, &real_store].into_iter().any(is_wal)
        {
            bail!("writing {} could destroy the store {}; choose another path", target.display(), store.display());
        }
        Ok(())
    }
}

/// The path with its links followed, as far as it exists.
fn resolved(path: &Path) -> PathBuf {
    let path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    path.canonicalize().unwrap_or_else(|_| match (path.parent(), path.file_name()) {
        (Some(folder), Some(name)) => {
            let folder = resolved(folder);
            folder.join(path.read_link().unwrap_or_else(|_| name.into()))
        }
        _ => path.clone(),
    })
}

/// DuckDB understands `~` and `file:` in a path.
fn as_duckdb_reads(file: &str) -> PathBuf {
    let file =
        ["file://localhost", "file://", "file:"].iter().find_map(|scheme| file.strip_prefix(scheme)).unwrap_or(file);
    match (file.strip_prefix('~'), dirs::home_dir()) {
        (Some(rest), Some(home)) => with_suffix(&home, rest),
        _ => file.into(),
    }
}

fn is_word(token: &Token, words: &[&str]) -> bool {
    matches!(token, Token::Word(word) if words.iter().any(|known| known.eq_ignore_ascii_case(word)))
}

/// The files that a statement writes. It fails for a statement that may not run at all.
fn files_written(statement: &str) -> Result<Vec<String>> {
    let tokens: Vec<Token> = statements::tokens(statement).into_iter().map(|(_, token)| token).collect();
    let tokens = without_wrappers(&tokens);
    let opens_with = |words: &[&str]| tokens.first().is_some_and(|first| is_word(first, words));
    let is_second = |words: &[&str]| tokens.get(1).is_some_and(|second| is_word(second, words));
    if opens_with(&["attach", "detach", "connect", "disconnect"]) {
        bail!(
            "ATTACH, DETACH and CONNECT are refused; read another database with read_duckdb('FILE', table_name = 'NAME')"
        );
    }
    if opens_with(&["install"]) || (opens_with(&["force", "update"]) && is_second(&["install", "extensions"])) {
        bail!("INSTALL is refused, since retrolog downloads no extension; JSON, Parquet and ICU are built in");
    }
    if opens_with(&["begin", "start", "commit", "end", "rollback", "abort"]) {
        bail!("transactions are refused: each statement runs in a read-only one of its own");
    }
    if opens_with(&["import"]) || (opens_with(&["pragma"]) && is_second(&["import_database", "copy_database"])) {
        bail!(STORE_IS_READ_ONLY);
    }
    let mut files = Vec::new();
    for (at, token) in tokens.iter().enumerate() {
        if is_word(token, &["enable_logging", "enable_profiling", "enable_profile"]) {
            bail!("DuckDB's logging and profiling are refused, since they write files; use EXPLAIN ANALYZE");
        }
        // DuckDB opens a file once to plan and again to run, so the start of a pipe would be lost.
        if matches!(token, Token::Quoted(path) if *path == "/dev/stdin" || path.starts_with("/dev/fd/")) {
            bail!("SQL cannot read a pipe; save its data to a file and read that");
        }
        // A COPY may also stand in a WITH clause.
        if is_word(token, &["copy"]) && (at == 0 || tokens[at - 1] == Token::Symbol('(')) {
            files.extend(copy_target(&tokens[at..])?);
        }
    }
    if opens_with(&["export"]) {
        let folder =
            tokens.iter().find_map(|token| if let Token::Quoted(folder) = token { Some(folder) } else { None });
        files.extend(folder.map(|folder| folder.replace("''", "'")));
    }
    Ok(files)
}

/// The statement that an EXPLAIN or a PREPARE holds.
fn without_wrappers<'a>(tokens: &'a [Token<'a>]) -> &'a [Token<'a>] {
    let after =
        |is_end: &dyn Fn(&Token) -> bool| tokens.iter().position(is_end).map_or(&[][..], |at| &tokens[at + 1..]);
    match tokens {
        [first, rest @ ..] if is_word(first, &["explain", "analyze", "analyse", "verbose"]) => without_wrappers(rest),
        [Token::Symbol('('), option, ..] if is_word(option, &["analyze", "analyse", "format", "verbose"]) => {
            without_wrappers(after(&|token| *token == Token::Symbol(')')))
        }
        [first, ..] if is_word(first, &["prepare"]) => without_wrappers(after(&|token| is_word(token, &["as"]))),
        _ => tokens,
    }
}

/// What follows the TO of a COPY. It must be spelled out, or nobody could tell where it leads.
fn copy_target(tokens: &[Token]) -> Result<Option<String>> {
    let mut depth = 0;
    for (at, token) in tokens.iter().enumerate() {
        match token {
            Token::Symbol('(') => depth += 1,
            Token::Symbol(')') if depth == 0 => break,
            Token::Symbol(')') => depth -= 1,
            _ if depth == 0 && is_word(token, &["to"]) => {
                return match &tokens[at + 1..] {
                    [Token::Quoted(file)] | [Token::Quoted(file), Token::Word(_) | Token::Symbol('(' | ')'), ..]
                        if !file.contains(['\\', '"']) =>
                    {
                        Ok(Some(file.replace("''", "'")))
                    }
                    _ => bail!("COPY needs its file as one plain string, as in TO 'rows.csv'"),
                };
            }
            _ => {}
        }
    }
    Ok(None)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn refusals_see_through_wrappers_and_spare_names() {
        for statement in [
            "ATTACH 'x.db'",
            "/* */ explain analyze detach x",
            "explain (analyze, format json) force install httpfs",
            "prepare p as commit",
            "update extensions",
            "from read_csv('/dev/stdin')",
            "import database 'x'",
            "prepare p as copy t to $1",
            "copy t to (getvariable('file'))",
            "call enable_logging(storage = 'file')",
        ] {
            assert!(files_written(statement).is_err(), "{statement}");
        }
        for statement in
            ["select 'attach', install from t -- copy t to x", "select count(copy) from t", "copy t from 'x'"]
        {
            assert_eq!(files_written(statement).unwrap(), [""; 0], "{statement}");
        }
    }

    #[test]
    fn a_copy_s_file_is_found_wherever_it_stands() {
        for statement in [
            "copy (select 1 where a similar to 'b') to 'it''s' (header)",
            "explain analyze copy t to 'it''s'",
            "with c as (copy t to 'it''s') select 1",
            "export database 'it''s'",
        ] {
            assert_eq!(files_written(statement).unwrap(), ["it's"], "{statement}");
        }
    }

    #[test]
    fn the_store_is_known_under_every_name() {
        let folder = tempfile::tempdir().unwrap();
        let path = |name: &str| folder.path().join(name);
        std::fs::write(path("store"), "").unwrap();
        std::fs::hard_link(path("store"), path("hard")).unwrap();
        std::os::unix::fs::symlink("store", path("soft")).unwrap();
        std::os::unix::fs::symlink("store.wal", path("dangling")).unwrap();
        std::os::unix::fs::symlink(".", path("here")).unwrap();
        let store = Location::File(path("soft"));
        for name in ["store", "hard", "soft", "here/store.wal", "dangling", "here", "."] {
            assert!(store.refuse_overwrite(&path(name)).is_err(), "{name}");
        }
        assert!(store.refuse_overwrite(&path("store.csv")).is_ok());
    }

    proptest::proptest! {
        #![proptest_config(proptest::test_runner::Config {
            rng_seed: proptest::test_runner::RngSeed::Fixed(7),
            ..Default::default()
        })]
        #[test]
        fn any_text_can_be_checked(sql in "((copy|to|explain|prepare|as|analyze|export|[()'\"$é;]) ?){0,12}") {
            let files = files_written(&sql).unwrap_or_default();
            proptest::prop_assert!(files.iter().all(|file| sql.replace('\'', "").contains(&file.replace('\'', ""))));
        }
    }
}
