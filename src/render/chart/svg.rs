//! Paints a scene as SVG that can stand alone or be inlined: no ids, no scripts, light and dark.

use std::fmt::Write;

use anyhow::{Context, Result};
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::palette::{IN_THE_DARK, PAPER};
use super::scene::{Align, Area, Mark, Point, Scene, Tip};
use crate::analysis::chart::{Chart, Size};
use crate::base::text;
use crate::render::address::Address;

const MAX_TIP_CHARS: usize = 400;

/// plotters takes the height of a line, and writes that divided by this as the font size.
const LINE_HEIGHT: f64 = 1.24;

const FONTS: &str = r#"system-ui,-apple-system,"Segoe UI",Roboto,"Noto Sans","DejaVu Sans",Arial,sans-serif"#;

fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

fn pixel((x, y): Point) -> (i32, i32) {
    (x.round() as i32, y.round() as i32)
}

/// The corners of a block. One that is thinner than a pixel still shows.
pub(super) fn corners(area: Area, zoom: f64) -> [(i32, i32); 2] {
    let (left, top) = pixel((area.left * zoom, area.top * zoom));
    let (right, bottom) = pixel((area.right * zoom, area.bottom * zoom));
    [(left, top), (right.max(left + 1), bottom.max(top + 1))]
}

/// With `opens`, each area that stands for a name or a day links to the view of the page that has this term.
pub(super) fn paint(chart: &Chart, scene: &Scene, size: Size, opens: Option<&str>) -> Result<String> {
    // Links inside an image would be hidden from a screen reader.
    let role = if opens.is_some() { "group" } else { "img" };
    let view = (scene.width.round() as u32, scene.height.round() as u32);
    let (width, height) = if let Size::Pixels(width, height) = size { (width, height) } else { view };
    let mut svg = format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" class=\"retrolog-chart\" role=\"{role}\" \
         width=\"{width}\" height=\"{height}\" viewBox=\"0 0 {} {}\">\n<title>{}</title>\n<desc>{}</desc>\n",
        view.0,
        view.1,
        escaped(&chart.title),
        escaped(&chart.description),
    );
    svg += &style()?;
    // plotters has no way to give its root element a title or a class, so only its content is kept.
    let drawn = shapes(scene, view)?;
    let content = drawn.split_once('>').and_then(|(_, rest)| rest.trim().strip_suffix("</svg>"));
    svg += &content.context("plotters wrote no SVG")?.replace(" opacity=\"1\"", "").replace(" stroke=\"none\"", "");
    for Tip { area, text, subject } in &scene.tips {
        let [(x, y), (right, bottom)] = corners(*area, 1.0);
        let place = format!(r#"x="{x}" y="{y}" width="{}" height="{}""#, right - x, bottom - y);
        let text = escaped(&text::cap(text, MAX_TIP_CHARS));
        let tip = format!(r#"<rect {place} fill="none" pointer-events="all"><title>{text}</title></rect>"#);
        match opens.zip(subject.as_deref()) {
            Some((key, name)) => {
                let address = Address::of_chart_name(key, name);
                writeln!(svg, r#"<a href="{}" aria-label="{text}">{tip}</a>"#, escaped(&address.href()))?;
            }
            None => writeln!(svg, "{tip}")?,
        }
    }
    Ok(svg + "</svg>\n")
}

/// The attributes hold the light colours, so print and viewers without CSS get those.
fn style() -> Result<String> {
    let mut style = format!(
        "<style>.retrolog-chart text{{font-family:{FONTS}}}\
         .retrolog-chart polyline{{stroke-linejoin:round;stroke-linecap:round}}\
         @media screen and (prefers-color-scheme:dark){{"
    );
    for (RGBColor(red, green, blue), dark) in IN_THE_DARK {
        for paint in ["fill", "stroke"] {
            write!(style, ".retrolog-chart [{paint}=\"#{red:02X}{green:02X}{blue:02X}\"]{{{paint}:{dark}}}")?;
        }
    }
    Ok(style + "}</style>\n")
}

fn shapes(scene: &Scene, view: (u32, u32)) -> Result<String> {
    let mut drawn = String::new();
    let root = SVGBackend::with_string(&mut drawn, view).into_drawing_area();
    root.fill(&PAPER)?;
    for mark in &scene.marks {
        match mark {
            Mark::Block { area, color, opacity } => {
                root.draw(&Rectangle::new(corners(*area, 1.0), color.mix(*opacity).filled()))
            }
            Mark::Line { points, color } => {
                let points: Vec<_> = points.iter().copied().map(pixel).collect();
                root.draw(&PathElement::new(points, color.stroke_width(2)))
            }
            Mark::Dot { at, radius, color, opacity } => {
                root.draw(&Circle::new(pixel(*at), *radius as u32, color.mix(*opacity).filled()))
            }
        }?;
    }
    for label in &scene.labels {
        let weight = if label.face.is_bold { FontStyle::Bold } else { FontStyle::Normal };
        let side = match label.align {
            Align::Left => HPos::Left,
            Align::Center => HPos::Center,
            Align::Right => HPos::Right,
        };
        let font = FontDesc::new(FontFamily::SansSerif, label.face.size * LINE_HEIGHT, weight);
        root.draw_text(&label.text, &font.color(&label.color).pos(Pos::new(side, VPos::Center)), pixel(label.at))?;
    }
    root.present()?;
    drop(root);
    Ok(drawn)
}
