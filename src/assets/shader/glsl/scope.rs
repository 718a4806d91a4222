//! What each name means at a place in the syntax tree: its type, and its value if it is a constant.

use std::collections::HashMap;
use std::ops::Range;

use glsl_lang::ast::{self, BinaryOpData, ExprData, Node, NodeContent, UnaryOpData};

use super::{Expanded, Member, Numeric, Scalar, Shader, Type, range_of};

/// Walks the syntax tree once, and fills in a `Shader`.
pub struct Reader {
    pub shader: Shader,
    /// The outermost first.
    pub scopes: Vec<Scope>,
    pub functions: Vec<Function>,
    /// The index of the one that is being read.
    pub function: Option<usize>,
    /// The statement that is being read, if another could follow it.
    pub statement: Option<Range<usize>>,
    /// The most iterations that the code which is being read can make so far, where the text settles that.
    pub iterations: Option<u64>,
}

#[derive(Default)]
pub struct Scope {
    pub variables: HashMap<String, Variable>,
    structs: HashMap<String, Type>,
}

#[derive(Clone)]
pub struct Variable {
    pub ty: Type,
    pub constant: Option<Constant>,
    /// Its line, if its declaration gives it no value.
    pub declared_empty_at: Option<usize>,
    pub is_parameter: bool,
}

pub struct Function {
    pub name: String,
    pub result: Type,
    /// Each one's type, and whether it is `out` or `inout`.
    pub parameters: Vec<(Type, bool)>,
    pub iterations: Option<u64>,
}

#[derive(Clone, Copy)]
pub struct Constant {
    pub value: f64,
    pub is_whole: bool,
}

impl Variable {
    pub fn of(ty: Type) -> Self {
        Self { ty, constant: None, declared_empty_at: None, is_parameter: false }
    }
}

/// The variables that a shader may assign without declaring them.
fn built_in_outputs() -> Scope {
    let float = |rows| Type::Numeric(Numeric::vector(Scalar::Float, rows));
    let array = |element: Type| Type::Array { element: Box::new(element), length: None };
    let position = Member { name: "gl_Position".into(), ty: float(4), line: 0 };
    let outputs = [
        ("gl_Position", float(4)),
        ("gl_FragColor", float(4)),
        ("gl_PointSize", float(1)),
        ("gl_FragDepth", float(1)),
        ("gl_ClipDistance", array(float(1))),
        ("gl_TessLevelOuter", array(float(1))),
        ("gl_TessLevelInner", array(float(1))),
        ("gl_out", array(Type::Struct { name: "gl_PerVertex".into(), members: vec![position] })),
    ];
    Scope { variables: outputs.map(|(name, ty)| (name.to_owned(), Variable::of(ty))).into(), ..Scope::default() }
}

impl Reader {
    pub fn read(expanded: Expanded, unit: &ast::TranslationUnit) -> Shader {
        let mut reader = Self {
            shader: Shader { expanded, ..Shader::default() },
            scopes: vec![built_in_outputs()],
            functions: Vec::new(),
            function: None,
            statement: None,
            iterations: None,
        };
        for declaration in &unit.0 {
            match &declaration.content {
                ast::ExternalDeclarationData::FunctionDefinition(function) => reader.function(function),
                ast::ExternalDeclarationData::Declaration(declaration) => reader.declaration(declaration),
                ast::ExternalDeclarationData::Preprocessor(_) => {}
            }
        }
        reader.shader
    }

    /// Names are read from here, since the tree has some of them in disguise.
    pub fn text<T: NodeContent>(&self, node: &Node<T>) -> String {
        self.shader.expanded.excerpt(&range_of(node))
    }

    pub fn line<T: NodeContent>(&self, node: &Node<T>) -> usize {
        self.shader.line_of(&range_of(node))
    }

    pub fn in_a_new_scope(&mut self, read: impl FnOnce(&mut Self)) {
        self.scopes.push(Scope::default());
        read(self);
        self.scopes.pop();
    }

    fn innermost(&mut self) -> &mut Scope {
        self.scopes.last_mut().expect("the global scope stays")
    }

    pub fn declare(&mut self, name: String, variable: Variable) {
        self.innermost().variables.insert(name, variable);
    }

    pub fn variable(&self, name: &str) -> Option<&Variable> {
        self.scopes.iter().rev().find_map(|scope| scope.variables.get(name))
    }

