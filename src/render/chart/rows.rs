//! Horizontal bars, for many names or long ones. Series that are not stacked get a panel each, on one scale.

use super::columns::{segments, tip};
use super::font::{HEADING, LABEL, SMALL};
use super::palette::{self, BASELINE, INK, MUTED};
use super::scale::{Scale, extent};
use super::scene::{Align, Area, NAMES_SHARE, ROW_HEIGHT, Scene};
use crate::analysis::chart::pivot::{Pivot, Slots, is_tail};
use crate::analysis::chart::{Chart, Hue, Plot};

/// What a row gains in height when its name stands above its bar.
const NAME_LINE: f64 = 13.0;

/// Whether the slots read better as rows than side by side in this width.
pub(super) fn suit(chart: &Chart, table: &Pivot, width: f64) -> bool {
    let Slots::Names(names) = &table.slots else { return false };
    let band = (width - 70.0) / names.len() as f64;
    chart.slot_colors.is_some()
        || names.len() > 8
        || names.iter().any(|name| is_tail(name))
        || SMALL.widest(names) + 10.0 > band.min(280.0)
}

/// The height that the rows take if nothing fixes the picture's.
pub(super) fn height(chart: &Chart, table: &Pivot, width: f64) -> f64 {
    let names = table.slots.names();
    let name_line = if fit_beside(&names, width) { 0.0 } else { NAME_LINE };
    names.len() as f64 * (ROW_HEIGHT + name_line) + heading_height(chart, table)
}

fn fit_beside(names: &[String], width: f64) -> bool {
    LABEL.widest(names) <= width * NAMES_SHARE
}

fn heading_height(chart: &Chart, table: &Pivot) -> f64 {
    if matches!(chart.plot, Plot::Bars(_)) && !table.series[0].name.is_empty() { 20.0 } else { 0.0 }
}

pub(super) fn draw(scene: &mut Scene, chart: &Chart, table: &Pivot, area: Area) {
    let names = table.slots.names();
    let count = names.len();
    let is_stacked = matches!(chart.plot, Plot::Stacks(_));
    let top = area.top + heading_height(chart, table);
    let body = Area { top, bottom: area.bottom.min(top + 44.0 * count as f64), ..area };
    let pitch = body.height() / count as f64;
    let are_names_above = !fit_beside(&names, body.width()) && pitch.round() >= ROW_HEIGHT + NAME_LINE;
    let plot = if are_names_above { body } else { scene.row_names(body, &names) };
    for (at, name) in names.iter().enumerate() {
        let row = body.row(at, count);
        scene.tip(row, tip(chart, table, at, name), Some(name.clone()));
        if are_names_above {
            scene.text(LABEL.shorten(name, row.width()), (row.left, row.top + 9.0), Align::Left, LABEL, INK);
        }
    }

    let ends = (0..count).flat_map(|slot| segments(table, slot, is_stacked)).map(|(_, _, end)| end);
    let (low, high) = extent(ends.chain([0.0]));
    let scale = Scale::bare(low, high);
    let panels = if is_stacked { 1 } else { table.series.len() };
    let value = |panel: usize, slot| if is_stacked { table.total(slot) } else { table.series[panel].values[slot] };
    let all_values = (0..panels).flat_map(|panel| (0..count).filter_map(move |slot| value(panel, slot)));
    let value_room = SMALL.widest(all_values.map(|value| chart.unit.value(value))) + 12.0;
    let has_values = value_room + 10.0 <= plot.width() / panels as f64 && pitch > SMALL.size;

    for panel in 0..panels {
        let column = plot.column(panel, panels);
        let x = |value| scale.place(value, column.left, column.right - if has_values { value_room } else { 4.0 });
        if top > area.top {
            // The last heading may reach into the margin.
            let room = column.width() + if panel + 1 == panels { 10.0 } else { -4.0 };
            let heading = HEADING.shorten(&table.series[panel].name, room);
            scene.text(heading, (column.left, area.top + 8.0), Align::Left, HEADING, INK);
        }
        for slot in 0..count {
            let row = column.row(slot, count);
            let (y, half) =
                if are_names_above { (row.top + 25.0, 7.0) } else { (row.middle().1, (pitch * 0.34).min(13.0)) };
            let mut right = x(0.0);
            let own = segments(table, slot, is_stacked).into_iter().filter(|(which, ..)| is_stacked || *which == panel);
            for (which, start, end) in own.filter(|(_, start, end)| start != end) {
                let of_agent = chart.slot_colors.as_ref().filter(|_| !is_stacked || table.series[0].name.is_empty());
                let plain = if is_tail(&names[slot]) && !is_stacked { Hue::Grey } else { chart.colors[which] };
                let color = palette::color(of_agent.map_or(plain, |colors| colors[slot]));
                scene.block(Area::between((x(start), y - half), (x(end), y + half)), color);
                right = right.max(x(end));
            }
            if has_values {
                let (text, color) = value(panel, slot).map_or(("–".into(), MUTED), |v| (chart.unit.value(v), INK));
                scene.text(text, (right + 6.0, y), Align::Left, SMALL, color);
            }
        }
        // The line would cross names that stand above their bars.
        if !are_names_above {
            scene.rule((x(0.0) - 1.0, body.top), (x(0.0) - 1.0, body.bottom), BASELINE);
        }
    }
}
