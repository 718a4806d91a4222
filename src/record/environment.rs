//! What running a program needs: a display and a scratch folder.

use std::sync::OnceLock;

use anyhow::Result;
use tempfile::TempDir;

use super::process::Display;
use crate::system::interrupt;

/// The hold is last, so that Ctrl+C waits until the rest is gone.
pub struct RunEnvironment {
    display: OnceLock<Display>,
    pub scratch: TempDir,
    _hold: interrupt::Hold,
}

impl RunEnvironment {
    pub fn open() -> Result<Self> {
        let hold = interrupt::hold();
        let scratch = tempfile::tempdir()?;
        let path = scratch.path().to_owned();
        hold.on_signal(move || _ = std::fs::remove_dir_all(&path));
        Ok(Self { display: OnceLock::new(), scratch, _hold: hold })
    }

    /// It is started when a program first needs it. A recording needs none.
    pub fn display(&self) -> Result<&Display> {
        if let Some(display) = self.display.get() {
            return Ok(display);
        }
        let started = Display::find_or_start()?;
        Ok(self.display.get_or_init(|| started))
    }
}
