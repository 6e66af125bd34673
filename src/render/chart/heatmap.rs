//! A grid of cells: a column for each slot, a row for each series, stronger for more.

use super::font::SMALL;
use super::palette::{BLUE, Color, GRID, INK, MUTED, ON_COLOR, SHADE, VERMILION};
use super::scale::{extent, slot_labels};
use super::scene::{AXIS_HEIGHT, Align, Area, Mark, Scene};
use crate::analysis::chart::Chart;
use crate::analysis::chart::pivot::{Pivot, Slots};

/// The height of the key above the cells.
pub(super) const KEY_HEIGHT: f64 = 22.0;

const MAX_CELL_WIDTH: f64 = 200.0;

/// Opacity rather than a paler colour, so that the ramp starts at the paper in dark mode too.
fn tint(value: f64, strongest: f64) -> (Color, f64) {
    if value == 0.0 {
        return (SHADE, 1.0);
    }
    let opacity = 0.14 + 0.86 * value.abs() / strongest;
    (if value < 0.0 { VERMILION } else { BLUE }, (opacity * 100.0).round() / 100.0)
}

pub(super) fn draw(scene: &mut Scene, chart: &Chart, table: &Pivot, area: Area) {
    let slots = table.slots.names();
    let names: Vec<_> = table.series.iter().map(|series| series.name.clone()).collect();
    let top = area.top + KEY_HEIGHT;
    let bottom = (area.bottom - AXIS_HEIGHT).min(top + 60.0 * names.len() as f64);
    let grid = scene.row_names(Area { top, bottom, ..area }, &names);
    let grid = Area { right: grid.right.min(grid.left + MAX_CELL_WIDTH * slots.len() as f64), ..grid };
    let (low, high) = extent(table.values().chain([0.0]));
    let strongest = high.max(-low);
    key(scene, chart, Area { right: grid.right.max(260.0), bottom: top - 8.0, ..area }, (low, high));

    let band = grid.column(0, slots.len()).width();
    let pitch = grid.row(0, names.len()).height();
    let widest_value = SMALL.widest(table.values().take(2000).map(|value| chart.unit.value(value)));
    let has_values = (widest_value + 3.0).max(18.0) <= band && pitch > SMALL.size + 2.0;
    let seam = if band.min(pitch) > 16.0 { 2.0 } else { f64::from(u8::from(band.min(pitch) > 5.0)) };
    for (row, series) in table.series.iter().enumerate() {
        for (column, value) in series.values.iter().enumerate() {
            let cell = grid.row(row, names.len()).column(column, slots.len());
            let Some(value) = *value else {
                if seam > 0.0 {
                    scene.marks.push(Mark::Dot { at: cell.middle(), radius: 2.0, color: GRID, opacity: 1.0 });
                }
                continue;
            };
            let cell = Area { right: cell.right - seam, bottom: cell.bottom - seam, ..cell };
            let (color, opacity) = tint(value, strongest);
            scene.marks.push(Mark::Block { area: cell, color, opacity });
            if value == 0.0 {
                continue;
            }
            let text = chart.unit.value(value);
            if has_values {
                scene.text(text, cell.middle(), Align::Center, SMALL, if opacity > 0.78 { ON_COLOR } else { INK });
            } else if seam > 0.0 {
                scene.tip(cell, format!("{}, {}: {text}", series.name, slots[column]), None);
            }
        }
    }
    let must_all_show = matches!(table.slots, Slots::Names(_));
    let labels = slot_labels(&table.slots, band).into_iter().enumerate().map(|(column, label)| {
        let label = if must_all_show { SMALL.shorten(&label, band - 7.0) } else { label };
        (grid.column(column, slots.len()).middle().0 - seam / 2.0, label)
    });
    scene.labels_below(grid.bottom - 2.0, &labels.collect::<Vec<_>>());
}

/// The ramp from the least value to the greatest, at the right of `area`.
fn key(scene: &mut Scene, chart: &Chart, area: Area, (low, high): (f64, f64)) {
    const STEPS: usize = 7;
    let [least, greatest] = [low, high].map(|value| chart.unit.value(value));
    let right = area.right - SMALL.width(&greatest) - 8.0;
    let ramp = Area { left: right - 14.0 * STEPS as f64, right, top: area.top + 2.0, bottom: area.bottom - 2.0 };
    for step in 0..STEPS {
        let (color, opacity) = tint(low + (high - low) * step as f64 / (STEPS - 1) as f64, high.max(-low));
        scene.marks.push(Mark::Block { area: ramp.column(step, STEPS), color, opacity });
    }
    scene.text(least, (ramp.left - 6.0, ramp.middle().1), Align::Right, SMALL, MUTED);
    scene.text(greatest, (ramp.right + 6.0, ramp.middle().1), Align::Left, SMALL, MUTED);
}
