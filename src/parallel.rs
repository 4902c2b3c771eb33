//! Work on all threads, with results in order.
//!
//! Each of rayon's iterators is compiled afresh for each closure, which makes a build slow. Here
//! there is one, at the price of a lock and an indirect call for each item.

use std::sync::Mutex;

use rayon::prelude::*;

/// What `items.map(work).collect()` gives. A single item stays on the caller's thread.
pub fn map<T: Send, U: Send>(
    items: impl IntoIterator<Item = T>,
    work: impl Fn(T) -> U + Sync,
) -> Vec<U> {
    const UNPOISONED: &str = "a panic ends the whole map";
    let slots = Vec::from_iter(items.into_iter().map(|item| Mutex::new((Some(item), None))));
    for_each(slots.len(), &|number| {
        let (item, result) = &mut *slots[number].lock().expect(UNPOISONED);
        *result = item.take().map(&work);
    });
    slots.into_iter().filter_map(|slot| slot.into_inner().expect(UNPOISONED).1).collect()
}

/// The same for work that can fail. The error is that of the earliest item.
pub fn try_map<T: Send, U: Send, E: Send>(
    items: impl IntoIterator<Item = T>,
    work: impl Fn(T) -> Result<U, E> + Sync,
) -> Result<Vec<U>, E> {
    map(items, work).into_iter().collect()
}

fn for_each(count: usize, work: &(dyn Fn(usize) + Sync)) {
    match count {
        0 | 1 => (0..count).for_each(work),
        _ => (0..count).into_par_iter().with_max_len(1).for_each(work),
    }
}
