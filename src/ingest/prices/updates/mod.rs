//! The user's `prices.csv`, which `prices --update` writes and which people then edit.
//!
//! A row that cannot be read leaves its model without a price, since any other rate may be the one that it corrects.

mod notation;
mod table;
mod writing;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use self::notation::Notation;
use self::table::{Column, Record, Table};
use super::list::{Card, Origin, Speed};
use super::names::{Names, price_name};
use crate::base::files;
use crate::base::text::{cap, counted, listed, printable};
use crate::settings::Settings;

/// Further faults are only counted.
const MOST_WARNINGS: usize = 5;

pub(crate) fn path(settings: &Settings) -> PathBuf {
    settings.places.data_folder().join("prices.csv")
}

/// Why a row cannot be used.
struct Fault {
    line: usize,
    /// Counted from 0, with the name that it has.
    column: Option<(usize, Column)>,
    cause: String,
}

pub(super) struct Updates {
    path: PathBuf,
    table: Table,
    notation: Notation,
    /// By the index of their record.
    cards: BTreeMap<usize, Card>,
    faults: Vec<Fault>,
    /// Why no row at all can be read, with the file's name.
    failure: Option<String>,
    /// The models that a faulty row may be about.
    pub(super) withheld: BTreeSet<String>,
}

impl Updates {
    /// `names` gives the spelling of the models that are built in.
    pub(super) fn read(settings: &Settings, names: &Names) -> Self {
        let path = path(settings);
        let (text, failure) = match files::read_text(&path) {
            Ok(text) => (text.unwrap_or_default(), None),
            Err(error) => (String::new(), Some(format!("{error:#}"))),
        };
        let mut updates = Self {
            path,
            table: Table::of(&text),
            notation: Notation::default(),
            cards: BTreeMap::new(),
            faults: Vec::new(),
            failure,
            withheld: BTreeSet::new(),
        };
        let rows: Vec<usize> = (0..updates.table.records.len()).filter(|at| updates.is_row(*at)).collect();
        match updates.table_fault(&text, &rows) {
            Some((line, cause)) => {
                updates.failure = Some(format!("{}, line {line}: {}", updates.path.display(), printable(&cause)));
                updates.withheld = possible_models(&text.replace('\0', ""), names).collect();
            }
            None => {
                updates.read_rows(&rows, names);
                updates.check_periods();
            }
        }
        updates
    }

    pub(super) fn cards(&self) -> impl Iterator<Item = &Card> {
        self.cards.values()
    }

    pub(super) fn warnings(&self) -> Vec<String> {
        let path = self.path.display();
        let told = |Fault { line, column, cause }: &Fault| {
            let column = column.map(|(at, column)| format!(", column {} ({})", at + 1, column.name()));
            let (column, cause) = (column.unwrap_or_default(), printable(cause));
            format!(
                "{path}, line {line}{column}: {cause}. Until that is corrected, the model of that row has no price."
            )
        };
        let failure = self.failure.iter().map(|why| match self.withheld.is_empty() {
            true => format!("{why}. Until that is corrected, the built-in prices apply."),
            false => format!("{why}. Until that is corrected, the models in the file have no price."),
        });
        let more = self.faults.len().saturating_sub(MOST_WARNINGS);
        let more = (more > 0).then(|| format!("{path} has {} that cannot be used.", counted(more, "more row")));
        failure.chain(self.faults.iter().take(MOST_WARNINGS).map(told)).chain(more).collect()
    }

    /// A title, a note or a row of units has no speed and hardly a number.
    fn is_row(&self, at: usize) -> bool {
        let record = &self.table.records[at];
        let numbers = || words(&record.text).filter(|word| word.parse().is_ok_and(f64::is_finite)).count();
        let fewest_numbers = if Some(at) < self.table.header { Column::RATES.len() } else { 2 };
        !record.is_comment()
            && (Speed::parse(self.table.cell(record, Column::Speed)).is_some() || numbers() >= fewest_numbers)
    }

    fn table_fault(&self, text: &str, rows: &[usize]) -> Option<(usize, String)> {
        match self.table.header {
            Some(_) => self.table.header_fault(),
            None if text.contains('\0') => Some((1, "it is not UTF-8 text; save it as UTF-8".into())),
            None => {
                let header = Column::all().map(Column::name).collect::<Vec<_>>().join(",");
                Some((self.table.records[*rows.first()?].line, format!("no header is above this row; add {header}")))
            }
        }
    }

