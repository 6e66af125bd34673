//! Declares the parts of a record that a parser reads. A part that is missing, or of another type, is empty.

use std::ops::Deref;

use serde::{Deserialize, Deserializer};

use super::Loose;

/// Declares structs whose keys are spelled in the given case. A field without a type is a [`super::Raw`].
macro_rules! wire {
    (@type) => { $crate::ingest::json::Raw<'a> };
    (@type $type:ty) => { $type };
    ($case:tt; $($(#[$doc:meta])* struct $name:ident { $($(#[$note:meta])* $field:ident $(: $type:ty)?),* $(,)? })*) => {$(
        $(#[$doc])*
        #[derive(Debug, Default, serde::Deserialize)]
        #[serde(default, rename_all = $case, bound(deserialize = "'de: 'a"))]
        pub(crate) struct $name<'a> {
            $($(#[$note])* pub(crate) $field: $crate::ingest::json::wire!(@type $($type)?),)*
        }
    )*};
}

pub(crate) use wire;

/// A nested object.
#[derive(Debug, Default)]
pub(crate) struct Object<T>(T);

/// The objects of a list, or a lone object.
#[derive(Debug, Default)]
pub(crate) struct List<T>(Vec<T>);

impl<'de, T: Deserialize<'de> + Default> Deserialize<'de> for Object<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(if let Loose::Object(object) = Loose::deserialize(deserializer)? { Self(*object) } else { Self::default() })
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for List<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let items = match Loose::deserialize(deserializer)? {
            Loose::List(items) => items,
            lone => vec![lone],
        };
        let object = |item: Loose<T>| if let Loose::Object(object) = item { Some(*object) } else { None };
        Ok(Self(items.into_iter().filter_map(object).collect()))
    }
}

impl<T> Deref for Object<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T> Deref for List<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl<T> IntoIterator for List<T> {
    type Item = T;
    type IntoIter = std::vec::IntoIter<T>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}
