//! Reads declarations, inside functions and outside them.

use glsl_lang::ast::{self, DeclarationData, ExprData, InitializerData, StorageQualifierData, TypeQualifierSpecData};

use super::scope::{Constant, Reader, Variable};
use super::{AssignmentKind, Global, Layout, MAX_LEAVES, Numeric, Part, Scalar, Storage, Type, ValueAt, range_of};

fn qualifiers_in(qualifier: Option<&ast::TypeQualifier>) -> impl Iterator<Item = &TypeQualifierSpecData> {
    qualifier.into_iter().flat_map(|qualifier| &qualifier.qualifiers).map(|qualifier| &qualifier.content)
}

pub fn has_qualifier(qualifier: Option<&ast::TypeQualifier>, wanted: StorageQualifierData) -> bool {
    qualifiers_in(qualifier).any(|it| matches!(it, TypeQualifierSpecData::Storage(found) if found.content == wanted))
}

fn storage_of(qualifier: Option<&ast::TypeQualifier>) -> Storage {
    let storages = [
        (StorageQualifierData::In, Storage::In),
        (StorageQualifierData::Attribute, Storage::In),
        (StorageQualifierData::Out, Storage::Out),
        (StorageQualifierData::Varying, Storage::Varying),
        (StorageQualifierData::Uniform, Storage::Uniform),
        (StorageQualifierData::Buffer, Storage::Buffer),
        (StorageQualifierData::Const, Storage::Const),
    ];
    let found = storages.into_iter().find(|(word, _)| has_qualifier(qualifier, word.clone()));
    found.map_or(Storage::Private, |(_, storage)| storage)
}

/// An array's length may be left to its initialiser.
fn sized_by(ty: Type, initialiser: Option<&ast::Initializer>) -> Type {
    let (Type::Array { element, length: None }, Some(initialiser)) = (&ty, initialiser) else { return ty };
    let length = match &initialiser.content {
        InitializerData::List(items) => items.len(),
        InitializerData::Simple(value) => match &value.content {
            ExprData::FunCall(function, items) if constructed_by(function).is_some() => items.len(),
            _ => return ty,
        },
    };
    Type::Array { element: element.clone(), length: Some(length) }
}

fn constructed_by(function: &ast::FunIdentifier) -> Option<&ast::TypeSpecifier> {
    if let ast::FunIdentifierData::TypeSpecifier(ty) = &function.content { Some(ty) } else { None }
}

impl Reader {
    pub fn declaration(&mut self, declaration: &ast::Declaration) {
        match &declaration.content {
            DeclarationData::FunctionPrototype(prototype) => {
                self.in_a_new_scope(|reader| _ = reader.prototype(prototype))
            }
            DeclarationData::InitDeclaratorList(list) => {
                let (head, ty) = (&list.head, self.specified_type(&list.head.ty.ty));
                let first = head.name.iter().map(|name| (name, &head.array_specifier, &head.initializer));
                let rest = list.tail.iter().map(|it| (&it.ident.ident, &it.ident.array_spec, &it.initializer));
                for (name, array, initialiser) in first.chain(rest) {
                    let ty = sized_by(self.array_of(ty.clone(), array.as_ref()), initialiser.as_ref());
                    self.declarator(head.ty.qualifier.as_ref(), ty, name, initialiser.as_ref());
                }
            }
            DeclarationData::Block(block) => self.block(block),
            _ => {}
        }
    }

    pub fn declarator(
        &mut self,
        qualifier: Option<&ast::TypeQualifier>,
        ty: Type,
        name: &ast::Identifier,
        initialiser: Option<&ast::Initializer>,
    ) {
        let (storage, line, text) = (storage_of(qualifier), self.line(name), self.text(name));
        let mut variable = Variable::of(ty.clone());
        match initialiser.map(|initialiser| &initialiser.content) {
            None => variable.declared_empty_at = Some(line),
            Some(InitializerData::Simple(value)) if storage == Storage::Const => {
                let is_whole = ty.numeric().is_some_and(|ty| matches!(ty.scalar, Scalar::Int | Scalar::Uint));
                variable.constant = self.constant(value).map(|constant| Constant { is_whole, ..constant });
            }
            Some(_) => {}
        }
        if self.function.is_none() {
            let mut global = self.global(qualifier, name, ty.clone());
            global.initialiser = initialiser.map(|it| self.parts_for(&ty, it)).unwrap_or_default();
            self.shader.globals.push(global);
        }
        if let Some(initialiser) = initialiser.filter(|_| storage != Storage::Uniform) {
            self.initialiser(initialiser);
            let is_an_expression = matches!(initialiser.content, InitializerData::Simple(_));
            // A constant's initialiser must stay one.
            let value = if is_an_expression && ty.numeric().is_some() && storage != Storage::Const {
                ValueAt::Expression(range_of(initialiser))
            } else if self.function.is_some() {
                self.after_the_statement()
            } else {
                ValueAt::Start
            };
            self.note_new_value(AssignmentKind::Declaration, &text, ty, line, value);
        }
        self.declare(text, variable);
    }

