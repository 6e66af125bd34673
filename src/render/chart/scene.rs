//! The shapes of a laid-out chart, and the pieces that several kinds of chart place alike.

use super::font::{Face, LABEL, SMALL};
use super::palette::{BASELINE, Color, GRID, INK, MUTED, SHADE};
use super::scale::Scale;

pub(super) type Point = (f64, f64);

/// The margin around everything.
pub(super) const MARGIN: f64 = 16.0;
/// The height of a row of labels under an axis.
pub(super) const AXIS_HEIGHT: f64 = 22.0;
/// The height of each row of a plot, when nothing fixes the picture's.
pub(super) const ROW_HEIGHT: f64 = 25.0;
/// The most of a plot's width that the names beside its rows may take.
pub(super) const NAMES_SHARE: f64 = 0.36;

/// A box, with y running down.
#[derive(Clone, Copy, Debug)]
pub(super) struct Area {
    pub(super) left: f64,
    pub(super) top: f64,
    pub(super) right: f64,
    pub(super) bottom: f64,
}

impl Area {
    pub(super) fn between((x0, y0): Point, (x1, y1): Point) -> Self {
        Self { left: x0.min(x1), top: y0.min(y1), right: x0.max(x1), bottom: y0.max(y1) }
    }

    pub(super) fn width(self) -> f64 {
        self.right - self.left
    }

    pub(super) fn height(self) -> f64 {
        self.bottom - self.top
    }

    pub(super) fn middle(self) -> Point {
        ((self.left + self.right) / 2.0, (self.top + self.bottom) / 2.0)
    }

    /// One of `count` equal columns.
    pub(super) fn column(self, at: usize, count: usize) -> Self {
        let edge = |at: usize| self.left + self.width() * at as f64 / count as f64;
        Self { left: edge(at), right: edge(at + 1), ..self }
    }

