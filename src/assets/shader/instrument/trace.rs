//! Has a shader log what it does, for the probe.

use std::ops::Range;

use super::log::{Layout, MAX_STEPS, Role, Site, Tracer};
use super::{Channel, ColourOutput, Rewrite, budget, lookups};
use crate::assets::shader::glsl::Shader;
use crate::assets::shader::glsl::{Assignment, Leaf, Numeric, Scalar, Storage, ValueAt};
use crate::assets::shader::{Line, ShaderStage};

/// How many vectors of one struct or array are logged.
const MAX_LEAVES: usize = 16;

/// A driver's time grows with the square of what is logged. So a long shader is logged in parts, each of this many
/// assignments, and each part is a shader of its own.
const ASSIGNMENTS_A_PART: usize = 200;
/// The room that each stage has in the log. The vertex shader's comes second.
pub const STAGE_RECORDS: usize = 8192;
pub const LOG_BINDING: u32 = 7;
/// The shader's output, and so the pixel, names the fragment that is on top: its draw, its vertex and its depth's bits.
/// Given those in this `uvec4`, that fragment and that vertex write the log. With `Channel::Colour`, w is 1 more than
/// the index of a record, and that record is the output instead.
pub const CHOICE_UNIFORM: &str = "envmap_choice";
/// It counts a program's draws from 1. The instance's number is added to it.
pub const DRAW_UNIFORM: &str = "envmap_draw";

/// Of an assignment.
enum Treatment {
    Logged,
    Counted,
    CountedWithItsStretch,
}

fn range_of(value: &ValueAt) -> Option<&Range<usize>> {
    match value {
        ValueAt::Expression(range) | ValueAt::ExpressionPlus(range, _) | ValueAt::After(range) => Some(range),
        ValueAt::Start | ValueAt::Nowhere => None,
    }
}

fn is_watched(line: &Line) -> bool {
    let comments = line.written.split("//").flat_map(|text| text.split("/*")).skip(1);
    let mut first_words =
        comments.filter_map(|comment| comment.trim_start().split(|c: char| !c.is_alphanumeric()).next());
    first_words.any(|word| word.eq_ignore_ascii_case("watch"))
}

/// GLSL for the bits of each component of `value`. A double is logged as a float.
fn words_of(ty: Numeric) -> Vec<String> {
    let component = |index: usize| match (ty.columns, ty.rows) {
        (1, 1) => "value".to_owned(),
        (1, _) => format!("value[{index}]"),
        _ => format!("value[{}][{}]", index / ty.rows, index % ty.rows),
    };
    let word = |component: String| match ty.scalar {
        Scalar::Float | Scalar::Double => format!("floatBitsToUint(float({component}))"),
        _ => format!("uint({component})"),
    };
    (0..ty.count()).map(component).map(word).collect()
}

/// What becomes of a fragment that its shader discards.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Discards {
    Vanish,
    /// It stays, and its log marks the place.
    AreLogged,
}

#[derive(Clone, Copy)]
pub struct Plan {
    /// From 0. The first also has the lookups and the lines that ran.
    pub part: usize,
    pub discards: Discards,
    pub channel: Channel,
}

pub fn parts_of(shader: &Shader) -> usize {
    shader.assignments.len().div_ceil(ASSIGNMENTS_A_PART).max(1)
}

