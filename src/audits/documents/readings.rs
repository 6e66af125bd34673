//! Remembers what has been read out of a text, so that a long one is not read again for each anchor in or under it.

use std::any::{Any, TypeId};
use std::cell::RefCell;
use std::ops::Deref;

/// The result of each function that has read one text.
#[derive(Debug, Default)]
pub(super) struct Readings(RefCell<Vec<(TypeId, Box<dyn Any>)>>);

impl Readings {
    /// A function is known by its type, so it must capture nothing.
    pub(super) fn of<S: ?Sized, T: Clone + 'static, F: Fn(&S) -> T + 'static>(&self, text: &S, read: F) -> T {
        const { assert!(size_of::<F>() == 0) };
        let id = TypeId::of::<F>();
        let known = self
            .0
            .borrow()
            .iter()
            .find(|(known, _)| *known == id)
            .and_then(|(_, result)| result.downcast_ref().cloned());
        known.unwrap_or_else(|| {
            let result = read(text);
            self.0.borrow_mut().push((id, Box::new(result.clone())));
            result
        })
    }
}

/// A text that passages stand under: a heading, the words before a list, or the title of a column.
#[derive(Debug, Default)]
pub(crate) struct Title {
    text: String,
    readings: Readings,
}

impl Title {
    pub(super) fn new(text: &str) -> Self {
        Self { text: text.to_owned(), readings: Readings::default() }
    }

    /// What a function makes of the title. It is called only the first time.
    pub(crate) fn reading<T: Clone + 'static>(&self, read: impl Fn(&str) -> T + 'static) -> T {
        self.readings.of(self.text.as_str(), read)
    }
}

impl Deref for Title {
    type Target = str;

    fn deref(&self) -> &str {
        &self.text
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering};

    use super::*;

    #[test]
    fn each_function_reads_a_title_once() {
        static READS: AtomicUsize = AtomicUsize::new(0);
        let title = Title::new("Removed files");
        for _ in 0..3 {
            assert_eq!(title.reading(|text| text.len() + READS.fetch_add(1, Ordering::Relaxed)), 13);
            assert_eq!(title.reading(|text| text.split(' ').count()), 2);
        }
        assert_eq!(READS.load(Ordering::Relaxed), 1);
    }
}