    /// One of `count` equal rows.
    pub(super) fn row(self, at: usize, count: usize) -> Self {
        let edge = |at: usize| self.top + self.height() * at as f64 / count as f64;
        Self { top: edge(at), bottom: edge(at + 1), ..self }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Align {
    Left,
    Center,
    Right,
}

/// One line of text, centred vertically on its point.
#[derive(Clone, Debug)]
pub(super) struct Label {
    pub(super) text: String,
    pub(super) at: Point,
    pub(super) align: Align,
    pub(super) face: Face,
    pub(super) color: Color,
}

impl Label {
    pub(super) fn area(&self) -> Area {
        let (width, half) = (self.face.width(&self.text), self.face.size / 2.0);
        let left = match self.align {
            Align::Left => self.at.0,
            Align::Center => self.at.0 - width / 2.0,
            Align::Right => self.at.0 - width,
        };
        Area { left, right: left + width, top: self.at.1 - half, bottom: self.at.1 + half }
    }
}

#[derive(Clone, Debug)]
pub(super) enum Mark {
    Block { area: Area, color: Color, opacity: f64 },
    Line { points: Vec<Point>, color: Color },
    Dot { at: Point, radius: f64, color: Color, opacity: f64 },
}

/// Marks in the order of painting, and labels on top of them.
#[derive(Clone, Debug, Default)]
pub(super) struct Scene {
    pub(super) width: f64,
    pub(super) height: f64,
    pub(super) marks: Vec<Mark>,
    pub(super) labels: Vec<Label>,
    pub(super) tips: Vec<Tip>,
}

/// What a pointer that rests on an area is told.
#[derive(Clone, Debug)]
pub(super) struct Tip {
    pub(super) area: Area,
    pub(super) text: String,
    /// The name or day that the area stands for, which a page may link to.
    pub(super) subject: Option<String>,
}

impl Scene {
    pub(super) fn block(&mut self, area: Area, color: Color) {
        self.marks.push(Mark::Block { area, color, opacity: 1.0 });
    }

    pub(super) fn tip(&mut self, area: Area, text: String, subject: Option<String>) {
        self.tips.push(Tip { area, text, subject });
    }

    /// A thin line, across or down.
    pub(super) fn rule(&mut self, from: Point, to: Point, color: Color) {
        let area = Area::between((from.0.round(), from.1.round()), (to.0.round(), to.1.round()));
        self.block(
            Area { right: area.right.max(area.left + 1.0), bottom: area.bottom.max(area.top + 1.0), ..area },
            color,
        );
    }

    pub(super) fn text(&mut self, text: impl Into<String>, at: Point, align: Align, face: Face, color: Color) {
        self.labels.push(Label { text: text.into(), at, align, face, color });
    }

    /// Joins points with a line that breaks at each gap. A point between two gaps gets a dot.
    pub(super) fn trace(&mut self, points: &[Option<Point>], color: Color, dots_everywhere: bool) {
        for run in points.split(Option::is_none) {
            let mut points: Vec<Point> = run.iter().flatten().copied().collect();
            points.dedup_by_key(|(x, y)| (x.round(), y.round()));
            if dots_everywhere || points.len() == 1 {
                self.marks.extend(points.iter().map(|&at| Mark::Dot { at, radius: 3.0, color, opacity: 1.0 }));
            }
            if points.len() > 1 {
                self.marks.push(Mark::Line { points, color });
            }
        }
    }

    /// Shades a stretch about which nothing is known.
    pub(super) fn gap(&mut self, area: Area) {
        self.block(area, SHADE);
        if SMALL.width("no data") + 8.0 <= area.width() && area.height() > 40.0 {
            self.text("no data", (area.middle().0, area.top + 12.0), Align::Center, SMALL, MUTED);
        }
    }

    /// The part of `area` that is left beside the labels of a value axis.
    pub(super) fn beside_axis(area: Area, scale: &Scale) -> Area {
        Area { left: area.left + SMALL.widest(scale.ticks.iter().map(|(_, label)| label)) + 8.0, ..area }
    }

    /// Grid lines across the plot, with their values on its left.
    pub(super) fn value_axis(&mut self, plot: Area, scale: &Scale) {
        let mut last_label = f64::INFINITY;
        for (value, label) in &scale.ticks {
            let y = scale.place(*value, plot.bottom, plot.top);
            self.rule((plot.left, y), (plot.right, y), if *value == 0.0 { BASELINE } else { GRID });
            if last_label - y > SMALL.size {
                self.text(label, (plot.left - 8.0, y), Align::Right, SMALL, MUTED);
                last_label = y;
            }
        }
    }

    /// Evenly spaced labels under an axis at `y`. Where they would touch, only every nth is shown.
    pub(super) fn labels_below(&mut self, y: f64, labels: &[(f64, String)]) {
        let pitch = if let [a, b, ..] = labels { b.0 - a.0 } else { f64::INFINITY };
        let room = (pitch - 8.0).clamp(120.0, 280.0);
        let sample = labels.iter().step_by(labels.len() / 100 + 1).map(|(_, label)| label);
        let widest = SMALL.widest(sample).min(room);
        let needed = if widest + 6.0 <= pitch { 1 } else { ((widest + 14.0) / pitch.max(1e-3)).ceil() as usize };
        // These strides keep to the same weekday, or to round hours.
        let stride = [1, 2, 3, 4, 6, 7, 14].into_iter().find(|stride| *stride >= needed).unwrap_or(needed);
        let mut taken = f64::NEG_INFINITY;
        for (x, label) in labels.iter().step_by(stride) {
            let label = SMALL.shorten(label, room);
            let half = SMALL.width(&label) / 2.0;
            let x = x.clamp(half + 2.0, self.width - half - 2.0);
            if x - half >= taken + 3.0 {
                self.text(label, (x, y + 14.0), Align::Center, SMALL, MUTED);
                taken = x + half;
            }
        }
    }

    /// Writes a name for each of equal rows, and returns the area to the right of the names.
    pub(super) fn row_names(&mut self, area: Area, names: &[String]) -> Area {
        let room = LABEL.widest(names).min(area.width() * NAMES_SHARE);
        let stride = ((LABEL.size + 0.5) * names.len() as f64 / area.height()).ceil().max(1.0) as usize;
        for (at, name) in names.iter().enumerate().step_by(stride) {
            let y = area.row(at, names.len()).middle().1;
            self.text(LABEL.shorten(name, room), (area.left + room, y), Align::Right, LABEL, INK);
        }
        Area { left: area.left + room + 10.0, ..area }
    }
}
