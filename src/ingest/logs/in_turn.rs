//! Lets threads work on the items of a sequence at once, but for one step that they take in the items' order.

use std::sync::mpsc::{self, Receiver, SyncSender};
use std::sync::{Mutex, PoisonError};

use anyhow::Result;

/// One item's claim on the shared state, which the thread with the item before it hands over.
pub(super) struct Turn<'s, S> {
    from_previous: Receiver<&'s mut S>,
    to_next: SyncSender<&'s mut S>,
}

impl<S> Turn<'_, S> {
    /// Waits for all earlier items to have had their turn. `None` if one of them failed.
    pub(super) fn take<T>(self, step: impl FnOnce(&mut S) -> Result<T>) -> Result<Option<T>> {
        let Ok(state) = self.from_previous.recv() else { return Ok(None) };
        let value = step(state)?;
        self.to_next.send(state).ok();
        Ok(Some(value))
    }
}

/// Runs `work` on each item, on all threads of the current pool. A thread stops when its `work` gives `None`.
pub(super) fn each<I, S: Send>(
    state: &mut S,
    next_item: impl FnMut() -> Result<Option<I>> + Send,
    work: impl Fn(I, Turn<S>) -> Result<Option<()>> + Sync,
) -> Result<()> {
    let (to_first, from_nobody) = mpsc::sync_channel(1);
    to_first.send(state).ok();
    let queue = Mutex::new((next_item, from_nobody));
    // The turn is drawn first, so that no item after one that could not be had gets the state.
    let draw = || {
        let (next_item, from_last) = &mut *queue.lock().unwrap_or_else(PoisonError::into_inner);
        let (to_next, from_this) = mpsc::sync_channel(1);
        let turn = Turn { from_previous: std::mem::replace(from_last, from_this), to_next };
        anyhow::Ok(next_item()?.map(|item| (item, turn)))
    };
    let ended = rayon::broadcast(|_| {
        while let Some((item, turn)) = draw()?
            && work(item, turn)?.is_some()
        {}
        Ok(())
    });
    ended.into_iter().collect()
}

#[cfg(test)]
mod tests {
    use anyhow::ensure;

    use super::*;

    /// Notes the numbers below 1,000 in turn, and fails at `bad`.
    fn noted(bad: u32, fails_to_draw: bool) -> (Vec<u32>, bool) {
        let (mut numbers, mut noted) = (0..1000, Vec::new());
        let next = || {
            let number = numbers.next();
            ensure!(!fails_to_draw || number != Some(bad));
            Ok(number)
        };
        let work = |number: u32, turn: Turn<Vec<u32>>| {
            (0..number % 3).for_each(|_| std::thread::yield_now());
            ensure!(number != bad);
            turn.take(|noted| {
                noted.push(number);
                Ok(())
            })
        };
        let pool = rayon::ThreadPoolBuilder::new().num_threads(4).build().unwrap();
        let is_ok = pool.install(|| each(&mut noted, next, work)).is_ok();
        (noted, is_ok)
    }

    #[test]
    fn turns_go_in_order_and_end_at_the_first_failure() {
        assert_eq!(noted(1000, false), (Vec::from_iter(0..1000), true));
        assert_eq!(noted(500, false), (Vec::from_iter(0..500), false));
        assert_eq!(noted(500, true), (Vec::from_iter(0..500), false));
    }
}
