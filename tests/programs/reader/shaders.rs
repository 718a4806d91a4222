use gl::types::GLuint;

use crate::makes;

const SKY_VERTEX: &str = "#version 430
layout (location = 0) in vec3 corner;
uniform mat4 lens, camera;
out vec3 ray;
void main() {
    ray = corner;
    gl_Position = lens * mat4(mat3(camera)) * vec4(corner, 1.0);
}";
const SKY_FRAGMENT: &str = "#version 430
in vec3 ray;
uniform samplerCube around;
out vec4 colour;
void main() { colour = texture(around, ray); }";
const RING_VERTEX: &str = "#version 430
layout (location = 0) in vec3 point;
layout (location = 3) in vec3 facing;
uniform mat4 lens, placing, bending;
out vec3 seenAt, seenFacing, own;
void main() {
    own = point;
    seenAt = vec3(placing * vec4(point, 1.0));
    seenFacing = vec3(bending * vec4(facing, 1.0));
    gl_Position = lens * placing * vec4(point, 1.0);
}";
const RING_FRAGMENT: &str = "#version 430
in vec3 seenAt, seenFacing, own;
uniform samplerCube around; uniform sampler2D pattern;
out vec4 colour;
void main() {
    vec3 bounce = reflect(normalize(seenAt), normalize(seenFacing));
    colour = texture(around, bounce);
}";

/// A style or a mistake, the text that it changes, and what that becomes.
const CHANGES: [(&str, &str, &str); 16] = [
    ("rays", "uniform mat4 lens, camera;", "uniform mat4 invViewProj;"),
    ("rays", "ray = corner;", "gl_Position = vec4(corner.xy, 0.0, 1.0); ray = vec3(invViewProj * gl_Position);"),
    ("rays", "gl_Position = lens * mat4(mat3(camera)) * vec4(corner, 1.0);", ""),
    ("far-sky", "vec4(corner, 1.0);", "vec4(corner, 1.0); gl_Position = gl_Position.xyww;"),
    (
        "block",
        "uniform mat4 lens, placing, bending;",
        "layout (std140, binding = 2) uniform M { mat4 lens, placing, bending; };",
    ),
    ("other-sums", "lens * placing * vec4(point, 1.0);", "lens * vec4(seenAt * 3.0, 3.0) / 3.0;"),
    ("world-space", "uniform mat4 lens, placing, bending;", "uniform mat4 projection, view, model; uniform vec3 eye;"),
    ("world-space", "vec3(placing * vec4(point, 1.0))", "vec3(model * vec4(point, 1.0)) - eye"),
    ("world-space", "vec3(bending * vec4(facing, 1.0))", "mat3(model) * facing"),
    ("world-space", "lens * placing *", "projection * view * model *"),
    ("shader-order", "view * model", "model * view"),
    ("reflection-sign", "normalize(seenAt)", "normalize(-seenAt)"),
    ("shader-typo", "bounce);", "bounse);"),
    (
        "link-error",
        "in vec3 seenAt, seenFacing, own;",
        "in vec3 seenAt, own; in vec3 facing2;\n#define seenFacing facing2",
    ),
    ("one-spot", "bounce);", "bounce);\n    if (ivec2(gl_FragCoord.xy) / 2 == ivec2(60, 40)) colour.g += 0.1;"),
    ("pattern", "texture(around, bounce)", "mix(texture(around, bounce), texture(pattern, own.xz), 0.5)"),
];

fn link(vertex: &str, fragment: &str) -> GLuint {
    unsafe {
        let program = gl::CreateProgram();
        for (kind, text) in [(gl::FRAGMENT_SHADER, fragment), (gl::VERTEX_SHADER, vertex)] {
            let mut text = text.to_owned();
            for (_, from, to) in CHANGES.iter().filter(|change| makes(change.0)) {
                text = text.replace(from, to);
            }
            let shader = gl::CreateShader(kind);
            gl::ShaderSource(shader, 1, &text.as_ptr().cast(), &(text.len() as i32));
            gl::CompileShader(shader);
            gl::AttachShader(program, shader);
        }
        gl::LinkProgram(program);
        program
    }
}

/// The sky's program, and the ring's.
pub fn link_both() -> [GLuint; 2] {
    [link(SKY_VERTEX, SKY_FRAGMENT), link(RING_VERTEX, RING_FRAGMENT)]
}
