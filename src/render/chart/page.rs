//! Lays out what surrounds a plot: title, subtitle, legend and notes.

use super::flame;
use super::font::{LABEL, SMALL, TITLE};
use super::palette::{self, INK, MUTED, SHADE};
use super::scene::{AXIS_HEIGHT, Align, Area, MARGIN, ROW_HEIGHT, Scene};
use super::{columns, heatmap, points, rows};
use crate::analysis::chart::pivot::Axis;
use crate::analysis::chart::{Chart, Plot, Size};

const LINE: f64 = 17.0;
/// The height of a plot when nothing fixes the picture's.
const PLOT_HEIGHT: f64 = 236.0;
/// Notes give way before a plot becomes lower than this.
const MIN_PLOT_HEIGHT: f64 = 110.0;

pub(super) fn lay_out(chart: &Chart, size: Size) -> Scene {
    let (width, height) = size.layout();
    let room = width - 2.0 * MARGIN;
    let mut scene = Scene { width, ..Scene::default() };
    let is_cramped = height.is_some_and(|height| height < 360.0);
    let mut top = MARGIN;
    for line in TITLE.wrap(chart.title.split(' '), " ", room, if is_cramped { 1 } else { 2 }) {
        scene.text(line, (MARGIN, top + 9.0), Align::Left, TITLE, INK);
        top += 22.0;
    }
    for line in SMALL.wrap(chart.subtitle.iter().map(String::as_str), " · ", room, 3) {
        scene.text(line, (MARGIN, top + 9.0), Align::Left, SMALL, MUTED);
        top += LINE;
    }
    let in_rows = matches!(&chart.plot, Plot::Bars(table) | Plot::Stacks(table) if rows::suit(chart, table, room));
    top = legend(&mut scene, &series_names(chart, in_rows), chart, top + 8.0, if is_cramped { 2 } else { 4 }) + 6.0;

    let rows_of = |count: usize| count as f64 * ROW_HEIGHT;
    let natural = match &chart.plot {
        Plot::Empty(_) => 120.0,
        Plot::Bars(table) | Plot::Stacks(table) if in_rows => rows::height(chart, table, room),
        Plot::Heatmap(table) => rows_of(table.series.len()).min(380.0) + AXIS_HEIGHT + heatmap::KEY_HEIGHT,
        Plot::Dots(plotted) if let Axis::Names(lanes) = &plotted.y => rows_of(lanes.len()) + AXIS_HEIGHT,
        Plot::Flame(parts) => flame::height(chart, parts, room),
        _ => PLOT_HEIGHT,
    };
    let caption = if chart.x_caption.is_some() { LINE } else { 0.0 };
    let mut notes = SMALL.wrap(chart.notes.iter().flat_map(|note| note.split(' ')), " ", room, 6);
    if let Some(height) = height {
        let spare = (height - top - caption - MARGIN - MIN_PLOT_HEIGHT) / LINE;
        notes = SMALL.wrap(notes.iter().map(String::as_str), " ", room, spare.max(1.0) as usize);
    }
    let foot = caption + notes.len() as f64 * LINE + if notes.is_empty() { 0.0 } else { 6.0 } + 12.0;
    scene.height = height.unwrap_or(top + natural + foot);
    let area = Area { left: MARGIN, top, right: width - MARGIN, bottom: scene.height - foot };

    match &chart.plot {
        Plot::Empty(words) => {
            scene.block(area, SHADE);
            scene.text(LABEL.shorten(words, room), area.middle(), Align::Center, LABEL, MUTED);
        }
        Plot::Bars(table) | Plot::Stacks(table) if in_rows => rows::draw(&mut scene, chart, table, area),
        Plot::Bars(table) | Plot::Stacks(table) | Plot::Lines(table) => columns::draw(&mut scene, chart, table, area),
        Plot::Flame(parts) => flame::draw(&mut scene, chart, parts, area),
        Plot::Heatmap(table) => heatmap::draw(&mut scene, chart, table, area),
        Plot::Dots(plotted) | Plot::Traces(plotted) => points::draw(&mut scene, chart, plotted, area),
    }
    if let Some(caption) = &chart.x_caption {
        scene.text(SMALL.shorten(caption, room), (width / 2.0, area.bottom + 9.0), Align::Center, SMALL, MUTED);
    }
    for (at, line) in notes.into_iter().enumerate() {
        scene.text(line, (MARGIN, area.bottom + caption + 15.0 + at as f64 * LINE), Align::Left, SMALL, MUTED);
    }
    scene
}

/// The series that the plot does not name by itself.
fn series_names(chart: &Chart, in_rows: bool) -> Vec<&str> {
    let names: Vec<&str> = match &chart.plot {
        Plot::Empty(_) | Plot::Heatmap(_) | Plot::Flame(_) => Vec::new(),
        Plot::Bars(_) if in_rows => Vec::new(),
        Plot::Bars(table) | Plot::Stacks(table) | Plot::Lines(table) => {
            table.series.iter().map(|series| series.name.as_str()).collect()
        }
        Plot::Dots(plotted) | Plot::Traces(plotted) => plotted.tracks.iter().map(|track| track.name.as_str()).collect(),
    };
    if names == [""] { Vec::new() } else { names }
}

/// Draws the legend, with names shortened until it takes at most `max_lines`, and returns its lower edge.
fn legend(scene: &mut Scene, names: &[&str], chart: &Chart, top: f64, max_lines: usize) -> f64 {
    const SWATCH: f64 = 16.0;
    const SPACE: f64 = 14.0;
    let room = scene.width - 2.0 * MARGIN;
    let flow = |longest: f64| {
        let (mut x, mut line) = (0.0, 0);
        let entries = names.iter().map(|name| {
            let name = LABEL.shorten(name, longest);
            let width = SWATCH + LABEL.width(&name);
            if x + width > room + 0.1 {
                (x, line) = (0.0, line + 1);
            }
            x += width + SPACE;
            (MARGIN + x - width - SPACE, line, name)
        });
        entries.collect::<Vec<_>>()
    };
    let mut entries = flow((room - SWATCH).min(300.0));
    if entries.last().is_some_and(|(_, line, _)| *line >= max_lines) {
        entries = flow((room + SPACE) / names.len().div_ceil(max_lines) as f64 - SWATCH - SPACE);
    }
    let mut bottom = top;
    for ((x, line, name), color) in entries.into_iter().zip(palette::of_series(chart)) {
        let y = top + 9.0 + line as f64 * 19.0;
        scene.block(Area::between((x, y - 5.0), (x + 11.0, y + 6.0)), color);
        scene.text(name, (x + SWATCH, y), Align::Left, LABEL, INK);
        bottom = y + 10.0;
    }
    bottom
}
