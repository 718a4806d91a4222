//! Reads loops, and works out how long they can run where the text settles that.

use std::ops::Range;

use glsl_lang::ast::{self, AssignmentOpData, BinaryOpData, ExprData, IterationStatementData, UnaryOpData};

use super::scope::Reader;
use super::{Loop, Scalar, range_of};

/// Within this, a float counter still moves by a step of `SMALLEST_STEP`, and an integer cannot overflow.
const LARGEST_COUNTER: f64 = 4096.0;
const SMALLEST_STEP: f64 = 0.001;

impl Reader {
    pub fn count_iterations(&mut self, more: Option<u64>) {
        self.iterations = self.iterations.zip(more).map(|(so_far, more)| so_far.saturating_add(more));
    }

    pub fn iteration(&mut self, iteration: &ast::IterationStatement) {
        if let IterationStatementData::For(start, ..) = &iteration.content {
            match &start.content {
                ast::ForInitStatementData::Declaration(declaration) => self.declaration(declaration),
                ast::ForInitStatementData::Expression(start) => start.iter().for_each(|it| self.expression(it)),
            }
        }
        let outside = self.iterations.replace(0);
        let (mut has_condition, mut tests) = (true, None);
        let condition = match &iteration.content {
            IterationStatementData::While(condition, body) => {
                let condition = self.condition(condition);
                self.body(body);
                condition
            }
            IterationStatementData::DoWhile(body, condition) => {
                self.body(body);
                self.expression(condition);
                range_of(condition)
            }
            IterationStatementData::For(start, rest, body) => {
                let counted = self.counted(start, rest);
                let condition = rest.condition.as_ref().map(|condition| self.condition(condition));
                rest.post_expr.iter().for_each(|step| self.expression(step));
                let before_the_body = self.shader.assignments.len();
                self.body(body);
                let in_the_body = &self.shader.assignments[before_the_body..];
                tests = counted.filter(|(counter, _)| in_the_body.iter().all(|it| it.variable != *counter));
                has_condition = condition.is_some();
                condition.unwrap_or_else(|| self.shader.expanded.token_at(range_of(start).end).range.clone())
            }
        };
        let within = std::mem::replace(&mut self.iterations, outside);
        let iterations = tests.zip(within).map(|((_, tests), within)| tests.saturating_mul(within.saturating_add(1)));
        self.count_iterations(iterations);
        self.shader.loops.push(Loop { range: range_of(iteration), condition, has_condition, iterations });
    }

    /// Returns the expression that is tested.
    fn condition(&mut self, condition: &ast::Condition) -> Range<usize> {
        match &condition.content {
            ast::ConditionData::Expr(expression) => {
                self.expression(expression);
                range_of(expression)
            }
            ast::ConditionData::Assignment(ty, name, initialiser) => {
                let specified = self.specified_type(&ty.ty);
                self.declarator(ty.qualifier.as_ref(), specified, name, Some(initialiser));
                range_of(initialiser)
            }
        }
    }

    /// For `for (int i = A; i < B; i += C)` and the like: the counter, and how often it is tested.
    fn counted(&self, start: &ast::ForInitStatement, rest: &ast::ForRestStatement) -> Option<(String, u64)> {
        let ast::ForInitStatementData::Declaration(declaration) = &start.content else { return None };
        let ast::DeclarationData::InitDeclaratorList(list) = &declaration.content else { return None };
        let ast::InitializerData::Simple(first) = &list.head.initializer.as_ref()?.content else { return None };
        let ast::ConditionData::Expr(condition) = &rest.condition.as_ref()?.content else { return None };
        let ExprData::Binary(comparison, compared, last) = &condition.content else { return None };
        let (stepped, step) = self.step(rest.post_expr.as_ref()?)?;
        let counter = self.text(list.head.name.as_ref()?);
        let (first, last) = (self.constant(first)?.value, self.constant(last)?.value);
        let is_unsigned = self.variable(&counter)?.ty.numeric()?.scalar == Scalar::Uint;
        let (heads_for_the_end, includes_the_end) = match comparison.content {
            BinaryOpData::Lt => (step > 0.0, false),
            BinaryOpData::Lte => (step > 0.0, true),
            BinaryOpData::Gt => (step < 0.0, false),
            BinaryOpData::Gte => (step < 0.0, true),
            _ => return None,
        };
        let is_sure = heads_for_the_end
            && !(is_unsigned && (step < 0.0 || first < 0.0 || last < 0.0))
            && [self.text(compared), self.text(stepped)].iter().all(|name| *name == counter)
            && first.abs().max(last.abs()).max(step.abs()) <= LARGEST_COUNTER
            && step.abs() >= SMALLEST_STEP;
        let steps = ((last - first) / step).max(0.0);
        let turns = if includes_the_end { steps.floor() + 1.0 } else { steps.ceil() };
        is_sure.then_some((counter, (turns + 1.0) as u64))
    }

    /// What it changes, and by how much.
    fn step<'a>(&self, expression: &'a ast::Expr) -> Option<(&'a ast::Expr, f64)> {
        match &expression.content {
            ExprData::PostInc(counter) => Some((counter, 1.0)),
            ExprData::PostDec(counter) => Some((counter, -1.0)),
            ExprData::Unary(operator, counter) if operator.content == UnaryOpData::Inc => Some((counter, 1.0)),
            ExprData::Unary(operator, counter) if operator.content == UnaryOpData::Dec => Some((counter, -1.0)),
            ExprData::Assignment(counter, operator, step) => match operator.content {
                AssignmentOpData::Add => Some((counter, self.constant(step)?.value)),
                AssignmentOpData::Sub => Some((counter, -self.constant(step)?.value)),
                _ => None,
            },
            _ => None,
        }
    }
}
