//! Logs texture lookups. Each call stays as it is, and its arguments are copied as they go in.

use std::ops::Range;

use super::Rewrite;
use super::log::{MAX_LOOKUPS, Role, Site, Tracer};
use crate::assets::shader::ShaderStage;
use crate::assets::shader::glsl::{Lookup, Numeric, Sampler, Scalar};

/// The words that follow a lookup's site: its sampler, its size, its level, four coordinates and four channels.
const ENTRY: Numeric = Numeric::vector(Scalar::Uint, 11);

pub fn log(tracer: &mut Tracer) {
    let shader = tracer.rewrite.shader;
    // A sampler cannot be told from another at run time, so its index travels beside it.
    for (range, name) in &shader.sampler_parameters {
        tracer.rewrite.append(range, &format!(", uint envmap_sampler_{name}"));
    }
    for sampler in &shader.sampler_arguments {
        let index = index_of(tracer, sampler);
        tracer.rewrite.append(&sampler.range, &format!(", {index}"));
    }
    for lookup in &shader.lookups {
        log_one(tracer, lookup);
    }
}

/// GLSL for its index in `Layout::samplers`.
fn index_of(tracer: &mut Tracer, sampler: &Sampler) -> String {
    let name = tracer.rewrite.stage.excerpt(&sampler.range);
    if sampler.is_parameter {
        return format!("envmap_sampler_{name}");
    }
    tracer.layout.samplers.push(name);
    format!("{}u", tracer.layout.samplers.len() - 1)
}

/// Has an argument copied, and returns the name of the `vec4` that gets it.
fn copy(rewrite: &mut Rewrite, argument: &Range<usize>, is_projected: bool) -> String {
    let function = if is_projected { "envmap_project" } else { "envmap_copy" };
    for ty in ["float", "vec2", "vec3", "vec4", "int", "ivec2", "ivec3", "uint", "uvec2"].map(Numeric::named) {
        let ty = ty.expect("these are types");
        let divisor = if is_projected { format!(" / copy[{}]", ty.rows - 1) } else { String::new() };
        let padding = ", 0".repeat(4 - ty.rows);
        rewrite.declare(&format!(
            "{ty} {function}({ty} value, out vec4 copy) {{ copy = vec4(value{padding}); copy = copy{divisor}; return value; }}"
        ));
    }
    let name = format!("envmap_argument{}", argument.start);
    rewrite.declare(&format!("vec4 {name};"));
    rewrite.wrap(argument, &format!("{function}(("), &format!("), {name})"));
    name
}

/// GLSL for the size of a `sampler2D` or a `samplerCube`, the level that is read, and where.
fn size_level_and_place(rewrite: &mut Rewrite, lookup: &Lookup, place: &str, is_cube: bool) -> String {
    let (says, arguments) = (|word: &str| lookup.function.contains(word), &lookup.arguments);
    let sampler = rewrite.stage.excerpt(&lookup.sampler.range);
    let (size, axes) = (format!("textureSize({sampler}, 0)"), if is_cube { "xyz" } else { "xy" });
    let has_offset = lookup.function.ends_with("Offset");
    let (level, offset_index) = if says("Grad") {
        let [x, y] = [1, 2].map(|index| copy(rewrite, &arguments[index], false));
        let to_face = format!("0.5 / max(abs({place}.x), max(abs({place}.y), abs({place}.z)))");
        let scale = if is_cube { format!("vec3({size}.x) * {to_face}") } else { format!("vec2({size})") };
        (format!("log2(max(length({x}.{axes} * {scale}), length({y}.{axes} * {scale})))"), 3)
    } else if says("Lod") || says("Fetch") {
        (format!("{}.x", copy(rewrite, &arguments[1], false)), 2)
    } else if says("Gather") || rewrite.stage.kind != ShaderStage::Fragment {
        ("0.0".into(), 1)
    } else {
        let query = if rewrite.shader.expanded.version < 400 {
            rewrite.extensions.insert("GL_ARB_texture_query_lod");
            "textureQueryLOD"
        } else {
            "textureQueryLod"
        };
        let bias =
            arguments.get(1 + usize::from(has_offset)).map(|bias| format!(" + {}.x", copy(rewrite, bias, false)));
        (format!("{query}({sampler}, {place}.{axes}).y{}", bias.unwrap_or_default()), 1)
    };
    let offset =
        if has_offset { format!("vec2({})", rewrite.stage.excerpt(&arguments[offset_index])) } else { "0.0".into() };
    let texels = format!("vec2(max({size} >> max(int({level}), 0), 1))");
    let place = match (says("Fetch"), has_offset) {
        (true, _) => format!("vec4(({place}.xy + {offset} + 0.5) / {texels}, 0, 0)"),
        (false, true) => format!("vec4({place}.xy + {offset} / {texels}, 0, 0)"),
        (false, false) => place.to_owned(),
    };
    format!("{size}, {level}, {place}")
}

fn log_one(tracer: &mut Tracer, lookup: &Lookup) {
    let type_name = lookup.sampler.type_name.as_str();
    let is_cube = type_name.trim_end_matches("Shadow") == "samplerCube";
    let is_shadow = type_name.ends_with("Shadow") && !lookup.function.contains("Gather");
    let dimensions = if ["Cube", "3D", "2DArray"].iter().any(|word| type_name.contains(word)) { 3 } else { 2 };
    let role = Role::Lookup { is_cube, is_shadow, dimensions };
    let site = tracer.add_site(Site { role, name: lookup.function.clone(), ty: ENTRY, line: lookup.line });
    let sampler = index_of(tracer, &lookup.sampler);
    let rewrite = &mut *tracer.rewrite;
    let place = copy(rewrite, &lookup.arguments[0], lookup.function.contains("Proj"));
    let details = if ["samplerCube", "sampler2D"].contains(&type_name) {
        size_level_and_place(rewrite, lookup, &place, is_cube)
    } else {
        format!("ivec2(0), 0.0, {place}")
    };
    let result = match type_name.chars().next() {
        Some('i') => "ivec4",
        Some('u') => "uvec4",
        _ if is_shadow => "float",
        _ => "vec4",
    };
    let mut words =
        ["sampler_index", "uint(size.x + 65536 * size.y)", "floatBitsToUint(level)"].map(String::from).to_vec();
    for vector in ["place", "vec4(result)"] {
        words.extend((0..4).map(|index| format!("floatBitsToUint({vector}[{index}])")));
    }
    let put = tracer.put(site, words, tracer.rewrite.shader.runs_at_most_once(lookup.range.start));
    tracer.rewrite.declare(&format!(
        "{result} envmap_site{site}({result} result, uint sampler_index, ivec2 size, float level, vec4 place) {{
            bool keep = envmap_lookups++ < {MAX_LOOKUPS}u; {put}return result; }}"
    ));
    tracer.rewrite.wrap(&lookup.range, &format!("envmap_site{site}("), &format!(", {sampler}, {details})"));
}