/// `vertex` is given only if no stage lies between the two. Returns the fragment shader's layout, and then its.
pub fn add(
    fragment: &mut Rewrite,
    vertex: Option<&mut Rewrite>,
    output: Option<&ColourOutput>,
    plan: Plan,
) -> (Layout, Option<Layout>) {
    // Its outputs become plain variables, to make way for ours.
    let shader = fragment.shader;
    let outputs = shader.globals_with(Storage::Out).filter(|output| !output.name.starts_with("gl_"));
    let mut qualifiers: Vec<_> = outputs.filter_map(|it| it.qualifiers.as_ref()).collect();
    qualifiers.dedup();
    qualifiers.into_iter().for_each(|qualifiers| fragment.replace(qualifiers, ""));
    let mut output = output.cloned();
    if let Some(output) = output.as_mut().filter(|output| output.name == "gl_FragColor") {
        output.name = "envmap_colour".into();
        fragment.declare("vec4 envmap_colour;");
        for token in shader.expanded.tokens.iter().filter(|token| shader.expanded.word(token) == "gl_FragColor") {
            fragment.replace(&token.range, &output.name);
        }
    }
    fragment.declare("layout (location = 0) out uvec4 envmap_out;");
    fragment.declare(if vertex.is_some() { "flat in uvec4 envmap_handed;" } else { "uvec4 envmap_handed = uvec4(0);" });
    let identity = "uvec3(envmap_draw + envmap_handed.y, envmap_handed.x, floatBitsToUint(gl_FragCoord.z))";
    let mut tracer = Tracer::start(fragment, plan, &format!("{identity} == envmap_choice.xyz"));
    let vec4 = Numeric::vector(Scalar::Float, 4);
    if plan.discards == Discards::AreLogged {
        tracer.log_discards();
    }
    let colour = output.map_or("vec4(0)".into(), |output| output.as_vec4());
    for (role, value) in [(Role::Colour, colour), (Role::FragCoord, "gl_FragCoord".into())] {
        let note = tracer.note(Site { role, name: String::new(), ty: vec4, line: 1 }, &value);
        tracer.rewrite.at_end += &format!("{note};\n");
    }
    let fragment_layout = tracer.finish();
    fragment.at_end += &format!(
        "envmap_out = envmap_choice.w == 0u ? uvec4({identity}, 0)
            : envmap_choice.w <= {STAGE_RECORDS}u ? envmap_record : envmap_handed;"
    );
    let vertex_layout = vertex.map(|vertex| {
        vertex.declare("flat out uvec4 envmap_handed;");
        let layout =
            Tracer::start(vertex, plan, "uvec2(envmap_draw + uint(gl_InstanceID), gl_VertexID) == envmap_choice.xy")
                .finish();
        vertex.at_end +=
            "envmap_handed = envmap_choice.w == 0u ? uvec4(gl_VertexID, gl_InstanceID, 0, 0) : envmap_record;";
        layout
    });
    (fragment_layout, vertex_layout)
}

impl<'r, 'a> Tracer<'r, 'a> {
    fn start(rewrite: &'r mut Rewrite<'a>, Plan { part, channel, .. }: Plan, is_chosen: &str) -> Self {
        let base = if rewrite.stage.kind == ShaderStage::Vertex { STAGE_RECORDS } else { 0 };
        let store = match channel {
            Channel::StorageBuffer => {
                rewrite.declare_buffer(LOG_BINDING, "uvec4 envmap_log[];");
                format!("if (keep && envmap_is_chosen) envmap_log[{base}u + at % {STAGE_RECORDS}u] = record;")
            }
            Channel::Colour => format!("if (keep && {base}u + at + 1u == envmap_choice.w) envmap_record = record;"),
        };
        // Past the limit, a step is still kept if it is the first infinity or the first NaN. `top` is the largest of its
        // components' bits, without their signs.
        rewrite.declare(&format!(
            "uniform uvec4 envmap_choice;
            uniform uint envmap_draw;
            bool envmap_is_chosen = {is_chosen};
            uvec4 envmap_record = uvec4(0);
            uint envmap_goes_on = 1u, envmap_end = 1u, envmap_steps = 0u, envmap_lookups = 0u, envmap_worst = 0x7f7fffffu;
            void envmap_store(bool keep, uint at, uvec4 record) {{ {store} }}
            bool envmap_keeps_step(uint top) {{
                envmap_steps++;
                uint before = envmap_worst;
                envmap_worst = max(before, min(top, 0x7f800001u));
                return any(bvec2(envmap_steps <= {MAX_STEPS}u, envmap_worst > before));
            }}"
        ));
        let mut tracer = Self { rewrite, layout: Layout::default(), channel, held: 0 };
        if part == 0 {
            tracer.mark_statements();
        }
        budget::limit(tracer.rewrite, &budget::WINDOW_BUDGET.to_string(), 1);
        tracer.log_inputs();
        tracer.log_assignments(part);
        if part == 0 {
            lookups::log(&mut tracer);
        }
        tracer
    }

