//! Paints a scene as PNG. Text and lines go pixel by pixel, since plotters' bitmaps space glyphs
//! unevenly and leave thick lines jagged.

use std::collections::{BTreeSet, HashMap};

use ab_glyph::{Font, point};
use anyhow::{Result, anyhow};
use plotters::coord::Shift;
use plotters::prelude::*;

use super::font::Face;
use super::palette::PAPER;
use super::scene::{Label, Mark, Point, Scene};
use super::svg::corners;
use crate::analysis::chart::{Chart, Size};

/// A picture of no fixed size has this many pixels for each unit, to be sharp on any screen.
const DENSITY: f64 = 2.0;

struct Canvas<'a> {
    root: DrawingArea<BitMapBackend<'a>, Shift>,
    zoom: f64,
}

pub(super) fn paint(chart: &Chart, scene: &Scene, size: Size) -> Result<Vec<u8>> {
    let (width, height, zoom) = match size {
        Size::Pixels(width, height) => (width, height, size.zoom()),
        _ => ((scene.width * DENSITY) as u32, (scene.height * DENSITY) as u32, DENSITY),
    };
    let mut pixels = vec![0; width as usize * height as usize * 3];
    let root = BitMapBackend::with_buffer(&mut pixels, (width, height)).into_drawing_area();
    Canvas { root, zoom }.draw(scene)?;

    let mut file = Vec::new();
    let mut encoder = ::png::Encoder::new(&mut file, width, height);
    encoder.set_color(::png::ColorType::Rgb);
    encoder.set_filter(::png::Filter::NoFilter);
    encoder.add_itxt_chunk("Title".into(), chart.title.clone())?;
    encoder.add_itxt_chunk("Description".into(), chart.description.clone())?;
    let mut writer = encoder.write_header()?;
    writer.write_image_data(&pixels)?;
    writer.finish()?;
    Ok(file)
}

/// The characters that are drawn as their code, or that lack the joining that their script needs.
pub(super) fn stand_ins(scene: &Scene) -> Vec<char> {
    let of_label = |label: &Label| {
        let is_stand_in = |c: &char| label.face.advance(*c) > 0.0 && (!label.face.has(*c) || is_arabic(*c));
        label.text.chars().filter(is_stand_in).collect::<Vec<_>>()
    };
    scene.labels.iter().flat_map(of_label).collect::<BTreeSet<_>>().into_iter().collect()
}

fn is_arabic(c: char) -> bool {
    matches!(c, '\u{600}'..='\u{6ff}')
}

/// Characters from left to right: each run of Hebrew or Arabic, with the spaces inside it, is reversed.
fn as_seen(text: &str) -> Vec<char> {
    let runs_leftwards = |c: &char| is_arabic(*c) || matches!(c, '\u{590}'..='\u{5ff}');
    let mut chars: Vec<char> = text.chars().collect();
    for run in chars.split_mut(|c| c.is_alphanumeric() && !runs_leftwards(c)) {
        if let (Some(first), Some(last)) = (run.iter().position(runs_leftwards), run.iter().rposition(runs_leftwards)) {
            run[first..=last].reverse();
        }
    }
    chars
}

