//! Writes the rows of a query as a table, CSV, JSON or Markdown, as they arrive.

mod cells;
mod table;

use std::collections::HashSet;
use std::io::Write;

use anyhow::Result;

pub(crate) use self::cells::rounded;
use crate::base::rows::{Field, Kind, Sink};
use crate::base::text;

/// A table is laid out this many rows at a time, so that a big result streams too.
const PAGE_ROWS: usize = 1000;

/// How to print rows.
#[derive(Clone, Copy, Debug, Default, PartialEq, clap::ValueEnum)]
pub(crate) enum Format {
    #[default]
    Table,
    Csv,
    Json,
    Ndjson,
    Markdown,
}

/// Writes one result. It is complete only after [`Self::finish`].
pub(crate) struct RowWriter<W> {
    out: W,
    format: Format,
    /// The room for a table; `None` for no limit.
    width: Option<usize>,
    /// Empty for a statement without a result.
    fields: Vec<Field>,
    /// The quoted JSON key of each field.
    keys: Vec<String>,
    page: Vec<Vec<String>>,
    line: String,
    rows: usize,
}

impl<W: Write> RowWriter<W> {
    pub(crate) fn new(out: W, format: Format, width: Option<usize>) -> Self {
        Self {
            out,
            format,
            width,
            fields: Vec::new(),
            keys: Vec::new(),
            page: Vec::new(),
            line: String::new(),
            rows: 0,
        }
    }

    /// Returns how many rows there were; `None` for a statement without a result.
    pub(crate) fn finish(mut self) -> Result<Option<usize>> {
        if self.fields.is_empty() {
            return Ok(None);
        }
        match self.format {
            Format::Table if self.rows == 0 || !self.page.is_empty() => self.write_page()?,
            Format::Json => writeln!(self.out, "{}", if self.rows == 0 { "[]" } else { "\n]" })?,
            _ => {}
        }
        self.out.flush()?;
        Ok(Some(self.rows))
    }

    fn write_page(&mut self) -> Result<()> {
        let page = table::lay_out(&self.fields, &self.page, self.width);
        writeln!(self.out, "{}{page}", if self.rows > PAGE_ROWS { "\n" } else { "" })?;
        self.page.clear();
        Ok(())
    }

    /// Writes a row of any format but the table.
    fn write_line<'a>(&mut self, row: impl Iterator<Item = Option<&'a str>>, is_header: bool) -> Result<()> {
        let (open, between, close) = match self.format {
            Format::Markdown => ("| ", " | ", " |\n"),
            Format::Json => (if self.rows == 0 { "[\n{" } else { ",\n{" }, ",", "}"),
            Format::Ndjson => ("{", ",", "}\n"),
            Format::Csv | Format::Table => ("", ",", "\n"),
        };
        let line = &mut self.line;
        line.clear();
        for (at, (field, cell)) in self.fields.iter().zip(row).enumerate() {
            line.push_str(if at == 0 { open } else { between });
            let kind = if is_header { Kind::Text } else { field.kind };
            match (self.format, cell) {
                (Format::Json | Format::Ndjson, _) => {
                    line.extend([&self.keys[at], ":"]);
                    cells::json(line, cell, kind);
                }
                (_, None) => {}
                (Format::Markdown, Some(cell)) => line.push_str(&text::markdown(cell)),
                (Format::Csv | Format::Table, Some(cell)) => cells::csv(line, cell, kind),
            }
        }
        line.push_str(close);
        Ok(self.out.write_all(line.as_bytes())?)
    }
}

/// A JSON reader keeps one value for a key, so a repeated name gets a number: `a`, `a_1`.
fn json_keys(fields: &[Field]) -> Vec<String> {
    let mut taken: HashSet<String> = fields.iter().map(|field| field.name.clone()).collect();
    let mut seen = HashSet::new();
    let key = |field: &Field| {
        let mut numbered = (1..).map(|number| format!("{}_{number}", field.name));
        let name =
            if seen.insert(field.name.clone()) { None } else { numbered.find(|name| taken.insert(name.clone())) };
        let mut key = String::new();
        cells::json(&mut key, Some(name.as_ref().unwrap_or(&field.name)), Kind::Text);
        key
    };
    fields.iter().map(key).collect()
}

impl<W: Write> Sink for RowWriter<W> {
    fn nests_json(&self) -> bool {
        matches!(self.format, Format::Json | Format::Ndjson)
    }

    fn start(&mut self, fields: Vec<Field>) -> Result<()> {
        self.keys = json_keys(&fields);
        self.fields.clone_from(&fields);
        if matches!(self.format, Format::Csv | Format::Markdown) {
            self.write_line(fields.iter().map(|field| Some(field.name.as_str())), true)?;
        }
        if self.format == Format::Markdown {
            let rules = fields.iter().map(|field| if field.kind == Kind::Number { " ---: |" } else { " --- |" });
            writeln!(self.out, "|{}", rules.collect::<String>())?;
        }
        Ok(())
    }

    fn row(&mut self, cells: &[Option<&str>]) -> Result<()> {
        match self.format {
            Format::Table => {
                let shown = |(field, cell): (&Field, &Option<&str>)| match *cell {
                    Some(number) if field.is_float => cells::rounded(number),
                    _ => text::printable(cell.unwrap_or("NULL")).into(),
                };
                self.page.push(self.fields.iter().zip(cells).map(shown).collect());
            }
            _ => self.write_line(cells.iter().copied(), false)?,
        }
        self.rows += 1;
        if self.page.len() == PAGE_ROWS {
            self.write_page()?;
        }
        Ok(())
    }
}
