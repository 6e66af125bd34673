//! One total as two bands, its parts above their items, and below them a row for each part.

use super::font::{HEADING, LABEL, SMALL};
use super::palette::{self, INK, MUTED, PAPER};
use super::scene::{Align, Area, Mark, Scene};
use crate::analysis::chart::{Chart, Flame};

const BAND: f64 = 28.0;
const ROW: f64 = 20.0;
const ITEM_ROW: f64 = 16.0;
const SWATCH: f64 = 18.0;
/// An item narrower than this is drawn with the rest of its part.
const NARROWEST: f64 = 2.5;
const MOST_NAMED: usize = 4;
/// The items of a smaller part are not worth a line.
const LEAST_SHARE: f64 = 0.05;

fn bands(flame: &Flame) -> f64 {
    if flame.parts.iter().any(|part| !part.items.is_empty()) { 2.0 } else { 1.0 }
}

/// The lines that name each part's largest items.
fn item_lines(chart: &Chart, flame: &Flame, width: f64) -> Vec<Vec<String>> {
    let (room, total) = (width - SWATCH, flame.total());
    let lines = flame.parts.iter().map(|part| {
        let named = part
            .items
            .iter()
            .take(MOST_NAMED)
            .filter(|(_, value)| *value >= total / 200.0 && part.value >= total * LEAST_SHARE);
        let mut named: Vec<String> = named
            .map(|(name, value)| format!("{} {}", SMALL.shorten(name, room - 70.0), chart.unit.value(*value)))
            .collect();
        let wrap = |named: &[String]| SMALL.wrap(named.iter().map(String::as_str), " · ", room, usize::MAX);
        while wrap(&named).len() > 2 {
            named.pop();
        }
        wrap(&named)
    });
    lines.collect()
}

pub(super) fn height(chart: &Chart, flame: &Flame, width: f64) -> f64 {
    let lines: usize = item_lines(chart, flame, width).iter().map(Vec::len).sum();
    bands(flame) * BAND + 12.0 + flame.parts.len() as f64 * ROW + lines as f64 * ITEM_ROW
}

pub(super) fn draw(scene: &mut Scene, chart: &Chart, flame: &Flame, area: Area) {
    let mut lines = item_lines(chart, flame, area.width());
    if height(chart, flame, area.width()) > area.height() + 0.5 {
        lines.iter_mut().for_each(Vec::clear);
    }
    // In a picture of a fixed size, the bands take the room that the rows leave.
    let rows = flame.parts.len() as f64 * ROW + lines.iter().map(Vec::len).sum::<usize>() as f64 * ITEM_ROW;
    let band = ((area.height() - rows - 12.0) / bands(flame)).clamp(12.0, 3.0 * BAND);
    let width_of = |value: f64| area.width() * value / flame.total();
    let (mut left, mut y) = (area.left, area.top + bands(flame) * band + 12.0);

    for ((part, color), lines) in flame.parts.iter().zip(palette::of_series(chart)).zip(lines) {
        let cell = Area { left, right: left + width_of(part.value), top: area.top, bottom: area.top + band };
        let amount = format!("{}, {}", chart.unit.value(part.value), flame.share(part.value));
        scene.block(apart(cell), color);
        scene.tips.push((cell, format!("{}: {amount}", part.name)));
        let captions =
            [format!("{} {}", part.name, flame.share(part.value)), part.name.clone(), flame.share(part.value)];
        if let Some(caption) = captions.into_iter().find(|caption| HEADING.width(caption) + 8.0 <= cell.width()) {
            scene.text(caption, cell.middle(), Align::Center, HEADING, palette::text_on(color));
        }
        if !part.items.is_empty() {
            let below = Area { top: cell.bottom, bottom: cell.bottom + band, ..cell };
            scene.marks.push(Mark::Block { area: apart(below), color, opacity: 0.35 });
            let mut item_left = left;
            for (name, value) in part.items.iter().take_while(|(_, value)| width_of(*value) >= NARROWEST) {
                let item = Area { left: item_left, right: item_left + width_of(*value), ..below };
                scene.rule((item.right - 1.0, item.top), (item.right - 1.0, item.bottom), PAPER);
                scene.tips.push((item, format!("{name}: {}", chart.unit.value(*value))));
                if SMALL.width(name) + 8.0 <= item.width() {
                    scene.text(name, item.middle(), Align::Center, SMALL, INK);
                }
                item_left = item.right;
            }
        }
        left = cell.right;

        if y + ROW <= area.bottom + 0.5 {
            let middle = y + ROW / 2.0;
            scene.block(Area::between((area.left, middle - 5.0), (area.left + 11.0, middle + 6.0)), color);
            let name = LABEL.shorten(&part.name, area.width() - SWATCH - 124.0);
            scene.text(name, (area.left + SWATCH, middle), Align::Left, LABEL, INK);
            scene.text(chart.unit.value(part.value), (area.right - 44.0, middle), Align::Right, LABEL, INK);
            scene.text(flame.share(part.value), (area.right, middle), Align::Right, LABEL, MUTED);
        }
        y += ROW;
        for line in lines {
            scene.text(line, (area.left + SWATCH, y + ITEM_ROW / 2.0 - 1.0), Align::Left, SMALL, MUTED);
            y += ITEM_ROW;
        }
    }
}

/// Leaves a hairline between neighbours.
fn apart(area: Area) -> Area {
    Area { right: (area.right - 1.0).max(area.left), bottom: area.bottom - 1.0, ..area }
}
