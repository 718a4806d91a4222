//! Gives a shader's loops a budget of iterations, which they share, and has it report the loop that runs out.

use super::{Channel, ColourOutput, Rewrite};
use crate::assets::shader::glsl::{Loop, Shader};
use crate::assets::shader::{Place, ShaderStage};

/// For one run of a shader in the window. Each test of a loop's condition counts as one.
pub const WINDOW_BUDGET: u32 = 20_000;
/// For files. llvmpipe silently ends a shader's loops after 65,535.
pub const RENDER_BUDGET: u32 = 65_000;

/// A loop that is sure to end within this gets no exit of ours, so a compiler unrolls it as it would have.
const SURELY_SHORT: u64 = 4096;

/// An `ivec4`: a fragment reports when it passes x, and stops at y. Other stages stop at z. With w at 1, a fragment's
/// colour names the loop.
pub const LIMITS_UNIFORM: &str = "envmap_limits";
/// The buffer has three `uint`s, 0 for none: a loop before the fragment shader that ran out; a fragment that reports,
/// as 1 + x + 65536 y; and a loop of a fragment that stopped.
pub const REPORT_BINDING: u32 = 6;
/// Added to a fragment's report if its y counts from the top.
pub const FROM_THE_TOP: u32 = 1 << 31;
/// The colour of a fragment that reports. When asked for its loop, it has this red, and the number in green and blue.
pub const MARK: [u8; 3] = [253, 2, 251];

fn needs_an_exit(it: &Loop) -> bool {
    it.iterations.is_none_or(|most| most > SURELY_SHORT)
}

pub fn is_needed(shader: &Shader) -> bool {
    shader.loops.iter().any(needs_an_exit)
}

/// `allowed` is GLSL for the budget. The loops are numbered from `first`, and `envmap_loop` is then the one that ran
/// out, or 0. Returns their places.
pub fn limit(rewrite: &mut Rewrite, allowed: &str, first: usize) -> Vec<Place> {
    rewrite.declare("int envmap_iterations = 0, envmap_longest = -1, envmap_loop = 0;");
    if !is_needed(rewrite.shader) {
        return Vec::new();
    }
    // The loops end from the inside out. The first that has used half of the budget is to blame, or else the longest.
    rewrite.declare(&format!(
        "int envmap_allowed = {allowed};
        bool envmap_count() {{ envmap_iterations++; return true; }}
        void envmap_blame(int loop, int start) {{
            int used = envmap_iterations > envmap_allowed ? min(envmap_iterations - start, envmap_allowed / 2) : -1;
            if (used > envmap_longest) {{ envmap_longest = used; envmap_loop = loop; }}
        }}"
    ));
    let shader = rewrite.shader;
    for (number, it) in (first..).zip(&shader.loops) {
        let test = if needs_an_exit(it) { "++envmap_iterations <= envmap_allowed" } else { "envmap_count()" };
        if it.has_condition {
            rewrite.wrap(&it.condition, &format!("{test} && ("), ")");
        } else {
            rewrite.wrap(&it.condition, test, "");
        }
        if needs_an_exit(it) {
            let start = format!("envmap_start{number}");
            let blame = format!(" envmap_blame({number}, {start}); }}");
            rewrite.wrap(&it.range, &format!("{{ int {start} = envmap_iterations; "), &blame);
        }
    }
    shader.loops.iter().map(|it| rewrite.stage.place(&it.range)).collect()
}

/// Limits the loops of all of a program's stages, and has them report. Returns the places of the loops, which are
/// numbered from `first`.
pub fn guard(stages: &mut [Rewrite], channel: Channel, output: Option<&ColourOutput>, first: usize) -> Vec<Place> {
    let mut places = Vec::new();
    let kinds: Vec<ShaderStage> = stages.iter().map(|rewrite| rewrite.stage.kind).collect();
    let hands_on = channel == Channel::Colour && kinds == [ShaderStage::Vertex, ShaderStage::Fragment];
    for rewrite in stages.iter_mut().filter(|rewrite| hands_on || is_needed(rewrite.shader)) {
        rewrite.declare("uniform ivec4 envmap_limits;");
        if channel == Channel::StorageBuffer {
            rewrite.declare_buffer(REPORT_BINDING, "uint envmap_report[3];");
        }
        let allowed = match (rewrite.stage.kind, channel) {
            (ShaderStage::Fragment, _) => "envmap_limits.y",
            // Once one vertex has run out, the rest need not.
            (_, Channel::StorageBuffer) => "envmap_report[0] == 0u ? envmap_limits.z : 0",
            (_, Channel::Colour) => "envmap_limits.z",
        };
        places.extend(limit(rewrite, allowed, first + places.len()));
        match (rewrite.stage.kind, channel) {
            (ShaderStage::Fragment, Channel::StorageBuffer) => report_in_the_buffer(rewrite),
            (ShaderStage::Fragment, Channel::Colour) => report_by_colour(rewrite, output, hands_on),
            (_, Channel::StorageBuffer) => {
                rewrite.at_end += "if (envmap_loop > 0 && envmap_allowed > 0) envmap_report[0] = uint(envmap_loop);\n";
            }
            (_, Channel::Colour) if hands_on => {
                rewrite.declare("flat out int envmap_vertex_loop;");
                rewrite.at_end += "envmap_vertex_loop = envmap_loop;\n";
            }
            (_, Channel::Colour) => {}
        }
    }
    places
}

fn before_each_discard(fragment: &mut Rewrite, text: &str) {
    for discard in fragment.shader.statements.iter().filter(|statement| statement.is_discard) {
        fragment.wrap(&discard.range, text, "");
    }
}

fn report_in_the_buffer(fragment: &mut Rewrite) {
    let flag = if fragment.shader.mentions("origin_upper_left") { FROM_THE_TOP } else { 0 };
    fragment.declare(&format!(
        "void envmap_send_report() {{
            uint pixel = 1u + uint(gl_FragCoord.x) + 65536u * uint(gl_FragCoord.y) + {flag}u;
            if (envmap_iterations > envmap_limits.x) envmap_report[1] = pixel;
            if (envmap_loop > 0) envmap_report[2] = uint(envmap_loop);
        }}"
    ));
    before_each_discard(fragment, "envmap_send_report(); ");
    fragment.at_end += "envmap_send_report();\n";
}

fn report_by_colour(fragment: &mut Rewrite, output: Option<&ColourOutput>, is_handed_a_loop: bool) {
    let Some(output) = output else { return };
    fragment.declare(if is_handed_a_loop { "flat in int envmap_vertex_loop;" } else { "int envmap_vertex_loop = 0;" });
    let reports = "(envmap_iterations > envmap_limits.x || envmap_vertex_loop > 0)";
    before_each_discard(fragment, &format!("if (!{reports}) "));
    let [red, green, blue] = MARK;
    let colour = format!("envmap_limits.w == 1 ? ivec2(envmap_told / 256, envmap_told % 256) : ivec2({green}, {blue})");
    fragment.at_end += &format!(
        "int envmap_told = envmap_vertex_loop > 0 ? envmap_vertex_loop : envmap_loop;\nif {reports} {}\n",
        output.set(&format!("vec4({red}, {colour}, 255) / 255.0"))
    );
}
