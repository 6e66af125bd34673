//! Puts a chart into words: its notes, and a text alternative with its main numbers.

use super::pivot::{Axis, Combine, Pivot, Points, Slots, Track, is_tail, wall_clock};
use super::{Chart, Plot, Spec};
use crate::base::text::{cap, counted};
use crate::base::units::Unit;

/// How many slots or lanes a sentence names.
const MOST_NAMED: usize = 6;

/// A name from a log can be of any length, and must not drown the numbers.
const MAX_NAME_CHARS: usize = 60;

/// What was done to the rows that the picture alone would not tell.
pub(super) fn notes(plot: &Plot, spec: &Spec) -> Vec<String> {
    let Some(table) = plot.table() else { return Vec::new() };
    let mut notes = Vec::new();
    if table.has_combined && (spec.combine == Combine::Highest || !spec.is_named()) {
        let how = if spec.combine == Combine::Sum { "sum" } else { "highest" };
        notes.push(format!("Where rows are merged, their {how} is shown."));
    }
    if let Slots::Periods(step, _) = table.slots {
        notes.extend(match table.partial_ends {
            [false, false] => None,
            [true, false] => Some(format!("The first {} is partial.", step.noun())),
            [false, true] => Some(format!("The last {} is partial.", step.noun())),
            [true, true] => Some(format!("The first and the last {} are partial.", step.noun())),
        });
    }
    notes
}

pub(super) fn describe(chart: &Chart, combine: Combine) -> String {
    let mut sentences = vec![chart.title.clone(), chart.subtitle.join(", ")];
    match &chart.plot {
        Plot::Empty(words) => sentences.push(words.clone()),
        Plot::Flame(flame) => {
            sentences.push(format!("In all: {}", chart.unit.value(flame.total())));
            sentences.extend(flame.parts.iter().map(|part| {
                let items = ranked(part.items.iter().cloned(), chart.unit);
                let share = format!(
                    "{}: {}, {}",
                    cap(&part.name, MAX_NAME_CHARS),
                    chart.unit.value(part.value),
                    flame.share(part.value)
                );
                if items.is_empty() { share } else { format!("{share}, of which {items}") }
            }));
        }
        Plot::Heatmap(table) => sentences.push(of_cells(table, chart)),
        Plot::Stacks(table) => sentences.extend(of_stacks(table, chart.unit)),
        Plot::Bars(table) | Plot::Lines(table) => sentences.extend(table.series.iter().map(|series| {
            let values = of_values(&table.slots, &series.values, chart.unit, combine);
            if series.name.is_empty() {
                format!("Values: {values}")
            } else {
                format!("{}: {values}", cap(&series.name, MAX_NAME_CHARS))
            }
        })),
        Plot::Dots(plotted) | Plot::Traces(plotted) => sentences.extend(of_points(plotted, chart)),
    }
    sentences.extend(chart.notes.iter().cloned());
    sentences.iter().map(|sentence| format!("{}.", sentence.trim_end_matches('.'))).collect::<Vec<_>>().join(" ")
}

/// Names with their values, the greatest first.
fn ranked(values: impl Iterator<Item = (String, f64)>, unit: Unit) -> String {
    let mut values: Vec<_> = values.collect();
    values.sort_by(|a, b| is_tail(&a.0).cmp(&is_tail(&b.0)).then(b.1.total_cmp(&a.1)));
    let named = values
        .iter()
        .take(MOST_NAMED)
        .map(|(name, value)| format!("{} ({})", cap(name, MAX_NAME_CHARS), unit.value(*value)));
    let more = if values.len() > MOST_NAMED { ", then the rest" } else { "" };
    named.collect::<Vec<_>>().join(", ") + more
}

