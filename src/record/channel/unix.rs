//! A FIFO in the scratch folder.
#![allow(unsafe_code)]

use std::ffi::CString;
use std::fs::File;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

pub struct NamedPipe {
    pub path: PathBuf,
    /// With this, opening the reader waits for no program, and the reader sees no end until we are done.
    _writer: File,
}

impl NamedPipe {
    pub fn create(scratch: &Path, name: &str) -> io::Result<(Self, File)> {
        let path = std::path::absolute(scratch.join(name))?;
        if unsafe { libc::mkfifo(CString::new(path.as_os_str().as_bytes())?.as_ptr(), 0o600) } != 0 {
            return Err(io::Error::last_os_error());
        }
        let _writer = File::options().read(true).write(true).open(&path)?;
        let reader = File::open(&path)?;
        Ok((Self { path, _writer }, reader))
    }
}