    fn initialiser(&mut self, initialiser: &ast::Initializer) {
        match &initialiser.content {
            InitializerData::Simple(value) => self.expression(value),
            InitializerData::List(items) => items.iter().for_each(|item| self.initialiser(item)),
        }
    }

    fn block(&mut self, block: &ast::Block) {
        let (name, members) = (self.text(&block.name), self.members(&block.fields));
        let variables: Vec<(&ast::Identifier, Type)> = match &block.identifier {
            Some(instance) => {
                let ty = Type::Struct { name: name.clone(), members };
                vec![(&instance.ident, self.array_of(ty, instance.array_spec.as_ref()))]
            }
            None => {
                let names = block.fields.iter().flat_map(|field| &field.identifiers).map(|member| &member.ident);
                names.zip(members.into_iter().map(|member| member.ty)).collect()
            }
        };
        for (identifier, ty) in variables {
            let global = Global { block: Some(name.clone()), ..self.global(Some(&block.qualifier), identifier, ty) };
            self.declare(global.name.clone(), Variable::of(global.ty.clone()));
            self.shader.globals.push(global);
        }
    }

    fn global(&self, qualifier: Option<&ast::TypeQualifier>, name: &ast::Identifier, ty: Type) -> Global {
        Global {
            storage: storage_of(qualifier),
            name: self.text(name),
            ty,
            block: None,
            location: self.layout(qualifier, "location"),
            binding: self.layout(qualifier, "binding"),
            line: self.line(name),
            is_used: false,
            initialiser: Vec::new(),
            name_range: range_of(name),
            qualifiers: qualifier.map(range_of),
        }
    }

    fn layout(&self, qualifier: Option<&ast::TypeQualifier>, wanted: &str) -> Layout {
        let mut found = Layout::Absent;
        for qualifier in qualifiers_in(qualifier) {
            let TypeQualifierSpecData::Layout(layout) = qualifier else { continue };
            for entry in &layout.ids {
                if let ast::LayoutQualifierSpecData::Identifier(name, Some(value)) = &entry.content
                    && self.text(name).eq_ignore_ascii_case(wanted)
                {
                    found = self.constant(value).map_or(Layout::Unknown, |it| Layout::Number(it.value as i32));
                }
            }
        }
        found
    }

    /// It is one part, unless its parts account for every component.
    fn parts_for(&self, ty: &Type, initialiser: &ast::Initializer) -> Vec<Part> {
        let count = ty.leaves(MAX_LEAVES).iter().map(|leaf| leaf.ty.count()).sum();
        let parts = self.parts_of_initialiser(initialiser);
        if parts.iter().map(|part| part.count).sum::<usize>() == count {
            return parts;
        }
        vec![Part { range: range_of(initialiser), count, value: None, is_literal: false }]
    }

    fn parts_of_initialiser(&self, initialiser: &ast::Initializer) -> Vec<Part> {
        match &initialiser.content {
            InitializerData::Simple(value) => self.parts_of(value),
            InitializerData::List(items) => items.iter().flat_map(|item| self.parts_of_initialiser(item)).collect(),
        }
    }

    fn parts_of(&self, expression: &ast::Expr) -> Vec<Part> {
        let unsigned = match &expression.content {
            ExprData::FunCall(function, arguments) if constructed_by(function).is_some() => {
                let mut parts: Vec<Part> = arguments.iter().flat_map(|argument| self.parts_of(argument)).collect();
                if let ([only], Some(ty)) = (&mut parts[..], Numeric::named(&self.text(function))) {
                    only.count = ty.count();
                }
                return parts;
            }
            ExprData::Unary(_, operand) => operand,
            _ => expression,
        };
        let value = self.constant(expression).map(|constant| constant.value);
        let is_one_token = self.shader.expanded.tokens_in(&range_of(unsigned)).len() == 1;
        let is_literal = value.is_some() && is_one_token && !matches!(unsigned.content, ExprData::Variable(_));
        vec![Part { range: range_of(expression), count: 1, value, is_literal }]
    }
}
