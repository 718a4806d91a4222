//! Notices saved files. It polls, because a watch on a file dies when an editor renames it, and one
//! on a folder misses a link's target and dies with the folder.

use std::path::{Path, PathBuf};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};

use super::stamp::{Stamp, stamp};
use crate::assets::shader::{Seen, read_file};
use crate::system::memory;

/// A save is acted on once the files have stayed the same this long.
const SETTLE: Duration = Duration::from_millis(8);
/// A file that is gone or empty is most likely halfway through being saved.
const SETTLE_WHEN_GONE: Duration = Duration::from_millis(300);
/// Large files are written in bursts.
const SETTLE_LARGE: Duration = Duration::from_millis(40);

/// A state that differs from the loaded one, and since when it has held.
struct Settling<T>(Option<(T, Instant)>);

impl<T: PartialEq> Settling<T> {
    fn is_recent(&self) -> bool {
        self.0.as_ref().is_some_and(|(_, since)| since.elapsed() < SETTLE_WHEN_GONE)
    }

    fn has_held(&mut self, state: T, long_enough: Duration) -> bool {
        match &self.0 {
            Some((known, since)) if *known == state => since.elapsed() >= long_enough,
            _ => {
                self.0 = Some((state, Instant::now()));
                false
            }
        }
    }
}

/// Shaders are small, so their contents are compared: timestamps miss quick saves.
pub struct ShaderWatch {
    settling: Settling<Vec<Seen>>,
}

impl Default for ShaderWatch {
    fn default() -> Self {
        Self { settling: Settling(None) }
    }
}

impl ShaderWatch {
    pub fn is_settling(&self) -> bool {
        self.settling.is_recent()
    }

    /// What the files that have changed now hold, once their save is complete.
    pub fn poll<'a>(&mut self, loaded: impl Iterator<Item = &'a Seen>) -> Option<Vec<Seen>> {
        let mut changed = Vec::new();
        for before in loaded {
            let now = read_file(&before.path);
            if now != *before {
                changed.push(now);
            }
        }
        if changed.is_empty() {
            self.settling.0 = None;
            return None;
        }
        let all_have_text = changed.iter().all(|seen| matches!(&seen.contents, Ok(Some(bytes)) if !bytes.is_empty()));
        let has_settled =
            self.settling.has_held(changed.clone(), if all_have_text { SETTLE } else { SETTLE_WHEN_GONE });
        has_settled.then_some(changed)
    }
}

/// A compiled program. A linker writes one in several goes.
pub struct BuildWatch {
    path: PathBuf,
    known: Option<Stamp>,
    settling: Settling<Option<Stamp>>,
}

impl BuildWatch {
    pub fn new(path: &Path) -> Self {
        Self { path: path.to_owned(), known: stamp(path), settling: Settling(None) }
    }

    /// True once for each new build.
    pub fn poll(&mut self) -> bool {
        let now = stamp(&self.path);
        let is_new = now != self.known && self.settling.has_held(now.clone(), SETTLE_WHEN_GONE) && now.is_some();
        if is_new {
            self.known = now;
        }
        is_new
    }
}

type Stamps = Vec<(PathBuf, Option<Stamp>)>;

/// A sky or a model. It is loaded on another thread, so that the picture keeps moving.
pub struct AssetWatch<T> {
    /// What is in use. A file that fails to load never becomes this.
    pub path: Option<PathBuf>,
    load: fn(&Path) -> Result<T>,
    files_behind: fn(&Path) -> Vec<PathBuf>,
    /// The files behind `path`, as of this stamp of their folder.
    listing: (Option<Stamp>, Vec<PathBuf>),
    loaded: Stamps,
    settling: Settling<Stamps>,
    wanted: Option<PathBuf>,
    job: Option<Job<T>>,
}

struct Job<T> {
    path: PathBuf,
    stamps: Stamps,
    thread: JoinHandle<Result<T>>,
}

fn stamps(files: &[PathBuf]) -> Stamps {
    files.iter().map(|file| (file.clone(), stamp(file))).collect()
}

impl<T: Send + 'static> AssetWatch<T> {
    /// Make it before `path` is first loaded, so that no save falls between the two.
    pub fn new(path: Option<PathBuf>, load: fn(&Path) -> Result<T>, files_behind: fn(&Path) -> Vec<PathBuf>) -> Self {
        let files = path.as_deref().map(files_behind).unwrap_or_default();
        Self {
            path,
            load,
            files_behind,
            loaded: stamps(&files),
            listing: (None, files),
            settling: Settling(None),
            wanted: None,
            job: None,
        }
    }

    pub fn switch_to(&mut self, path: PathBuf) {
        self.wanted = Some(path);
    }

    pub fn is_busy(&self) -> bool {
        self.job.is_some() || self.settling.is_recent()
    }

    pub fn loading(&self) -> Option<&Path> {
        self.job.as_ref().map(|job| job.path.as_path())
    }

    /// The outcome of a load, when one has just ended.
    pub fn poll(&mut self) -> Option<Result<T>> {
        if let Some(Job { path, stamps, thread }) = self.job.take_if(|job| job.thread.is_finished()) {
            let outcome = thread
                .join()
                .unwrap_or_else(|_| Err(anyhow!("{} is damaged, and crashed its decoder", path.display())));
            if outcome.is_ok() || self.path.as_ref() == Some(&path) {
                self.listing = (None, stamps.iter().map(|(file, _)| file.clone()).collect());
                (self.path, self.loaded) = (Some(path), stamps);
            }
            return Some(outcome);
        }
        if self.job.is_none()
            && let Some(path) = self.wanted.take().or_else(|| self.changed())
        {
            let (load, to_load) = (self.load, path.clone());
            self.job = Some(Job {
                stamps: stamps(&(self.files_behind)(&path)),
                path,
                thread: thread::spawn(move || load(&to_load).inspect(|_| memory::release_freed())),
            });
        }
        None
    }

    fn changed(&mut self) -> Option<PathBuf> {
        let path = self.path.as_ref()?;
        let folder = stamp(&if path.is_dir() { path.clone() } else { path.with_file_name(".") });
        if folder != self.listing.0 {
            self.listing = (folder, (self.files_behind)(path));
        }
        let now = stamps(&self.listing.1);
        let any_gone = now.len() < self.loaded.len()
            || now.iter().any(|(_, stamp)| stamp.as_ref().is_none_or(|stamp| stamp.length == 0));
        let wait = if any_gone { SETTLE_WHEN_GONE } else { SETTLE_LARGE };
        (now != self.loaded && self.settling.has_held(now, wait)).then(|| path.clone())
    }
}
