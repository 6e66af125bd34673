//! The colours of charts. The first seven of the series are Okabe and Ito's, which stay apart for colour-blind readers.

use plotters::style::RGBColor;

use crate::analysis::chart::{Chart, Hue};

pub(super) type Color = RGBColor;

pub(super) const BLUE: Color = RGBColor(0x00, 0x72, 0xb2);
pub(super) const ORANGE: Color = RGBColor(0xe6, 0x9f, 0x00);
pub(super) const GREEN: Color = RGBColor(0x00, 0x9e, 0x73);
pub(super) const PINK: Color = RGBColor(0xcc, 0x79, 0xa7);
pub(super) const SKY: Color = RGBColor(0x56, 0xb4, 0xe9);
pub(super) const VERMILION: Color = RGBColor(0xd5, 0x5e, 0x00);
const YELLOW: Color = RGBColor(0xf0, 0xe4, 0x42);
const INDIGO: Color = RGBColor(0x33, 0x22, 0x88);
const WINE: Color = RGBColor(0x88, 0x22, 0x55);
const OLIVE: Color = RGBColor(0x99, 0x99, 0x33);
const BROWN: Color = RGBColor(0x8c, 0x56, 0x3b);
const MINT: Color = RGBColor(0x99, 0xdd, 0xcc);
pub(super) const GREY: Color = RGBColor(0x9a, 0xa0, 0xa6);

pub(super) fn color(hue: Hue) -> Color {
    match hue {
        Hue::Blue => BLUE,
        Hue::Orange => ORANGE,
        Hue::Green => GREEN,
        Hue::Pink => PINK,
        Hue::Sky => SKY,
        Hue::Vermilion => VERMILION,
        Hue::Indigo => INDIGO,
        Hue::Yellow => YELLOW,
        Hue::Wine => WINE,
        Hue::Mint => MINT,
        Hue::Olive => OLIVE,
        Hue::Brown => BROWN,
        Hue::Grey => GREY,
    }
}

/// The colour of text that stands on a series' colour.
pub(super) fn text_on(RGBColor(red, green, blue): Color) -> Color {
    let brightness = 0.299 * f64::from(red) + 0.587 * f64::from(green) + 0.114 * f64::from(blue);
    if brightness > 130.0 { ON_LIGHT } else { ON_COLOR }
}

pub(super) fn of_series(chart: &Chart) -> impl Iterator<Item = Color> {
    chart.colors.iter().copied().map(color)
}

pub(super) const PAPER: Color = RGBColor(0xff, 0xff, 0xff);
pub(super) const INK: Color = RGBColor(0x1f, 0x23, 0x28);
pub(super) const MUTED: Color = RGBColor(0x59, 0x63, 0x6e);
pub(super) const BASELINE: Color = RGBColor(0x8c, 0x95, 0x9f);
pub(super) const GRID: Color = RGBColor(0xe3, 0xe7, 0xeb);
pub(super) const SHADE: Color = RGBColor(0xf3, 0xf5, 0xf7);
/// Text on a strong colour. It differs from the paper so that dark mode leaves it white.
pub(super) const ON_COLOR: Color = RGBColor(0xfe, 0xfe, 0xfe);

/// Text on a light colour. It differs from the ink so that dark mode leaves it dark.
const ON_LIGHT: Color = RGBColor(0x10, 0x13, 0x17);

/// What a colour becomes in dark mode. A page may set `--chart-paper` to its own background.
pub(super) const IN_THE_DARK: [(Color, &str); 8] = [
    (PAPER, "var(--chart-paper,#161b22)"),
    (INK, "#e6edf3"),
    (MUTED, "#a3adb8"),
    (BASELINE, "#6e7681"),
    (GRID, "#30363d"),
    (SHADE, "#21262d"),
    (INDIGO, "#8f80e8"),
    (WINE, "#b03a74"),
];
