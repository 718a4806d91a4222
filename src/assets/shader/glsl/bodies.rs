//! Reads functions: their statements and expressions.

use std::ops::Range;

use glsl_lang::ast::{
    self, ExprData, FunctionParameterDeclarationData, StatementData, StorageQualifierData, UnaryOpData,
};

use super::declarations::has_qualifier;
use super::scope::{Function, Reader, Variable};
use super::{Assignment, AssignmentKind, Lookup, Sampler, Statement, Type, ValueAt, range_of};

/// Built-in functions, and the first of their parameters that is `out`.
const BUILT_IN_OUTS: [(&str, usize); 6] =
    [("modf", 1), ("frexp", 1), ("uaddCarry", 2), ("usubBorrow", 2), ("umulExtended", 2), ("imulExtended", 2)];

fn is_a_lookup(function: &str) -> bool {
    let is_a_question = ["Size", "Query", "Samples"].iter().any(|word| function.contains(word));
    (function.starts_with("texture") || function.starts_with("texelFetch")) && !is_a_question
}

/// A parameter that comes in with a value.
pub struct Incoming {
    name: String,
    ty: Type,
    line: usize,
}

impl Reader {
    /// Declares its parameters, and returns the function's index with those that come in.
    pub fn prototype(&mut self, prototype: &ast::FunctionPrototype) -> (usize, Vec<Incoming>) {
        let (mut parameters, mut incoming) = (Vec::new(), Vec::new());
        for (index, parameter) in prototype.parameters.iter().enumerate() {
            let (qualifier, ty, name) = match &parameter.content {
                FunctionParameterDeclarationData::Named(qualifier, named) => {
                    let ty = self.specified_type(&named.ty);
                    (qualifier, self.array_of(ty, named.ident.array_spec.as_ref()), Some(self.text(&named.ident.ident)))
                }
                FunctionParameterDeclarationData::Unnamed(qualifier, ty) => (qualifier, self.specified_type(ty), None),
            };
            if ty.is_sampler() {
                self.shader.sampler_parameters.push((range_of(parameter), name.clone().unwrap_or(index.to_string())));
            }
            let [is_out, is_inout] = [StorageQualifierData::Out, StorageQualifierData::InOut]
                .map(|wanted| has_qualifier(qualifier.as_ref(), wanted));
            if let Some(name) = name {
                let line = self.line(parameter);
                let declared_empty_at = is_out.then_some(line);
                self.declare(
                    name.clone(),
                    Variable { is_parameter: true, declared_empty_at, ..Variable::of(ty.clone()) },
                );
                if !is_out {
                    incoming.push(Incoming { name, ty: ty.clone(), line });
                }
            }
            if ty != Type::Other("void".into()) {
                parameters.push((ty, is_out || is_inout));
            }
        }
        let (name, result) = (self.text(&prototype.name), self.specified_type(&prototype.ty.ty));
        if name == "main" {
            self.shader.mains.push(range_of(&prototype.name));
        }
        let known = self.functions.iter().position(|known| known.name == name && known.parameters == parameters);
        let index = known.unwrap_or_else(|| {
            self.functions.push(Function { name, result, parameters, iterations: None });
            self.functions.len() - 1
        });
        (index, incoming)
    }

    pub fn function(&mut self, definition: &ast::FunctionDefinition) {
        self.in_a_new_scope(|reader| {
            let (index, incoming) = reader.prototype(&definition.prototype);
            (reader.function, reader.iterations) = (Some(index), Some(0));
            let brace = reader.shader.expanded.token_at(range_of(&definition.statement).start).range.clone();
            for Incoming { name, ty, line } in incoming {
                reader.note_new_value(AssignmentKind::Parameter, &name, ty, line, ValueAt::After(brace.clone()));
            }
            reader.statements(&definition.statement.statement_list);
            reader.functions[index].iterations = reader.iterations;
            reader.shader.definitions.push((range_of(definition), reader.functions[index].name.clone()));
            reader.function = None;
        });
    }

    fn statements(&mut self, statements: &[ast::Statement]) {
        for statement in statements {
            self.statement(statement, false);
        }
    }

