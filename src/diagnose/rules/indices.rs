//! `index-buffer` and `index-type`: a draw's indices are not there, or are read at the wrong size.

use super::Frame;
use crate::diagnose::finding::Finding;
use crate::diagnose::played_draw::PlayedDraw;
use crate::replay::slots::Slot;
use crate::replay::state::vertices::little_endian;

pub fn check(_: &Frame, draw: &PlayedDraw) -> Vec<Finding> {
    let vertices = &draw.state.vertices;
    let is_in_memory = !draw.call().call.get("indices").bytes().is_empty();
    if vertices.call.index_type.is_none() || vertices.call.count() == 0 || is_in_memory {
        return Vec::new();
    }
    let finding = wrong_type(draw).or_else(|| too_few(draw));
    finding.into_iter().map(|finding| draw.spoiling_all_vertices(finding)).collect()
}

fn wrong_type(draw: &PlayedDraw) -> Option<Finding> {
    let vertices = &draw.state.vertices;
    let (size, held) = (vertices.call.index_size(), vertices.indices.len());
    let (real_size, constant) = [(4, "GL_UNSIGNED_INT"), (2, "GL_UNSIGNED_SHORT")]
        .into_iter()
        .find(|it| it.0 != size && it.0 * vertices.call.count() == held)?;
    // Read at their real size, they are all vertices that the buffers hold.
    let array = vertices.arrays.iter().find(|array| array.divisor == 0)?;
    let highest = vertices.indices.chunks(real_size).map(little_endian).max()? as usize;
    (array.bytes_up_to(highest) <= array.bytes.len()).then(|| {
        draw.error(
            "index-type",
            format!("the indices have {} bits each, and are read as if they had {}", real_size * 8, size * 8),
        )
        .related(
            draw.filler(vertices.element_buffer),
            format!("this gave {held} bytes for {} indices", vertices.call.count()),
        )
        .fix(format!("use `{constant}`"))
    })
}

fn too_few(draw: &PlayedDraw) -> Option<Finding> {
    let vertices = &draw.state.vertices;
    let (size, offset, held) = (vertices.call.index_size(), vertices.call.start(), vertices.indices.len());
    let (buffer, count) = (vertices.element_buffer, vertices.call.count());
    if vertices.call.ranges.len() > 1 || count.saturating_mul(size).saturating_add(offset) <= held {
        return None;
    }
    let binding = draw.calls.writer(Slot::ElementBuffer(vertices.vertex_array));
    let failed = draw.calls.last(|it| {
        it.is_refused() && it.name() == "glBufferData" && it.call.first("target") == gl::ELEMENT_ARRAY_BUFFER
    });
    let finding = draw.error(
        "index-buffer",
        format!("a draw asks for {count} indices, and its element buffer holds {}", held / size),
    );
    // If the indices that are there reach the last vertex, the buffer is whole.
    let highest = vertices.indices.chunks(size).map(little_endian).max().map(|index| index as usize + 1);
    let is_whole = held.is_multiple_of(size) && vertices.arrays.iter().any(|it| Some(it.capacity()) == highest);
    Some(match draw.filler(buffer) {
        _ if held == 0 && failed.is_some() => finding
            .at(failed, "this failed, so the indices are in no buffer")
            .concerns(Slot::BufferData(0))
            .fix("bind their buffer to `GL_ELEMENT_ARRAY_BUFFER` before this call"),
        _ if buffer == 0 => {
            finding.fix("bind the indices' buffer to `GL_ELEMENT_ARRAY_BUFFER` while this vertex array is bound")
        }
        None => finding
            .at(
                draw.calls.first_binding("buffer", buffer).or(binding),
                format!("nothing has filled {}", draw.calls.name_of("buffer", buffer)),
            )
            .fix("fill it with `glBufferData`, or bind the buffer that has the indices"),
        Some(filler) if offset > 0 && count * size <= held => finding
            .at(Some(draw.call()), format!("this starts at byte {offset}"))
            .related(Some(filler), format!("this gave {held} bytes"))
            .fix("give the offset of the first index, in bytes"),
        Some(filler) if held == count && is_whole => finding
            .at(Some(draw.call()), format!("{count} is the number of bytes, and not of indices"))
            .related(Some(filler), format!("this gave {} indices", held / size))
            .fix(format!("give the number of indices, which is {}", held / size)),
        Some(filler) if held == count => finding
            .at(Some(filler), format!("this gave {held} bytes, which is the number of indices"))
            .fix(format!("give the size in bytes: {count} * {size}")),
        Some(filler)
            if filler.call.first("target") == gl::ARRAY_BUFFER && vertices.arrays.iter().all(|it| it.is_enabled) =>
        {
            finding
                .at(binding, "this chose it")
                .related(Some(filler), "it was filled as vertex data here")
                .fix("bind vertex data to `GL_ARRAY_BUFFER`, and only the indices to `GL_ELEMENT_ARRAY_BUFFER`")
        }
        Some(filler) if held == 0 => finding.at(Some(filler), "this gave it no data"),
        Some(filler) => finding
            .related(Some(filler), format!("this gave {held} bytes"))
            .note("a draw's count is a number of indices. A buffer's size and an offset are in bytes")
            .tentative(),
    })
}
