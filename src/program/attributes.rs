//! What a vertex shader's inputs are, going by their names and types. Each chapter numbers them differently.

use gl::types::{GLenum, GLuint};

use super::linked::Variable;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Attribute {
    Position,
    Normal,
    TexCoord,
    Tangent,
    Colour,
}

fn is_bitangent(name: &str) -> bool {
    ["bitan", "binorm"].iter().any(|word| name.to_lowercase().contains(word))
}

impl Attribute {
    pub fn noun(self) -> &'static str {
        match self {
            Self::Position => "position",
            Self::Normal => "normal",
            Self::TexCoord => "texture coordinates",
            Self::Tangent => "tangent",
            Self::Colour => "colour",
        }
    }

    /// `None` if neither the name nor the type tells.
    pub fn recognise(name: &str, gl_type: GLenum) -> Option<Self> {
        let name = name.to_lowercase();
        let says = |words: &[&str]| words.iter().any(|word| name.contains(word));
        if is_bitangent(&name) {
            None
        } else if says(&["norm", "nrm"]) {
            Some(Self::Normal)
        } else if says(&["tangent"]) || name.ends_with("tan") {
            Some(Self::Tangent)
        } else if says(&["color", "colour"]) {
            Some(Self::Colour)
        } else if says(&["uv"]) || name.replace("vertex", "").contains("tex") {
            Some(Self::TexCoord)
        } else if says(&["pos"]) {
            Some(Self::Position)
        } else {
            None
        }
        .or((gl_type == gl::FLOAT_VEC2 && !says(&["vert", "point", "corner"])).then_some(Self::TexCoord))
    }
}

/// What goes to each input's location. `offered` is by location, which decides where a name tells nothing.
pub fn feeds(inputs: &[Variable], offered: &[Attribute]) -> Vec<(GLuint, Attribute)> {
    let by_name = |input: &Variable| Attribute::recognise(&input.name, input.gl_type).filter(|it| offered.contains(it));
    let named: Vec<Attribute> = inputs.iter().filter_map(by_name).collect();
    let feed = |input: &Variable| {
        let by_place = offered.get(input.location as usize).copied().filter(|kind| !named.contains(kind));
        let by_place = by_place.filter(|&kind| kind == Attribute::Position || !is_bitangent(&input.name));
        // Whatever it is called, something must be the position.
        let attribute = by_place.filter(|&kind| kind == Attribute::Position).or(by_name(input)).or(by_place)?;
        Some((input.location as GLuint, attribute))
    };
    inputs.iter().filter_map(feed).collect()
}