    /// The body of an `if` or a loop.
    pub fn body(&mut self, statement: &ast::Statement) {
        self.in_a_new_scope(|reader| reader.statement(statement, true));
    }

    fn statement(&mut self, statement: &ast::Statement, is_bare: bool) {
        let range = range_of(statement);
        let own_end = match &statement.content {
            StatementData::Compound(block) => return self.in_a_new_scope(|it| it.statements(&block.statement_list)),
            StatementData::CaseLabel(_) => return,
            StatementData::Selection(selection) => range_of(&selection.cond).end,
            StatementData::Switch(switch) => range_of(&switch.head).end,
            StatementData::Iteration(_) => range.start + 1,
            _ => range.end,
        };
        let lines = self.line(statement)..=self.shader.expanded.token_at(own_end - 1).line;
        let is_discard =
            matches!(&statement.content, StatementData::Jump(jump) if jump.content == ast::JumpStatementData::Discard);
        let is_simple = matches!(statement.content, StatementData::Declaration(_) | StatementData::Expression(_));
        self.shader.statements.push(Statement { range: range.clone(), lines, is_bare, is_discard, is_simple });
        self.statement = is_simple.then_some(range);
        match &statement.content {
            StatementData::Declaration(declaration) => self.declaration(declaration),
            StatementData::Expression(expression) => expression.0.iter().for_each(|it| self.expression(it)),
            StatementData::Selection(selection) => {
                self.expression(&selection.cond);
                match &selection.rest.content {
                    ast::SelectionRestStatementData::Statement(then) => self.body(then),
                    ast::SelectionRestStatementData::Else(then, otherwise) => {
                        self.body(then);
                        self.body(otherwise);
                    }
                }
            }
            StatementData::Switch(switch) => {
                self.expression(&switch.head);
                self.in_a_new_scope(|reader| reader.statements(&switch.body));
            }
            StatementData::Iteration(iteration) => self.in_a_new_scope(|reader| reader.iteration(iteration)),
            StatementData::Jump(jump) => {
                if let (ast::JumpStatementData::Return(Some(value)), Some(function)) = (&jump.content, self.function) {
                    self.expression(value);
                    let ty = self.functions[function].result.clone();
                    let at =
                        if ty.numeric().is_some() { ValueAt::Expression(range_of(value)) } else { ValueAt::Nowhere };
                    self.note_new_value(AssignmentKind::Return, "return", ty, self.line(statement), at);
                }
            }
            StatementData::Compound(_) | StatementData::CaseLabel(_) => {}
        }
        self.statement = None;
    }

    pub fn expression(&mut self, expression: &ast::Expr) {
        let range = range_of(expression);
        match &expression.content {
            ExprData::Variable(name) => self.note_use(&self.text(name)),
            ExprData::Unary(operator, target) if matches!(operator.content, UnaryOpData::Inc | UnaryOpData::Dec) => {
                self.assignment(target, None, ValueAt::Expression(range));
            }
            ExprData::PostInc(target) => self.assignment(target, None, ValueAt::ExpressionPlus(range, 1)),
            ExprData::PostDec(target) => self.assignment(target, None, ValueAt::ExpressionPlus(range, -1)),
            ExprData::Assignment(target, _, value) => self.assignment(target, Some(value), ValueAt::Expression(range)),
            ExprData::Unary(_, operand) | ExprData::Dot(operand, _) => self.expression(operand),
            ExprData::Binary(_, left, right) | ExprData::Bracket(left, right) | ExprData::Comma(left, right) => {
                self.expression(left);
                self.expression(right);
            }
            ExprData::Ternary(condition, then, otherwise) => {
                [condition, then, otherwise].into_iter().for_each(|operand| self.expression(operand));
            }
            ExprData::FunCall(function, arguments) => self.call(range, &self.text(function), arguments),
            _ => {}
        }
    }

    fn note_use(&mut self, name: &str) {
        if self.scopes[1..].iter().all(|scope| !scope.variables.contains_key(name)) {
            self.shader
                .globals
                .iter_mut()
                .filter(|global| global.name == name)
                .for_each(|global| global.is_used = true);
        }
    }

