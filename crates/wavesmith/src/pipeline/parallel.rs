//! Running jobs on several threads, with their results in order.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};
use std::thread;

/// The size of a main thread's stack, so that a source can nest equally deep on any thread.
const STACK_SIZE: usize = 8 << 20;

/// Gives `deliver` the result of `work` on each item, in order and as early as that allows.
/// A single item starts no thread.
pub fn for_each<'a, Item: Sync, Done: Send>(
    items: &'a [Item],
    threads: Option<NonZeroUsize>,
    work: impl Fn(&'a Item) -> Done + Sync,
    deliver: impl FnMut(Done) + Send,
) {
    for_each_with(items, threads, || &work, deliver);
}

/// The same, where `new_work` gives each thread a function with a state of its own.
pub fn for_each_with<'a, Item: Sync, Done: Send, Work: FnMut(&'a Item) -> Done>(
    items: &'a [Item],
    threads: Option<NonZeroUsize>,
    new_work: impl Fn() -> Work + Sync,
    deliver: impl FnMut(Done) + Send,
) {
    let taken = AtomicUsize::new(0);
    let queue = Mutex::new((0, BTreeMap::new(), deliver));
    let worker = || {
        let mut work = new_work();
        loop {
            let index = taken.fetch_add(1, Ordering::Relaxed);
            let Some(done) = items.get(index).map(&mut work) else {
                return;
            };
            let (next, waiting, deliver) =
                &mut *queue.lock().unwrap_or_else(PoisonError::into_inner);
            waiting.insert(index, done);
            while let Some(done) = waiting.remove(next) {
                deliver(done);
                *next += 1;
            }
        }
    };
    if items.len() <= 1 {
        return worker();
    }
    let threads = threads.or_else(|| thread::available_parallelism().ok());
    thread::scope(|scope| {
        for _ in 1..threads.map_or(1, NonZeroUsize::get).min(items.len()) {
            // Where the system has no more threads to give, the others do the work.
            let _ = thread::Builder::new()
                .stack_size(STACK_SIZE)
                .spawn_scoped(scope, worker);
        }
        worker();
    });
}

/// Gives every value or, if there is any error, every error.
pub fn try_map<'a, Item: Sync, Done: Send, Error: Send>(
    items: &'a [Item],
    threads: Option<NonZeroUsize>,
    work: impl Fn(&'a Item) -> Result<Done, Error> + Sync,
) -> Result<Vec<Done>, Vec<Error>> {
    let (mut values, mut errors) = (Vec::with_capacity(items.len()), Vec::new());
    for_each(items, threads, work, |result| match result {
        Ok(value) => values.push(value),
        Err(error) => errors.push(error),
    });
    if errors.is_empty() {
        Ok(values)
    } else {
        Err(errors)
    }
}
