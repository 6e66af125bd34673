//! Colour, width and tables for a terminal.

use std::env;
use std::io::{self, IsTerminal};

use comfy_table::{Cell, CellAlignment, ContentArrangement, Table, TableComponent, presets};

use crate::base::text;
use crate::rules::Severity;

/// What standard output can show.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Terminal {
    has_colour: bool,
    /// `None` when the output goes to a file or a pipe, where nothing is wrapped.
    pub(crate) width: Option<usize>,
}

impl Terminal {
    /// For text that no person reads on a screen.
    pub(crate) const PLAIN: Self = Self { has_colour: false, width: None };

    pub(crate) fn stdout() -> Self {
        let is_terminal = io::stdout().is_terminal();
        let is_plain = env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty())
            || env::var_os("TERM").is_some_and(|term| term == "dumb");
        let columns = rustix::termios::tcgetwinsize(io::stdout()).ok().map(|size| usize::from(size.ws_col));
        Self { has_colour: is_terminal && !is_plain, width: columns.filter(|columns| *columns > 0) }
    }

    pub(crate) fn unwrapped(self) -> Self {
        Self { width: None, ..self }
    }

    fn styled(self, code: &str, text: &str) -> String {
        if self.has_colour { format!("\x1b[{code}m{text}\x1b[0m") } else { text.to_owned() }
    }

    pub(crate) fn bold(self, text: &str) -> String {
        self.styled("1", text)
    }

    pub(crate) fn dim(self, text: &str) -> String {
        self.styled("2", text)
    }

    pub(crate) fn in_severity(self, severity: Severity, text: &str) -> String {
        let code = match severity {
            Severity::Err => "1;31",
            Severity::Warn => "1;33",
            Severity::Info => "1;36",
        };
        self.styled(code, text)
    }

    /// Breaks text at spaces to fit the width. Lines after the first start with `indent` spaces.
    pub(crate) fn wrap(self, text: &str, indent: usize) -> String {
        let Some(room) = self.width.map(|width| width.saturating_sub(indent).max(20)) else {
            return text.to_owned();
        };
        let (mut wrapped, mut used) = (String::new(), 0);
        for word in text.split(' ') {
            let width = unicode_width::UnicodeWidthStr::width(word);
            if used > 0 && used + 1 + width > room {
                wrapped.push_str(&format!("\n{:indent$}", ""));
                used = 0;
            } else if used > 0 {
                wrapped.push(' ');
                used += 1;
            }
            wrapped.push_str(word);
            used += width;
        }
        wrapped
    }

    /// A table with a rule under its header. Columns for which `is_numeric` holds align right.
    pub(crate) fn table(self, header: &[&str], rows: &[Vec<String>], is_numeric: impl Fn(usize) -> bool) -> String {
        let mut table = Table::new();
        table.load_preset(presets::NOTHING).set_style(TableComponent::HeaderLines, '─').force_no_tty();
        if let Some(width) = self.width {
            table.set_content_arrangement(ContentArrangement::Dynamic).set_width(width.try_into().unwrap_or(u16::MAX));
        }
        table.set_header(header.iter().map(|name| text::printable(name)));
        table.add_rows(rows.iter().map(|row| row.iter().map(|cell| Cell::new(text::printable(cell)))));
        for (at, column) in table.column_iter_mut().enumerate() {
            if is_numeric(at) {
                column.set_cell_alignment(CellAlignment::Right);
            }
        }
        table.trim_fmt()
    }
}
