//! Draws a chart. It is laid out once, with measured text, and plotters paints that as SVG or PNG.

mod columns;
mod flame;
mod font;
mod heatmap;
mod page;
mod palette;
mod png;
mod points;
mod rows;
mod scale;
mod scene;
mod svg;
#[cfg(test)]
mod tests;

use anyhow::Result;

use crate::analysis::chart::{Chart, Hue, Size};

pub(super) fn css_color(hue: Hue) -> String {
    let plotters::style::RGBColor(red, green, blue) = palette::color(hue);
    format!("#{red:02x}{green:02x}{blue:02x}")
}

impl Chart {
    pub(crate) fn svg(&self, size: Size) -> Result<String> {
        self.linked_svg(size, None)
    }

    /// For a page, whose views have `opens` as the term for this chart's names or days.
    pub(super) fn linked_svg(&self, size: Size, opens: Option<&str>) -> Result<String> {
        svg::paint(self, &page::lay_out(self, size), size, opens)
    }

    /// The picture, and the characters in it that PNG cannot show as they are written.
    pub(crate) fn png(&self, size: Size) -> Result<(Vec<u8>, Vec<char>)> {
        let scene = page::lay_out(self, size);
        Ok((png::paint(self, &scene, size)?, png::stand_ins(&scene)))
    }
}
