//! A report's charts, drawn for a wide and a narrow page.

use anyhow::Result;
use serde::Serialize;

use crate::analysis::chart::{Chart, Flame, Hue, NamedChart, Part, Plot, Size};
use crate::analysis::tables::ReportTable;
use crate::base::queries;
use crate::base::text::grouped;
use crate::render::address::Address;
use crate::render::chart::css_color;

/// A page names this many items of a part.
const MOST_ITEMS: usize = 3;

/// A named chart, ready for a report.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct DrawnChart {
    pub(super) name: String,
    pub(super) title: String,
    /// The query, ready to paste into `retrolog sql`.
    pub(super) sql: String,
    /// 720 units wide, and as high as its content needs. Its names and days link to their views.
    svg: String,
    /// The same chart laid out 360 units wide, for a page to show instead on a phone.
    narrow_svg: String,
    /// The wide one without links, for a file of its own.
    #[serde(skip)]
    pub(super) exported_svg: String,
    /// A chart that splits one total, as values from which a page can set it as text.
    split: Option<Split>,
    /// A text alternative that states the main numbers.
    pub(super) description: String,
    /// Where the page shows it; `None` for a chart with nothing to say.
    pub(super) section: Option<&'static str>,
}

#[derive(Clone, Debug, Serialize)]
struct Split {
    total: String,
    units: Option<String>,
    notes: Vec<String>,
    parts: Vec<SplitPart>,
}

#[derive(Clone, Debug, Serialize)]
struct SplitPart {
    #[serde(flatten)]
    entry: Entry,
    share: String,
    width_pct: f64,
    color: String,
    /// The largest ones, and then one entry for all others.
    items: Vec<Entry>,
}

#[derive(Clone, Debug, Serialize)]
struct Entry {
    name: String,
    value: String,
    link: Address,
}

impl DrawnChart {
    /// `tables` are those of the same page.
    pub(crate) fn of(
        NamedChart { name, sql, chart }: &NamedChart,
        tables: &[ReportTable],
        is_fleet: bool,
    ) -> Result<Self> {
        let rival = tables.iter().find(|table| queries::field(sql, "gives way to") == Some(table.name));
        let is_shown = chart.plot.has_several_marks()
            && (is_fleet || queries::field(sql, "for") != Some("fleets"))
            && !rival.is_some_and(|table| repeats(table, chart));
        let opens = queries::field(sql, "opens");
        let exported_svg = chart.svg(Size::Wide)?;
        Ok(Self {
            name: (*name).to_owned(),
            title: chart.title.clone(),
            sql: queries::body(sql),
            svg: if opens.is_some() { chart.linked_svg(Size::Wide, opens)? } else { exported_svg.clone() },
            narrow_svg: chart.linked_svg(Size::Narrow, opens)?,
            exported_svg,
            split: match (&chart.plot, opens.and_then(|terms| terms.split_once(", "))) {
                (Plot::Flame(flame), Some(keys)) => Some(Split::of(chart, flame, keys, tables)),
                _ => None,
            },
            description: chart.description.clone(),
            section: queries::field(sql, "section").filter(|_| is_shown),
        })
    }
}

/// Whether a table has most of the money that a chart shows.
fn repeats(table: &ReportTable, chart: &Chart) -> bool {
    let in_table: f64 = table.rows.iter().filter_map(|row| row.get("api_equivalent_usd")?.as_f64()).sum();
    chart.plot.table().is_some_and(|drawn| 2.0 * in_table >= drawn.values().sum())
}

impl Split {
    /// `keys` are the terms of the page's addresses for a part and for an item.
    fn of(chart: &Chart, flame: &Flame, (part_key, item_key): (&str, &str), tables: &[ReportTable]) -> Self {
        let listed = Vec::from_iter(tables.iter().filter_map(|table| Address::of_terms(table.all?)));
        let entry = |name: String, value, link| Entry { name, value: chart.unit.value(value), link };
        let part = |(part, hue): (&Part, &Hue)| {
            let link = Address::of_chart_name(part_key, &part.name);
            // A table may have the same items, with more about each.
            let (named, rest) = flame.largest_items(part, if listed.contains(&link) { 0 } else { MOST_ITEMS });
            let items =
                named.iter().map(|(name, value)| entry(name.clone(), *value, link.clone().with(item_key, name)));
            let others = (part.items.len() - named.len()) as u64;
            let other = || entry(format!("other ({})", grouped(others)), rest, link.clone().with("list", item_key));
            SplitPart {
                items: items.chain((others > 0 && !named.is_empty()).then(other)).collect(),
                entry: entry(part.name.clone(), part.value, link),
                share: flame.share(part.value),
                width_pct: (1e4 * part.value / flame.total()).round() / 100.0,
                color: css_color(*hue),
            }
        };
        Self {
            total: chart.unit.value(flame.total()),
            units: chart.subtitle.first().cloned(),
            notes: chart.notes.clone(),
            parts: flame.parts.iter().zip(&chart.colors).map(part).collect(),
        }
    }
}
