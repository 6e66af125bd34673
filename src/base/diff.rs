//! Writes the unified diff of one file, as `git apply` reads it.

use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use similar::{ChangeTag, TextDiff};

use super::text;

/// A text of `None` means that the file does not exist on that side. Equal texts give an empty diff.
///
/// There is no `diff --git` line, because git would then take the name from the top of the checkout, and not from
/// the folder in which it runs.
pub(crate) fn unified(name: &Path, before: Option<&str>, after: Option<&str>, context_lines: usize) -> String {
    // `similar` would also end a line at a lone carriage return, which git does not.
    let [old, new] = [before, after].map(|text| Vec::from_iter(text.unwrap_or_default().split_inclusive('\n')));
    if old == new {
        return String::new();
    }
    let mut diff = format!("--- {}\n+++ {}\n", label("a", before.and(Some(name))), label("b", after.and(Some(name))));
    let lines = TextDiff::from_slices(&old, &new);
    for hunk in lines.unified_diff().context_radius(context_lines).iter_hunks() {
        diff += &format!("{}\n", hunk.header());
        for change in hunk.iter_changes() {
            let (sign, line): (ChangeTag, &str) = (change.tag(), change.value());
            let ending = if line.ends_with('\n') { "" } else { "\n\\ No newline at end of file\n" };
            diff += &format!("{sign}{line}{ending}");
        }
    }
    diff
}

fn label(side: &str, name: Option<&Path>) -> String {
    // Joining leaves an absolute name as it is.
    let Some(path) = name.map(|name| Path::new(side).join(name)) else { return "/dev/null".into() };
    match path.to_str().filter(|name| !name.contains(['"', '\\']) && !name.contains(text::is_unprintable)) {
        // Without the tab, what follows a space could be read as a date.
        Some(name) if name.contains(' ') => format!("{name}\t"),
        Some(name) => name.to_owned(),
        None => {
            let escaped = path.as_os_str().as_bytes().iter().map(|&byte| match byte {
                b' '..=b'~' if !b"\"\\".contains(&byte) => char::from(byte).to_string(),
                _ => format!("\\{byte:03o}"),
            });
            format!("\"{}\"", escaped.collect::<String>())
        }
    }
}
