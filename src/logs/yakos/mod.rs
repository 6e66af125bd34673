//! yakOS's logs: the dispatch log in all its generations, and the hook logs.

pub(super) mod events;
pub(super) mod hooks;
pub(super) mod pairing;
