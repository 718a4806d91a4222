//! Encodes frames on other threads while the next one is drawn, with only a few in memory.

use std::collections::VecDeque;
use std::thread::{self, ScopedJoinHandle};

use anyhow::Result;

const MOST_PIXELS_WAITING: u64 = 1 << 26;

/// How many pictures of this size may be encoded at once.
pub fn depth_for((width, height): (u32, u32)) -> usize {
    let cores = thread::available_parallelism().map_or(1, usize::from);
    ((MOST_PIXELS_WAITING / (u64::from(width) * u64::from(height))) as usize).clamp(1, cores.min(16) + 1)
}

/// Makes each job on this thread and runs it on another. `take` gets the results in order.
pub fn run<T: Send>(
    jobs: impl Iterator<Item = Result<impl FnOnce() -> Result<T> + Send>>,
    depth: usize,
    mut take: impl FnMut(T) -> Result<()>,
) -> Result<()> {
    let mut finish =
        |job: ScopedJoinHandle<Result<T>>| take(job.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?);
    thread::scope(|scope| {
        let mut running = VecDeque::new();
        for job in jobs {
            if running.len() == depth
                && let Some(oldest) = running.pop_front()
            {
                finish(oldest)?;
            }
            running.push_back(scope.spawn(job?));
        }
        running.into_iter().try_for_each(finish)
    })
}
