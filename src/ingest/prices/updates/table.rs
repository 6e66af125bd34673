//! Splits the user's file into records that keep their text, and finds its columns.

use anyhow::Result;

const SEPARATORS: [u8; 4] = *b",;\t|";

/// A line with this many names of columns is a header.
const FEWEST_NAMES: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Column {
    Model,
    Speed,
    AbovePromptTokens,
    Input,
    Output,
    CacheRead,
    CacheWrite5m,
    CacheWrite1h,
    AsOf,
    ValidFrom,
}

impl Column {
    pub(super) const RATES: [Self; 5] =
        [Self::Input, Self::Output, Self::CacheRead, Self::CacheWrite5m, Self::CacheWrite1h];
    pub(super) const DAYS: [Self; 2] = [Self::AsOf, Self::ValidFrom];

    pub(super) fn all() -> impl Iterator<Item = Self> {
        [Self::Model, Self::Speed, Self::AbovePromptTokens].into_iter().chain(Self::RATES).chain(Self::DAYS)
    }

    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Model => "model",
            Self::Speed => "speed",
            Self::AbovePromptTokens => "above_prompt_tokens",
            Self::Input => "input",
            Self::Output => "output",
            Self::CacheRead => "cache_read",
            Self::CacheWrite5m => "cache_write_5m",
            Self::CacheWrite1h => "cache_write_1h",
            Self::AsOf => "as_of",
            Self::ValidFrom => "valid_from",
        }
    }

    /// Case, spaces and punctuation do not matter.
    fn named(title: &str) -> Option<Self> {
        let letters = |text| str::chars(text).filter(|c| c.is_alphanumeric()).map(|c| c.to_ascii_lowercase());
        Self::all().find(|column| letters(column.name()).eq(letters(title)))
    }

    fn is_required(self) -> bool {
        self == Self::Model || Self::RATES.contains(&self)
    }
}

/// One row, or a run of empty lines.
pub(super) struct Record {
    pub(super) line: usize,
    /// As the file has it, with its line end.
    pub(super) text: String,
    pub(super) cells: Vec<String>,
}

impl Record {
    pub(super) fn is_header(&self) -> bool {
        !self.is_comment() && self.cells.iter().filter_map(|cell| Column::named(cell)).count() >= FEWEST_NAMES
    }

    pub(super) fn is_comment(&self) -> bool {
        self.cells.first().is_some_and(|cell| cell.starts_with('#'))
    }

    fn columns(&self) -> Vec<Option<Column>> {
        self.cells.iter().map(|cell| Column::named(cell)).collect()
    }
}

pub(super) struct Table {
    separator: u8,
    /// Their texts add up to the whole file.
    pub(super) records: Vec<Record>,
    /// The index of the header's record.
    pub(super) header: Option<usize>,
    /// What each cell of a row holds. A column of the user's own is `None`.
    pub(super) columns: Vec<Option<Column>>,
}

impl Table {
    /// The separator is the one under which the file has a header.
    pub(super) fn of(text: &str) -> Self {
        let split_at = |separator| {
            let records = records(text, separator);
            let header = records.iter().position(Record::is_header);
            let columns = header.map(|at| records[at].columns()).unwrap_or_default();
            Self { separator, records, header, columns }
        };
        SEPARATORS.into_iter().map(split_at).find(|table| table.header.is_some()).unwrap_or_else(|| split_at(b','))
    }

    pub(super) fn position(&self, column: Column) -> Option<usize> {
        self.columns.iter().position(|known| *known == Some(column))
    }

    /// A row may leave out its last cells, which are then empty.
    pub(super) fn cell<'a>(&self, record: &'a Record, column: Column) -> &'a str {
        self.position(column).and_then(|at| record.cells.get(at)).map_or("", String::as_str)
    }

    /// The line and the cause, if no row can be read by this header.
    pub(super) fn header_fault(&self) -> Option<(usize, String)> {
        let header = &self.records[self.header?];
        let is_unknown = |(title, column): &(&String, &Option<Column>)| column.is_none() && !title.is_empty();
        let unknown = header.cells.iter().zip(&self.columns).find(is_unknown).map(|(title, _)| title);
        for column in Column::all() {
            let name = column.name();
            let cause = match (self.columns.iter().filter(|known| **known == Some(column)).count(), unknown) {
                // An unknown name may be this one misspelt, so its cells cannot be passed over.
                (0, Some(title)) => format!("the header has no column {name}, but an unknown one, \"{title}\""),
                (0, None) if column.is_required() => format!("the header has no column {name}"),
                (0 | 1, _) => continue,
                _ => format!("the header has the column {name} twice"),
            };
            return Some((header.line, cause));
        }
        let other = self.records.iter().find(|record| record.is_header() && record.columns() != self.columns)?;
        Some((other.line, format!("this header differs from the one in line {}", header.line)))
    }

    pub(super) fn row_text(&self, cells: &[String]) -> Result<String> {
        let mut writer = csv::WriterBuilder::new().delimiter(self.separator).from_writer(Vec::new());
        writer.write_record(cells)?;
        Ok(String::from_utf8(writer.into_inner()?)?)
    }
}

fn records(text: &str, separator: u8) -> Vec<Record> {
    let mut builder = csv::ReaderBuilder::new();
    builder.delimiter(separator).has_headers(false).flexible(true).trim(csv::Trim::All);
    let (mut records, mut line) = (Vec::new(), 1);
    let mut add = |text: &str, cells: &csv::StringRecord| {
        records.push(Record { line, text: text.into(), cells: cells.iter().map(String::from).collect() });
        line += text.matches('\n').count();
    };
    let (mut rest, mut cells) = (text, csv::StringRecord::new());
    let mut reader = builder.from_reader(rest.as_bytes());
    loop {
        let start = reader.position().byte();
        if !reader.read_record(&mut cells).unwrap_or(false) {
            add(rest, &csv::StringRecord::new());
            return records;
        }
        let (read, after) = rest.split_at((reader.position().byte() - start) as usize);
        let (blank, row) = read.split_at(read.len() - read.trim_start_matches('\n').len());
        add(blank, &csv::StringRecord::new());
        match row.split_inclusive('\n').next().filter(|first| *first != row && row.matches('"').count() % 2 == 1) {
            // A quote that is never closed would swallow the rows below it, so it ends with its line.
            Some(first) => {
                let alone = builder.from_reader(first.as_bytes()).into_records().flatten().next();
                add(first, &alone.unwrap_or_default());
                rest = &rest[blank.len() + first.len()..];
                reader = builder.from_reader(rest.as_bytes());
            }
            None => {
                add(row, &cells);
                rest = after;
            }
        }
    }
}
