//! GLSL's types.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Scalar {
    Float,
    Double,
    Int,
    Uint,
    Bool,
}

/// Each scalar's name, and the prefix of its vectors.
const SCALARS: [(Scalar, &str, &str); 5] = [
    (Scalar::Float, "float", ""),
    (Scalar::Double, "double", "d"),
    (Scalar::Int, "int", "i"),
    (Scalar::Uint, "uint", "u"),
    (Scalar::Bool, "bool", "b"),
];

/// A scalar, a vector or a matrix.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Numeric {
    pub scalar: Scalar,
    pub columns: usize,
    pub rows: usize,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Type {
    Numeric(Numeric),
    /// A struct or an interface block.
    Struct {
        name: String,
        members: Vec<Member>,
    },
    /// The length is missing where the text does not settle it.
    Array {
        element: Box<Type>,
        length: Option<usize>,
    },
    /// A sampler, an image or `void`.
    Other(String),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Member {
    pub name: String,
    pub ty: Type,
    pub line: usize,
}

/// One scalar, vector or matrix within a value.
#[derive(Clone, Debug, PartialEq)]
pub struct Leaf {
    /// What follows the value's name, such as `.lights[2].colour`.
    pub path: String,
    pub ty: Numeric,
    /// Where it is declared, if it is a member.
    pub line: Option<usize>,
}

impl Numeric {
    pub const fn vector(scalar: Scalar, rows: usize) -> Self {
        Self { scalar, columns: 1, rows }
    }

    pub fn named(name: &str) -> Option<Self> {
        let size = |digit: &str| digit.parse().ok().filter(|size| (2..=4).contains(size));
        SCALARS.into_iter().find_map(|(scalar, scalar_name, prefix)| {
            if name == scalar_name {
                return Some(Self::vector(scalar, 1));
            }
            let shape = name.strip_prefix(prefix)?;
            if let Some(rows) = shape.strip_prefix("vec") {
                return Some(Self::vector(scalar, size(rows)?));
            }
            let sides = shape.strip_prefix("mat")?;
            let (columns, rows) = sides.split_once('x').unwrap_or((sides, sides));
            Some(Self { scalar, columns: size(columns)?, rows: size(rows)? })
        })
    }

    pub fn count(self) -> usize {
        self.columns * self.rows
    }
}

impl fmt::Display for Numeric {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let (_, name, prefix) = SCALARS[self.scalar as usize];
        match (self.columns, self.rows) {
            (1, 1) => write!(formatter, "{name}"),
            (1, rows) => write!(formatter, "{prefix}vec{rows}"),
            (columns, rows) if columns == rows => write!(formatter, "{prefix}mat{rows}"),
            (columns, rows) => write!(formatter, "{prefix}mat{columns}x{rows}"),
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Numeric(numeric) => numeric.fmt(formatter),
            Self::Struct { name, .. } | Self::Other(name) => formatter.write_str(name),
            Self::Array { element, length: Some(length) } => write!(formatter, "{element}[{length}]"),
            Self::Array { element, length: None } => write!(formatter, "{element}[]"),
        }
    }
}

impl Type {
    pub fn numeric(&self) -> Option<Numeric> {
        if let Self::Numeric(numeric) = self { Some(*numeric) } else { None }
    }

    pub fn is_sampler(&self) -> bool {
        matches!(self, Self::Other(name) if name.contains("sampler"))
    }

    /// The type of `value.name`, which may be a swizzle.
    pub fn member(&self, name: &str) -> Option<Self> {
        match self {
            Self::Struct { members, .. } => Some(members.iter().find(|member| member.name == name)?.ty.clone()),
            Self::Numeric(numeric) => Some(Self::Numeric(Numeric::vector(numeric.scalar, name.len()))),
            _ => None,
        }
    }

    /// The type of `value[i]`.
    pub fn element(&self) -> Option<Self> {
        match *self {
            Self::Array { ref element, .. } => Some(*element.clone()),
            Self::Numeric(Numeric { scalar, columns, rows }) => {
                Some(Self::Numeric(Numeric::vector(scalar, if columns > 1 { rows } else { 1 })))
            }
            _ => None,
        }
    }

    /// The first few, in the order of their declaration.
    pub fn leaves(&self, most: usize) -> Vec<Leaf> {
        let within = |prefix: String, ty: &Self, line: Option<usize>| {
            let prefixed =
                move |leaf: Leaf| Leaf { path: format!("{prefix}{}", leaf.path), line: leaf.line.or(line), ..leaf };
            ty.leaves(most).into_iter().map(prefixed)
        };
        match self {
            Self::Numeric(ty) => vec![Leaf { path: String::new(), ty: *ty, line: None }],
            Self::Struct { members, .. } => members
                .iter()
                .flat_map(|it| within(format!(".{}", it.name), &it.ty, Some(it.line)))
                .take(most)
                .collect(),
            Self::Array { element, length } => {
                let indices = 0..length.unwrap_or(0).min(most);
                indices.flat_map(|index| within(format!("[{index}]"), element, None)).take(most).collect()
            }
            Self::Other(_) => Vec::new(),
        }
    }
}