    fn read_rows(&mut self, rows: &[usize], names: &Names) {
        let table = &self.table;
        let cells = |columns: &[Column]| -> Vec<&str> {
            rows.iter().flat_map(|at| columns.iter().map(|column| table.cell(&table.records[*at], *column))).collect()
        };
        self.notation = Notation::of(&cells(&Column::RATES), &cells(&Column::DAYS));
        let mut model = "";
        for &at in rows {
            let record = &table.records[at];
            // A spreadsheet saves a merged cell in its first row only, so a row without a model may be the last one's.
            model = Some(table.cell(record, Column::Model)).filter(|cell| !cell.is_empty()).unwrap_or(model);
            match self.card(record, names) {
                Ok(card) => drop(self.cards.insert(at, card)),
                Err(fault) => {
                    self.faults.push(fault);
                    self.withheld.extend(model_named(model, names).into_iter().chain(possible_models(model, names)));
                    // Without a speed in its place, the cells may have slipped, and the model's name with them.
                    if Speed::parse(table.cell(record, Column::Speed)).is_none() {
                        self.withheld.extend(possible_models(&record.text, names));
                    }
                }
            }
        }
    }

    fn card(&self, record: &Record, names: &Names) -> Result<Card, Fault> {
        let (table, notation) = (&self.table, self.notation);
        let surplus = record.cells.iter().skip(table.columns.len()).find(|cell| !cell.is_empty());
        if surplus.is_some_and(|cell| !cell.starts_with('#')) {
            let (cells, columns) = (record.cells.len(), table.columns.len());
            let cause = format!("the row has {cells} cells and the header {columns}; write numbers without commas");
            return Err(Fault { line: record.line, column: None, cause });
        }
        let model = self.value(record, Column::Model, |text| {
            model_named(text, names).ok_or("is not a model's name; write it as `retrolog prices` lists it".into())
        })?;
        let speed = self.value(record, Column::Speed, |text| match table.position(Column::Speed) {
            None => Ok(Speed::Standard),
            Some(_) => Speed::parse(text)
                .ok_or_else(|| format!("is not a speed; write {}", listed(&Speed::ALL.map(Speed::name), "or"))),
        })?;
        let above_prompt_tokens = self.value(record, Column::AbovePromptTokens, notation::tokens)?;
        let mut rates = [0.0; 5];
        for (rate, column) in rates.iter_mut().zip(Column::RATES) {
            *rate = self.value(record, column, |text| notation.rate(text))?;
        }
        let [as_of, valid_from] = Column::DAYS.map(|column| self.value(record, column, |text| notation.day(text)));
        let (as_of, valid_from, origin) = (as_of?, valid_from?, Origin::Update);
        Ok(Card { model, speed, as_of, valid_from, origin, ..Card::with_rates(above_prompt_tokens, rates) })
    }

    fn value<T>(&self, record: &Record, column: Column, read: impl Fn(&str) -> Result<T, String>) -> Result<T, Fault> {
        let text = self.table.cell(record, column);
        read(text).map_err(|why| {
            let cell = if text.is_empty() { "an empty cell".into() } else { format!("\"{}\"", cap(text, 40)) };
            self.fault(record, column, format!("{cell} {why}"))
        })
    }

    fn fault(&self, record: &Record, column: Column, cause: String) -> Fault {
        Fault { line: record.line, column: self.table.position(column).map(|at| (at, column)), cause }
    }

    /// Each call must find exactly one card in its period.
    fn check_periods(&mut self) {
        let mut first_rows = BTreeMap::new();
        for (at, card) in &self.cards {
            first_rows.entry((card.period(), card.above_prompt_tokens)).or_insert(*at);
        }
        for (at, card) in &self.cards {
            let (record, first) = (&self.table.records[*at], first_rows[&(card.period(), card.above_prompt_tokens)]);
            let fault = if self.cards[&first].rates() != card.rates() {
                let line = self.table.records[first].line;
                let cause =
                    format!("line {line} has other rates for the same calls; delete one, or date the newer one");
                self.fault(record, Column::ValidFrom, cause)
            } else if !first_rows.contains_key(&(card.period(), 0)) && !self.withheld.contains(&card.model) {
                let cause = "shorter prompts have no rates in this period; add a row with 0 here".into();
                self.fault(record, Column::AbovePromptTokens, cause)
            } else {
                continue;
            };
            self.faults.push(fault);
            self.withheld.insert(card.model.clone());
        }
        self.faults.sort_by_key(|fault| fault.line);
    }
}

fn is_in_word(c: char) -> bool {
    c.is_alphanumeric() || ".-_:/@[]+".contains(c)
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c| !is_in_word(c)).filter(|word| !word.is_empty())
}

fn model_named(text: &str, names: &Names) -> Option<String> {
    let is_name = text.chars().all(|c| is_in_word(c) || c == ' ');
    is_name.then(|| names.listed(price_name(text))).filter(|model| !model.is_empty())
}

fn possible_models(text: &str, names: &Names) -> impl Iterator<Item = String> {
    words(text).filter(|word| word.contains(char::is_alphabetic)).filter_map(|word| model_named(word, names))
}
