//! Slots side by side: upright bars, stacks and lines.

use super::font::SMALL;
use super::palette::{self, INK};
use super::scale::{Scale, slot_labels};
use super::scene::{AXIS_HEIGHT, Align, Area, Scene};
use crate::analysis::chart::pivot::{Pivot, Slots, Step};
use crate::analysis::chart::{Chart, Plot};

/// Where each known value of a slot begins and ends, by series. Negative values stack downwards.
pub(super) fn segments(table: &Pivot, slot: usize, is_stacked: bool) -> Vec<(usize, f64, f64)> {
    let (mut below, mut above) = (0.0, 0.0);
    let known = table.series.iter().enumerate().filter_map(|(which, series)| Some((which, series.values[slot]?)));
    let segment = |(which, value): (usize, f64)| {
        let end = if value < 0.0 { &mut below } else { &mut above };
        let start = if is_stacked { *end } else { 0.0 };
        *end = start + value;
        (which, start, *end)
    };
    known.map(segment).collect()
}

/// A slot's name and values in words.
pub(super) fn tip(chart: &Chart, table: &Pivot, slot: usize, name: &str) -> String {
    let known = table.series.iter().filter_map(|series| Some((&series.name, series.values[slot]?)));
    let values: Vec<_> = known.map(|(name, value)| format!("{name} {}", chart.unit.value(value))).collect();
    format!("{name}: {}", if values.is_empty() { "no data".into() } else { values.join(", ").trim().to_owned() })
}

pub(super) fn draw(scene: &mut Scene, chart: &Chart, table: &Pivot, area: Area) {
    let names = table.slots.names();
    let count = names.len();
    let is_stacked = matches!(chart.plot, Plot::Stacks(_));
    let area = Area { top: area.top + 14.0, bottom: area.bottom - AXIS_HEIGHT, ..area };
    let ends = (0..count).flat_map(|slot| segments(table, slot, is_stacked)).map(|(_, _, end)| end);
    let scale = Scale::of_numbers(ends.chain([0.0]), chart.unit, area.height() / 34.0);
    let plot = Scene::beside_axis(area, &scale);
    let band = |slot| plot.column(slot, count);

    if matches!(table.slots, Slots::Periods(..)) {
        let slots: Vec<usize> = (0..count).collect();
        let is_gap = |slot: &usize| table.at(*slot).next().is_none();
        for run in slots.chunk_by(|a, b| is_gap(a) == is_gap(b)).filter(|run| is_gap(&run[0])) {
            scene.gap(Area { left: band(run[0]).left, right: band(run[run.len() - 1]).right, ..plot });
        }
    }
    scene.value_axis(plot, &scale);
    let labels = slot_labels(&table.slots, band(0).width()).into_iter().enumerate();
    scene.labels_below(plot.bottom, &labels.map(|(slot, label)| (band(slot).middle().0, label)).collect::<Vec<_>>());
    for (slot, name) in names.iter().enumerate().filter(|_| count <= 100) {
        let subject = match &table.slots {
            Slots::Periods(Step::Day, starts) => Some(starts[slot].date().to_string()),
            Slots::Periods(..) => None,
            Slots::Names(_) | Slots::Sequence(_) => Some(name.clone()),
        };
        let has_work = table.at(slot).any(|value| value != 0.0);
        scene.tip(band(slot), tip(chart, table, slot, name), subject.filter(|_| has_work));
    }

    let y = |value| scale.place(value, plot.bottom, plot.top);
    if matches!(chart.plot, Plot::Lines(_)) {
        for (series, color) in table.series.iter().zip(palette::of_series(chart)) {
            let point = |(slot, value): (usize, &Option<f64>)| Some((band(slot).middle().0, y((*value)?)));
            scene.trace(
                &series.values.iter().enumerate().map(point).collect::<Vec<_>>(),
                color,
                band(0).width() > 16.0,
            );
        }
        return;
    }

    let abreast = if is_stacked { 1 } else { table.series.len() };
    // Seams of less than a pixel would shimmer.
    let share = if band(0).width() < 5.0 { 1.0 } else { 0.74 };
    let group_width = (band(0).width() * share).min(64.0 * abreast as f64);
    let mut values = Vec::new();
    for slot in 0..count {
        let middle = band(slot).middle().0;
        let group = Area { left: middle - group_width / 2.0, right: middle + group_width / 2.0, ..plot };
        let segments = segments(table, slot, is_stacked);
        for &(which, start, end) in &segments {
            let Area { left, right, .. } = if is_stacked { group } else { group.column(which, abreast) };
            if start != end {
                scene.block(Area::between((left, y(start)), (right, y(end))), palette::color(chart.colors[which]));
            }
            if !is_stacked {
                values.push((chart.unit.value(end), ((left + right) / 2.0, y(end.max(0.0)) - 9.0)));
            }
        }
        if let Some(total) = table.total(slot).filter(|_| is_stacked) {
            let top = segments.iter().map(|(_, _, end)| *end).fold(0.0, f64::max);
            values.push((chart.unit.value(total), (middle, y(top) - 9.0)));
        }
    }
    // Some bars with a value and some without would look like a statement.
    let room = if abreast == 1 { band(0).width() } else { group_width / abreast as f64 };
    if SMALL.widest(values.iter().map(|(text, _)| text)) + 3.0 <= room {
        values.into_iter().for_each(|(text, at)| scene.text(text, at, Align::Center, SMALL, INK));
    }
}
