//! A named pipe from `envmap.h` to us. Nothing that the program prints can enter it.

#[cfg(unix)]
#[path = "unix.rs"]
mod pipe;
#[cfg(windows)]
#[path = "windows.rs"]
mod pipe;

use std::path::Path;
use std::sync::atomic::{AtomicU32, Ordering};

use anyhow::{Context, Result};

use super::header::{self, Message};
use super::process::Parts;
use pipe::NamedPipe;

pub struct Channel {
    pipe: NamedPipe,
    pub messages: Parts<Message>,
}

impl Channel {
    pub fn open(scratch: &Path) -> Result<Self> {
        static OPENED: AtomicU32 = AtomicU32::new(0);
        let name = format!("envmap-{}-{}", std::process::id(), OPENED.fetch_add(1, Ordering::Relaxed));
        let (pipe, reader) = NamedPipe::create(scratch, &name).context("cannot make a pipe for envmap.h")?;
        Ok(Self { pipe, messages: Parts::read_from(reader, header::read_message) })
    }

    /// What the program must open.
    pub fn path(&self) -> &Path {
        &self.pipe.path
    }
}
