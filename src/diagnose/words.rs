//! Numbers, lists and GL's constants, as findings write them.

use gl::types::GLenum;
use nalgebra_glm::{Mat4, Vec3};

use crate::replay::functions::CONSTANTS;
pub use crate::system::terminal::plural;

/// Such as "`a`, `b` and `c`".
pub fn code_list(names: &[String]) -> String {
    let names: Vec<String> = names.iter().map(|name| format!("`{name}`")).collect();
    match names.split_last() {
        Some((last, others)) if !others.is_empty() => format!("{} and {last}", others.join(", ")),
        _ => names.concat(),
    }
}

/// Such as "1 vertex" or "3 vertices".
pub fn vertices(count: usize) -> String {
    format!("{count} {}", if count == 1 { "vertex" } else { "vertices" })
}

/// Such as "3rd".
pub fn ordinal(number: u32) -> String {
    let ending = match (number % 100, number % 10) {
        (11..=13, _) => "th",
        (_, 1) => "st",
        (_, 2) => "nd",
        (_, 3) => "rd",
        _ => "th",
    };
    format!("{number}{ending}")
}

pub fn number(number: f32) -> String {
    if number.abs() > 1e9 {
        return format!("{number:.1e}");
    }
    let rounded = if number.abs() < 100.0 { (number * 1e4).round() / 1e4 } else { number.round() };
    // Adding zero turns a rounded -0 into 0.
    (rounded + 0.0).to_string()
}

pub fn numbers(values: &[f64]) -> String {
    let list = values.iter().map(|&value| number(value as f32)).collect::<Vec<_>>().join(", ");
    if values.len() == 1 { list } else { format!("({list})") }
}

pub fn vector(vector: &Vec3) -> String {
    numbers(vector.cast().as_slice())
}

/// Row by row.
pub fn matrix(matrix: &Mat4) -> String {
    matrix.row_iter().map(|row| numbers(row.transpose().cast().as_slice())).collect::<Vec<_>>().join(" ")
}

pub fn constant(value: GLenum) -> String {
    let named = CONSTANTS.iter().filter(|known| known.0 == value).map(|known| known.1).min_by_key(|name| name.len());
    match value {
        0 => "GL_NONE".into(),
        gl::COMPARE_REF_TO_TEXTURE => "GL_COMPARE_REF_TO_TEXTURE".into(),
        gl::CLIP_DISTANCE0..=gl::CLIP_DISTANCE7 => format!("GL_CLIP_DISTANCE{}", value - gl::CLIP_DISTANCE0),
        _ => named.map_or_else(|| format!("{value:#06x}"), String::from),
    }
}

/// The smallest numbers have a name for each use.
pub fn draw_mode(mode: GLenum) -> String {
    let names = ["POINTS", "LINES", "LINE_LOOP", "LINE_STRIP", "TRIANGLES", "TRIANGLE_STRIP", "TRIANGLE_FAN"];
    names.get(mode as usize).map_or_else(|| constant(mode), |name| format!("GL_{name}"))
}

pub fn blend_factor(value: GLenum) -> String {
    ["GL_ZERO", "GL_ONE"].get(value as usize).map_or_else(|| constant(value), |&name| name.into())
}

/// The GLSL name of a uniform's type, and the call that sets one.
pub fn uniform_type(gl_type: GLenum) -> Option<(&'static str, &'static str)> {
    Some(match gl_type {
        gl::FLOAT => ("float", "glUniform1f"),
        gl::FLOAT_VEC2 => ("vec2", "glUniform2fv"),
        gl::FLOAT_VEC3 => ("vec3", "glUniform3fv"),
        gl::FLOAT_VEC4 => ("vec4", "glUniform4fv"),
        gl::FLOAT_MAT3 => ("mat3", "glUniformMatrix3fv"),
        gl::FLOAT_MAT4 => ("mat4", "glUniformMatrix4fv"),
        gl::INT => ("int", "glUniform1i"),
        gl::BOOL => ("bool", "glUniform1i"),
        gl::UNSIGNED_INT => ("uint", "glUniform1ui"),
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lists_and_ordinals_are_english() {
        assert_eq!([1, 2, 3, 11, 22, 113].map(ordinal), ["1st", "2nd", "3rd", "11th", "22nd", "113th"]);
        assert_eq!(code_list(&["a", "b", "c"].map(String::from)), "`a`, `b` and `c`");
    }
}
