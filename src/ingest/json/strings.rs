//! Finds the end of a JSON string, and measures or decodes its text.

use super::masks::{Blocks, Lane, is, is_control};

/// What to do about an escape that is half of a surrogate pair on its own.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum LoneSurrogate {
    Refuse,
    Replace,
}

/// The offset of the first quote, backslash or control character from `at` on.
#[inline(always)]
pub(super) fn plain_end(bytes: &[u8], mut at: usize) -> Option<usize> {
    while let Some(lane) = bytes.get(at..at + 16) {
        let lane = Lane::new(*lane.first_chunk()?);
        match (is(lane, b'"') | is(lane, b'\\') | is_control(lane)).to_bitmask() {
            0 => at += 16,
            stops => return Some(at + stops.trailing_zeros() as usize),
        }
    }
    Some(at + bytes.get(at..)?.iter().position(|byte| matches!(byte, b'"' | b'\\' | ..b' '))?)
}

/// The offset of the quote that closes a string, if all from `at` up to there is valid.
pub(super) fn closing_quote(bytes: &[u8], at: usize) -> Option<usize> {
    for block in Blocks::new(bytes, at) {
        let stops = block.mask(|lane| is(lane, b'"') | is_control(lane)) & !block.escaped;
        let before_stop = stops.wrapping_sub(1) & !stops;
        let usual = block.mask(|lane| is(lane, b'"') | is(lane, b'\\') | is(lane, b'n') | is(lane, b't'));
        for letter in block.offsets(block.escaped & before_stop & !usual) {
            escape(bytes, letter)?;
        }
        if let Some(stop) = block.offsets(stops).next() {
            return (bytes.get(stop) == Some(&b'"')).then_some(stop);
        }
    }
    None
}

/// The UTF-16 unit that an escape stands for, and the offset after it. `letter` is where the backslash ends.
#[inline(always)]
fn escape(bytes: &[u8], letter: usize) -> Option<(u16, usize)> {
    let byte = match *bytes.get(letter)? {
        b'n' => b'\n',
        b't' => b'\t',
        b'r' => b'\r',
        b'b' => 0x08,
        b'f' => 0x0c,
        byte @ (b'"' | b'\\' | b'/') => byte,
        b'u' => {
            let add = |unit: u16, digit: &u8| Some(unit << 4 | char::from(*digit).to_digit(16)? as u16);
            return Some((bytes.get(letter + 1..letter + 5)?.iter().try_fold(0, add)?, letter + 5));
        }
        _ => return None,
    };
    Some((byte.into(), letter + 1))
}

/// The size of what stands between a valid string's quotes, once it is decoded.
pub(super) fn decoded_size(written: &str) -> usize {
    let bytes = written.as_bytes();
    let mut size = bytes.len();
    for block in Blocks::new(bytes, 0).filter(|block| block.escaped != 0) {
        size -= block.escaped.count_ones() as usize;
        let letters = block.offsets(block.escaped & block.mask(|lane| is(lane, b'u')));
        for (unit, _) in letters.filter_map(|letter| escape(bytes, letter)) {
            // Half of a surrogate pair is no character, and stands for two of its four bytes.
            size -= "uXXXX".len() - char::from_u32(unit.into()).map_or(2, char::len_utf8);
        }
    }
    size
}

/// The text of what stands between a string's quotes.
pub(super) fn decoded(written: &str, lone: LoneSurrogate) -> Option<String> {
    let bytes = written.as_bytes();
    let (mut text, mut done) = (String::with_capacity(bytes.len()), 0);
    for block in Blocks::new(bytes, 0) {
        for letter in block.offsets(block.escaped) {
            // The second half of a pair was taken with the first.
            if letter < done {
                continue;
            }
            text.push_str(&written[done..letter - 1]);
            let (unit, end) = escape(bytes, letter)?;
            let character;
            (character, done) = match char::from_u32(unit.into()) {
                Some(character) => (character, end),
                None => surrogate_pair(bytes, unit, end)
                    .or((lone == LoneSurrogate::Replace).then_some((char::REPLACEMENT_CHARACTER, end)))?,
            };
            text.push(character);
        }
    }
    text.push_str(&written[done..]);
    Some(text)
}

/// The character that a unit makes with the escape at `at`, and the offset after that escape.
fn surrogate_pair(bytes: &[u8], first: u16, at: usize) -> Option<(char, usize)> {
    let (second, end) = escape(bytes, at + 1).filter(|_| bytes[at] == b'\\')?;
    Some((char::decode_utf16([first, second]).next()?.ok()?, end))
}
