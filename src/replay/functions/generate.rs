//! Part of `build.rs`: writes the table of GL's functions and constants, from Khronos's `gl.xml`.

use std::collections::BTreeMap;

use gl_generator::{Api, Binding, Cmd, Fallbacks, Profile, Registry};

/// How much these read from a list depends on more than a count, so no room is sure to be enough.
const UNBOUNDED: [&str; 5] = ["Bitmap", "Map1d", "Map1f", "Map2d", "Map2f"];

fn number_type(gl_type: &str) -> Option<&'static str> {
    Some(match gl_type.strip_prefix("types::GL")? {
        "enum" | "uint" | "bitfield" => "u32",
        "int" | "sizei" => "i32",
        "boolean" | "ubyte" => "u8",
        "byte" => "i8",
        "ushort" => "u16",
        "short" => "i16",
        "intptr" | "sizeiptr" => "isize",
        "float" => "f32",
        "double" => "f64",
        _ => return None,
    })
}

/// The buffer that a parameter is an offset into, if it is one.
fn offset_buffer(function: &str, Binding { ident, ty, .. }: &Binding) -> Option<&'static str> {
    Some(match ident.as_str() {
        _ if !ty.ends_with("c_void") => return None,
        _ if ty.starts_with("*mut") => "PIXEL_PACK_BUFFER",
        "pixels" => "PIXEL_UNPACK_BUFFER",
        "data" if function.starts_with("Compressed") => "PIXEL_UNPACK_BUFFER",
        "indices" => "ELEMENT_ARRAY_BUFFER",
        "indirect" => "DRAW_INDIRECT_BUFFER",
        "pointer" => "ARRAY_BUFFER",
        _ => return None,
    })
}

/// `None` for a callback, a fence or an answer: none of them changes a picture.
fn parameter_type(function: &str, parameter: &Binding) -> Option<String> {
    let is_offset = offset_buffer(function, parameter).is_some();
    let name = match &*parameter.ty {
        list if is_offset && list.starts_with("*const *const") => "*const Offset",
        _ if is_offset => "Offset",
        "*const __gl_imports::raw::c_void" => "Data",
        "*const types::GLchar" => "Text",
        "*const *const types::GLchar" => "*const Text",
        "*mut types::GLuint" if function.starts_with("Gen") || function.starts_with("Create") => "*mut u32",
        other => match other.strip_prefix("*const ") {
            Some(item) => return Some(format!("*const {}", number_type(item)?)),
            None => number_type(other)?,
        },
    };
    Some(name.to_owned())
}

/// The arguments of the `signature!` macro.
fn signature(Cmd { proto, params, .. }: &Cmd) -> Option<String> {
    let types: Vec<String> = params.iter().map(|it| parameter_type(&proto.ident, it)).collect::<Option<_>>()?;
    let result = if proto.ty == "()" { "()" } else { number_type(&proto.ty)? };
    (!UNBOUNDED.contains(&proto.ident.as_str())).then(|| format!("({}) -> {result}", types.join(", ")))
}

pub fn generate() -> String {
    let registry = Registry::new(Api::Gl, (4, 6), Profile::Compatibility, Fallbacks::None, []);
    let (mut signatures, mut rows) = (BTreeMap::new(), String::new());
    // The registry is in the order of the names.
    for command in &registry.cmds {
        let Some(signature) = signature(command) else { continue };
        let (name, next, parameters) = (&command.proto.ident, signatures.len(), || command.params.iter().enumerate());
        let takes_a_list = signature.contains('*') || signature.contains("Data");
        let invoke = *signatures.entry(signature).or_insert(next);
        let sizes: Vec<usize> =
            parameters().filter(|(_, it)| takes_a_list && it.ty == "types::GLsizei").map(|it| it.0).collect();
        let offset = parameters().find_map(|(at, it)| Some(format!("Some(({at}, gl::{}))", offset_buffer(name, it)?)));
        let (arity, offset) = (command.params.len(), offset.unwrap_or("None".into()));
        rows += &format!(
            "Function {{ name: \"gl{name}\", arity: {arity}, sizes: &{sizes:?}, offset: {offset}, invoke: invoke{invoke} }},\n"
        );
    }
    let invokers: String =
        signatures.iter().map(|(types, index)| format!("signature!(invoke{index}{types});\n")).collect();
    // Smaller numbers and single bits each have many names.
    let is_constant =
        |it: &&gl_generator::Enum| it.ty == "GLenum" && it.value.len() == 6 && !it.ident.ends_with("_BIT");
    let constants: String =
        registry.enums.iter().filter(is_constant).map(|it| format!("({}, \"GL_{}\"),\n", it.value, it.ident)).collect();
    let count = rows.lines().count();
    format!(
        "{invokers}static FUNCTIONS: [Function; {count}] = [\n{rows}];\npub static CONSTANTS: &[(u32, &str)] = &[\n{constants}];\n"
    )
}
