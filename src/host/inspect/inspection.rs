//! A recording that is open for questions. Each of its methods makes the replay's context current.

use anyhow::Result;
use tempfile::TempDir;

use super::code::Code;
use super::copies::Copies;
use super::findings::{Checking, Remark};
use super::loops::try_loops;
use super::recordings::{Origin, Recorded};
use super::shaders::LiveShaders;
use crate::assets::shader::Seen;
use crate::record::recording::Recording;
use crate::replay::player::Player;

/// The fields drop in this order, so GL objects go before their context.
pub struct Inspection {
    pub(super) copies: Copies,
    pub shaders: LiveShaders,
    pub(super) player: Player<'static>,
    pub recording: &'static Recording,
    pub last_frame: u32,
    pub(super) code: Code,
    /// `check`'s, about the shaders as they were recorded.
    pub findings: Vec<Remark>,
    checking: Option<Checking>,
    pub origin: Origin,
    _scratch: TempDir,
}

impl Drop for Inspection {
    fn drop(&mut self) {
        self.player.make_current();
    }
}

impl Inspection {
    pub fn open(recorded: Recorded) -> Result<Self> {
        let Recorded { recording, last_frame, origin, scratch, .. } = recorded;
        // The player borrows it for as long as we live. It is only a summary: the calls are in the file.
        let recording: &'static Recording = Box::leak(Box::new(recording));
        Ok(Self {
            copies: Copies::default(),
            shaders: LiveShaders::default(),
            player: Player::new(recording)?,
            recording,
            last_frame,
            code: Code::new(origin.sources()),
            findings: Vec::new(),
            checking: None,
            origin,
            _scratch: scratch,
        })
    }

    pub fn size(&self, frame: u32) -> (u32, u32) {
        self.recording.survey.frame(frame).size
    }

    /// Finds the files of the shaders that are linked up to this frame. True if there are new ones.
    pub(super) fn find_shaders(&mut self, frame: u32) -> Result<bool> {
        self.player.make_current();
        Ok(self.shaders.add_programs(self.player.programs(frame)?, &self.code.sources))
    }

    /// True if only a new recording can show what has been saved.
    pub(super) fn take_in(&mut self, saved: &[Seen], frame: u32) -> bool {
        self.player.make_current();
        let player = &mut self.player;
        let loops = |program, build: &_| try_loops(player, frame, program, build).unwrap_or_default();
        self.shaders.take_in(saved, matches!(self.origin, Origin::Program(_)), loops)
    }

    /// Has the replay draw with the shaders and the controls as they now are.
    pub(super) fn apply_edits(&mut self) -> Result<()> {
        self.player.make_current();
        self.shaders.find_controls();
        self.player.edit(self.shaders.edits())
    }

    /// Once. `take_findings` then tells when it is done.
    pub(super) fn start_checking(&mut self) {
        self.checking.get_or_insert_with(|| Checking::start(&self.recording.path, self.last_frame, &self.origin));
    }

    /// True if `check` has just found something.
    pub(super) fn take_findings(&mut self) -> bool {
        let found = self.checking.as_ref().and_then(Checking::take).unwrap_or_default();
        let has_any = !found.is_empty();
        self.findings.extend(found);
        has_any
    }
}
