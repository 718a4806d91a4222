//! Numbers, lists and GL's constants, as findings write them.

use gl::types::GLenum;
use nalgebra_glm::{Mat4, Vec3};

use crate::book::utils::TEXTURE_MAX_ANISOTROPY;

/// Such as "`a`, `b` and `c`".
pub fn code_list(names: &[String]) -> String {
    let names: Vec<String> = names.iter().map(|name| format!("`{name}`")).collect();
    match names.split_last() {
        Some((last, others)) if !others.is_empty() => format!("{} and {last}", others.join(", ")),
        _ => names.concat(),
    }
}

/// Such as "1 draw" or "2 draws".
pub fn plural(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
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

macro_rules! named {
    ($($name:ident)*) => { &[$((gl::$name, stringify!($name)),)*] };
}

fn name_among(value: GLenum, names: &[(GLenum, &str)]) -> Option<String> {
    names.iter().find(|(known, _)| *known == value).map(|(_, name)| format!("GL_{name}"))
}

pub fn constant(value: GLenum) -> String {
    let names = named!(POINTS LINES LINE_LOOP LINE_STRIP TRIANGLES TRIANGLE_STRIP TRIANGLE_FAN PATCHES NEVER LESS EQUAL
        LEQUAL GREATER NOTEQUAL GEQUAL ALWAYS CW CCW FRONT BACK FRONT_AND_BACK FILL LINE POINT NEAREST LINEAR
        NEAREST_MIPMAP_NEAREST LINEAR_MIPMAP_NEAREST NEAREST_MIPMAP_LINEAR LINEAR_MIPMAP_LINEAR REPEAT MIRRORED_REPEAT
        CLAMP_TO_EDGE CLAMP_TO_BORDER RED GREEN BLUE TEXTURE_MIN_FILTER TEXTURE_MAG_FILTER TEXTURE_WRAP_S TEXTURE_WRAP_T
        TEXTURE_WRAP_R TEXTURE_LOD_BIAS TEXTURE_MIN_LOD TEXTURE_MAX_LOD TEXTURE_BASE_LEVEL TEXTURE_MAX_LEVEL
        TEXTURE_SWIZZLE_R TEXTURE_SWIZZLE_G TEXTURE_SWIZZLE_B TEXTURE_1D TEXTURE_2D TEXTURE_3D TEXTURE_2D_ARRAY
        TEXTURE_CUBE_MAP CULL_FACE SCISSOR_TEST STENCIL_TEST DEPTH_TEST BLEND COLOR_LOGIC_OP TEXTURE_CUBE_MAP_SEAMLESS
        FRAMEBUFFER_SRGB RASTERIZER_DISCARD PROGRAM_POINT_SIZE POLYGON_OFFSET_FILL DEPTH_CLAMP CLIP_DISTANCE0
        CLIP_DISTANCE1 SRC_COLOR ONE_MINUS_SRC_COLOR SRC_ALPHA ONE_MINUS_SRC_ALPHA DST_ALPHA ONE_MINUS_DST_ALPHA DST_COLOR
        ONE_MINUS_DST_COLOR CONSTANT_COLOR ONE_MINUS_CONSTANT_COLOR CONSTANT_ALPHA ONE_MINUS_CONSTANT_ALPHA FUNC_ADD
        FUNC_SUBTRACT FUNC_REVERSE_SUBTRACT MIN MAX COPY COPY_INVERTED INVERT XOR BYTE UNSIGNED_BYTE SHORT UNSIGNED_SHORT
        INT UNSIGNED_INT FLOAT DOUBLE HALF_FLOAT);
    let known = name_among(value, names).or(name_among(value, &[(TEXTURE_MAX_ANISOTROPY, "TEXTURE_MAX_ANISOTROPY")]));
    known.unwrap_or_else(|| format!("{value:#06x}"))
}

/// Among these, 0 and 1 have other names.
pub fn blend_factor(value: GLenum) -> String {
    name_among(value, named!(ZERO ONE)).unwrap_or_else(|| constant(value))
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
