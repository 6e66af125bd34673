//! One total, a band that splits it, and a row for each part with its figure and its largest items.

use super::font::{HEADING, LABEL, SMALL, TITLE};
use super::palette::{self, INK, MUTED};
use super::scene::{Align, Area, Scene};
use crate::analysis::chart::{Chart, Flame, Part};

const TOTAL: f64 = 28.0;
const BAND: f64 = 28.0;
const SPACE: f64 = 10.0;
const ROW: f64 = 22.0;
const ITEM_ROW: f64 = 16.0;
const SWATCH: f64 = 18.0;
/// The room for a row's figure and share.
const FIGURES: f64 = 124.0;
const MOST_NAMED: usize = 3;

/// The lines that name a part's largest items, and what the others come to.
fn item_lines(chart: &Chart, flame: &Flame, part: &Part, width: f64, most_lines: usize) -> Vec<String> {
    let room = width - SWATCH;
    let lines = |most| {
        let (named, rest) = flame.largest_items(part, most);
        let name_room = if most == 1 && most_lines == 1 { room - 190.0 } else { room - 70.0 };
        let named = named
            .iter()
            .map(|(name, value)| format!("{} {}", SMALL.shorten(name, name_room), chart.unit.value(*value)));
        let mut pieces = Vec::from_iter(named);
        pieces.extend((rest > 0.0 && !pieces.is_empty()).then(|| format!("other {}", chart.unit.value(rest))));
        SMALL.wrap(pieces.iter().map(String::as_str), " · ", room, usize::MAX)
    };
    (1..=MOST_NAMED).rev().map(lines).find(|lines| lines.len() <= most_lines).unwrap_or_default()
}

fn height_with(chart: &Chart, flame: &Flame, width: f64, most_lines: usize) -> f64 {
    let lines: usize = flame.parts.iter().map(|part| item_lines(chart, flame, part, width, most_lines).len()).sum();
    TOTAL + BAND + SPACE + flame.parts.len() as f64 * ROW + lines as f64 * ITEM_ROW
}

pub(super) fn height(chart: &Chart, flame: &Flame, width: f64) -> f64 {
    height_with(chart, flame, width, 2)
}

pub(super) fn draw(scene: &mut Scene, chart: &Chart, flame: &Flame, area: Area) {
    let fits = |most_lines: &usize| height_with(chart, flame, area.width(), *most_lines) <= area.height() + 0.5;
    let most_lines = [2, 1].into_iter().find(fits).unwrap_or(0);
    // In a picture of a fixed size, the band and the rows share the room that is left, and the band gives way first.
    let spare = area.height() - height_with(chart, flame, area.width(), most_lines);
    let band = (BAND + if spare < 0.0 { spare } else { spare / 3.0 }).clamp(12.0, 2.0 * BAND);
    let gap = ((spare - band + BAND) / flame.parts.len() as f64).clamp(0.0, ROW);

    let total = format!("{} in all", chart.unit.value(flame.total()));
    scene.text(total, (area.left, area.top + 10.0), Align::Left, TITLE, INK);
    let (mut left, top) = (area.left, area.top + TOTAL);
    let mut y = top + band + SPACE;
    for (part, color) in flame.parts.iter().zip(palette::of_series(chart)) {
        let (amount, share) = (chart.unit.value(part.value), flame.share(part.value));
        let cell = Area { left, right: left + area.width() * part.value / flame.total(), top, bottom: top + band };
        scene.block(Area { right: (cell.right - 1.0).max(cell.left), ..cell }, color);
        scene.tip(cell, format!("{}: {amount}, {share}", part.name), None);
        let captions = [format!("{} {share}", part.name), share.clone()];
        if let Some(caption) = captions.into_iter().find(|caption| HEADING.width(caption) + 8.0 <= cell.width()) {
            scene.text(caption, cell.middle(), Align::Center, HEADING, palette::text_on(color));
        }
        left = cell.right;

        y += gap;
        if y + ROW <= area.bottom + 0.5 {
            let middle = y + ROW / 2.0;
            scene.block(Area::between((area.left, middle - 5.0), (area.left + 11.0, middle + 6.0)), color);
            let name = LABEL.shorten(&part.name, area.width() - SWATCH - FIGURES);
            scene.text(name, (area.left + SWATCH, middle), Align::Left, LABEL, INK);
            scene.text(amount, (area.right - 44.0, middle), Align::Right, LABEL, INK);
            scene.text(share, (area.right, middle), Align::Right, LABEL, MUTED);
        }
        y += ROW;
        for line in item_lines(chart, flame, part, area.width(), most_lines) {
            scene.text(line, (area.left + SWATCH, y + ITEM_ROW / 2.0 - 2.0), Align::Left, SMALL, MUTED);
            y += ITEM_ROW;
        }
    }
}
