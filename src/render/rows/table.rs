//! Fits rows to a terminal: as a table if the columns have room, and else one record at a time.

use comfy_table::{CellAlignment, ColumnConstraint, Table, TableComponent, Width, presets};
use unicode_width::UnicodeWidthStr;

use crate::base::rows::{Field, Kind};
use crate::base::text;

/// Text is not wrapped to fewer columns than this.
const NARROWEST_TEXT: usize = 14;
/// A space on each side of a cell.
const PADDING: usize = 2;

/// The cells must be printable. Nothing is ever cut, and a number is never broken.
pub(super) fn lay_out(fields: &[Field], rows: &[Vec<String>], room: Option<usize>) -> String {
    let names: Vec<String> = fields.iter().map(|field| text::printable(&field.name).into()).collect();
    let widths = match room.map(|room| (room, fit(fields, &names, rows, room))) {
        Some((room, None)) => return records(&names, rows, room),
        Some((_, widths)) => widths,
        None => None,
    };
    let mut table = bare_table();
    table.set_style(TableComponent::HeaderLines, '─');
    match &widths {
        Some(widths) => table.set_header(names.iter().zip(widths).map(|(name, width)| stacked(name, *width))),
        None => table.set_header(names),
    };
    table.add_rows(rows).set_constraints(widths.into_iter().flatten().map(exactly));
    for (column, field) in table.column_iter_mut().zip(fields) {
        if field.kind == Kind::Number {
            column.set_cell_alignment(CellAlignment::Right);
        }
    }
    table.trim_fmt()
}

fn bare_table() -> Table {
    let mut table = Table::new();
    table.load_preset(presets::NOTHING).force_no_tty();
    for edge in [TableComponent::LeftBorder, TableComponent::RightBorder, TableComponent::VerticalLines] {
        table.remove_style(edge);
    }
    table
}

fn exactly(width: usize) -> ColumnConstraint {
    ColumnConstraint::Absolute(Width::Fixed((width + PADDING).try_into().unwrap_or(u16::MAX)))
}

/// Each column's width, or `None` if even the narrowest table is too wide.
fn fit(fields: &[Field], names: &[String], rows: &[Vec<String>], room: usize) -> Option<Vec<usize>> {
    let widest_cell = |at: usize| rows.iter().map(|row| row[at].width()).max().unwrap_or(0);
    let cells: Vec<usize> = (0..fields.len()).map(widest_cell).collect();
    let mut widths: Vec<usize> = (0..fields.len())
        .map(|at| {
            let word = names[at].split_inclusive('_').map(str::width).max().unwrap_or(0).clamp(1, NARROWEST_TEXT);
            word.max(if fields[at].kind == Kind::Number { cells[at] } else { cells[at].min(NARROWEST_TEXT) })
        })
        .collect();
    let mut spare = room.checked_sub(widths.iter().map(|width| width + PADDING).sum())?;
    // The values get the spare room first, the narrowest of them before the others, and then the names.
    for wanted in [cells, names.iter().map(|name| name.width()).collect()] {
        while spare > 0
            && let Some(at) = (0..widths.len()).filter(|&at| widths[at] < wanted[at]).min_by_key(|&at| widths[at])
        {
            widths[at] += 1;
            spare -= 1;
        }
    }
    Some(widths)
}

/// Breaks a column's name after its underscores.
fn stacked(name: &str, width: usize) -> String {
    let mut lines: Vec<String> = Vec::new();
    for word in name.split_inclusive('_') {
        match lines.last_mut() {
            Some(line) if line.width() + word.width() <= width => line.push_str(word),
            _ => lines.push(word.to_owned()),
        }
    }
    lines.join("\n")
}

/// A line for each value, and an empty line between rows.
fn records(names: &[String], rows: &[Vec<String>], room: usize) -> String {
    let room = room.saturating_sub(2 * PADDING).max(2);
    let name_width = names.iter().map(|name| name.width()).max().unwrap_or(0).clamp(1, room / 2);
    let record = |row: &Vec<String>| {
        let mut table = bare_table();
        table.add_rows(names.iter().zip(row).map(|(name, cell)| [name, cell]));
        table.set_constraints([exactly(name_width), exactly(room - name_width)]).trim_fmt()
    };
    if rows.is_empty() {
        return record(&vec![String::new(); names.len()]);
    }
    rows.iter().map(record).collect::<Vec<_>>().join("\n\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_width_is_kept_and_nothing_is_lost() {
        let fields = [("agent", Kind::Text), ("cache_read_tokens", Kind::Number), ("error", Kind::Text)]
            .map(|(name, kind)| Field { name: name.into(), kind, is_float: false });
        let rows = [vec!["渡し船".into(), "123456789012".into(), "zz ".repeat(30)]];
        for room in 30..140 {
            let laid_out = lay_out(&fields, &rows, Some(room));
            assert!(laid_out.lines().all(|line| line.width() <= room), "{room}:\n{laid_out}");
            assert!(laid_out.contains("123456789012") && laid_out.matches('z').count() == 60, "{laid_out}");
            assert_eq!(laid_out.contains('─'), room >= 38, "{room}:\n{laid_out}");
        }
    }
}
