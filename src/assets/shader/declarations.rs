//! The uniforms that a shader declares, with the hints in their comments. The driver reports only
//! those in use, and knows nothing of comments.

use std::sync::LazyLock;

use regex::Regex;

use super::code_pattern;
use super::{Place, Source};

#[derive(Clone, Debug, PartialEq)]
pub struct Declaration {
    pub name: String,
    pub type_name: String,
    pub initialiser: Option<String>,
    pub range: Option<(f32, f32)>,
    pub is_colour: bool,
    /// A file name in its comment.
    pub image: Option<String>,
    /// The type and name of each, if it is a struct.
    pub members: Vec<(String, String)>,
    pub place: Place,
    /// Its initialiser, or where one would go.
    span: Span,
}

/// From one line and column of a file up to another, all counted from 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Span {
    pub from: (usize, usize),
    pub to: (usize, usize),
}

const NUMBER: &str = r"[-+]?(?:\d+(?:\.\d+)?|\.\d+)(?:[eE][-+]?\d+)?";

static STATEMENT: LazyLock<Regex> = LazyLock::new(|| {
    code_pattern(r"\buniform\s+(?:(?:low|medium|high)p\s+)?(\w+)(\s*\[[^\]]*\]\s*|\s+)(\w[^;{=]*(?:=[^;]*)?);")
});
static RANGE: LazyLock<Regex> = LazyLock::new(|| {
    let spelled = format!(r"range\W*?({NUMBER})\s*(?:\.\.|,|to|\s)\s*({NUMBER})");
    let bracketed = format!(r"\[\s*({NUMBER})\s*,\s*({NUMBER})\s*\]");
    let dotted = format!(r"({NUMBER})\s*\.\.\s*({NUMBER})");
    Regex::new(&format!("{spelled}|{bracketed}|{dotted}")).expect("valid")
});

