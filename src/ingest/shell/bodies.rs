//! Drops the parts of a script that are a file's content: heredocs, PowerShell's here-strings, and patches.

use memchr::memmem;

use super::reader::Reader;

const PATCH_START: &str = "*** Begin Patch";
const PATCH_END: &str = "*** End Patch";

/// Whether a script still has the bodies of its heredocs.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Bodies {
    #[default]
    Present,
    /// Format 6 removed a body, with its last line, only if the marker began with a letter or an underscore.
    PartlyRemoved,
}

/// A heredoc that has been opened.
pub(super) struct Heredoc {
    marker: String,
    /// With a marker that is not quoted, a backslash at the end of a line joins the next one to it.
    joins_lines: bool,
    strips_tabs: bool,
    /// The offset just after the marker.
    opened_at: usize,
}

impl Heredoc {
    pub(super) fn new(marker: String, as_written: &str, strips_tabs: bool, opened_at: usize) -> Self {
        // A marker is not expanded, so one without quotes is exactly what was written.
        let joins_lines = !as_written.contains(['\'', '"', '\\']);
        Self { marker: if joins_lines { as_written.to_owned() } else { marker }, joins_lines, strips_tabs, opened_at }
    }

    /// The length of the body that `text` begins with, including the marker that ends it.
    fn length(&self, text: &str, closer: Option<u8>) -> Option<usize> {
        let (mut start, mut is_joined) = (0, false);
        for line in text.split_inclusive('\n') {
            let unindented = if self.strips_tabs { line.trim_start_matches('\t') } else { line };
            match unindented.strip_prefix(&self.marker).filter(|_| !is_joined) {
                Some("" | "\n" | "\r\n") => return Some(start + line.len()),
                // Bash also lets the bracket of `$(…)` follow on the marker's line.
                Some(rest) if rest.bytes().next() == closer => return Some(start + line.len() - rest.len()),
                _ => {}
            }
            let backslashes = line.trim_end_matches('\n').bytes().rev().take_while(|byte| *byte == b'\\').count();
            is_joined = self.joins_lines && backslashes % 2 == 1;
            start += line.len();
        }
        None
    }
}

/// Whether a string may be a script with a body in it.
pub(super) fn may_hold_one(word: &str) -> bool {
    word.contains('\n') && ["<<", "@'", "@\"", "apply_patch "].iter().any(|opening| word.contains(opening))
}

impl Reader<'_> {
    /// Drops the bodies that begin here, at the start of a line. The first `outer` heredocs wait for a later line.
    pub(super) fn drop_heredoc_bodies(&mut self, outer: usize, closer: Option<u8>) {
        for heredoc in self.pending.split_off(outer.min(self.pending.len())) {
            let rest = &self.script[self.at..];
            let length = heredoc.length(rest, closer);
            // In a stored command that was capped, the end of a body may just be missing.
            let may_be_capped = rest.ends_with('…') && !rest.trim_start().starts_with(')');
            if length.is_none() && self.was_removed(&heredoc) && !may_be_capped {
                continue;
            }
            let end = self.at + length.unwrap_or(rest.len());
            self.replace(self.at..end, "");
            self.at = end;
            if length.is_none() {
                self.unfinished.get_or_insert(heredoc);
            }
        }
    }

    fn was_removed(&self, heredoc: &Heredoc) -> bool {
        self.bodies == Bodies::PartlyRemoved && heredoc.marker.starts_with(|c: char| c.is_alphabetic() || c == '_')
    }

    /// A preview may have joined its lines, and then a body follows its marker on the last line.
    pub(super) fn drop_joined_body(&mut self) {
        if let Some(heredoc) = self.pending.first().filter(|heredoc| !self.was_removed(heredoc)) {
            self.replace(heredoc.opened_at..self.script.len(), "");
        }
    }

    /// Passes over the rest of a body whose own quote has ended the string that the heredoc was in.
    pub(super) fn skip_spilled_body(&mut self, heredoc: &Heredoc) {
        let rest = &self.script[self.at..];
        let mut end = 0;
        // After another `<<`, the marker would be that heredoc's.
        for line in rest.split_inclusive('\n').take_while(|line| !line.contains("<<")) {
            if end > 0 && line.trim().trim_end_matches(['\'', '"']) == heredoc.marker {
                self.at += end + line.trim_end().len();
                return;
            }
            end += line.len();
        }
    }

    /// Drops the here-string that begins here, from `@'` to `'@`, and tells whether it was one.
    pub(super) fn drop_here_string(&mut self) -> bool {
        let rest = self.rest();
        let quote = rest[1];
        let blanks = rest[2..].iter().take_while(|byte| b" \t\r".contains(byte)).count();
        let end = match rest.get(2 + blanks) {
            Some(b'\n') => memmem::find(rest, &[b'\n', quote, b'@']),
            // A preview may have joined its lines.
            _ if blanks > 0 => memmem::find(rest, &[b' ', quote, b'@']),
            _ => return false,
        };
        let end = self.at + end.map_or(rest.len(), |at| at + 3);
        self.replace(self.at..end, "@'…'@");
        self.at = end;
        true
    }

    /// Drops the patch that begins here, perhaps inside `quote`, and tells whether there was one.
    pub(super) fn drop_patch(&mut self, quote: Option<u8>) -> bool {
        let Some(patch) = self.rest().strip_prefix(PATCH_START.as_bytes()) else { return false };
        if !matches!(patch, [b'\n' | b'\r', ..] | [b'\\', b'n', ..] | [b' ', b'*', ..]) {
            return false;
        }
        // The patch's own lines begin with a sign or a space, so they cannot end it.
        let ends_it = |at: &usize| matches!(patch[..*at], [.., b'\n'] | [.., b'\\', b'n']);
        let end = if self.has_no_patch_end { None } else { memmem::find_iter(patch, PATCH_END).find(ends_it) };
        self.has_no_patch_end = end.is_none();
        let closes_string =
            |at: &usize| Some(patch[*at]) == quote && matches!(patch[at + 1..], [] | [b' ', b'>' | b'|' | b'&', ..]);
        let length = end.map(|at| at + PATCH_END.len()).or_else(|| (0..patch.len()).find(closes_string));
        let end = self.at + PATCH_START.len() + length.unwrap_or(patch.len());
        self.replace(self.at..end, "…");
        self.at = end;
        true
    }
}