    fn finish(self) -> Layout {
        let choose =
            |slot| format!("if (slot == {slot}) {{ record = envmap_held{slot}; at = envmap_held_at{slot}; }}\n");
        let choose: String = (0..self.held).map(choose).collect();
        let counts = "uvec4(envmap_end, envmap_steps, envmap_lookups, envmap_loop)";
        self.rewrite.at_end += &match self.channel {
            // The counts go last, over any slot that was not written.
            Channel::StorageBuffer => format!(
                "for (int slot = 0; slot < int(envmap_is_chosen) * {}; slot++) {{
                    uvec4 record = {counts}; uint at = 0u;\n{choose}envmap_store(true, at, record);\n}}\n",
                self.held + 1
            ),
            Channel::Colour => format!("envmap_store(true, 0u, {counts});\n"),
        };
        self.layout
    }

    /// For what is logged once, before or after the shader's own `main`.
    fn note(&mut self, site: Site, value: &str) -> String {
        self.note_anywhere(site, value, true)
    }

    /// GLSL that logs `value`, and has that value.
    fn note_anywhere(&mut self, site: Site, value: &str, runs_once: bool) -> String {
        let (ty, is_step) = (site.ty, matches!(site.role, Role::Step { .. }));
        let words = words_of(ty);
        let floats = words.iter().filter(|_| matches!(ty.scalar, Scalar::Float | Scalar::Double));
        let top = floats.fold("0u".to_owned(), |top, word| format!("max({top}, {word} & 0x7fffffffu)"));
        let keep = match (is_step, self.can_hold(ty, runs_once)) {
            (true, false) => format!("bool keep = envmap_keeps_step({top});"),
            (true, true) => "bool keep = true; envmap_steps++;".into(),
            (false, _) => "bool keep = true;".into(),
        };
        let site = self.add_site(site);
        let put = self.put(site, words, runs_once);
        self.rewrite.declare(&format!("{ty} envmap_site{site}({ty} value) {{ {keep} {put}return value; }}"));
        format!("envmap_site{site}({value})")
    }

    fn mark_statements(&mut self) {
        let statements = &self.rewrite.shader.statements;
        for (index, statement) in statements.iter().enumerate() {
            let word = format!("envmap_ran{}.{}", index / 96, ["x", "y", "z"][index / 32 % 3]);
            self.rewrite.wrap(
                &statement.range,
                &format!("{word} |= {}u * envmap_goes_on; ", 1_u32 << (index % 32)),
                "",
            );
        }
        for first in (0..statements.len()).step_by(96) {
            let (name, ty) = (format!("envmap_ran{}", first / 96), Numeric::vector(Scalar::Uint, 3));
            self.rewrite.declare(&format!("uvec3 {name} = uvec3(0);"));
            let note = self.note(Site { role: Role::Ran { first }, name: String::new(), ty, line: 1 }, &name);
            self.rewrite.at_end += &format!("{note};\n");
        }
    }

    fn log_discards(&mut self) {
        let shader = self.rewrite.shader;
        for discard in shader.statements.iter().filter(|statement| statement.is_discard) {
            let (ty, line) = (Numeric::vector(Scalar::Bool, 1), *discard.lines.start());
            let site = Site { role: Role::Discard, name: "discard".into(), ty, line };
            let note = self.note_anywhere(site, "true", shader.runs_at_most_once(discard.range.start));
            self.rewrite.replace(&discard.range, &format!("{note}; envmap_goes_on = 0u;"));
        }
    }

    /// Only those that it uses, since the stage before need not write the others.
    fn log_inputs(&mut self) {
        let (shader, is_fragment) = (self.rewrite.shader, self.rewrite.stage.kind == ShaderStage::Fragment);
        let is_input = |storage: Storage| storage == Storage::In || (storage == Storage::Varying && is_fragment);
        for input in shader.globals.iter().filter(|global| global.is_used && is_input(global.storage)) {
            for Leaf { path, ty, .. } in input.ty.leaves(MAX_LEAVES) {
                let name = format!("{}{path}", input.name);
                let mut note = self.note(Site { role: Role::Input, name: name.clone(), ty, line: input.line }, &name);
                if is_watched(self.rewrite.stage.line(input.line)) {
                    note = self.watch(&name, ty, input.line, &note);
                }
                self.rewrite.at_start += &format!("{note};\n");
            }
        }
    }

    /// GLSL that keeps `value` as the latest of its name, and has that value.
    fn watch(&mut self, name: &str, ty: Numeric, line: usize, value: &str) -> String {
        let site = Site { role: Role::Watched, name: name.to_owned(), ty, line };
        let known = self.layout.sites.iter().position(|known| *known == site);
        let index = known.unwrap_or(self.layout.sites.len());
        if known.is_none() {
            let (last, is_set) = (format!("envmap_last{index}"), format!("envmap_is_set{index}"));
            self.rewrite.declare(&format!(
                "{ty} {last} = {ty}(0); bool {is_set} = false;
                {ty} envmap_watch{index}({ty} value) {{ {is_set} = true; return {last} = value; }}"
            ));
            let note = self.note(site, &last);
            self.rewrite.at_end += &format!("if ({is_set}) {note};\n");
        }
        format!("envmap_watch{index}({value})")
    }

    /// Those of other parts are only counted, and where they run in a row they are counted all at once.
    fn log_assignments(&mut self, part: usize) {
        let shader = self.rewrite.shader;
        let stretches = shader.straight_stretches();
        // For each stretch, its steps before this part and after it.
        let mut counts = vec![[0; 2]; stretches.len()];
        // In `float a = i++`, both values are those of one expression, and the outer must wrap it first.
        let is_wrapped =
            |(_, it): &(usize, &Assignment)| matches!(it.value, ValueAt::Expression(_) | ValueAt::ExpressionPlus(..));
        let (wrapped, others): (Vec<_>, Vec<_>) = shader.assignments.iter().enumerate().partition(is_wrapped);
        for (index, assignment) in wrapped.into_iter().rev().chain(others) {
            let own_part = index / ASSIGNMENTS_A_PART;
            let stretch =
                range_of(&assignment.value).and_then(|it| stretches.iter().position(|all| all.contains(&it.start)));
            for leaf in assignment.ty.leaves(MAX_LEAVES) {
                let treatment = match stretch {
                    _ if own_part == part => Treatment::Logged,
                    None => Treatment::Counted,
                    Some(stretch) => {
                        counts[stretch][usize::from(own_part > part)] += 1;
                        Treatment::CountedWithItsStretch
                    }
                };
                self.log_assignment(assignment, &leaf, treatment);
            }
        }
        for (stretch, [before, after]) in stretches.iter().zip(counts).filter(|(_, counts)| *counts != [0; 2]) {
            self.rewrite.wrap(stretch, &format!("envmap_steps += {before}u; "), &format!(" envmap_steps += {after}u;"));
        }
    }

    /// GLSL that has `value`, and counts it as a step.
    fn count(&mut self, ty: Numeric, value: &str) -> String {
        self.rewrite.declare(&format!("{ty} envmap_step({ty} value) {{ envmap_steps++; return value; }}"));
        format!("envmap_step({value})")
    }

    fn log_assignment(&mut self, assignment: &Assignment, leaf: &Leaf, treatment: Treatment) {
        /// Stands for the expression that gives the value.
        const VALUE: &str = "@";
        let shader = self.rewrite.shader;
        let (runs_once, last_line) = match &assignment.value {
            ValueAt::Expression(range) | ValueAt::ExpressionPlus(range, _) | ValueAt::After(range) => {
                (shader.runs_at_most_once(range.start), Some(shader.expanded.token_at(range.end - 1).line))
            }
            ValueAt::Start => (true, None),
            ValueAt::Nowhere => return,
        };
        let (name, ty) = (format!("{}{}", assignment.target, leaf.path), leaf.ty);
        let role = Role::Step { kind: assignment.kind, function: assignment.function.clone() };
        let site = Site { role, name: name.clone(), ty, line: assignment.line };
        let mut note = match treatment {
            Treatment::Logged => self.note_anywhere(site, VALUE, runs_once),
            Treatment::Counted => self.count(ty, VALUE),
            Treatment::CountedWithItsStretch => VALUE.to_owned(),
        };
        let mut lines =
            [Some(assignment.line), last_line, assignment.declared_empty_at, leaf.line].into_iter().flatten();
        if let Some(line) = lines.find(|&line| is_watched(self.rewrite.stage.line(line))) {
            note = self.watch(&name, ty, line, &note);
        }
        if note == VALUE {
            return;
        }
        let (before, after) = note.split_once(VALUE).expect("it was put in");
        let name = name.replace("gl_FragColor", "envmap_colour");
        let wrap = |rewrite: &mut Rewrite, range: &Range<usize>, before: &str, after: &str| {
            rewrite.wrap(range, &format!("{before}("), &format!("){after}"));
        };
        match &assignment.value {
            ValueAt::Expression(range) => wrap(self.rewrite, range, before, after),
            ValueAt::ExpressionPlus(range, change) => {
                let function = format!("envmap_postfix{}", range.end);
                let new = format!("old + {}({change})", Numeric::vector(ty.scalar, 1));
                self.rewrite.declare(&format!("{ty} {function}({ty} old) {{ {before}{new}{after}; return old; }}"));
                wrap(self.rewrite, range, &format!("{function}("), ")");
            }
            ValueAt::After(range) => self.rewrite.append(range, &format!(" {before}{name}{after};")),
            ValueAt::Start => self.rewrite.at_start += &format!("{before}{name}{after};\n"),
            ValueAt::Nowhere => {}
        }
    }
}
