//! The uniforms that a shader declares, with the hints in their comments. The driver reports only
//! those in use, and knows nothing of comments.

use std::sync::LazyLock;

use regex::Regex;

use super::glsl::{Global, Layout, MAX_LEAVES, Scalar, Storage, Type};
use super::{Place, Stage};

#[derive(Clone, Debug, PartialEq)]
pub struct Declaration {
    pub name: String,
    pub ty: Type,
    pub binding: Layout,
    pub range: Option<(f32, f32)>,
    pub is_colour: bool,
    /// A file name in its comment.
    pub image: Option<String>,
    pub place: Place,
    /// Its initialiser's components, from first to last.
    parts: Vec<Part>,
    /// Where an initialiser would go, unless a macro gives the name.
    after_name: Option<Span>,
}

#[derive(Clone, Debug, PartialEq)]
struct Part {
    /// How many components it gives.
    count: usize,
    value: Option<f64>,
    /// Where it is, or else why it cannot be replaced.
    span: Result<Span, String>,
}

/// From one line and column of a file up to another, all counted from 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Span {
    pub from: (usize, usize),
    pub to: (usize, usize),
}

const NUMBER: &str = r"[-+]?(?:\d+(?:\.\d+)?|\.\d+)(?:[eE][-+]?\d+)?";

static RANGE: LazyLock<Regex> = LazyLock::new(|| {
    let spelled = format!(r"range\W*?({NUMBER})\s*(?:\.\.|,|to|\s)\s*({NUMBER})");
    let bracketed = format!(r"\[\s*({NUMBER})\s*,\s*({NUMBER})\s*\]");
    let dotted = format!(r"({NUMBER})\s*\.\.\s*({NUMBER})");
    Regex::new(&format!("{spelled}|{bracketed}|{dotted}")).expect("valid")
});

