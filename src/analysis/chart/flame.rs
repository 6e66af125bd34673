//! Splits one total into parts, and each part into items.

use anyhow::{Result, bail, ensure};
use polars::prelude::{DataFrame, DataType, IntoLazy, SortMultipleOptions, col, df};

use super::pivot::{Columns, Values};

/// The items of a smaller part are not worth a line.
const LEAST_SHARE: f64 = 0.05;

/// A total, split without remainder. The largest part comes first, and so does a part's largest item.
#[derive(Clone, Debug)]
pub(crate) struct Flame {
    pub(crate) parts: Vec<Part>,
}

#[derive(Clone, Debug)]
pub(crate) struct Part {
    pub(crate) name: String,
    pub(crate) value: f64,
    /// What of the value has a name of its own. The rest has none.
    pub(crate) items: Vec<(String, f64)>,
}

impl Flame {
    /// Reads rows of a part, perhaps an item, and a value. `name_item` may give several items one name.
    pub(super) fn of(
        frame: &DataFrame,
        columns: &Columns,
        name_item: &dyn Fn(&str) -> String,
        most_parts: usize,
    ) -> Result<Self> {
        let Values::Numbers(values) = &columns.value else {
            bail!("the last column, {}, is the value and must be a number", columns.value_name);
        };
        ensure!(
            values.iter().flatten().all(|value| *value >= 0.0),
            "a flame chart splits a total, so no value may be negative"
        );
        let items: Vec<Option<String>> = match frame.columns() {
            [_, items, _] => items.cast(&DataType::String)?.str()?.iter().map(|item| item.map(name_item)).collect(),
            _ => vec![None; values.len()],
        };
        let order = SortMultipleOptions::new().with_order_descending_multi([true, false, true, false]);
        let summed = df!("part" => columns.x.labels(), "item" => items, "value" => values)?
            .lazy()
            .filter(col("value").gt(0.0))
            .group_by([col("part"), col("item")])
            .agg([col("value").sum()])
            .sort_by_exprs([col("value").sum().over([col("part")])?, col("part"), col("value"), col("item")], order)
            .collect()?;

        let mut parts: Vec<Part> = Vec::new();
        let names = summed.column("part")?.str()?.iter().flatten().zip(summed.column("item")?.str()?.iter());
        for ((name, item), value) in names.zip(summed.column("value")?.f64()?.iter().flatten()) {
            let part = match parts.last_mut() {
                Some(part) if part.name == name => part,
                _ => parts.push_mut(Part { name: name.to_owned(), value: 0.0, items: Vec::new() }),
            };
            part.value += value;
            part.items.extend(item.map(|item| (item.to_owned(), value)));
        }
        if parts.len() > most_parts.max(2) {
            let items: Vec<_> = parts.drain(most_parts.max(2) - 1..).map(|part| (part.name, part.value)).collect();
            parts.push(Part {
                name: format!("other ({})", items.len()),
                value: items.iter().map(|(_, value)| value).sum(),
                items,
            });
        }
        Ok(Self { parts })
    }

    pub(crate) fn total(&self) -> f64 {
        self.parts.iter().map(|part| part.value).sum()
    }

    /// The items of a part that are worth naming, and what the others come to.
    pub(crate) fn largest_items<'a>(&self, part: &'a Part, most: usize) -> (&'a [(String, f64)], f64) {
        let total = self.total();
        let is_large = |(_, value): &&(String, f64)| *value >= total / 200.0 && part.value >= total * LEAST_SHARE;
        let count = part.items.iter().take(most).take_while(is_large).count();
        // A lone item that is all of its part, bar the rounding, would repeat its figure.
        let is_whole_part = count == 1 && part.items[0].1 >= 0.995 * part.value;
        let named = &part.items[..if is_whole_part { 0 } else { count }];
        (named, part.items[named.len()..].iter().map(|(_, value)| value).sum())
    }

    /// A part's share, as people read it.
    pub(crate) fn share(&self, value: f64) -> String {
        match 100.0 * value / self.total() {
            ..0.5 => "<1%".into(),
            percent => format!("{percent:.0}%"),
        }
    }
}
