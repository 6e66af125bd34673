//! Writes the rows of a query as a table, CSV, JSON or Markdown, as they arrive.

use std::io::Write;

use anyhow::Result;

use super::terminal::Terminal;
use crate::store::{Field, Kind, Sink};
use crate::text;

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
    fields: Vec<Field>,
    held: Vec<Vec<String>>,
    rows: usize,
}

impl<W: Write> RowWriter<W> {
    pub(crate) fn new(out: W, format: Format) -> Self {
        Self { out, format, fields: Vec::new(), held: Vec::new(), rows: 0 }
    }

    pub(crate) fn finish(mut self) -> Result<()> {
        match self.format {
            Format::Table => {
                let names: Vec<_> = self.fields.iter().map(|field| field.name.as_str()).collect();
                let table = Terminal::stdout().table(&names, &self.held, |at| self.fields[at].kind == Kind::Number);
                writeln!(self.out, "{table}")?;
            }
            Format::Json => writeln!(self.out, "{}", if self.rows == 0 { "[]" } else { "\n]" })?,
            _ => {}
        }
        Ok(self.out.flush()?)
    }
}

fn csv_cell(cell: &str) -> String {
    if cell.contains([',', '"', '\n', '\r']) { format!("\"{}\"", cell.replace('"', "\"\"")) } else { cell.to_owned() }
}

fn json_cell(cell: Option<&str>, kind: Kind) -> Result<String> {
    Ok(match (cell, kind) {
        (Some(cell), Kind::Number) if !cell.contains('n') => cell.to_owned(),
        (Some(cell), Kind::Boolean | Kind::Json | Kind::Nested) => cell.replace(['\n', '\r'], " "),
        (Some(cell), Kind::Timestamp) => {
            let minutes =
                if cell.rfind(['+', '-']).is_some_and(|at| at > 10 && at + 3 == cell.len()) { ":00" } else { "" };
            format!("\"{}{minutes}\"", cell.replacen(' ', "T", 1)).replace("+00:00", "Z")
        }
        (cell, _) => serde_json::to_string(&cell)?,
    })
}

impl<W: Write> Sink for RowWriter<W> {
    fn nests_json(&self) -> bool {
        matches!(self.format, Format::Json | Format::Ndjson)
    }

    fn start(&mut self, fields: Vec<Field>) -> Result<()> {
        let names = fields.iter().map(|field| field.name.as_str());
        match self.format {
            Format::Csv => writeln!(self.out, "{}", names.map(csv_cell).collect::<Vec<_>>().join(","))?,
            Format::Markdown => {
                writeln!(self.out, "| {} |", names.map(text::markdown).collect::<Vec<_>>().join(" | "))?;
                writeln!(self.out, "|{}", " --- |".repeat(fields.len()))?;
            }
            _ => {}
        }
        self.fields = fields;
        Ok(())
    }

    fn row(&mut self, cells: &[Option<&str>]) -> Result<()> {
        let texts = cells.iter().map(|cell| cell.unwrap_or_default());
        match self.format {
            Format::Table => self.held.push(texts.map(String::from).collect()),
            Format::Csv => writeln!(self.out, "{}", texts.map(csv_cell).collect::<Vec<_>>().join(","))?,
            Format::Markdown => {
                writeln!(self.out, "| {} |", texts.map(text::markdown).collect::<Vec<_>>().join(" | "))?
            }
            Format::Json | Format::Ndjson => {
                let pairs = self.fields.iter().zip(cells).map(|(field, cell)| {
                    Ok(format!("{}:{}", serde_json::to_string(&field.name)?, json_cell(*cell, field.kind)?))
                });
                let object = pairs.collect::<Result<Vec<_>>>()?.join(",");
                match self.format {
                    Format::Json => write!(self.out, "{}\n{{{object}}}", if self.rows == 0 { "[" } else { "," })?,
                    _ => writeln!(self.out, "{{{object}}}")?,
                }
            }
        }
        self.rows += 1;
        Ok(())
    }
}