impl Canvas<'_> {
    fn draw(self, scene: &Scene) -> Result<()> {
        self.root.fill(&PAPER)?;
        for mark in &scene.marks {
            match mark {
                Mark::Block { area, color, opacity } => {
                    self.root.draw(&Rectangle::new(corners(*area, self.zoom), color.mix(*opacity).filled()))?;
                }
                Mark::Line { points, color } => self.stroke(points, 1.1, color.mix(1.0))?,
                Mark::Dot { at, radius, color, opacity } => self.stroke(&[*at, *at], *radius, color.mix(*opacity))?,
            }
        }
        scene.labels.iter().try_for_each(|label| self.write(label))
    }

    fn blend(&self, at: (i32, i32), color: RGBAColor, coverage: f64) -> Result<()> {
        self.root.draw_pixel(at, &color.mix(coverage.min(1.0))).map_err(|error| anyhow!("cannot draw: {error}"))
    }

    /// Covers all within `radius` of the path, with soft edges.
    fn stroke(&self, points: &[Point], radius: f64, color: RGBAColor) -> Result<()> {
        let reach = radius * self.zoom + 0.5;
        let mut covered: HashMap<(i32, i32), f64> = HashMap::new();
        for pair in points.windows(2) {
            let [(x0, y0), (x1, y1)] = [pair[0], pair[1]].map(|(x, y)| (x * self.zoom, y * self.zoom));
            let (dx, dy) = (x1 - x0, y1 - y0);
            for x in (x0.min(x1) - reach) as i32..=(x0.max(x1) + reach) as i32 {
                let across = f64::from(x) + 0.5 - x0;
                let height_at =
                    |across: f64, end: f64| y0 + dy * if dx == 0.0 { end } else { (across / dx).clamp(0.0, 1.0) };
                let (a, b) = (height_at(across - reach, 0.0), height_at(across + reach, 1.0));
                for y in (a.min(b) - reach) as i32..=(a.max(b) + reach) as i32 {
                    let down = f64::from(y) + 0.5 - y0;
                    let along = ((across * dx + down * dy) / (dx * dx + dy * dy).max(1e-9)).clamp(0.0, 1.0);
                    let coverage = reach - (across - along * dx).hypot(down - along * dy);
                    if coverage > 0.0 {
                        covered.entry((x, y)).and_modify(|most| *most = most.max(coverage)).or_insert(coverage);
                    }
                }
            }
        }
        covered.into_iter().try_for_each(|(at, coverage)| self.blend(at, color, coverage))
    }

    fn write(&self, label: &Label) -> Result<()> {
        let (face, color) = (label.face, label.color.mix(1.0));
        let (mut x, y) = (label.area().left, label.at.1);
        for c in as_seen(&label.text) {
            let advance = face.advance(c);
            if face.has(c) {
                self.glyph(c, face, (x, y + face.size * 0.35), color)?;
            } else if advance > 0.0 {
                self.code_box(c, face, (x, y), color)?;
            }
            x += advance;
        }
        Ok(())
    }

    /// A box with the character's code in it, so that names in such a script can still be told apart.
    fn code_box(&self, c: char, face: Face, (x, y): Point, color: RGBAColor) -> Result<()> {
        let (left, right, half) = (x + 0.7, x + face.advance(c) - 0.7, face.size * 0.52);
        let frame = [(left, y - half), (right, y - half), (right, y + half), (left, y + half), (left, y - half)];
        self.stroke(&frame, 0.25, color)?;
        let digits = if c > '\u{ffff}' { format!("{:06X}", c as u32) } else { format!("{:04X}", c as u32) };
        let (tiny, per_line) = (Face { size: face.size * 0.46, is_bold: false }, digits.len() / 2);
        for (at, digit) in digits.chars().enumerate() {
            let across = ((at % per_line) as f64 - per_line as f64 / 2.0) * tiny.size * 0.7;
            let down = (at / per_line) as f64 * tiny.size * 0.95 - tiny.size * 0.1;
            self.glyph(digit, tiny, ((left + right) / 2.0 + across, y + down), color)?;
        }
        Ok(())
    }

    fn glyph(&self, c: char, face: Face, (x, baseline): Point, color: RGBAColor) -> Result<()> {
        let font = face.font();
        let scale = (face.size * self.zoom) as f32 * font.height_unscaled() / font.units_per_em().unwrap_or(1.0);
        let origin = point((x * self.zoom) as f32, (baseline * self.zoom).round() as f32);
        let Some(outline) = font.outline_glyph(font.glyph_id(c).with_scale_and_position(scale, origin)) else {
            return Ok(());
        };
        let corner = outline.px_bounds().min;
        let mut covered = Vec::new();
        outline
            .draw(|x, y, coverage| covered.push(((corner.x as i32 + x as i32, corner.y as i32 + y as i32), coverage)));
        covered.retain(|(_, coverage)| *coverage > 0.004);
        covered.into_iter().try_for_each(|(at, coverage)| self.blend(at, color, coverage.into()))
    }
}
