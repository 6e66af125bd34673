//! Measures and shortens text. The embedded DejaVu Sans is wider than the fonts that browsers
//! prefer, so what fits here fits there.

use std::sync::LazyLock;

use ab_glyph::{Font, FontRef};
use unicode_width::UnicodeWidthChar;

static REGULAR: LazyLock<FontRef> = LazyLock::new(|| embedded(dejavu::sans::regular()));
static BOLD: LazyLock<FontRef> = LazyLock::new(|| embedded(dejavu::sans::bold()));

fn embedded(bytes: &'static [u8]) -> FontRef<'static> {
    FontRef::try_from_slice(bytes).expect("the embedded font is valid")
}

/// A size and a weight.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Face {
    pub(super) size: f64,
    pub(super) is_bold: bool,
}

pub(super) const TITLE: Face = Face { size: 17.0, is_bold: true };
pub(super) const HEADING: Face = Face { size: 12.0, is_bold: true };
pub(super) const LABEL: Face = Face { size: 13.0, is_bold: false };
pub(super) const SMALL: Face = Face { size: 12.0, is_bold: false };

impl Face {
    pub(super) fn font(self) -> &'static FontRef<'static> {
        if self.is_bold { &BOLD } else { &REGULAR }
    }

    pub(super) fn has(self, c: char) -> bool {
        self.font().glyph_id(c).0 != 0
    }

    pub(super) fn advance(self, c: char) -> f64 {
        let font = self.font();
        let ems = match (c, font.glyph_id(c)) {
            // Browsers draw emoji from a font of their own, wider than any letter.
            ('\u{1f000}'.., _) => 1.3,
            (_, glyph) if glyph.0 != 0 => {
                f64::from(font.h_advance_unscaled(glyph) / font.units_per_em().unwrap_or(1.0))
            }
            _ if c.width() == Some(0) => 0.0,
            _ => 1.05,
        };
        ems * self.size
    }

    pub(super) fn width(self, text: &str) -> f64 {
        text.chars().map(|c| self.advance(c)).sum()
    }

    pub(super) fn widest<S: AsRef<str>>(self, texts: impl IntoIterator<Item = S>) -> f64 {
        texts.into_iter().map(|text| self.width(text.as_ref())).fold(0.0, f64::max)
    }

    /// Cuts out the middle, since long names and paths tend to differ at their ends.
    pub(super) fn shorten(self, text: &str, room: f64) -> String {
        if self.width(text) <= room + 0.01 {
            return text.to_owned();
        }
        let room = room - self.advance('…');
        let head: String = self.within(text.chars(), room * 0.55).collect();
        let tail: Vec<char> = self.within(text.chars().rev(), room - self.width(&head)).collect();
        head.chars().chain(['…']).chain(tail.into_iter().rev()).collect()
    }

    fn within(self, chars: impl Iterator<Item = char>, mut room: f64) -> impl Iterator<Item = char> {
        chars.take_while(move |c| {
            room -= self.advance(*c);
            room >= 0.0
        })
    }

    /// Fills at most `max_lines` lines with whole pieces; what is left over is squeezed into the last.
    pub(super) fn wrap<'a>(
        self,
        pieces: impl IntoIterator<Item = &'a str>,
        joint: &str,
        room: f64,
        max_lines: usize,
    ) -> Vec<String> {
        let mut lines: Vec<String> = Vec::new();
        for piece in pieces {
            let is_full = lines.len() >= max_lines;
            match lines.last_mut() {
                Some(line) if is_full || self.width(line) + self.width(joint) + self.width(piece) <= room => {
                    line.extend([joint, piece]);
                }
                _ => lines.push(piece.to_owned()),
            }
        }
        lines.iter().map(|line| self.shorten(line, room)).collect()
    }
}
