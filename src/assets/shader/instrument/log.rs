//! The log that a shader keeps for the probe. It is a list of records, each of four 32-bit words. The first holds
//! counts. After it, each entry starts with the index of its `Site`, and goes on with the bits of its value.

use super::{Channel, Rewrite};
use crate::assets::shader::glsl::{AssignmentKind, Numeric};

/// How many of each a stage logs.
pub const MAX_STEPS: usize = 1000;
pub const MAX_LOOKUPS: usize = 256;
/// An entry's first word has its site's index in this many bits. Above them is the number of steps so far.
pub const SITE_BITS: u32 = 14;
/// A store takes llvmpipe milliseconds to compile. So up to this many records that are written at most once are held in
/// variables, and one loop stores them all at the end.
const MAX_HELD: usize = 256;

#[derive(Clone, Debug, PartialEq)]
pub enum Role {
    Step {
        kind: AssignmentKind,
        function: Option<String>,
    },
    Input,
    /// Its last value.
    Watched,
    Colour,
    FragCoord,
    /// One bit for each statement that ran, from this one on.
    Ran {
        first: usize,
    },
    /// A `discard`, after which the shader would have done no more.
    Discard,
    /// Its sampler's index, its size, its level, its coordinates and its result.
    Lookup {
        is_cube: bool,
        /// Whether a depth to compare with follows the coordinates.
        is_shadow: bool,
        dimensions: usize,
    },
}

/// Something that a shader can log.
#[derive(Clone, Debug, PartialEq)]
pub struct Site {
    pub role: Role,
    pub name: String,
    pub ty: Numeric,
    /// By the parser's count.
    pub line: usize,
}

/// What is needed to read a stage's log.
#[derive(Default)]
pub struct Layout {
    pub sites: Vec<Site>,
    pub samplers: Vec<String>,
}

pub struct Tracer<'r, 'a> {
    pub rewrite: &'r mut Rewrite<'a>,
    pub layout: Layout,
    pub(super) channel: Channel,
    pub(super) held: usize,
}

impl Tracer<'_, '_> {
    /// Whether an entry's records are held until the end, and not stored at once.
    pub(super) fn can_hold(&self, ty: Numeric, runs_once: bool) -> bool {
        runs_once && self.held + (1 + ty.count()).div_ceil(4) <= MAX_HELD && self.channel == Channel::StorageBuffer
    }

    /// Statements that log a site's entry, with these words, if the variable `keep` is true.
    pub fn put(&mut self, site: usize, words: Vec<String>, runs_once: bool) -> String {
        let is_held = self.can_hold(self.layout.sites[site].ty, runs_once);
        let mut words =
            [vec![format!("{site}u | min(envmap_steps, {}u) << {SITE_BITS}", u32::MAX >> SITE_BITS)], words].concat();
        words.resize(words.len().next_multiple_of(4), "0u".into());
        let mut statements = String::new();
        for record in words.chunks(4).map(|words| format!("uvec4({})", words.join(", "))) {
            if is_held {
                // An array would take Mesa three times as long to link.
                let (held, at) = (format!("envmap_held{}", self.held), format!("envmap_held_at{}", self.held));
                self.rewrite.declare(&format!("uvec4 {held} = uvec4(0); uint {at} = 0u;"));
                self.held += 1;
                statements += &format!("{held} = {record}; {at} = envmap_end * uint(keep); ");
            } else {
                statements += &format!("envmap_store(keep, envmap_end, {record}); ");
            }
            statements += "envmap_end += uint(keep); ";
        }
        statements
    }

    pub fn add_site(&mut self, site: Site) -> usize {
        self.layout.sites.push(site);
        self.layout.sites.len() - 1
    }
}
