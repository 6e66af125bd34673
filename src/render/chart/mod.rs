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

use crate::analysis::chart::{Chart, Size};

impl Chart {
    pub(crate) fn svg(&self, size: Size) -> Result<String> {
        svg::paint(self, &page::lay_out(self, size), size)
    }

    /// The picture, and the characters in it that PNG cannot show as they are written.
    pub(crate) fn png(&self, size: Size) -> Result<(Vec<u8>, Vec<char>)> {
        let scene = page::lay_out(self, size);
        Ok((png::paint(self, &scene, size)?, png::stand_ins(&scene)))
    }
}
