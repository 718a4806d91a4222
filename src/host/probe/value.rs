//! A scalar, vector or matrix, with the very bits that the shader had.

use std::fmt;

use nalgebra_glm::Vec3;

use crate::assets::shader::glsl::{Numeric, Scalar};

#[derive(Clone, Debug, PartialEq)]
pub struct Value {
    pub ty: Numeric,
    /// A matrix comes column by column.
    pub words: Vec<u32>,
}

pub fn show_numbers(numbers: &[f32]) -> String {
    let show = |number: &f32| {
        if *number != 0.0 && !(1e-3..1e5).contains(&number.abs()) {
            format!("{number:.2e}")
        } else {
            format!("{:.4}", number + 0.0)
        }
    };
    numbers.iter().map(show).collect::<Vec<_>>().join(" ")
}

impl Value {
    /// None, if it is of integers or truth values.
    pub fn floats(&self) -> Vec<f32> {
        let words = self.words.iter().filter(|_| matches!(self.ty.scalar, Scalar::Float | Scalar::Double));
        words.map(|&word| f32::from_bits(word)).collect()
    }

    /// Its x, y and z, if it is a `vec3` or a `vec4`.
    pub fn direction(&self) -> Option<Vec3> {
        let floats = self.floats();
        (self.ty.columns == 1 && floats.len() >= 3).then(|| Vec3::from_column_slice(&floats[..3]))
    }

    /// "NaN" or "infinity", if it holds one.
    pub fn flaw(&self) -> Option<&'static str> {
        let floats = self.floats();
        let has_nan = floats.iter().any(|number| number.is_nan());
        floats.iter().any(|number| !number.is_finite()).then_some(if has_nan { "NaN" } else { "infinity" })
    }

    pub fn show_component(&self, word: u32) -> String {
        match self.ty.scalar {
            Scalar::Float | Scalar::Double => show_numbers(&[f32::from_bits(word)]),
            Scalar::Int => word.cast_signed().to_string(),
            Scalar::Uint => word.to_string(),
            Scalar::Bool => (word != 0).to_string(),
        }
    }
}

impl fmt::Display for Value {
    /// A matrix has each column in brackets.
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let column = |words: &[u32]| {
            let numbers = words.iter().map(|&word| self.show_component(word)).collect::<Vec<_>>().join(" ");
            if self.ty.columns > 1 { format!("({numbers})") } else { numbers }
        };
        formatter.write_str(&self.words.chunks(self.ty.rows).map(column).collect::<Vec<_>>().join(" "))
    }
}
