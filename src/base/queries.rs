//! The SQL under `queries/`, embedded so that an installed binary needs no checkout.

use include_dir::{Dir, include_dir};
use xxhash_rust::xxh3::Xxh3;

static QUERIES: Dir = include_dir!("$CARGO_MANIFEST_DIR/queries");

/// One embedded `.sql` file.
#[derive(Clone, Copy, Debug)]
pub(crate) struct QueryFile {
    /// The file's name without `.sql`.
    pub(crate) name: &'static str,
    pub(crate) sql: &'static str,
}

/// The text of a file that the program itself names, such as `report/agents.sql`.
pub(crate) fn text(path: &str) -> &'static str {
    find(path).unwrap_or_else(|| panic!("queries/{path} is not embedded"))
}

/// The text of a file that may not exist.
pub(crate) fn find(path: &str) -> Option<&'static str> {
    QUERIES.get_file(path)?.contents_utf8()
}

/// The `.sql` files directly in a folder, by name.
pub(crate) fn folder(path: &str) -> Vec<QueryFile> {
    let files = QUERIES.get_dir(path).into_iter().flat_map(Dir::files);
    let mut found: Vec<_> = files
        .filter_map(|file| {
            let name = file.path().file_name()?.to_str()?.strip_suffix(".sql")?;
            Some(QueryFile { name, sql: file.contents_utf8()? })
        })
        .collect();
    found.sort_by_key(|file| file.name);
    found
}

/// Changes whenever the text of one of these files does.
pub(crate) fn digest(files: &[QueryFile]) -> String {
    let mut digest = Xxh3::new();
    files.iter().for_each(|file| digest.update(file.sql.as_bytes()));
    format!("{:x}", digest.digest())
}

/// The lines of the comment that opens a query, without their dashes.
pub(crate) fn header(sql: &str) -> impl Iterator<Item = &str> {
    sql.trim_start().lines().map_while(|line| line.trim_start().strip_prefix("--")).map(str::trim)
}

/// The value of a `key: value` line in a query's header.
pub(crate) fn field<'a>(sql: &'a str, key: &str) -> Option<&'a str> {
    header(sql).find_map(|line| line.strip_prefix(key)?.strip_prefix(": "))
}

/// Whether a table or chart of the report says that it need not wait for the audits.
pub(crate) fn reads_only_logs(sql: &str) -> bool {
    field(sql, "reads") == Some("logs")
}

/// A query without its opening comment.
pub(crate) fn body(sql: &str) -> String {
    sql.trim().lines().skip(header(sql).count()).collect::<Vec<_>>().join("\n")
}
