//! Adds cards to the user's file, and keeps its rows, notes, columns and way of writing.

use anyhow::{Context, Result, bail};
use chrono::NaiveDate;

use super::Updates;
use super::table::{Column, Table};
use crate::base::bounds::real_path;
use crate::base::files;
use crate::ingest::prices::list::Card;

impl Updates {
    /// Each period of `newer` replaces the one that begins on the same day.
    pub(in crate::ingest::prices) fn write_with(self, newer: &[Card]) -> Result<()> {
        if let Some(why) = &self.failure {
            bail!("{why}. Correct that or remove the file, and update again");
        }
        let path = real_path(&self.path);
        let bytes = files::read_bytes(&path)?.unwrap_or_default();
        let old = files::decode_exactly(&bytes).with_context(|| format!("cannot add to {}", self.path.display()))?;
        let mut text = self.text_with(newer)?;
        if old.contains("\r\n") {
            text = text.replace('\n', "\r\n");
        }
        if old.starts_with('\u{feff}') {
            text.insert(0, '\u{feff}');
        }
        files::write_atomically(&path, &files::encode_like(&bytes, &text))
    }

    fn text_with(mut self, newer: &[Card]) -> Result<String> {
        let header = self.complete_header()?;
        let Self { table, cards, notation, .. } = &self;
        let mut added: Vec<&Card> = newer.iter().collect();
        let mut text = String::new();
        for (at, record) in table.records.iter().enumerate() {
            let Some(card) = cards.get(&at) else {
                text += header.as_ref().filter(|_| record.is_header()).unwrap_or(&record.text);
                continue;
            };
            let is_same = |new: &&Card| {
                (new.period(), new.above_prompt_tokens, new.rates())
                    == (card.period(), card.above_prompt_tokens, card.rates())
            };
            let same = newer.iter().find(is_same);
            if same.is_none() && newer.iter().any(|new| new.period() == card.period()) {
                text.extend(record.text.split_inclusive('\n').flat_map(|line| ["# ", line]));
                continue;
            }
            added.retain(|new| !is_same(new));
            // Every day is written year first, since the cells that showed the order of day and month may be gone.
            let mut cells = record.cells.clone();
            set_days(table, &mut cells, same.unwrap_or(card));
            if table.cell(record, Column::Speed).is_empty() {
                set(table, &mut cells, Column::Speed, card.speed.name().into());
            }
            text += &if cells == record.cells { record.text.clone() } else { table.row_text(&cells)? };
        }
        if !text.is_empty() && !text.ends_with('\n') {
            text.push('\n');
        }
        text.extend(header.filter(|_| table.header.is_none()));
        for card in added {
            let mut cells = vec![String::new(); table.columns.len()];
            set(table, &mut cells, Column::Model, card.model.clone());
            set(table, &mut cells, Column::Speed, card.speed.name().into());
            set(table, &mut cells, Column::AbovePromptTokens, card.above_prompt_tokens.to_string());
            for (column, rate) in Column::RATES.into_iter().zip(card.rates()) {
                set(table, &mut cells, column, notation.rate_text(rate));
            }
            set_days(table, &mut cells, card);
            text += &table.row_text(&cells)?;
        }
        Ok(text)
    }

    /// Puts the columns that the file lacks after its last cell. Gives the header's new text, if it lacked any.
    fn complete_header(&mut self) -> Result<Option<String>> {
        let table = &mut self.table;
        let missing: Vec<Column> = Column::all().filter(|column| table.position(*column).is_none()).collect();
        if missing.is_empty() {
            return Ok(None);
        }
        let mut titles = table.header.map(|at| table.records[at].cells.clone()).unwrap_or_default();
        let width = self.cards.keys().map(|at| table.records[*at].cells.len()).fold(titles.len(), usize::max);
        titles.resize(width, String::new());
        table.columns.resize(width, None);
        titles.extend(missing.iter().map(|column| column.name().to_owned()));
        table.columns.extend(missing.into_iter().map(Some));
        table.row_text(&titles).map(Some)
    }
}

fn set(table: &Table, cells: &mut Vec<String>, column: Column, text: String) {
    let Some(at) = table.position(column).filter(|at| *at < cells.len() || !text.is_empty()) else { return };
    cells.resize(cells.len().max(at + 1), String::new());
    cells[at] = text;
}

fn set_days(table: &Table, cells: &mut Vec<String>, card: &Card) {
    for (column, day) in Column::DAYS.into_iter().zip([card.as_of, card.valid_from]) {
        set(table, cells, column, day.as_ref().map(NaiveDate::to_string).unwrap_or_default());
    }
}
