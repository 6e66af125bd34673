//! An object as a list of keys and values.

use std::borrow::Cow;
use std::fmt;

use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};

use super::{Raw, Reason};

/// An object's keys and undecoded values, in order, for formats whose unknown keys are kept.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct Entries<'a>(pub(crate) Vec<(Cow<'a, str>, Raw<'a>)>);

impl<'a> Entries<'a> {
    /// Parses one record, as [`super::parse`] does.
    pub(crate) fn parse(bytes: &'a [u8]) -> Result<Self, Reason> {
        super::parse(bytes)
    }

    /// The entries of a value, if it is an object.
    pub(crate) fn of(value: Raw<'a>) -> Option<Self> {
        value.parse()
    }

    pub(crate) fn has(&self, key: &str) -> bool {
        self.get(key).json().is_some()
    }

    /// The last value of a key.
    pub(crate) fn get(&self, key: &str) -> Raw<'a> {
        self.0.iter().rfind(|(name, _)| name == key).map(|(_, value)| *value).unwrap_or_default()
    }
}

impl<'de: 'a, 'a> Deserialize<'de> for Entries<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct EntriesVisitor;
        impl<'de> Visitor<'de> for EntriesVisitor {
            type Value = Entries<'de>;

            fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
                out.write_str("a JSON object")
            }

            fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
                let mut entries = Vec::with_capacity(32);
                while let Some((Key(key), value)) = map.next_entry()? {
                    entries.push((key, value));
                }
                Ok(Entries(entries))
            }
        }
        deserializer.deserialize_map(EntriesVisitor)
    }
}

/// Unlike serde's own way to a `Cow`, this one is inlined, which a line of short entries shows.
struct Key<'a>(Cow<'a, str>);

impl<'de> Deserialize<'de> for Key<'de> {
    #[inline(always)]
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct KeyVisitor;
        impl<'de> Visitor<'de> for KeyVisitor {
            type Value = Key<'de>;

            fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
                out.write_str("a key")
            }

            #[inline(always)]
            fn visit_borrowed_str<E>(self, key: &'de str) -> Result<Key<'de>, E> {
                Ok(Key(Cow::Borrowed(key)))
            }

            fn visit_str<E>(self, key: &str) -> Result<Key<'de>, E> {
                Ok(Key(Cow::Owned(key.to_owned())))
            }
        }
        deserializer.deserialize_identifier(KeyVisitor)
    }
}
