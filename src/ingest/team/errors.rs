//! What stands for an error in a team folder: a hash of its signature, and a class from a closed list.

use std::collections::HashMap;
use std::sync::LazyLock;

use anyhow::Result;
use regex::{RegexSet, RegexSetBuilder};
use serde::Deserialize;
use sha2::{Digest, Sha256};

use crate::base::queries;
use crate::ingest::signature;
use crate::store::{Store, table_row};

/// A kind of error.
struct Class {
    /// What a team folder holds.
    name: &'static str,
    /// What a reader sees.
    words: &'static str,
    pattern: &'static str,
}

const fn class(name: &'static str, words: &'static str, pattern: &'static str) -> Class {
    Class { name, words, pattern }
}

/// The first class whose pattern matches a signature is that error's.
#[rustfmt::skip]
const CLASSES: &[Class] = &[
    class("test", "a test failed", r"(?-i:^(?:--- )?FAIL\b|FAILED|^E +\w+)|^● |^not ok |^\(fail\)|assertion|^rspec |^Tests?:|\bN fail"),
    class("blocked", "blocked by a rule", r"^Blocked:|^Permission (?:for|to) |requested permissions|approval policy|doesn't want|sandbox\(denied"),
    class("no-command", "command not found", r"command not found|is not recognized as"),
    class("no-file", "file not found", r"no such file|does not exist|(?:file|directory) not found|ENOENT|no matches found|cannot find the (?:file|path)"),
    class("unread-file", "file not read first", r"^File has (?:not been read|been (?:unexpectedly )?modified)"),
    class("edit", "an edit did not apply", r"string to replace|^Failed to (?:edit|find)|patch|old_string|matches of the string"),
    class("too-large", "too large", r"exceeds maximum|too (?:large|long)|no space left"),
    class("permission", "permission denied", r"permission denied|not permitted|EACCES|unauthorized|forbidden|logged in|HTTP 40[13]|read-only file"),
    class("timeout", "timed out", r"timed? ?out|deadline exceeded"),
    class("lint", "a linter or formatter objected", r"\.go: .*\([a-z]+\)$|^\* [a-z]+: N|N issues|^Diff in|reformat|code style|\blint\b.* failed|: error .* [a-z@-]+/[a-z-]+$"),
    class("compile", "the code did not compile", r"^error\[E|could not compile|^(?:vet: )?\S+\.(?:go|rs|tsx?|c|cc|cpp|java|kt|swift|cs): |error TS|import cycle|SyntaxError"),
    class("git", "git refused", r"^CONFLICT|^! \[|^fatal: |nothing (?:to commit|added)|no changes added|would be overwritten|paths are ignored"),
    class("check", "a check has not passed", r"^[\w .()/-]+ (?:fail|pending)\b|no checks reported|^task \S+ failed"),
    class("network", "a request failed", r"connection|ECONN|\bHTTP\b|^curl: |GraphQL|resolve host|unable to fetch|status code|^MCP error|^npm (?:error|ERR!) [0-9]"),
    class("arguments", "wrong arguments", r"^usage:|(?:unknown|invalid|illegal|unrecognized|unexpected) (?:flag|option|argument|command)|Validation ?Error|Agent type|missing script|EISDIR|syntax error"),
    class("crash", "a program crashed", r"^panic|panicked|fatal error|segmentation|^[\w.]+(?:Error|Exception)\b"),
    class("other", "an error", ""),
];

/// The first eight bytes of the signature's SHA-256, so that every release and every machine agrees.
pub(crate) fn hash_of(signature: &str) -> u64 {
    Sha256::digest(signature)[..8].iter().fold(0, |hash, byte| hash << 8 | u64::from(*byte))
}

pub(crate) fn class_of(signature: &str) -> &'static str {
    static PATTERNS: LazyLock<RegexSet> = LazyLock::new(|| {
        let patterns = CLASSES.iter().map(|class| class.pattern);
        RegexSetBuilder::new(patterns).case_insensitive(true).build().expect("the patterns are valid")
    });
    CLASSES[PATTERNS.matches(signature).iter().next().unwrap_or(CLASSES.len() - 1)].name
}

/// What a reader sees in place of the text. A class that only a later release has counts as `other`.
fn label(hash: u64, class: Option<&str>) -> String {
    let class = CLASSES.iter().find(|known| Some(known.name) == class).unwrap_or(&CLASSES[CLASSES.len() - 1]);
    format!("{} (error {:010x})", class.words, hash >> 24)
}

