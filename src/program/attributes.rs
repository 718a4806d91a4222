//! What a vertex shader's inputs are, going by their names and types. Each chapter numbers them differently.

use gl::types::GLenum;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Attribute {
    Position,
    Normal,
    TexCoord,
    Tangent,
    Colour,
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
        if says(&["bitan", "binorm"]) {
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
