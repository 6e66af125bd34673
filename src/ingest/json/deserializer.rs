//! Lets serde fill a type from the scanner.

use std::fmt::Display;

use serde::de::{self, Deserialize, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};

use super::scanner::{Error, Result, Scanner, Written};
use super::strings::{self, LoneSurrogate};

/// A newtype of this name is given its value as a string of JSON, as it was written.
pub(super) const UNDECODED: &str = "undecoded JSON";

impl de::Error for Error {
    #[cold]
    fn custom<T: Display>(message: T) -> Self {
        Self::Unfit(message.to_string().into())
    }
}

impl<'a> Scanner<'a> {
    /// Reads the one value that the text must hold.
    #[inline]
    pub(super) fn read<T: Deserialize<'a>>(&mut self) -> Result<T> {
        let value = T::deserialize(&mut *self);
        if value.is_ok() && self.peek().is_some() { Err(Error::Invalid) } else { value }
    }

    /// Reads what stands between the bracket that comes next and its `closer`.
    #[inline(always)]
    fn within<T>(&mut self, closer: u8, visit: impl FnOnce(Items<'_, 'a>) -> Result<T>) -> Result<T> {
        self.open()?;
        let value = visit(Items { scanner: self, closer, is_first: true });
        if value.is_ok() && !self.close(closer) { Err(Error::Invalid) } else { value }
    }
}

/// A string that has been passed over.
struct Text<'a>(Written<'a>);

impl<'de> Deserializer<'de> for Text<'de> {
    type Error = Error;

    #[inline(always)]
    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self.0 {
            Written::Plain(text) => visitor.visit_borrowed_str(text),
            Written::Escaped(written) => match strings::decoded(written, LoneSurrogate::Refuse) {
                Some(text) => visitor.visit_string(text),
                None => Err(de::Error::custom("half of a surrogate pair")),
            },
        }
    }

    #[inline(always)]
    fn deserialize_identifier<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.deserialize_any(visitor)
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf option unit unit_struct
        newtype_struct seq tuple tuple_struct map struct enum ignored_any
    }
}

impl<'de> Deserializer<'de> for &mut Scanner<'de> {
    type Error = Error;

    #[inline]
    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self.peek() {
            Some(b'"') => Text(self.string()?).deserialize_any(visitor),
            Some(b'{') => self.within(b'}', |entries| visitor.visit_map(entries)),
            Some(b'[') => self.within(b']', |items| visitor.visit_seq(items)),
            _ => match self.value()? {
                "null" => visitor.visit_unit(),
                "true" => visitor.visit_bool(true),
                "false" => visitor.visit_bool(false),
                number if let Ok(whole) = number.parse() => visitor.visit_u64(whole),
                number => {
                    let number: serde_json::Number =
                        number.parse().map_err(|_| de::Error::custom("number out of range"))?;
                    number.deserialize_any(visitor).map_err(de::Error::custom)
                }
            },
        }
    }

    #[inline]
    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.value()?;
        visitor.visit_unit()
    }

    #[inline(always)]
    fn deserialize_newtype_struct<V: Visitor<'de>>(self, name: &'static str, visitor: V) -> Result<V::Value> {
        if name == UNDECODED { visitor.visit_borrowed_str(self.value()?) } else { visitor.visit_newtype_struct(self) }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        if self.peek() == Some(b'n') { self.deserialize_any(visitor) } else { visitor.visit_some(self) }
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf unit unit_struct seq
        tuple tuple_struct map struct enum identifier
    }
}

/// The entries of an object, or the items of a list.
struct Items<'s, 'de> {
    scanner: &'s mut Scanner<'de>,
    closer: u8,
    is_first: bool,
}

impl Items<'_, '_> {
    #[inline(always)]
    fn has_next(&mut self) -> Result<bool> {
        let is_first = std::mem::take(&mut self.is_first);
        if !is_first && self.scanner.take(b',') {
            return Ok(true);
        }
        match self.scanner.peek() {
            Some(byte) if byte == self.closer => Ok(false),
            _ if is_first => Ok(true),
            _ => Err(Error::Invalid),
        }
    }
}

impl<'de> MapAccess<'de> for Items<'_, 'de> {
    type Error = Error;

    #[inline(always)]
    fn next_key_seed<K: DeserializeSeed<'de>>(&mut self, seed: K) -> Result<Option<K::Value>> {
        if !self.has_next()? {
            return Ok(None);
        }
        seed.deserialize(Text(self.scanner.key()?)).map(Some)
    }

    #[inline(always)]
    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value> {
        seed.deserialize(&mut *self.scanner)
    }
}

impl<'de> SeqAccess<'de> for Items<'_, 'de> {
    type Error = Error;

    #[inline]
    fn next_element_seed<T: DeserializeSeed<'de>>(&mut self, seed: T) -> Result<Option<T::Value>> {
        if self.has_next()? { seed.deserialize(&mut *self.scanner).map(Some) } else { Ok(None) }
    }
}
