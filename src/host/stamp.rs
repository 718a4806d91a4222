//! Tells that a file has been written, without reading it.

use std::path::Path;
use std::time::SystemTime;

/// What changes whenever a file is written or replaced.
#[derive(Clone, PartialEq)]
pub struct Stamp {
    pub length: u64,
    modified: Option<SystemTime>,
    /// The inode and its change time, which copying tools cannot set.
    identity: (u64, i64, i64),
}

pub fn stamp(path: &Path) -> Option<Stamp> {
    let metadata = path.metadata().ok()?;
    #[cfg(unix)]
    let identity = {
        use std::os::unix::fs::MetadataExt;
        (metadata.ino(), metadata.ctime(), metadata.ctime_nsec())
    };
    #[cfg(not(unix))]
    let identity = (0, 0, 0);
    Some(Stamp { length: metadata.len(), modified: metadata.modified().ok(), identity })
}
