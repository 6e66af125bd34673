//! Walks through JSON and checks all of it, without decoding what it passes over.

use super::strings;

/// One bit for each open bracket must fit into a `u128`.
pub(super) const MAX_DEPTH: u32 = 128;

/// Why a text was not read.
#[derive(Debug, PartialEq, thiserror::Error)]
pub(super) enum Error {
    #[error("bad syntax")]
    Invalid,
    #[error("nests deeper than the limit of {MAX_DEPTH} levels")]
    TooDeep,
    /// The grammar allows it, but it does not fit the type that was asked for.
    #[error("{0}")]
    Unfit(Box<str>),
}

pub(super) type Result<T> = std::result::Result<T, Error>;

/// A place in a JSON text.
pub(super) struct Scanner<'a> {
    text: &'a str,
    at: usize,
    /// How many brackets are open.
    depth: u32,
}

/// What stands between a string's quotes.
pub(super) enum Written<'a> {
    Plain(&'a str),
    Escaped(&'a str),
}

impl<'a> Scanner<'a> {
    pub(super) fn new(text: &'a str) -> Self {
        Self { text, at: 0, depth: 0 }
    }

    /// How many bytes have been read.
    pub(super) fn offset(&self) -> usize {
        self.at
    }

    /// The next byte that is no white space.
    #[inline(always)]
    pub(super) fn peek(&mut self) -> Option<u8> {
        let byte;
        (byte, self.at) = token(self.text.as_bytes(), self.at)?;
        Some(byte)
    }

    /// Passes over a byte of punctuation, if it comes next.
    #[inline(always)]
    pub(super) fn take(&mut self, byte: u8) -> bool {
        after(self.text.as_bytes(), self.at, byte).map(|at| self.at = at).is_some()
    }

    /// Passes over the bracket that comes next.
    #[inline]
    pub(super) fn open(&mut self) -> Result<()> {
        (self.at, self.depth) = (self.at + 1, self.depth + 1);
        if self.depth > MAX_DEPTH { Err(Error::TooDeep) } else { Ok(()) }
    }

    /// Passes over a closing bracket, if it comes next.
    #[inline]
    pub(super) fn close(&mut self, bracket: u8) -> bool {
        self.depth -= 1;
        self.take(bracket)
    }

    /// Passes over the string that comes next.
    #[inline(always)]
    pub(super) fn string(&mut self) -> Result<Written<'a>> {
        let start = after(self.text.as_bytes(), self.at, b'"').ok_or(Error::Invalid)?;
        let (end, is_plain) = string_end(self.text.as_bytes(), start).ok_or(Error::Invalid)?;
        self.at = end + 1;
        let written = &self.text[start..end];
        Ok(if is_plain { Written::Plain(written) } else { Written::Escaped(written) })
    }

    /// Passes over the key that comes next, and its colon.
    #[inline(always)]
    pub(super) fn key(&mut self) -> Result<Written<'a>> {
        let key = self.string()?;
        if self.take(b':') { Ok(key) } else { Err(Error::Invalid) }
    }

    /// Passes over the value that comes next, and gives it as it was written.
    #[inline(always)]
    pub(super) fn value(&mut self) -> Result<&'a str> {
        let bytes = self.text.as_bytes();
        let (first, start) = token(bytes, self.at).ok_or(Error::Invalid)?;
        self.at = match first {
            b'{' | b'[' => nested_end(bytes, start, MAX_DEPTH - self.depth)?,
            _ => scalar_end(bytes, first, start).ok_or(Error::Invalid)?,
        };
        Ok(&self.text[start..self.at])
    }
}

/// The first byte from `at` on that is no white space, and its offset.
#[inline(always)]
fn token(bytes: &[u8], mut at: usize) -> Option<(u8, usize)> {
    loop {
        let byte = *bytes.get(at)?;
        if byte > b' ' || !matches!(byte, b' ' | b'\n' | b'\t' | b'\r') {
            return Some((byte, at));
        }
        at += 1;
    }
}

// Each function below takes the offset where its part starts, and returns the offset after it.

/// A byte of punctuation, which white space may precede.
#[inline(always)]
fn after(bytes: &[u8], at: usize, wanted: u8) -> Option<usize> {
    if bytes.get(at) == Some(&wanted) {
        return Some(at + 1);
    }
    token(bytes, at).and_then(|(byte, at)| (byte == wanted).then_some(at + 1))
}

/// What stands between a string's quotes. It also tells whether that is free of escapes.
#[inline(always)]
fn string_end(bytes: &[u8], at: usize) -> Option<(usize, bool)> {
    let stop = strings::plain_end(bytes, at)?;
    if bytes.get(stop) == Some(&b'"') {
        Some((stop, true))
    } else {
        Some((strings::closing_quote(bytes, stop)?, false))
    }
}

/// A key with its colon.
#[inline(always)]
fn key_end(bytes: &[u8], at: usize) -> Option<usize> {
    let (end, _) = string_end(bytes, after(bytes, at, b'"')?)?;
    after(bytes, end + 1, b':')
}

/// A value that is neither an object nor a list.
#[inline(always)]
fn scalar_end(bytes: &[u8], first: u8, at: usize) -> Option<usize> {
    let word = |word: &[u8]| bytes.get(at..)?.starts_with(word).then_some(at + word.len());
    match first {
        b'"' => Some(string_end(bytes, at + 1)?.0 + 1),
        b'n' => word(b"null"),
        b't' => word(b"true"),
        b'f' => word(b"false"),
        _ => number_end(bytes, at),
    }
}

#[inline(always)]
fn number_end(bytes: &[u8], mut at: usize) -> Option<usize> {
    let digits = |at: usize| match bytes.get(at..)?.iter().take_while(|byte| byte.is_ascii_digit()).count() {
        0 => None,
        count => Some(at + count),
    };
    at += usize::from(bytes.get(at) == Some(&b'-'));
    at = if bytes.get(at) == Some(&b'0') { at + 1 } else { digits(at)? };
    if bytes.get(at) == Some(&b'.') {
        at = digits(at + 1)?;
    }
    match bytes.get(at..)? {
        [b'e' | b'E', b'+' | b'-', ..] => digits(at + 2),
        [b'e' | b'E', ..] => digits(at + 1),
        _ => Some(at),
    }
}

/// An object or a list, in which at most `room` brackets may be open.
fn nested_end(bytes: &[u8], mut at: usize, room: u32) -> Result<usize> {
    // The lowest bit is that of the innermost open bracket, and is set for an object.
    let (mut objects, mut depth) = (0_u128, 0);
    let closer = |objects: u128| if objects & 1 == 1 { b'}' } else { b']' };
    loop {
        if objects & 1 == 1 {
            at = key_end(bytes, at).ok_or(Error::Invalid)?;
        }
        let (first, start) = token(bytes, at).ok_or(Error::Invalid)?;
        if matches!(first, b'{' | b'[') {
            if depth == room {
                return Err(Error::TooDeep);
            }
            (objects, depth, at) = (objects << 1 | u128::from(first == b'{'), depth + 1, start + 1);
            if after(bytes, at, closer(objects)).is_none() {
                continue;
            }
        } else {
            at = scalar_end(bytes, first, start).ok_or(Error::Invalid)?;
        }
        loop {
            let (byte, offset) = token(bytes, at).ok_or(Error::Invalid)?;
            at = offset + 1;
            match byte {
                b',' => break,
                _ if byte != closer(objects) => return Err(Error::Invalid),
                _ if depth == 1 => return Ok(at),
                _ => (objects, depth) = (objects >> 1, depth - 1),
            }
        }
    }
}
