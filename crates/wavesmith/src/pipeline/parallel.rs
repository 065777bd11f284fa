//! Running jobs on several threads, with their results in order.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::ops::Range;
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
    for_each_with(items, threads, Sharing::InTurn, || &work, deliver);
}

/// How the threads divide the items.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sharing {
    /// Each takes the next item, so that few results wait for an earlier one.
    InTurn,
    /// Each keeps to a stretch of neighbours, which are likely to be alike.
    Stretches,
}

/// A thread that has no more items takes over the second half of the longest stretch.
fn next_in_stretch(stretches: &mut Vec<Range<usize>>, thread: usize) -> Option<usize> {
    stretches.resize(stretches.len().max(thread + 1), 0..0);
    if stretches[thread].is_empty() {
        let longest = stretches.iter_mut().max_by_key(|it| it.len())?;
        let half = longest.start.midpoint(longest.end)..longest.end;
        longest.end = half.start;
        stretches[thread] = half;
    }
    stretches[thread].next()
}

/// As [`for_each`], where `new_work` gives each thread a function with a state of its own.
pub fn for_each_with<'a, Item: Sync, Done: Send, Work: FnMut(&'a Item) -> Done>(
    items: &'a [Item],
    threads: Option<NonZeroUsize>,
    sharing: Sharing,
    new_work: impl Fn() -> Work + Sync,
    deliver: impl FnMut(Done) + Send,
) {
    let stretches = Mutex::new(Vec::from_iter(Some(0..items.len())));
    let next = |thread| {
        let mut stretches = stretches.lock().unwrap_or_else(PoisonError::into_inner);
        match sharing {
            Sharing::InTurn => stretches[0].next(),
            Sharing::Stretches => next_in_stretch(&mut stretches, thread),
        }
    };
    let queue = Mutex::new((0, BTreeMap::new(), deliver));
    let worker = &|thread| {
        let mut work = new_work();
        while let Some(index) = next(thread) {
            let done = work(&items[index]);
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
        return worker(0);
    }
    let threads = threads.or_else(|| thread::available_parallelism().ok());
    thread::scope(|scope| {
        for thread in 1..threads.map_or(1, NonZeroUsize::get).min(items.len()) {
            // Where the system has no more threads to give, the others do the work.
            let _ = thread::Builder::new()
                .stack_size(STACK_SIZE)
                .spawn_scoped(scope, move || worker(thread));
        }
        worker(0);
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
