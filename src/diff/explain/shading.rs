//! A program's shaders, linked here, and the part that each of their inputs plays whatever its name.

use std::sync::LazyLock;

use regex::Regex;

use crate::assets::shader::{Severity, ShaderStage, Source};
use crate::program::linked::{Linked, Variable, link};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Role {
    Projection,
    View,
    Model,
    ModelView,
    /// Projection, view and model in one.
    Whole,
    Normal,
}

impl Role {
    pub const ALL: [Self; 6] = [Self::Projection, Self::View, Self::Model, Self::ModelView, Self::Whole, Self::Normal];

    /// In any edition of the book.
    fn of_book_name(name: &str) -> Option<Self> {
        match name {
            "proj_matrix" | "p_matrix" => Some(Self::Projection),
            "v_matrix" => Some(Self::View),
            "m_matrix" => Some(Self::Model),
            "mv_matrix" => Some(Self::ModelView),
            "normalMat" | "norm_matrix" => Some(Self::Normal),
            _ => None,
        }
    }
}

pub struct Shading {
    pub sources: Vec<(ShaderStage, Source)>,
    /// Or the driver's first complaint.
    pub linked: Result<Linked, String>,
    pub matrices: Vec<(Variable, Role)>,
    pub position: Option<Variable>,
    pub normal: Option<Variable>,
}

pub static WORD: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\b[A-Za-z_]\w*").expect("valid"));

impl Shading {
    pub fn new(mut sources: Vec<(ShaderStage, Source)>) -> Self {
        sources.sort_by_key(|(stage, _)| *stage);
        let (linked, said) = link(&sources);
        let mut errors =
            said.iter().filter(|diagnostic| diagnostic.severity == Severity::Error).map(ToString::to_string);
        let complaint = errors.next().map(|first| {
            if first.contains("cannot link") {
                format!("{first}\n{}", errors.next().unwrap_or_default())
            } else {
                first
            }
        });
        let linked = linked.filter(|_| !sources.is_empty()).ok_or_else(|| complaint.unwrap_or_default());
        let mut shading = Self { sources, linked, matrices: Vec::new(), position: None, normal: None };
        let Ok(linked) = &shading.linked else { return shading };

        let feeding = words_feeding("gl_Position", &shading.code_of(ShaderStage::Vertex), &mut Vec::new());
        let rank = |variable: &Variable| feeding.iter().position(|word| *word == variable.name);
        let mut attributes = linked.attributes.clone();
        attributes.sort_by_key(|attribute| {
            (rank(attribute).is_none(), attribute.gl_type == gl::FLOAT_VEC2, attribute.location)
        });
        (shading.position, shading.normal) =
            (attributes.first().cloned(), attributes.get(1).filter(|second| second.gl_type != gl::FLOAT_VEC2).cloned());

        let mut matrices: Vec<&Variable> = linked
            .uniforms
            .iter()
            .filter(|uniform| matches!(uniform.gl_type, gl::FLOAT_MAT3 | gl::FLOAT_MAT4))
            .collect();
        matrices.sort_by_key(|matrix| rank(matrix).unwrap_or(usize::MAX));
        let chain: &[Role] = match matrices.iter().filter(|matrix| rank(matrix).is_some()).count() {
            1 => &[Role::Whole],
            2 => &[Role::Projection, Role::ModelView],
            _ => &[Role::Projection, Role::View, Role::Model],
        };
        let role = |(index, matrix): (usize, &Variable)| {
            let in_chain = chain.get(index).copied().filter(|_| rank(matrix).is_some());
            let name = matrix.name.to_lowercase();
            let by_hint =
                match (name.contains("model") || name.contains("mv"), name.contains("view") || name.contains("mv")) {
                    _ if name.contains("norm") || name.contains("inv") => Role::Normal,
                    (true, true) => Role::ModelView,
                    (true, false) => Role::Model,
                    (false, true) => Role::View,
                    (false, false) => Role::Normal,
                };
            (matrix.clone(), Role::of_book_name(&matrix.name).or(in_chain).unwrap_or(by_hint))
        };
        shading.matrices = matrices.into_iter().enumerate().map(role).collect();
        shading
    }

    pub fn code_of(&self, stage: ShaderStage) -> String {
        self.sources.iter().filter(|(found, _)| *found == stage).map(|(_, source)| source.code()).collect()
    }

    pub fn name_of(&self, role: Role) -> Option<&str> {
        self.matrices.iter().find(|(_, found)| *found == role).map(|(matrix, _)| matrix.name.as_str())
    }
}

/// The words in what is assigned to `target`, left to right, with local variables filled in.
fn words_feeding(target: &str, code: &str, visited: &mut Vec<String>) -> Vec<String> {
    let assignment = Regex::new(&format!(r"\b{target}\s*=([^=;][^;]*);")).expect("a word is safe in a pattern");
    let Some(found) =
        assignment.captures(code).filter(|_| visited.len() < 64 && !visited.iter().any(|name| name == target))
    else {
        return vec![target.to_owned()];
    };
    visited.push(target.to_owned());
    let feeding = WORD.find_iter(&found[1]).flat_map(|word| words_feeding(word.as_str(), code, visited));
    std::iter::once(target.to_owned()).chain(feeding).collect()
}
