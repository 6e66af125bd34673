//! Reads one word of a script: its quotes, escapes, expansions and arithmetic.

use super::reader::Reader;

/// Stands in a word for the output of a command, or the result of a sum.
const COMPUTED: &[u8] = b"$_";
/// How far a closing bracket is looked for. Without a limit, many open ones would take quadratic time.
const MAX_BRACKETED_BYTES: usize = 512;

impl Reader<'_> {
    /// Reads up to the next space or operator, and gives the word as the program would see it.
    pub(super) fn word(&mut self, closer: Option<u8>) -> String {
        let mut word = Vec::new();
        while let Some(&byte) = self.rest().first() {
            match *self.rest() {
                [b'(', ..] if word.ends_with(b"=") => self.array(),
                [b' ' | b'\t' | b'\r' | b'\n' | b';' | b'&' | b'|' | b'(' | b')' | b'<' | b'>', ..] => break,
                _ if Some(byte) == closer => break,
                [b'@', b'\'' | b'"', ..] if (word.is_empty() || word.ends_with(b"=")) && self.drop_here_string() => {}
                [b'*', b'*', b'*', ..] if self.drop_patch(None) => {}
                [b'\\', b'\n', ..] => self.at += 2,
                [b'\\', escaped, ..] => self.take(&mut word, escaped, 2),
                [b'\'', ..] => self.single_quoted(&mut word, false),
                [b'$', b'\'', ..] => self.single_quoted(&mut word, true),
                [b'"', ..] => self.double_quoted(&mut word),
                [b'[', ..] if !word.is_empty() && self.skip_index() => {}
                _ if is_ordinary(byte) => self.take_while(&mut word, is_ordinary),
                _ => self.expansion_or_byte(&mut word),
            }
        }
        String::from_utf8(word).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned())
    }

    fn take(&mut self, word: &mut Vec<u8>, byte: u8, length: usize) {
        word.push(byte);
        self.at += length;
    }

    /// Takes the next byte, and those after it that pass a test.
    fn take_while(&mut self, word: &mut Vec<u8>, is_taken: impl Fn(u8) -> bool) {
        let rest = self.rest();
        let length = 1 + rest[1..].iter().take_while(|byte| is_taken(**byte)).count();
        word.extend(&rest[..length]);
        self.at += length;
    }

    fn single_quoted(&mut self, word: &mut Vec<u8>, has_escapes: bool) {
        self.at += 1 + usize::from(has_escapes);
        loop {
            match *self.rest() {
                [] => return self.is_cut = true,
                [b'\'', ..] => return self.at += 1,
                [b'*', b'*', b'*', ..] if self.drop_patch(Some(b'\'')) => {}
                [b'\\', b'n', ..] if has_escapes => self.take(word, b'\n', 2),
                [b'\\', b't', ..] if has_escapes => self.take(word, b'\t', 2),
                [b'\\', escaped, ..] if has_escapes => self.take(word, escaped, 2),
                _ => self.take_while(word, |byte| !matches!(byte, b'\'' | b'*' | b'\\')),
            }
        }
    }

    fn double_quoted(&mut self, word: &mut Vec<u8>) {
        self.at += 1;
        loop {
            match *self.rest() {
                [] => return self.is_cut = true,
                [b'"', ..] => return self.at += 1,
                [b'*', b'*', b'*', ..] if self.drop_patch(Some(b'"')) => {}
                [b'\\', b'\n', ..] => self.at += 2,
                [b'\\', escaped @ (b'"' | b'\\' | b'$' | b'`'), ..] => self.take(word, escaped, 2),
                [b'$' | b'`', ..] => self.expansion_or_byte(word),
                _ => self.take_while(word, |byte| !matches!(byte, b'"' | b'*' | b'\\' | b'$' | b'`')),
            }
        }
    }

    fn expansion_or_byte(&mut self, word: &mut Vec<u8>) {
        match *self.rest() {
            [b'$', b'(', ..] => {
                self.at += 1;
                if !self.skip_arithmetic() {
                    self.substitution(1, b')');
                }
            }
            [b'`', ..] => self.substitution(1, b'`'),
            [b'$', open @ (b'{' | b'['), ..] => {
                self.at += 1;
                // One that holds a command or a string is read like the rest of the word.
                // A bracket without a `$` is that of a call in the JavaScript that spelled the command out.
                let is_simple = |inner: &&[u8]| {
                    let is_call = inner.contains(&b'(') && !inner.contains(&b'$');
                    !inner.iter().any(|byte| b"`\n".contains(byte) || !is_call && b"(\"'".contains(byte))
                };
                let inner = bracketed(self.rest(), open, open + 2).filter(is_simple).unwrap_or_default();
                self.at += inner.len();
                word.push(b'$');
                return word.extend(inner);
            }
            [byte, ..] => return self.take(word, byte, 1),
            [] => return,
        }
        word.extend(COMPUTED);
    }

    /// Passes over `((1 << n))`, and tells whether it was that, and not two subshells.
    pub(super) fn skip_arithmetic(&mut self) -> bool {
        let inner = self.rest().get(1..).and_then(|rest| bracketed(rest, b'(', b')'));
        let sum = inner.filter(|inner| self.rest().get(1 + inner.len()) == Some(&b')'));
        self.at += sum.map_or(0, |sum| sum.len() + 2);
        sum.is_some()
    }

    /// Passes over the index in `list[1<<n]=x`, and tells whether there was one.
    fn skip_index(&mut self) -> bool {
        let index = bracketed(self.rest(), b'[', b']').filter(|index| self.rest().get(index.len()) == Some(&b'='));
        let index = index.filter(|index| !index.contains(&b'\n'));
        self.at += index.map_or(0, <[u8]>::len);
        index.is_some()
    }

    /// Reads the list in `names=(a b)`, whose words are no command.
    fn array(&mut self) {
        let (start, known) = (self.at, self.commands.len());
        self.substitution(1, b')');
        if !self.script.as_bytes()[start..self.at].contains(&b'$') {
            self.commands.truncate(known);
        }
    }
}

/// Whether a byte outside quotes stands for itself, wherever it is in a word.
fn is_ordinary(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_' | b'.' | b'/' | b':' | b',')
}

/// From the bracket that `text` begins with to the one that closes it.
fn bracketed(text: &[u8], open: u8, close: u8) -> Option<&[u8]> {
    let mut depth = 0;
    let is_end = |byte: &u8| {
        depth += i32::from(*byte == open) - i32::from(*byte == close);
        depth == 0
    };
    let end = text.iter().take(MAX_BRACKETED_BYTES).position(is_end)?;
    (text[0] == open).then(|| &text[..=end])
}
