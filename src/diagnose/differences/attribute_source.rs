//! `attribute-buffer` and `attribute-format`: the right data is in one of the program's buffers, and the attribute
//! looks for it in another, or steps through it wrongly. Each fix is tried before it is given.

use nalgebra_glm::Vec3;

use super::Pair;
use crate::diagnose::finding::{Aspect, Finding};
use crate::diagnose::words::constant;
use crate::program::Attribute;
use crate::replay::Array;

/// What the draw would read through `array`. `None` if that runs past the end.
fn fetch(pair: &Pair, array: &Array) -> Option<Vec<Vec3>> {
    let bytes = pair.seen.contents(array.buffer)?;
    let vertex = |&id: &usize| {
        let floats = bytes.get(array.bytes_up_to(id) - array.width()..array.bytes_up_to(id))?.as_chunks().0;
        Some(Vec3::from_fn(|index, _| floats.get(index).copied().map_or(0.0, f32::from_ne_bytes)))
    };
    pair.seen.draw.vertices.fetch.ids.iter().map(vertex).collect()
}

/// Also gives the values that the fix leads to.
pub fn repair(pair: &Pair, attribute: Attribute, is_right: &dyn Fn(&[Vec3]) -> bool) -> Option<(Finding, Vec<Vec3>)> {
    let seen = &pair.seen;
    let array = seen.draw.vertices.fetch.arrays.get(&attribute).filter(|array| array.is_enabled)?;
    let size = if attribute == Attribute::TexCoord { 2 } else { 3 };
    let floats = Array { gl_type: gl::FLOAT, size, ..array.clone() };
    let strides = [array.stride, size * 4, 16, 20, 24, 32, 36, 44];
    let formats = strides.into_iter().flat_map(|stride| [array.offset, 0, 12, 20, 24].map(|offset| (stride, offset)));
    let in_its_buffer = formats.map(|(stride, offset)| Array { stride, offset, ..floats.clone() });
    let in_others = seen.filled_buffers().into_iter().map(|buffer| Array { buffer, ..floats.clone() });
    let works =
        |candidate: Array| fetch(pair, &candidate).filter(|values| is_right(values)).map(|values| (candidate, values));
    let (proper, values) = in_its_buffer.chain(in_others).filter(|candidate| candidate != array).find_map(works)?;
    let finding = if proper.buffer == array.buffer {
        wrong_format(pair, array, &proper)
    } else {
        wrong_buffer(pair, array, &proper)
    };
    Some((finding.spoils(Aspect::Attribute(array.location)), values))
}

fn wrong_format(Pair { seen, .. }: &Pair, array: &Array, proper: &Array) -> Finding {
    let Array { name, size, stride, offset, .. } = array;
    let (id, what) = if (array.size, array.gl_type) != (proper.size, proper.gl_type) {
        ("attribute-format", format!("as {size} of `{}` for each vertex", constant(array.gl_type)))
    } else if *stride != proper.stride {
        ("attribute-stride", format!("with a stride of {stride} bytes"))
    } else {
        ("attribute-offset", format!("from an offset of {offset} bytes"))
    };
    let stride = if proper.stride == proper.width() { 0 } else { proper.stride };
    seen.error(id, format!("the {}'s `{name}` is read {what}", seen.name))
        .at(seen.pointer(array), "it is set up here")
        .fix(format!(
            "give a size of {}, `GL_FLOAT`, a stride of {stride} and an offset of {}",
            proper.size, proper.offset
        ))
}

fn wrong_buffer(Pair { seen, .. }: &Pair, array: &Array, proper: &Array) -> Finding {
    let [read, right] = [array, proper].map(|it| seen.calls.name_of("buffer", it.buffer));
    let finding = seen.error(
        "attribute-buffer",
        format!("the {}'s `{}` is read from {read}, and its data is in {right}", seen.name, array.name),
    );
    let finding =
        seen.at_buffer_choice(finding, array).related(seen.filler(proper.buffer), format!("this filled {right}"));
    let finding =
        finding.sign(format!("buffers {} and {}", array.buffer.min(proper.buffer), array.buffer.max(proper.buffer)));
    match seen.draw.vertices.fetch.arrays.values().find(|other| other.buffer == proper.buffer) {
        Some(other) => seen.with_declaration(finding, &array.name).fix(format!(
            "{right} goes to attribute {} here. Make the attributes' numbers agree with the shader's `layout`",
            other.location
        )),
        None => finding.fix(format!("bind {right}, and then set up attribute {}", array.location)),
    }
}
