//! Packs the rows behind a page into the JSON that its script reads. `reports/templates/drill/data.js` unpacks it.
//!
//! A table is stored by column, as whole numbers. Text is a place in one list of texts, and a time counts from `epoch_s`.
//! A value that repeats is written once, with its count.

use std::collections::HashMap;

use anyhow::Result;
use polars::prelude::{Column, DataType};
use serde::Serialize;

use super::chart::css_color;
use crate::analysis::chart::LEDGER_HUES;
use crate::analysis::drill::DrillTable;
use crate::base::text::printable;
use crate::settings::Settings;

/// How many units make a dollar and a second. Sums of many rows are then still right to the cent.
const UNITS: [(&str, f64); 2] = [("_usd", 1e8), ("_s", 1e3)];

#[derive(Serialize)]
struct Packed {
    zone: String,
    epoch_s: i64,
    colors: Vec<(&'static str, String)>,
    tables: Vec<Table>,
    texts: Vec<String>,
}

#[derive(Serialize)]
struct Table {
    name: &'static str,
    length: usize,
    columns: Vec<PackedColumn>,
}

#[derive(Serialize)]
struct PackedColumn {
    name: String,
    kind: Kind,
    units: f64,
    runs: Vec<Run>,
}

#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
enum Kind {
    Text,
    Time,
    Number,
}

#[derive(Debug, PartialEq, Serialize)]
#[serde(untagged)]
enum Run {
    One(Option<i64>),
    Repeated(Option<i64>, usize),
}

/// The JSON, fit to stand inside a `script` element.
pub(crate) fn pack(tables: &[DrillTable], settings: &Settings) -> Result<String> {
    let epoch_s = settings.window.since.unwrap_or(settings.clock.now).timestamp();
    let mut texts = Texts::default();
    let mut packed = Vec::new();
    for DrillTable { name, rows } in tables {
        let columns = rows.columns().iter().map(|column| pack_column(column, epoch_s, &mut texts));
        packed.push(Table { name, length: rows.height(), columns: columns.collect::<Result<_>>()? });
    }
    let json = serde_json::to_string(&Packed {
        zone: settings.clock.tz.name().into(),
        epoch_s,
        colors: LEDGER_HUES.iter().map(|(name, hue)| (*name, css_color(*hue))).collect(),
        tables: packed,
        texts: texts.in_order.iter().map(|text| printable(&settings.places.abbreviate(text)).into_owned()).collect(),
    })?;
    Ok(json.replace('<', "\\u003c"))
}

#[derive(Default)]
struct Texts<'a> {
    places: HashMap<&'a str, i64>,
    in_order: Vec<&'a str>,
}

impl<'a> Texts<'a> {
    fn place_of(&mut self, text: &'a str) -> i64 {
        *self.places.entry(text).or_insert_with(|| {
            self.in_order.push(text);
            self.in_order.len() as i64 - 1
        })
    }
}

fn pack_column<'a>(column: &'a Column, epoch_s: i64, texts: &mut Texts<'a>) -> Result<PackedColumn> {
    let name = column.name().to_string();
    let units = UNITS.iter().find(|(end, _)| name.ends_with(end)).map_or(1.0, |(_, units)| *units);
    let (kind, values): (_, Vec<Option<i64>>) = match column.dtype() {
        DataType::String => (Kind::Text, column.str()?.iter().map(|text| Some(texts.place_of(text?))).collect()),
        DataType::Datetime(..) => {
            let micros = column.cast(&DataType::Int64)?;
            (Kind::Time, micros.i64()?.iter().map(|micros| Some(micros?.div_euclid(1_000_000) - epoch_s)).collect())
        }
        _ => {
            let numbers = column.cast(&DataType::Float64)?;
            (Kind::Number, numbers.f64()?.iter().map(|number| Some((number? * units).round() as i64)).collect())
        }
    };
    Ok(PackedColumn { name, kind, units, runs: runs(&values) })
}

fn runs(values: &[Option<i64>]) -> Vec<Run> {
    let run =
        |same: &[Option<i64>]| if same.len() == 1 { Run::One(same[0]) } else { Run::Repeated(same[0], same.len()) };
    values.chunk_by(PartialEq::eq).map(run).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_that_repeats_is_written_once() {
        let values = [Some(7), Some(7), Some(7), Some(0), None, None];
        assert_eq!(serde_json::to_string(&runs(&values)).unwrap(), "[[7,3],0,[null,2]]");
    }
}
