//! A draw call's own arguments, in one form for all of GL's ways to draw.

use gl::types::GLenum;

use crate::record::recording::call::{Argument, Call};
use crate::replay::bindings::{bound_buffer, read_buffer};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct DrawCall {
    pub mode: GLenum,
    pub index_type: Option<GLenum>,
    /// One, unless several draws are made at once.
    pub ranges: Vec<Range>,
    pub instances: u32,
    pub base_instance: u32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Range {
    /// The first vertex, or else the first index's offset in bytes.
    pub start: usize,
    pub count: usize,
    pub base_vertex: i32,
}

impl DrawCall {
    pub fn of(call: &Call) -> Self {
        let index_type = call.position_of("type").map(|_| call.first("type"));
        let mut draw = Self { mode: call.first("mode"), index_type, instances: 1, ..Self::default() };
        if call.position_of("indirect").is_some() {
            draw.read_commands(call);
            return draw;
        }
        if let Some(place) = call
            .position_of("instancecount")
            .or(call.position_of("primcount"))
            .filter(|_| call.name().contains("Instanced"))
        {
            (draw.instances, draw.base_instance) = (call.arguments[place].number() as u32, call.first("baseinstance"));
        }
        let item = |parameter: &str, index: usize| call.get(parameter).items().get(index).map_or(0.0, Argument::number);
        let range = |index: usize| Range {
            start: item(if index_type.is_some() { "indices" } else { "first" }, index) as usize,
            count: item("count", index) as usize,
            base_vertex: item("basevertex", index) as i32,
        };
        draw.ranges =
            call.position_of("count").map_or(0..0, |_| 0..call.get("count").items().len()).map(range).collect();
        draw
    }

    /// Those of an indirect draw, which are in a buffer.
    fn read_commands(&mut self, call: &Call) {
        let (bytes, is_indexed) = (read_buffer(bound_buffer(gl::DRAW_INDIRECT_BUFFER)), self.index_type.is_some());
        let length = if is_indexed { 20 } else { 16 };
        let stride = (call.first("stride") as usize).max(length);
        let commands = bytes.get(call.first("indirect") as usize..).unwrap_or_default().chunks(stride);
        for command in commands.take(call.first("drawcount").max(1) as usize).filter(|command| command.len() >= length)
        {
            let word = |index: usize| u32::from_ne_bytes(command.as_chunks().0[index]);
            let (unit, base_vertex) = if is_indexed { (self.index_size(), word(3) as i32) } else { (1, 0) };
            self.ranges.push(Range { start: word(2) as usize * unit, count: word(0) as usize, base_vertex });
            (self.instances, self.base_instance) = (word(1), word(length / 4 - 1));
        }
    }

    /// The `count` argument, summed over the ranges.
    pub fn count(&self) -> usize {
        self.ranges.iter().fold(0, |sum, range| range.count.saturating_add(sum))
    }

    pub fn start(&self) -> usize {
        self.ranges.first().map_or(0, |range| range.start)
    }

    /// In bytes.
    pub fn index_size(&self) -> usize {
        match self.index_type {
            Some(gl::UNSIGNED_BYTE) => 1,
            Some(gl::UNSIGNED_SHORT) => 2,
            _ => 4,
        }
    }

    /// Calls that draw the same, one for each range.
    pub fn calls(&self) -> Vec<Call> {
        let call = |&Range { start, count, base_vertex }: &Range| {
            let (mode, count) = (("mode", self.mode.into()), ("count", count as f64));
            let instances = ("instancecount", self.instances.into());
            let (name, mut arguments) = match self.index_type {
                None => ("glDrawArraysInstanced", vec![mode, ("first", start as f64), count, instances]),
                Some(index_type) => (
                    "glDrawElementsInstancedBaseVertex",
                    vec![
                        mode,
                        count,
                        ("type", index_type.into()),
                        ("indices", start as f64),
                        instances,
                        ("basevertex", base_vertex.into()),
                    ],
                ),
            };
            // OpenGL 4.1 has only the shorter functions.
            if self.base_instance == 0 {
                return Call::new(name, &arguments);
            }
            arguments.push(("baseinstance", self.base_instance.into()));
            Call::new(&format!("{name}BaseInstance"), &arguments)
        };
        self.ranges.iter().map(call).collect()
    }
}