static IMAGE: LazyLock<Regex> = LazyLock::new(|| {
    let extension = r"\.(?i-u:png|jpe?g|tiff?|tga|bmp|webp|gif)";
    Regex::new(&format!(r#""([^"]+{extension})"|([^\s"(*:]+{extension})\b"#)).expect("valid")
});

fn members_of(type_name: &str, code: &str) -> Vec<(String, String)> {
    static STRUCT: LazyLock<Regex> = LazyLock::new(|| code_pattern(r"\bstruct\s+(\w+)\s*\{([^}]*)\}"));
    let Some(found) = STRUCT.captures_iter(code).find(|found| &found[1] == type_name) else { return Vec::new() };
    let mut members = Vec::new();
    for (type_name, names) in found[2].split(';').filter_map(|member| member.trim().split_once(char::is_whitespace)) {
        members.extend(names.split(',').map(|name| (type_name.to_owned(), name.trim().to_owned())));
    }
    members
}

pub fn uniforms(source: &Source) -> Vec<Declaration> {
    let code = source.code();
    let mut found = Vec::new();
    let (mut counted_to, mut line_index) = (0, 0);
    for statement in STATEMENT.captures_iter(&code) {
        let list = statement.get(3).expect("not optional");
        let mut depth = 0;
        let between_names = |c: char| {
            depth += i32::from("({".contains(c)) - i32::from(")}".contains(c));
            c == ',' && depth == 0
        };
        let mut offset = list.start();
        for declarator in list.as_str().split(between_names) {
            let start = offset + declarator.len() - declarator.trim_start().len();
            offset += declarator.len() + 1;
            line_index += code[counted_to..start].matches('\n').count();
            counted_to = start;
            let line = &source.lines[line_index];
            let written: String = line.written.chars().skip(line.code.trim_end().len()).collect();
            let comment = written.to_lowercase();
            let position = |at: usize| {
                let line = &source.lines[line_index + code[start..at].matches('\n').count()];
                (line.number, at - code[..at].rfind('\n').map_or(0, |newline| newline + 1) + 1)
            };
            let end = start + declarator.trim().len();
            let (name, initialiser) = declarator
                .split_once('=')
                .map_or((declarator, None), |(name, value)| (name, Some(value.trim().to_owned())));
            let value = initialiser.as_deref().and_then(number);
            found.push(Declaration {
                name: name.trim().to_owned() + statement[2].trim(),
                type_name: statement[1].to_owned(),
                span: Span { from: position(end - initialiser.as_ref().map_or(0, String::len)), to: position(end) },
                initialiser,
                image: IMAGE
                    .captures(written.trim_start_matches([' ', '\t', '/']))
                    .map(|found| found.extract::<1>().1[0].replace('\\', "/")),
                members: members_of(&statement[1], &code),
                range: range_in(&comment, value),
                is_colour: comment.split(|c: char| !c.is_alphabetic()).any(|word| word == "colour" || word == "color"),
                place: line.place(position(start).1),
            });
        }
    }
    found
}

fn number(word: &str) -> Option<f64> {
    match word.trim() {
        "true" => Some(1.0),
        "false" => Some(0.0),
        word => {
            word.trim_end_matches(['f', 'F', 'u', 'U']).parse::<f32>().ok().filter(|it| it.is_finite()).map(f64::from)
        }
    }
}

/// Two numbers are prose if they are cited, or if they follow words and leave out the initialiser's value.
fn range_in(comment: &str, value: Option<f64>) -> Option<(f32, f32)> {
    const CITING: &str =
        "see cf eq eqn equation ref reference fig figure table page p pp section chapter line paper al";
    let mut read_to = 0;
    RANGE.captures_iter(comment).find_map(|found| {
        let before = &comment[std::mem::replace(&mut read_to, found.get_match().end())..found.get_match().start()];
        let [min, max] = found.extract::<2>().1.map(|end| Some(number(end)? as f32));
        let (min, max) = min.zip(max).filter(|(min, max)| min < max)?;
        let word = before.rsplit(|c: char| !c.is_alphabetic()).find(|it| !it.is_empty());
        let is_prose = word.filter(|_| !found[0].starts_with("range")).is_some_and(|word| {
            CITING.split(' ').any(|citing| citing == word.trim_end_matches('s'))
                || value.is_some_and(|value| !(min..=max).contains(&(value as f32)))
        });
        (!is_prose).then_some((min, max))
    })
}

impl Declaration {
    /// The edit to its file that gives it this initialiser.
    pub fn change_to(&self, value: &str) -> (Span, String) {
        (self.span, if self.initialiser.is_some() { value.to_owned() } else { format!(" = {value}") })
    }

    /// The initialiser's value, where it is written with plain literals.
    pub fn literal(&self, count: usize) -> Option<Vec<f64>> {
        let text = self.initialiser.as_ref()?;
        let list = text
            .strip_prefix(&self.type_name)
            .map_or(text.as_str(), |rest| rest.trim())
            .trim_matches(['(', ')', '{', '}']);
        let numbers: Vec<f64> = list.split(',').map(number).collect::<Option<_>>()?;
        match numbers[..] {
            [only] => Some(vec![only; count]),
            _ => (numbers.len() == count).then_some(numbers),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_initialisers_and_hints_are_read() {
        let text = "uniform vec3 tint = vec3(1, .5, 0), glow; // Colour\n\
                    // uniform float gone;\nuniform float k = 2.0f;  // -1..2.5\n";
        let found = uniforms(&Source::from_text("f", text));
        assert_eq!(found.iter().map(|found| found.name.as_str()).collect::<Vec<_>>(), ["tint", "glow", "k"]);
        assert_eq!((found[0].literal(3), found[0].is_colour), (Some(vec![1.0, 0.5, 0.0]), true));
        assert_eq!(found[1].literal(3), None);
        assert_eq!((found[2].literal(1), found[2].range), (Some(vec![2.0]), Some((-1.0, 2.5))));
        assert_eq!((found[2].place.line, found[2].place.column), (3, 15));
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
