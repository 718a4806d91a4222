//! Chapter 7's light and gold, for shaders that use its names and give no values of their own.

/// In world space. The scene carries it into view space.
pub const LIGHT_POSITION: &str = "light.position";

const DEFAULTS: [(&str, &[f32]); 10] = [
    ("globalAmbient", &[0.7, 0.7, 0.7, 1.0]),
    ("light.ambient", &[0.0, 0.0, 0.0, 1.0]),
    ("light.diffuse", &[1.0; 4]),
    ("light.specular", &[1.0; 4]),
    (LIGHT_POSITION, &[5.0, 2.0, 2.0, 1.0]),
    ("material.ambient", &[0.2473, 0.1995, 0.0745, 1.0]),
    ("material.diffuse", &[0.7516, 0.6065, 0.2265, 1.0]),
    ("material.specular", &[0.6283, 0.5559, 0.3661, 1.0]),
    ("material.shininess", &[51.2]),
    // Chapter 13 switches its lighting with this.
    ("enableLighting", &[1.0]),
];

pub fn default_of(name: &str, count: usize) -> Option<Vec<f64>> {
    let (_, numbers) = DEFAULTS.iter().find(|(known, _)| *known == name)?;
    Some(numbers.get(..count)?.iter().map(|&number| number.into()).collect())
}
