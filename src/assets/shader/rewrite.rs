//! Changes a few characters of a shader file, and leaves every other byte: its encoding and line ends too.

use super::declarations::Span;

/// Each character as `Source` counts them, and the byte at which it starts.
fn characters(bytes: &[u8]) -> Vec<(usize, char)> {
    let mut found = Vec::new();
    if let Some(unit) = utf16_order(bytes) {
        let (units, mut at) = (bytes[2..].as_chunks().0.iter().map(|pair| unit(*pair)), 2);
        for character in char::decode_utf16(units).map(|it| it.unwrap_or(char::REPLACEMENT_CHARACTER)) {
            found.push((at, character));
            at += 2 * character.len_utf16();
        }
        return found;
    }
    let mut at = if bytes.starts_with("\u{feff}".as_bytes()) { 3 } else { 0 };
    for chunk in bytes[at..].utf8_chunks() {
        found.extend(chunk.valid().char_indices().map(|(offset, character)| (at + offset, character)));
        at += chunk.valid().len();
        found.extend((!chunk.invalid().is_empty()).then_some((at, char::REPLACEMENT_CHARACTER)));
        at += chunk.invalid().len();
    }
    found
}

fn utf16_order(bytes: &[u8]) -> Option<fn([u8; 2]) -> u16> {
    match bytes {
        [0xff, 0xfe, ..] => Some(u16::from_le_bytes),
        [0xfe, 0xff, ..] => Some(u16::from_be_bytes),
        _ => None,
    }
}

/// The spans must not overlap. `None` if one lies outside the text.
pub fn replace(bytes: &[u8], changes: &[(Span, String)]) -> Option<Vec<u8>> {
    let (mut lines, mut last) = (vec![Vec::new()], '\0');
    for (at, character) in characters(bytes) {
        if !(last == '\r' && character == '\n') {
            lines.last_mut()?.push(at);
            lines.extend(matches!(character, '\r' | '\n').then(Vec::new));
        }
        last = character;
    }
    lines.last_mut()?.push(bytes.len());
    let offset = |(line, column): (usize, usize)| lines.get(line - 1)?.get(column - 1).copied();
    let (mut changes, mut changed) = (changes.to_vec(), bytes.to_vec());
    changes.sort_by_key(|(span, _)| std::cmp::Reverse(span.from));
    for (span, text) in changes {
        let encoded = match utf16_order(bytes) {
            Some(unit) => text.bytes().flat_map(|byte| if unit([1, 0]) == 1 { [byte, 0] } else { [0, byte] }).collect(),
            None => text.into_bytes(),
        };
        changed.splice(offset(span.from)?..offset(span.to)?, encoded);
    }
    Some(changed)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::assets::shader::{ShaderStage, Source, Stage, declarations};

    #[test]
    fn only_the_initialisers_change_in_any_encoding() {
        let before = "// é\r\n/* 😀é */ uniform float a = -0.1 , b; // 0..1\runiform vec2 c =\n  vec2(1);";
        let after = "// é\r\n/* 😀é */ uniform float a = 7.0 , b = 7.0; // 0..1\runiform vec2 c =\n  vec2(7.0);";
        let encodings: [fn(&str) -> Vec<u8>; 4] = [
            |text| text.into(),
            |text| format!("\u{feff}{text}").into(),
            |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_be_bytes).collect(),
            |text| encoding_rs::WINDOWS_1252.encode(text).0.into(),
        ];
        for encode in encodings {
            let source = Source::from_text("f", &encoding_rs::UTF_8.decode(&encode(before)).0);
            let [a, b, c] = &declarations::uniforms(&Stage::read(ShaderStage::Fragment, source))[..] else { panic!() };
            let mut changes = [a, c].map(|it| it.change_initialiser(&[Some(7.0); 2]).unwrap()).concat();
            changes.push(b.add_initialiser(&[7.0]).unwrap());
            assert_eq!(replace(&encode(before), &changes).unwrap(), encode(after));
        }
    }
}