/// The signatures that the reader's own store has, by their hash.
#[derive(Default)]
pub(crate) struct OwnErrors(HashMap<u64, String>);

impl OwnErrors {
    pub(crate) fn of(store: &Store) -> Result<Self> {
        let sql = "select distinct error_signature from raw.tool_results where error_signature is not null";
        Ok(Self(store.column::<String>(sql, &[])?.into_iter().map(|text| (hash_of(&text), text)).collect()))
    }

    /// Those of a copy's errors without text that the reader can name.
    pub(super) fn known_in(&self, copy: &Store) -> Result<Vec<u64>> {
        let mut hashes: Vec<u64> = copy.column("select error_hash from raw.shared_errors order by error_hash", &[])?;
        hashes.retain(|hash| self.0.contains_key(hash));
        Ok(hashes)
    }
}

#[derive(Deserialize)]
struct Incoming {
    error_hash: Option<u64>,
    error_class: Option<String>,
    error_signature: Option<String>,
}

table_row! {
    struct Shown {
        /// The hash, or for layout 1 the word `text` and the text.
        shared: String,
        shown: String,
    }
}

table_row! {
    struct Unnamed {
        error_hash: u64,
        label: String,
    }
}

/// Fills `shown_errors` with one text for each error of the incoming tool calls, whichever layouts hold it.
pub(super) fn name_incoming(store: &Store, own: &OwnErrors) -> Result<()> {
    let (mut hashes, mut texts, mut classes) = (HashMap::new(), HashMap::new(), HashMap::new());
    for error in store.rows::<Incoming>(queries::text("team/incoming_errors.sql"), &[])? {
        let text = error.error_signature.as_deref().map(|text| signature::of_stored(text).unwrap_or_default());
        let hash = error.error_hash.unwrap_or_else(|| hash_of(text.as_deref().unwrap_or_default()));
        let shared = error.error_hash.map(|hash| hash.to_string());
        hashes.insert(shared.unwrap_or_else(|| format!("text {}", error.error_signature.unwrap_or_default())), hash);
        texts.extend(text.filter(|text| !text.is_empty()).map(|text| (hash, text)));
        classes.insert(hash, error.error_class);
    }
    classes.retain(|hash, _| !texts.contains_key(hash));
    let unnamed = |(&error_hash, class): (&u64, &Option<String>)| Unnamed {
        error_hash,
        label: label(error_hash, class.as_deref()),
    };
    let unnamed: Vec<Unnamed> = classes.iter().map(unnamed).collect();
    texts.extend(unnamed.iter().map(|it| (it.error_hash, own.0.get(&it.error_hash).unwrap_or(&it.label).clone())));
    let shown: Vec<Shown> =
        hashes.into_iter().map(|(shared, hash)| Shown { shared, shown: texts[&hash].clone() }).collect();
    store.script("create or replace temp table shown_errors (shared varchar, shown varchar)")?;
    store.append("shown_errors", &shown)?;
    store.append("raw.shared_errors", &unnamed)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_error_has_a_lasting_hash_and_one_class() {
        assert_eq!(hash_of("abc"), 0xba78_16bf_8f01_cfea);
        assert_eq!(label(hash_of("abc"), Some("no-file")), "file not found (error ba7816bf8f)");
        assert_eq!(label(1 << 24, Some("a planted sentence")), "an error (error 0000000001)");
        for (signature, class) in [
            ("--- FAIL: TestTimeout", "test"),
            ("test cart::sums ... FAILED", "test"),
            ("command not found: jq", "no-command"),
            ("cat: notes.md: No such file or directory", "no-file"),
            ("File has not been read yet", "unread-file"),
            ("String to replace not found in file", "edit"),
            ("cart/sum.go: undefined: total", "compile"),
            ("cart/sum.go: Error return value is not checked (errcheck)", "lint"),
            ("CONFLICT (content): Merge conflict in cart.rs", "git"),
            ("lint pending", "check"),
            ("Error: connect ECONNREFUSED", "network"),
            ("unknown flag: --stat", "arguments"),
            ("KeyError: 'total'", "crash"),
            ("Error: the build failed", "other"),
        ] {
            assert_eq!(class_of(signature), class, "{signature}");
        }
    }
}
