//! Points on a continuous x: scatter charts, timelines in lanes, and lines between raw values.

use std::collections::HashSet;

use super::palette::{self, GRID};
use super::scale::{Scale, extent};
use super::scene::{AXIS_HEIGHT, Area, Mark, Scene};
use crate::analysis::chart::pivot::{Axis, Points};
use crate::analysis::chart::{Chart, Plot};
use crate::base::units::Unit;

fn scale_of(axis: &Axis, values: Vec<f64>, unit: Unit, steps: f64) -> Scale {
    let (low, high) = extent(values.iter().copied());
    match axis {
        // A week keeps its days however narrow it is; labels that would touch are left out later.
        Axis::Time => Scale::of_times((low, high), steps.max(7.0)),
        // An axis starts at zero unless that would squeeze the points into its upper half.
        Axis::Number => Scale::of_numbers(values.into_iter().chain((low < high / 2.0).then_some(0.0)), unit, steps),
        Axis::Names(lanes) => Scale::bare(-0.5, lanes.len() as f64 - 0.5),
    }
}

pub(super) fn draw(scene: &mut Scene, chart: &Chart, plotted: &Points, area: Area) {
    let (mut xs, ys): (Vec<f64>, Vec<f64>) = plotted.points().unzip();
    let count = xs.len();
    xs.extend(plotted.window.iter().flat_map(|(shown, _)| [shown.start, shown.end]));
    let area = Area { right: area.right - 8.0, bottom: area.bottom - AXIS_HEIGHT, ..area };
    let down = scale_of(&plotted.y, ys, chart.unit, area.height() / 36.0);
    let plot = match &plotted.y {
        Axis::Names(lanes) => scene.row_names(area, lanes),
        _ => Scene::beside_axis(Area { top: area.top + 8.0, ..area }, &down),
    };
    let across =
        scale_of(&plotted.x, xs, if plotted.is_turned { chart.unit } else { chart.x_unit }, plot.width() / 64.0);
    let x = |value| across.place(value, plot.left, plot.right);
    let has_lanes = matches!(plotted.y, Axis::Names(_));
    let (first, last) = if has_lanes { (plot.top, plot.bottom) } else { (plot.bottom, plot.top) };
    let y = |value| down.place(value, first, last);

    if let Some((_, watched)) = &plotted.window {
        for (left, right) in [(plot.left, x(watched.start)), (x(watched.end), plot.right)] {
            if right - left >= 1.0 {
                scene.gap(Area { left, right, ..plot });
            }
        }
    }
    let ticks: Vec<_> = across.ticks.iter().map(|(value, label)| (x(*value), label.clone())).collect();
    ticks.iter().for_each(|(x, _)| scene.rule((*x, plot.top), (*x, plot.bottom), GRID));
    match across.marks_days {
        // A date names the stretch that it begins, not the midnight before it.
        true => {
            let noon = |(start, label): &(f64, String)| (x(start + 43_200.0), label.clone());
            let days: Vec<_> = across.ticks.iter().map(noon).filter(|(x, _)| *x < plot.right).collect();
            scene.labels_below(plot.bottom, &days);
        }
        false => scene.labels_below(plot.bottom, &ticks),
    }
    match &plotted.y {
        Axis::Names(lanes) => {
            for (lane, name) in lanes.iter().enumerate() {
                scene.rule((plot.left, y(lane as f64)), (plot.right, y(lane as f64)), GRID);
                scene.tip(area.row(lane, lanes.len()), name.clone(), Some(name.clone()));
            }
        }
        _ => scene.value_axis(plot, &down),
    }

    let (radius, opacity) = if count > 300 { (3.0, 0.6) } else { (5.0, 0.9) };
    for (track, color) in plotted.tracks.iter().zip(palette::of_series(chart)) {
        let points: Vec<_> = track.points.iter().map(|(across, down)| Some((x(*across), y((*down)?)))).collect();
        if matches!(chart.plot, Plot::Traces(_)) {
            scene.trace(&points, color, points.len() <= 40);
            continue;
        }
        // A dot that another covers would only make the file larger.
        let mut taken = HashSet::new();
        let apart = points.into_iter().flatten().filter(|(x, y)| taken.insert(((x / 2.0) as i32, (y / 2.0) as i32)));
        scene.marks.extend(apart.map(|at| Mark::Dot { at, radius, color, opacity }));
    }
}
