//! The host's side of the loop budget: it tells the shaders their limits, and reads what they report.

use super::storage_buffer::StorageBuffer;
use crate::assets::shader::instrument::Channel;
use crate::assets::shader::instrument::budget::{FROM_THE_TOP, LIMITS_UNIFORM, MARK, REPORT_BINDING};
use crate::program::Build;
use crate::system::framebuffer;

/// So few that a whole picture of endless loops is soon drawn.
const FIRST_ALLOWANCE: u32 = 16;

/// A draw of the whole picture, or of one part: its left, bottom, width and height.
pub type Draw<'a, T> = dyn FnMut(Option<[i32; 4]>) -> anyhow::Result<T> + 'a;

pub enum Outcome<T> {
    Drawn(T),
    /// The number of the loop.
    RanOut(usize),
}

enum Report {
    Nothing,
    /// This fragment, from the bottom left, has used half of its allowance.
    WantsMore([i32; 2]),
    RanOut(usize),
}

/// An endless loop in every fragment would take minutes to use up the budget. So fragments get a small allowance, and
/// it grows only when one of them, drawn alone with the whole budget, shows that it needs more and then ends.
pub struct LoopReport {
    allowance: u32,
    /// `None` where the fragments report by their colour.
    buffer: Option<StorageBuffer>,
}

impl LoopReport {
    pub fn new() -> Self {
        let has_buffers = StorageBuffer::channel() == Channel::StorageBuffer;
        Self { allowance: FIRST_ALLOWANCE, buffer: has_buffers.then(|| StorageBuffer::new(1)) }
    }

    /// For a draw whose report is not wanted.
    pub fn arm(&self, builds: &[&Build], budget: u32) {
        // Stopping later than reporting leaves room for the neighbours that a driver runs for their derivatives.
        let limits = if self.allowance < budget { [self.allowance / 2, self.allowance] } else { [budget; 2] };
        self.arm_with(builds, [limits[0], limits[1], budget, 0]);
    }

    fn arm_with(&self, builds: &[&Build], limits: [u32; 4]) {
        for build in builds {
            build.linked.set_added(LIMITS_UNIFORM, &limits);
        }
        if let Some(buffer) = &self.buffer {
            buffer.bind(REPORT_BINDING);
            buffer.clear_record(0);
        }
    }

    pub fn draw<T>(
        &mut self,
        builds: &[&Build],
        budget: u32,
        size: (u32, u32),
        draw: &mut Draw<T>,
    ) -> anyhow::Result<Outcome<T>> {
        loop {
            self.arm(builds, budget);
            let drawn = draw(None)?;
            let [x, y] = match self.read(size) {
                Report::Nothing => return Ok(Outcome::Drawn(drawn)),
                Report::RanOut(number) => return Ok(Outcome::RanOut(number)),
                Report::WantsMore(pixel) => pixel,
            };
            self.arm_with(builds, [budget, budget, budget, 1]);
            draw(Some([x, y, 1, 1]))?;
            if let Some(number) = self.loop_that_ran_out(size, [x, y]) {
                return Ok(Outcome::RanOut(number));
            }
            if self.allowance >= budget {
                // The mark was the shader's own colour, or its last loop was a short one that could not be stopped.
                self.arm(builds, budget);
                return draw(None).map(Outcome::Drawn);
            }
            self.allowance *= 4;
        }
    }

    fn read(&self, size: (u32, u32)) -> Report {
        let Some(buffer) = &self.buffer else {
            let picture = framebuffer::read_colour(size);
            let marked = picture.enumerate_pixels().find(|(.., colour)| colour.0 == MARK);
            return marked.map_or(Report::Nothing, |(x, y, _)| Report::WantsMore([x as i32, (size.1 - 1 - y) as i32]));
        };
        match buffer.read(0..1)[0] {
            [0, 0, ..] => Report::Nothing,
            [0, pixel, ..] => {
                let (x, y) = ((pixel - 1) % 65536, (pixel - 1) % FROM_THE_TOP / 65536);
                let y = if pixel >= FROM_THE_TOP { size.1.saturating_sub(1 + y) } else { y };
                Report::WantsMore([x as i32, y as i32])
            }
            [number, ..] => Report::RanOut(number as usize),
        }
    }

    fn loop_that_ran_out(&self, size: (u32, u32), [x, y]: [i32; 2]) -> Option<usize> {
        let number = match &self.buffer {
            Some(buffer) => buffer.read(0..1)[0][2] as usize,
            None => match framebuffer::read_colour(size)[(x as u32, size.1 - 1 - y as u32)].0 {
                colour @ [red, high, low] if red == MARK[0] && colour != MARK => {
                    usize::from(high) * 256 + usize::from(low)
                }
                _ => 0,
            },
        };
        (number > 0).then_some(number)
    }
}