static IMAGE: LazyLock<Regex> = LazyLock::new(|| {
    let extension = r"\.(?i-u:png|jpe?g|tiff?|tga|bmp|webp|gif)";
    Regex::new(&format!(r#""([^"]+{extension})"|([^\s"(*:,;]+{extension})\b"#)).expect("valid")
});

/// None if the stage cannot be read. The members of uniform blocks are among them.
pub fn uniforms(stage: &Stage) -> Vec<Declaration> {
    let globals: Vec<&Global> = stage.shader.iter().flat_map(|it| it.globals_with(Storage::Uniform)).collect();
    let declaration = |(index, global): (usize, &&Global)| {
        let earlier = globals[..index].iter().filter(|other| other.line == global.line && other.ty.is_sampler());
        Declaration::new(stage, global, earlier.count())
    };
    globals.iter().enumerate().map(declaration).collect()
}

/// Each sampler on a line takes the next file name in its comment. One name serves them all.
fn image_in(comment: &str, samplers_before: usize) -> Option<String> {
    let names: Vec<&str> = IMAGE.captures_iter(comment).map(|found| found.extract::<1>().1[0]).collect();
    names.get(if names.len() == 1 { 0 } else { samplers_before }).map(|name| name.replace('\\', "/"))
}

fn number(word: &str) -> Option<f32> {
    word.parse().ok().filter(|number: &f32| number.is_finite())
}

/// Two numbers are prose if they are cited, or if they follow words and leave out the initialiser's value.
fn range_in(comment: &str, value: Option<f64>) -> Option<(f32, f32)> {
    const CITING: &str =
        "see cf eq eqn equation ref reference fig figure table page p pp section chapter line paper al";
    let mut read_to = 0;
    RANGE.captures_iter(comment).find_map(|found| {
        let before = &comment[std::mem::replace(&mut read_to, found.get_match().end())..found.get_match().start()];
        let [min, max] = found.extract::<2>().1.map(number);
        let (min, max) = min.zip(max).filter(|(min, max)| min < max)?;
        let word = before.rsplit(|c: char| !c.is_alphabetic()).find(|it| !it.is_empty());
        let is_prose = word.filter(|_| !found[0].starts_with("range")).is_some_and(|word| {
            CITING.split(' ').any(|citing| citing == word.trim_end_matches('s'))
                || value.is_some_and(|value| !(min..=max).contains(&(value as f32)))
        });
        (!is_prose).then_some((min, max))
    })
}

/// GLSL for one number.
fn literal(scalar: Scalar, number: f64) -> String {
    match scalar {
        Scalar::Bool => (number != 0.0).to_string(),
        Scalar::Int => number.to_string(),
        Scalar::Uint => format!("{number}u"),
        Scalar::Float | Scalar::Double => format!("{:?}", number as f32),
    }
}

/// GLSL for a value, whose components `numbers` gives. `None` for a type that has no constructor.
fn constructor(ty: &Type, numbers: &mut impl Iterator<Item = f64>) -> Option<String> {
    let arguments: Vec<String> = match ty {
        Type::Numeric(ty) if ty.count() == 1 => return Some(literal(ty.scalar, numbers.next()?)),
        Type::Numeric(ty) => numbers.take(ty.count()).map(|number| literal(ty.scalar, number)).collect(),
        Type::Struct { members, .. } => members.iter().map(|it| constructor(&it.ty, numbers)).collect::<Option<_>>()?,
        Type::Array { element, length } => {
            (0..(*length)?).map(|_| constructor(element, numbers)).collect::<Option<_>>()?
        }
        Type::Other(_) => return None,
    };
    Some(format!("{ty}({})", arguments.join(", ")))
}

impl Declaration {
    fn new(stage: &Stage, global: &Global, samplers_before: usize) -> Self {
        let written = stage.line(global.line).comment();
        let comment = written.to_lowercase();
        let part = |part: &super::glsl::Part| {
            let span = match stage.span(&part.range) {
                None => Err("a macro gives its value".to_owned()),
                Some(_) if !part.is_literal => Err(format!("`{}` is not a plain number", stage.excerpt(&part.range))),
                // Something lies between its sign and its digits.
                Some(Span { from, to }) if from.0 != to.0 || to.1 - from.1 > part.range.len() => {
                    Err("its sign is apart from its number".to_owned())
                }
                Some(span) => Ok(span),
            };
            Part { count: part.count, value: part.value, span }
        };
        let only_value = if let [only] = &global.initialiser[..] { only.value } else { None };
        Self {
            name: global.name.clone(),
            ty: global.ty.clone(),
            binding: global.binding,
            range: range_in(&comment, only_value),
            is_colour: comment.split(|c: char| !c.is_alphabetic()).any(|word| word == "colour" || word == "color"),
            image: global.ty.numeric().is_none().then(|| image_in(written, samplers_before)).flatten(),
            place: stage.place(&global.name_range),
            parts: global.initialiser.iter().map(part).collect(),
            after_name: stage.span(&global.name_range).map(|name| Span { from: name.to, ..name }),
        }
    }

    pub fn has_initialiser(&self) -> bool {
        !self.parts.is_empty()
    }

    /// Its initialiser's components, where arithmetic on constants gives them.
    pub fn initial_value(&self) -> Option<Vec<f64>> {
        let components = self.parts.iter().flat_map(|part| std::iter::repeat_n(part.value, part.count));
        components.collect::<Option<_>>().filter(|_| self.has_initialiser())
    }

    /// The edit to its file that gives it an initialiser, which it lacks.
    pub fn add_initialiser(&self, components: &[f64]) -> Result<(Span, String), String> {
        let span = self.after_name.ok_or("a macro declares it")?;
        let is_an_array = matches!(self.ty, Type::Array { .. });
        let value = constructor(&self.ty, &mut components.iter().copied()).filter(|_| !is_an_array);
        Ok((span, format!(" = {}", value.ok_or("it is an array, or has a sampler in it")?)))
    }

    /// The edits to its file that change these components of its initialiser. Each replaces one number.
    pub fn change_initialiser(&self, components: &[Option<f64>]) -> Result<Vec<(Span, String)>, String> {
        let leaves = self.ty.leaves(MAX_LEAVES);
        let scalars = leaves.iter().flat_map(|leaf| std::iter::repeat_n(leaf.ty.scalar, leaf.ty.count()));
        let (mut components, mut edits) = (components.iter().zip(scalars), Vec::new());
        for part in &self.parts {
            let own: Vec<_> = components.by_ref().take(part.count).collect();
            if own.iter().all(|(new, _)| new.is_none()) {
                continue;
            }
            let span = part.span.clone()?;
            let mut numbers: Vec<String> =
                own.iter().map(|(new, scalar)| literal(*scalar, new.or(part.value).unwrap_or_default())).collect();
            // `vec3(1)` stays as short while its components are alike.
            if numbers.iter().all(|number| *number == numbers[0]) {
                numbers.truncate(1);
            }
            edits.push((span, numbers.join(", ")));
        }
        Ok(edits)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::assets::shader::{ShaderStage, Source, rewrite};

    fn declared(text: &str) -> Vec<Declaration> {
        uniforms(&Stage::read(ShaderStage::Fragment, Source::from_text("f", text)))
    }

    #[test]
    fn names_initialisers_and_hints_are_read() {
        let found = declared(
            "uniform vec3 tint = vec3(1, .5, 0), glow; // Colour\n// uniform float gone;\n\
             uniform float k = 2.0f;  // -1..2.5\nuniform sampler2D a, b; // a.png,\"my b.jpg\"",
        );
        assert_eq!(found.iter().map(|found| found.name.as_str()).collect::<Vec<_>>(), ["tint", "glow", "k", "a", "b"]);
        assert_eq!((found[0].initial_value(), found[0].is_colour), (Some(vec![1.0, 0.5, 0.0]), true));
        assert_eq!(found[1].initial_value(), None);
        assert_eq!((found[2].initial_value(), found[2].range), (Some(vec![2.0]), Some((-1.0, 2.5))));
        assert_eq!((found[2].place.line, found[2].place.column), (3, 15));
        assert_eq!([found[3].image.as_deref(), found[4].image.as_deref()], [Some("a.png"), Some("my b.jpg")]);
    }

    #[test]
    fn only_the_number_of_the_second_component_changes() {
        let structs = "#define HALF 0.5\nconst vec3 K = vec3(1); struct S { int n; float x[2]; };\n";
        for (before, after) in [
            ("vec3 a = vec3(1./3., /* g */ -.2f, // b\n HALF)", Ok("vec3 a = vec3(1./3., /* g */ 7.0, // b\n HALF)")),
            ("vec3 a = vec3(1)", Ok("vec3 a = vec3(1.0, 7.0, 1.0)")),
            ("vec4 a = vec4(vec3(0.5), 1)", Ok("vec4 a = vec4(vec3(0.5, 7.0, 0.5), 1)")),
            ("uvec3 a = {1u, (2u), 3u,}", Ok("uvec3 a = {1u, (7u), 3u,}")),
            ("S a = S(1, float[](2.0, 3.0))", Ok("S a = S(1, float[](7.0, 3.0))")),
            ("vec3 a = vec3(1, HALF, 1)", Err("a macro gives its value")),
            ("vec3 a = vec3(1, 1./3., 1)", Err("`1./3.` is not a plain number")),
            ("vec3 a = K", Err("`K` is not a plain number")),
            ("vec3 a = vec3(1, - /* sic */ 2, 1)", Err("its sign is apart from its number")),
        ] {
            let whole = |declaration: &str| format!("{structs}uniform {declaration};");
            let edits = declared(&whole(before))[0].change_initialiser(&[None, Some(7.0), None, None]);
            let changed = edits.map(|edits| rewrite::replace(whole(before).as_bytes(), &edits).unwrap());
            assert_eq!(changed, after.map(|it| whole(it).into_bytes()).map_err(String::from), "{before}");
        }
    }

    #[test]
    fn ranges_are_read_in_the_usual_spellings() {
        for comment in ["// -1..2", "// range -1 2", "// range: -1 to 2", "// [-1.0, 2.0]", "/* range(-1, 2) */"] {
            assert_eq!(range_in(comment, Some(0.5)), Some((-1.0, 2.0)), "{comment}");
        }
        assert_eq!(range_in("// 2..1", None), None);
    }

    #[test]
    fn prose_is_not_a_range() {
        for comment in ["// see eq. [3, 4] of the paper", "// as in refs [0, 4]", "// lines 0..9", "// was 5..6 before"]
        {
            assert_eq!(range_in(comment, Some(0.4)), None, "{comment}");
        }
        for comment in ["// how rough, in [0, 1], where 0 is a mirror", "// fig. [3, 4]; 0..1", "// 0..1"] {
            assert_eq!(range_in(comment, Some(0.4)), Some((0.0, 1.0)), "{comment}");
        }
        assert_eq!(range_in("// 1..10", Some(0.0)), Some((1.0, 10.0)));
    }
}
