//! `index-buffer` and `index-type`: a draw's indices are not there, or are read at the wrong size.

use super::Frame;
use crate::diagnose::finding::Finding;
use crate::diagnose::seen::Seen;
use crate::replay::Indices;
use crate::replay::slots::Slot;

pub fn check(_: &Frame, seen: &Seen) -> Vec<Finding> {
    let fetch = &seen.draw.vertices.fetch;
    let is_in_memory = !seen.call().call.get("indices").bytes().is_empty();
    let Some(indices) = fetch.indices.filter(|_| fetch.count > 0 && !is_in_memory) else { return Vec::new() };
    let finding = wrong_type(seen, indices).or_else(|| too_few(seen, indices));
    finding.into_iter().map(|finding| seen.spoiling_all_vertices(finding)).collect()
}

fn wrong_type(seen: &Seen, Indices { size, held, .. }: Indices) -> Option<Finding> {
    let fetch = &seen.draw.vertices.fetch;
    let (real_size, constant) = [(4, "GL_UNSIGNED_INT"), (2, "GL_UNSIGNED_SHORT")]
        .into_iter()
        .find(|it| it.0 != size && it.0 * fetch.count == held)?;
    // Read at their real size, they are all vertices that the buffers hold.
    let array = fetch.arrays.values().find(|array| !array.is_per_instance)?;
    let value = |bytes: &[u8]| bytes.iter().rev().fold(0, |value, &byte| value << 8 | usize::from(byte));
    let highest = seen.contents(fetch.element_buffer)?.chunks(real_size).map(value).max()?;
    (array.bytes_up_to(highest) <= array.buffer_bytes).then(|| {
        seen.error(
            "index-type",
            format!("the indices are read as {} bits each, and they are {}", size * 8, real_size * 8),
        )
        .related(seen.filler(fetch.element_buffer), format!("this gave {held} bytes for {} indices", fetch.count))
        .fix(format!("use `{constant}`"))
    })
}

fn too_few(seen: &Seen, Indices { size, offset, held }: Indices) -> Option<Finding> {
    let fetch = &seen.draw.vertices.fetch;
    let (buffer, count) = (fetch.element_buffer, fetch.count);
    if count.saturating_mul(size).saturating_add(offset) <= held {
        return None;
    }
    let binding = seen.calls.writer(Slot::BufferBinding(gl::ELEMENT_ARRAY_BUFFER));
    let failed = seen.calls.last(|it| {
        it.is_refused() && it.name() == "glBufferData" && it.call.first("target") == gl::ELEMENT_ARRAY_BUFFER
    });
    let finding = seen.error(
        "index-buffer",
        format!("a draw asks for {count} indices, and its element buffer holds {}", held / size),
    );
    Some(match seen.filler(buffer) {
        _ if held == 0 && failed.is_some() => finding
            .at(failed, "this failed, so the indices are in no buffer")
            .sign("buffer 0")
            .fix("bind their buffer to `GL_ELEMENT_ARRAY_BUFFER` before this call"),
        _ if buffer == 0 => {
            finding.fix("bind the indices' buffer to `GL_ELEMENT_ARRAY_BUFFER` while this vertex array is bound")
        }
        None => finding
            .at(binding, format!("nothing has filled {}", seen.calls.name_of("buffer", buffer)))
            .fix("fill it with `glBufferData`, or bind the buffer that has the indices"),
        Some(filler) if held == count => finding
            .at(Some(filler), format!("this gave {held} bytes, which is the number of indices"))
            .fix(format!("give the size in bytes: {count} * {size}")),
        Some(filler)
            if filler.call.first("target") == gl::ARRAY_BUFFER && fetch.arrays.values().all(|it| it.is_enabled) =>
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
