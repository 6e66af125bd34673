//! The keys of leads and children.

use super::facts::{Thread, key};

impl Thread {
    pub(crate) fn lead(source: &'static str, session_id: &str) -> Self {
        Self { key: key(&[source, session_id, ""]), source, session_id: session_id.to_owned(), ..Self::default() }
    }

    /// A child whose id is unique within its session.
    pub(crate) fn child(source: &'static str, session_id: &str, child_id: &str) -> Self {
        let child = Self { child_id: Some(child_id.to_owned()), ..Self::lead(source, session_id) };
        Self { key: key(&[source, session_id, child_id]), ..child }
    }

    /// A child that has a session id of its own, and whose parent may be a child too.
    pub(crate) fn below(source: &'static str, parent_id: &str, id: &str) -> Self {
        let parent = Self::lead(source, parent_id);
        Self { key: Self::lead(source, id).key, parent_key: Some(parent.key), child_id: Some(id.to_owned()), ..parent }
    }
}
