//! Shaders are made at random, each with a twin that does the same arithmetic on the CPU.

use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

use fastrand::Rng;
use serde_json::Value;

use crate::support::*;

const INTS: [&str; 3] = ["a", "b", "c"];
const FLOATS: [&str; 3] = ["x", "y", "z"];

#[derive(Default)]
struct Cpu {
    variables: HashMap<String, f64>,
    /// Line, name and value.
    steps: Vec<(usize, String, f64)>,
    lines_run: BTreeSet<usize>,
}

impl Cpu {
    fn set(&mut self, line: usize, name: &str, value: f64) -> f64 {
        self.variables.insert(name.into(), value);
        self.steps.push((line, name.into(), value));
        self.lines_run.insert(line);
        value
    }
}

#[derive(PartialEq)]
enum Flow {
    Next,
    Break,
    Continue,
}

type Expression = (String, Rc<dyn Fn(&mut Cpu) -> f64>);
type Operator = (&'static str, fn(i32, i32) -> i32);
type Statement = Box<dyn Fn(&mut Cpu) -> Flow>;

/// The generated statements start after these lines.
const HEADING: &str = "#version 430
#define MEAN(p, q) (((p) + (q)) * 0.5)
uniform int seed = 0; out vec4 colour;
float fold(float v) {
    if (v < 0.0) return -v;
    v *= 0.5;
    return v; }
void main() {
    int a = seed, b = int(gl_FragCoord.x), c = 16777217;
    float x = gl_FragCoord.y / 64.0, y = float(seed) / -128.0, z = 0.25;";

/// The heading's function, on the CPU. `v` is never near 0, so rounding cannot change the path.
fn fold(cpu: &mut Cpu, v: f64) -> f64 {
    cpu.set(4, "v", v);
    cpu.lines_run.insert(5);
    if v < 0.0 {
        return cpu.set(5, "return", -v);
    }
    let halved = cpu.set(6, "v", v * 0.5);
    cpu.set(7, "return", halved)
}

struct Generator {
    random: Rng,
    lines: Vec<String>,
}

impl Generator {
    fn variable(&mut self, names: [&'static str; 3]) -> Expression {
        let name = names[self.random.usize(..3)];
        (name.into(), Rc::new(move |cpu| cpu.variables[name]))
    }

    fn int(&mut self, depth: u32) -> Expression {
        if depth == 0 {
            let number = self.random.i32(1..100_000);
            return if self.random.bool() {
                self.variable(INTS)
            } else {
                (number.to_string(), Rc::new(move |_| number.into()))
            };
        }
        let ((left, f), (right, g)) = (self.int(depth - 1), self.int(depth - 1));
        let operators: [Operator; 4] =
            [("+", i32::wrapping_add), ("-", i32::wrapping_sub), ("*", i32::wrapping_mul), ("^", |a, b| a ^ b)];
        let (sign, apply) = operators[self.random.usize(..4)];
        (format!("({left} {sign} {right})"), Rc::new(move |cpu| apply(f(cpu) as i32, g(cpu) as i32).into()))
    }

    /// Only integers decide, so that rounding cannot change the path.
    fn condition(&mut self) -> Expression {
        let ((text, value), bit) = (self.int(1), 1 << self.random.u32(..3));
        (format!("({text} & {bit}) != 0"), Rc::new(move |cpu| f64::from(value(cpu) as i32 & bit != 0)))
    }

    /// From -1 to 1. With `may_call`, one call is at its top, since GLSL leaves the order of operands open.
    fn float(&mut self, depth: u32, may_call: bool) -> Expression {
        if depth == 0 {
            return self.variable(FLOATS);
        }
        let ((left, f), (right, g)) = (self.float(depth - 1, false), self.float(depth - 1, false));
        match self.random.u32(..if may_call { 6 } else { 4 }) {
            0 => (format!("MEAN({left}, {right})"), Rc::new(move |cpu| (f(cpu) + g(cpu)) * 0.5)),
            1 => (format!("({left} * {right})"), Rc::new(move |cpu| f(cpu) * g(cpu))),
            2 => (format!("(0.5 - abs({left}))"), Rc::new(move |cpu| 0.5 - f(cpu).abs())),
            3 => {
                let (test, holds) = self.condition();
                (
                    format!("({test} ? {left} : {right})"),
                    Rc::new(move |cpu| if holds(cpu) > 0.0 { f(cpu) } else { g(cpu) }),
                )
            }
            kind => {
                let sign = if kind == 4 { 0.5 } else { -0.5 };
                let call = move |cpu: &mut Cpu| {
                    let argument = sign * (f(cpu).abs() + 1.0);
                    fold(cpu, argument)
                };
                (format!("fold({sign:?} * (abs({left}) + 1.0))"), Rc::new(call))
            }
        }
    }

    fn add_line(&mut self, text: String) -> usize {
        self.lines.push(text);
        self.lines.len()
    }

    fn block(&mut self, depth: u32, is_in_a_loop: bool) -> Statement {
        let statements: Vec<Statement> =
            (0..self.random.u32(2..5)).map(|_| self.statement(depth, is_in_a_loop)).collect();
        Box::new(move |cpu| {
            statements.iter().map(|run| run(cpu)).find(|flow| *flow != Flow::Next).unwrap_or(Flow::Next)
        })
    }

    fn statement(&mut self, depth: u32, is_in_a_loop: bool) -> Statement {
        match self.random.u32(..if depth == 0 { 5 } else { 9 }) {
            3 => self.increment_in_a_condition(),
            4 if is_in_a_loop => self.jump(),
            5 | 6 => self.branch(depth - 1, is_in_a_loop),
            7 | 8 => self.for_loop(depth - 1),
            kind => {
                let (names, (text, value)) =
                    if kind == 0 { (INTS, self.int(2)) } else { (FLOATS, self.float(2, true)) };
                let name = names[self.random.usize(..3)];
                let line = self.add_line(format!("{name} = {text};"));
                Box::new(move |cpu| {
                    let value = value(cpu);
                    cpu.set(line, name, value);
                    Flow::Next
                })
            }
        }
    }

    fn increment_in_a_condition(&mut self) -> Statement {
        let (name, (test, holds)) = (INTS[self.random.usize(..3)], self.condition());
        let line = self.add_line(format!("if ({test} && ({name}++ & 1) == 0) z = -z;"));
        Box::new(move |cpu| {
            cpu.lines_run.insert(line);
            let old = cpu.variables[name] as i32;
            if holds(cpu) > 0.0 && (cpu.set(line, name, old.wrapping_add(1).into()) as i32 & 1) == 1 {
                cpu.set(line, "z", -cpu.variables["z"]);
            }
            Flow::Next
        })
    }

    fn jump(&mut self) -> Statement {
        let ((test, holds), is_break) = (self.condition(), self.random.bool());
        let line = self.add_line(format!("if ({test}) {};", if is_break { "break" } else { "continue" }));
        Box::new(move |cpu| {
            cpu.lines_run.insert(line);
            match (holds(cpu) > 0.0, is_break) {
                (false, _) => Flow::Next,
                (true, true) => Flow::Break,
                (true, false) => Flow::Continue,
            }
        })
    }

    fn branch(&mut self, depth: u32, is_in_a_loop: bool) -> Statement {
        let (test, holds) = self.condition();
        let line = self.add_line(format!("if ({test}) {{"));
        let then = self.block(depth, is_in_a_loop);
        self.add_line("} else {".into());
        let otherwise = self.block(depth, is_in_a_loop);
        self.add_line("}".into());
        Box::new(move |cpu| {
            cpu.lines_run.insert(line);
            if holds(cpu) > 0.0 { then(cpu) } else { otherwise(cpu) }
        })
    }

    /// Half of them have a length that only the uniform settles, and so get the budget's exit.
    fn for_loop(&mut self, depth: u32) -> Statement {
        let (name, count) = (format!("i{depth}"), self.random.u32(..4));
        let end = if self.random.bool() { count.to_string() } else { format!("min(seed, {count})") };
        let line = self.add_line(format!("for (int {name} = 0; {name} < {end}; {name}++) {{"));
        let body = self.block(depth, true);
        self.add_line("}".into());
        Box::new(move |cpu| {
            let mut counter = cpu.set(line, &name, 0.0);
            while counter < count.into() && body(cpu) != Flow::Break {
                counter = cpu.set(line, &name, counter + 1.0);
            }
            Flow::Next
        })
    }
}

/// The shader's text, and what it does at pixel 30,34 of 64x64.
fn generate(seed: u32) -> (String, Cpu) {
    let mut generator =
        Generator { random: Rng::with_seed(seed.into()), lines: HEADING.lines().map(String::from).collect() };
    let blocks = [generator.block(2, false), generator.block(2, false)];
    let last = generator.add_line("colour = vec4(abs(x), abs(y), float(a & 255) / 255.0, 1.0); }".into());
    let mut cpu = Cpu::default();
    let firsts = [seed.into(), 30.0, 16_777_217.0, 29.5 / 64.0, f64::from(seed) / -128.0, 0.25];
    for (index, (name, value)) in INTS.into_iter().chain(FLOATS).zip(firsts).enumerate() {
        cpu.set(9 + index / 3, name, value);
    }
    blocks.iter().for_each(|block| _ = block(&mut cpu));
    cpu.set(last, "colour", cpu.variables["x"].abs());
    (generator.lines.join("\n"), cpu)
}

#[test]
fn the_steps_are_those_of_the_cpu_and_the_colour_is_the_rendered_one() {
    let (sandbox, mut step_count) = (Sandbox::new(), 0);
    for seed in 4..16 {
        let (text, cpu) = generate(seed);
        sandbox.write("mine/fragShader.glsl", &text);
        let options = format!("--glsl mine --size 64x64 --set seed={seed}");
        let answer: Value =
            serde_json::from_str(&sandbox.expect(0, &format!("probe 30,34 --scene square {options} --json")).0)
                .unwrap();
        let steps = answer["steps"].as_array().unwrap();
        assert_eq!(steps.len(), cpu.steps.len(), "{text}");
        for (step, (line, name, value)) in steps.iter().zip(&cpu.steps) {
            let found = step["value"].as_f64().or(step["value"][0].as_f64()).unwrap();
            let is_same = step["line"] == *line && step["name"] == *name && (found - value).abs() < 1e-4;
            assert!(is_same, "{step} is not {line}, {name}, {value}\n{text}");
        }
        let dimmed: BTreeSet<usize> =
            answer["not_run"].as_array().unwrap().iter().map(|it| it["line"].as_u64().unwrap() as usize).collect();
        let with_statements =
            (1..).zip(text.lines()).filter(|(line, text)| *line > 4 && *line != 8 && !text.starts_with('}'));
        assert_eq!(
            dimmed,
            with_statements.map(|(line, _)| line).filter(|line| !cpu.lines_run.contains(line)).collect(),
            "{text}"
        );
        let drawn = sandbox.render(&format!("square {options}"))[(30, 34)].0;
        for (channel, drawn) in drawn.into_iter().enumerate() {
            assert!((answer["colour"][channel].as_f64().unwrap() * 255.0 - f64::from(drawn)).abs() <= 0.51, "{text}");
        }
        step_count += steps.len();
    }
    assert!(step_count > 300, "{step_count}");
}
