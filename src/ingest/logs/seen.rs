//! Decides whether a line is new. A line counts as often as it occurs in any one file.

use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasherDefault, Hasher};

use xxhash_rust::xxh3::xxh3_64_with_seed;

/// The keys are hashes already.
#[derive(Default)]
struct Unhashed(u64);

impl Hasher for Unhashed {
    fn write(&mut self, bytes: &[u8]) {
        self.0 = xxh3_64_with_seed(bytes, self.0);
    }

    fn write_u64(&mut self, key: u64) {
        self.0 = key;
    }

    fn finish(&self) -> u64 {
        self.0
    }
}

type Keys = HashSet<u64, BuildHasherDefault<Unhashed>>;

/// The keys of the lines that the store holds or is about to, as far as they could recur.
///
/// A key is the hash of a line and of how many identical lines came before it in its file.
#[derive(Default)]
pub(super) struct Seen {
    in_this_file: Keys,
    /// The keys from other files and from earlier runs.
    elsewhere: Keys,
    /// For each line that this file has shown more than once, how many times more.
    repeats: HashMap<u64, u64>,
}

impl Seen {
    pub(super) fn start_file(&mut self) {
        // The smaller set goes into the larger, so that no large one is held twice.
        if self.elsewhere.len() < self.in_this_file.len() {
            std::mem::swap(&mut self.elsewhere, &mut self.in_this_file);
        }
        self.elsewhere.extend(std::mem::take(&mut self.in_this_file));
        self.repeats.clear();
    }

    pub(super) fn add_stored(&mut self, keys: Vec<u64>) {
        self.elsewhere.extend(keys);
    }

    /// Whether this line has turned up in another file or run, but not yet in this read.
    pub(super) fn is_known_elsewhere(&self, hash: u64) -> bool {
        self.elsewhere.contains(&hash) && !self.in_this_file.contains(&hash)
    }

    /// Counts one occurrence of a line in this file, and returns its key if it is new.
    pub(super) fn count(&mut self, hash: u64) -> Option<u64> {
        let mut key = hash;
        if !self.in_this_file.insert(hash) {
            let repeats = self.repeats.entry(hash).and_modify(|count| *count += 1).or_insert(1);
            key = xxh3_64_with_seed(&hash.to_le_bytes(), *repeats);
            self.in_this_file.insert(key);
        }
        (!self.elsewhere.contains(&key)).then_some(key)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_counts_as_often_as_it_occurs_in_any_one_file() {
        let mut seen = Seen::default();
        let mut new_in = |file: &[u64]| {
            seen.start_file();
            file.iter().filter(|hash| seen.count(**hash).is_some()).count()
        };
        assert_eq!(new_in(&[1, 1, 2]), 3);
        assert_eq!(new_in(&[2, 1, 1]), 0);
        assert_eq!(new_in(&[1, 1, 1, 3]), 2);
    }
}
