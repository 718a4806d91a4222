//! What running a program or replaying a recording needs: a display and a scratch folder.

use anyhow::Result;
use tempfile::TempDir;

use super::process::Display;
use crate::system::interrupt;

/// The hold is last, so that Ctrl+C waits until the rest is gone.
pub struct RunEnvironment {
    pub display: Display,
    pub scratch: TempDir,
    _hold: interrupt::Hold,
}

impl RunEnvironment {
    pub fn open() -> Result<Self> {
        let _hold = interrupt::hold();
        Ok(Self { display: Display::find_or_start()?, scratch: tempfile::tempdir()?, _hold })
    }
}