fn of_values(slots: &Slots, values: &[Option<f64>], unit: Unit, combine: Combine) -> String {
    let known: Vec<_> = slots.names().into_iter().zip(values).filter_map(|(name, v)| Some((name, (*v)?))).collect();
    let shown = |(name, value): &(String, f64)| format!("{} ({})", unit.value(*value), cap(name, MAX_NAME_CHARS));
    let (Some(highest), Some(last)) = (known.iter().rev().max_by(|a, b| a.1.total_cmp(&b.1)), known.last()) else {
        return "no data".into();
    };
    let sum = unit.value(known.iter().map(|(_, value)| value).sum());
    match slots {
        Slots::Names(_) => ranked(known.iter().cloned(), unit),
        _ if values.len() == 1 => shown(last),
        Slots::Sequence(_) => format!("first {}, highest {}, last {}", shown(&known[0]), shown(highest), shown(last)),
        Slots::Periods(step, _) => {
            let total = if combine == Combine::Sum { format!("{sum} in all, ") } else { String::new() };
            let gaps = match values.len() - known.len() {
                0 => String::new(),
                gaps => format!(", no data for {}", counted(gaps, step.noun())),
            };
            format!("{total}highest {}, last {}{gaps}", shown(highest), shown(last))
        }
    }
}

fn of_stacks(table: &Pivot, unit: Unit) -> Vec<String> {
    let totals: Vec<_> = (0..table.slots.names().len()).map(|slot| table.total(slot)).collect();
    let mut sentences = vec![format!("Totals: {}", of_values(&table.slots, &totals, unit, Combine::Sum))];
    if table.series[0].name.is_empty() {
        return sentences;
    }
    // Successive counts of the same things, such as findings, do not add up.
    let is_sequence = matches!(table.slots, Slots::Sequence(_));
    let parts = table.series.iter().map(|series| {
        let counting = series.values.iter().skip(if is_sequence { totals.len() - 1 } else { 0 });
        (series.name.clone(), counting.flatten().sum::<f64>())
    });
    sentences.push(format!("{}: {}", if is_sequence { "The last is made of" } else { "Made of" }, ranked(parts, unit)));
    sentences
}

fn of_cells(table: &Pivot, chart: &Chart) -> String {
    let unit = chart.unit;
    let across = chart.x_caption.as_ref().map_or(String::new(), |caption| format!("{caption} "));
    let slots = table.slots.names();
    let cells = table.series.iter().flat_map(|series| {
        let cell =
            |(slot, value): (&String, &Option<f64>)| Some((format!("{} / {across}{slot}", series.name), (*value)?));
        slots.iter().zip(&series.values).filter_map(cell)
    });
    let is_all_zero = table.values().all(|value| value == 0.0);
    format!("Highest: {}", ranked(cells.filter(|(_, value)| *value != 0.0 || is_all_zero), unit))
}

fn of_points(plotted: &Points, chart: &Chart) -> Vec<String> {
    let (xs, ys): (Vec<f64>, Vec<f64>) = plotted.points().unzip();
    let reach = |axis: &Axis, values: &[f64], unit: Unit| {
        let [low, high] = [f64::min, f64::max].map(|pick| match values.iter().copied().reduce(pick).unwrap_or(0.0) {
            time if *axis == Axis::Time => wall_clock(time).format("%-d %b %H:%M").to_string(),
            number => unit.value(number),
        });
        if low == high { format!("at {low}") } else { format!("from {low} to {high}") }
    };
    let x_unit = if plotted.is_turned { chart.unit } else { chart.x_unit };
    let mut sentences = vec![format!("{} {}", counted(xs.len(), "point"), reach(&plotted.x, &xs, x_unit))];
    sentences.push(match &plotted.y {
        Axis::Names(lanes) => {
            let count = |lane: usize| ys.iter().filter(|y| **y as usize == lane).count() as f64;
            let counts = lanes.iter().enumerate().map(|(lane, name)| (name.clone(), count(lane)));
            format!("By row: {}", ranked(counts, Unit::Plain))
        }
        axis => format!("Values {}", reach(axis, &ys, chart.unit)),
    });
    if !plotted.tracks[0].name.is_empty() {
        // A point without a value only breaks a line.
        let drawn = |track: &Track| track.points.iter().filter(|(_, y)| y.is_some()).count() as f64;
        let counts = plotted.tracks.iter().map(|track| (track.name.clone(), drawn(track)));
        sentences.push(format!("Points by colour: {}", ranked(counts, Unit::Plain)));
    }
    sentences
}