    pub fn after_the_statement(&self) -> ValueAt {
        self.statement.clone().map_or(ValueAt::Nowhere, ValueAt::After)
    }

    fn assignment(&mut self, target: &ast::Expr, value: Option<&ast::Expr>, at: ValueAt) {
        self.expression(target);
        value.into_iter().for_each(|value| self.expression(value));
        self.note_assignment(target, at);
    }

    fn note_assignment(&mut self, target: &ast::Expr, at: ValueAt) {
        let Some((variable, ty)) = self.path(target) else { return };
        let (text, line) = (self.text(target), self.line(target));
        let value = match if ty.numeric().is_some() { at } else { self.after_the_statement() } {
            // Reading `hits[n++]` again would change `n` again.
            ValueAt::After(_) if ["++", "--", "=", "("].iter().any(|sign| text.contains(sign)) => ValueAt::Nowhere,
            value => value,
        };
        let declared_empty_at = self.variable(&variable).and_then(|variable| variable.declared_empty_at);
        let noted = self.note_new_value(AssignmentKind::Assignment, &text, ty, line, value);
        (noted.variable, noted.declared_empty_at) = (variable, declared_empty_at);
    }

    pub fn note_new_value(
        &mut self,
        kind: AssignmentKind,
        name: &str,
        ty: Type,
        line: usize,
        value: ValueAt,
    ) -> &mut Assignment {
        let function = self.function.map(|index| self.functions[index].name.clone());
        let (target, variable) = (name.to_owned(), name.to_owned());
        self.shader.assignments.push_mut(Assignment {
            kind,
            target,
            variable,
            ty,
            line,
            declared_empty_at: None,
            function,
            value,
        })
    }

    fn sampler(&self, argument: &ast::Expr) -> Option<Sampler> {
        let (name, ty) = self.path(argument).filter(|(_, ty)| ty.is_sampler())?;
        let is_parameter = self.variable(&name).is_some_and(|variable| variable.is_parameter && variable.ty == ty);
        Some(Sampler { range: range_of(argument), type_name: ty.to_string(), is_parameter })
    }

    fn call(&mut self, range: Range<usize>, name: &str, arguments: &[ast::Expr]) {
        arguments.iter().for_each(|argument| self.expression(argument));
        let samplers: Vec<Option<Sampler>> = arguments.iter().map(|argument| self.sampler(argument)).collect();
        let takes = |(ty, _): &(Type, bool), sampler: &Option<Sampler>| match sampler {
            Some(sampler) => sampler.type_name == ty.to_string(),
            None => !ty.is_sampler(),
        };
        let may_be_meant = |function: &&Function| {
            let parameters = &function.parameters;
            function.name == name
                && parameters.len() == arguments.len()
                && parameters.iter().zip(&samplers).all(|(parameter, sampler)| takes(parameter, sampler))
        };
        let overloads: Vec<&Function> = self.functions.iter().filter(may_be_meant).collect();
        let is_out = |index: usize| {
            overloads.iter().any(|function| function.parameters[index].1)
                || BUILT_IN_OUTS.iter().any(|&(function, first)| function == name && index >= first)
        };
        let outs: Vec<&ast::Expr> =
            (0..arguments.len()).filter(|&index| is_out(index)).map(|index| &arguments[index]).collect();
        let within = overloads.iter().try_fold(0, |most, function| Some(function.iterations?.max(most)));
        if !overloads.is_empty() {
            self.shader.calls.push((range.start, name.to_owned()));
            self.shader.sampler_arguments.extend(samplers.into_iter().flatten());
        } else if let Some(Some(sampler)) = samplers.into_iter().next().filter(|_| is_a_lookup(name)) {
            let (line, arguments) = (self.shader.line_of(&range), arguments[1..].iter().map(range_of).collect());
            self.shader.lookups.push(Lookup { range, function: name.to_owned(), sampler, arguments, line });
        }
        self.count_iterations(within);
        for argument in outs {
            self.note_assignment(argument, self.after_the_statement());
        }
    }
}
