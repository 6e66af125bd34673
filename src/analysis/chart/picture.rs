//! All that a chart shows, as values, and how much of it fits a size.

use std::str::FromStr;

use super::pivot::{Pivot, Points};
use super::{Flame, Hue};
use crate::base::units::Unit;

/// The marks of a chart, with their data.
#[derive(Clone, Debug)]
pub(crate) enum Plot {
    /// Nothing to draw, and the words that say so.
    Empty(String),
    Bars(Pivot),
    Stacks(Pivot),
    Lines(Pivot),
    Heatmap(Pivot),
    Dots(Points),
    /// Lines over an x that is not cut into slots.
    Traces(Points),
    Flame(Flame),
}

impl Plot {
    pub(crate) fn table(&self) -> Option<&Pivot> {
        match self {
            Self::Bars(table) | Self::Stacks(table) | Self::Lines(table) | Self::Heatmap(table) => Some(table),
            Self::Empty(_) | Self::Dots(_) | Self::Traces(_) | Self::Flame(_) => None,
        }
    }

    /// Whether it shows more than a sentence could: a single bar, stack or dot does not.
    pub(crate) fn has_several_marks(&self) -> bool {
        match self {
            Self::Empty(_) => false,
            Self::Stacks(table) => {
                (0..table.slots.names().len()).filter(|slot| table.total(*slot) > Some(0.0)).count() > 1
            }
            Self::Bars(table) | Self::Lines(table) => {
                (0..table.slots.names().len()).filter(|slot| table.at(*slot).any(|value| value != 0.0)).count() > 1
            }
            Self::Heatmap(table) => table.values().filter(|value| *value != 0.0).count() > 1,
            Self::Dots(points) | Self::Traces(points) => points.points().count() > 1,
            Self::Flame(flame) => flame.parts.len() > 1,
        }
    }
}

/// All that a picture shows. Its texts are single lines without control characters.
#[derive(Clone, Debug)]
pub(crate) struct Chart {
    pub(crate) title: String,
    /// Phrases that stay whole when the subtitle wraps.
    pub(crate) subtitle: Vec<String>,
    pub(crate) notes: Vec<String>,
    /// The text alternative.
    pub(crate) description: String,
    pub(crate) plot: Plot,
    pub(crate) unit: Unit,
    pub(crate) x_unit: Unit,
    /// A caption for an x axis of bare numbers.
    pub(crate) x_caption: Option<String>,
    /// One for each series.
    pub(crate) colors: Vec<Hue>,
    /// One for each slot, when the slots are agents.
    pub(crate) slot_colors: Option<Vec<Hue>>,
}

/// How large to draw.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Size {
    /// For a page, and as high as the content needs.
    Wide,
    /// The same for a phone.
    Narrow,
    Pixels(u32, u32),
}

impl Size {
    /// Pixels for each unit of layout. Text grows with a large picture and shrinks with a tiny one.
    pub(crate) fn zoom(self) -> f64 {
        let Self::Pixels(width, height) = self else { return 1.0 };
        let times = |across: f64, down: f64| (f64::from(width) / across).min(f64::from(height) / down);
        times(900.0, 480.0).max(1.0).min(times(360.0, 300.0))
    }

    /// The width in units of layout, and the height if it is fixed.
    pub(crate) fn layout(self) -> (f64, Option<f64>) {
        match self {
            Self::Wide => (720.0, None),
            Self::Narrow => (360.0, None),
            Self::Pixels(width, height) => (f64::from(width) / self.zoom(), Some(f64::from(height) / self.zoom())),
        }
    }

    /// How many labelled rows fit.
    pub(crate) fn max_rows(self) -> usize {
        self.layout().1.map_or(12, |height| ((height - 150.0) / 19.0) as usize)
    }

    /// How many columns fit that each need a name.
    pub(crate) fn max_columns(self) -> usize {
        (self.layout().0 / 90.0) as usize
    }
}

impl FromStr for Size {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let pixels = |side: &str| side.trim().parse::<u32>().ok();
        match text.split_once(['x', 'X', '×']).map(|(width, height)| (pixels(width), pixels(height))) {
            Some((Some(width @ 200..=4096), Some(height @ 150..=4096))) => Ok(Self::Pixels(width, height)),
            _ => Err("expected a width and a height in pixels, such as 1200x600, from 200x150 to 4096x4096".into()),
        }
    }
}