    /// A struct that it defines is known from then on.
    pub fn specified_type(&mut self, specifier: &ast::TypeSpecifier) -> Type {
        let ty = if let ast::TypeSpecifierNonArrayData::Struct(definition) = &specifier.ty.content {
            let name = definition.name.as_ref().map(|name| self.text(name)).unwrap_or_default();
            let ty = Type::Struct { name: name.clone(), members: self.members(&definition.fields) };
            self.innermost().structs.insert(name, ty.clone());
            ty
        } else {
            let name = self.text(&specifier.ty);
            let defined = self.scopes.iter().rev().find_map(|scope| scope.structs.get(&name)).cloned();
            Numeric::named(&name).map(Type::Numeric).or(defined).unwrap_or(Type::Other(name))
        };
        self.array_of(ty, specifier.array_specifier.as_ref())
    }

    pub fn members(&mut self, fields: &[ast::StructFieldSpecifier]) -> Vec<Member> {
        let mut members = Vec::new();
        for field in fields {
            let ty = self.specified_type(&field.ty);
            for member in &field.identifiers {
                let ty = self.array_of(ty.clone(), member.array_spec.as_ref());
                members.push(Member { name: self.text(&member.ident), ty, line: self.line(member) });
            }
        }
        members
    }

    pub fn array_of(&self, element: Type, specifier: Option<&ast::ArraySpecifier>) -> Type {
        let dimensions = specifier.iter().flat_map(|specifier| specifier.dimensions.iter().rev());
        dimensions.fold(element, |element, dimension| {
            let length = match &dimension.content {
                ast::ArraySpecifierDimensionData::ExplicitlySized(length) => self.constant(length),
                ast::ArraySpecifierDimensionData::Unsized => None,
            };
            Type::Array { element: Box::new(element), length: length.map(|length| length.value as usize) }
        })
    }

    /// For a variable, or a member or element of one: the variable's name, and the type of that part.
    pub fn path(&self, expression: &ast::Expr) -> Option<(String, Type)> {
        match &expression.content {
            ExprData::Variable(name) => {
                let name = self.text(name);
                self.variable(&name).map(|variable| (name, variable.ty.clone()))
            }
            ExprData::Dot(whole, member) => {
                self.path(whole).and_then(|(name, ty)| Some((name, ty.member(&self.text(member))?)))
            }
            ExprData::Bracket(whole, _) => self.path(whole).and_then(|(name, ty)| Some((name, ty.element()?))),
            _ => None,
        }
    }

    /// The value of arithmetic on scalar constants.
    pub fn constant(&self, expression: &ast::Expr) -> Option<Constant> {
        let (value, is_whole) = match &expression.content {
            ExprData::IntConst(value) => (f64::from(*value), true),
            ExprData::UIntConst(value) => (f64::from(*value), true),
            ExprData::BoolConst(value) => (f64::from(u8::from(*value)), true),
            ExprData::FloatConst(value) => (f64::from(*value), false),
            ExprData::DoubleConst(value) => (*value, false),
            ExprData::Variable(name) => return self.variable(&self.text(name))?.constant,
            ExprData::Unary(operator, operand) => {
                let Constant { value, is_whole } = self.constant(operand)?;
                match operator.content {
                    UnaryOpData::Add => (value, is_whole),
                    UnaryOpData::Minus => (-value, is_whole),
                    _ => return None,
                }
            }
            ExprData::Binary(operator, left, right) => {
                let (left, right) = (self.constant(left)?, self.constant(right)?);
                let value = match operator.content {
                    BinaryOpData::Add => left.value + right.value,
                    BinaryOpData::Sub => left.value - right.value,
                    BinaryOpData::Mult => left.value * right.value,
                    BinaryOpData::Div => left.value / right.value,
                    BinaryOpData::Mod => left.value % right.value,
                    BinaryOpData::LShift => left.value * right.value.exp2(),
                    _ => return None,
                };
                (value, left.is_whole && right.is_whole)
            }
            ExprData::FunCall(function, arguments) if arguments.len() == 1 => {
                let is_whole = match self.text(function).as_str() {
                    "int" | "uint" => true,
                    "float" => false,
                    _ => return None,
                };
                (self.constant(&arguments[0])?.value, is_whole)
            }
            _ => return None,
        };
        value.is_finite().then_some(Constant { value: if is_whole { value.trunc() } else { value }, is_whole })
    }
}
