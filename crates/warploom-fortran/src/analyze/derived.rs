//! Derived-type definitions and their bindings.

use warploom_syntax::ast::{self, AttributeKind};

use super::Analyzer;
use super::specification::Specification;
use crate::model::*;

impl<'a> Analyzer<'a> {
    /// Declares the types of a scope first, since a pointer may name one that comes later.
    pub(super) fn declare_type_names(&mut self, statements: &[ast::Stmt]) {
        for statement in statements {
            if let ast::StmtKind::TypeDef(definition)
            | ast::StmtKind::Structure { definition, .. } = &statement.kind
            {
                let used = self.program[self.scope].names.get(definition.name.as_str()).copied();
                let id = self.declare(&definition.name, SymbolKind::DerivedType(Box::default()));
                self.incomplete_types.insert(id);
                if used.is_some_and(|used| self.program[used].scope == Some(self.scope)) {
                    self.reject(definition.name.range, |it| {
                        format!("`{}` is declared twice", it[id].name)
                    });
                }
            }
        }
    }

    pub(super) fn type_definition(
        &mut self,
        definition: &'a ast::TypeDef,
        part: &mut Specification<'a>,
    ) {
        let id = self.lookup_type(&definition.name);
        if !self.incomplete_types.contains(&id) {
            return;
        }
        part.note_access(&definition.name.text, &definition.attributes);
        let mut derived = DerivedType::default();
        for attribute in &definition.attributes {
            match &attribute.kind {
                AttributeKind::Abstract => derived.is_abstract = true,
                AttributeKind::Bind(_) => derived.bind_c = true,
                AttributeKind::Extends(parent) => self.extend(id, parent, &mut derived),
                _ => {}
            }
        }
        // Type parameters hide the host's names, and are not constants that we can fold.
        let scope = self.inner_scope(ScopeKind::Construct);
        for name in &definition.parameters {
            let parameter = self.program.add(name.as_str(), None, SymbolKind::Opaque);
            self.program[scope].names.insert(name.text.to_string(), parameter);
        }
        let mut own = Vec::new();
        self.within(scope, |this| this.components(id, &definition.components, &mut own, part));
        derived.sequence =
            definition.components.iter().any(|it| matches!(it.kind, ast::StmtKind::Sequence));
        for component in own {
            let Some(variable) = self.program[component].variable() else {
                derived.components.push(component);
                continue;
            };
            let is_parameter = matches!(variable.role, Role::TypeParameter);
            let holds_itself = !variable.pointer
                && !variable.allocatable
                && variable
                    .ty
                    .derived()
                    .is_some_and(|inner| self.incomplete_types.contains(&inner));
            if holds_itself {
                self.set_type(component, Type::Unknown);
            }
            if is_parameter { &mut derived.parameters } else { &mut derived.components }
                .push(component);
        }
        self.program[id].kind = SymbolKind::DerivedType(Box::new(derived));
        self.incomplete_types.remove(&id);
        self.limit_type(id, definition.name.range);
        part.bindings.push((id, &definition.bindings));
    }

    fn extend(&mut self, id: SymbolId, name: &ast::Name, derived: &mut DerivedType) {
        let parent = self.lookup_type(name);
        if self.incomplete_types.contains(&parent) {
            return self.reject(name.range, |_| format!("`{}` is not yet defined", name.text));
        }
        let component = self.new_component(id, name);
        self.set_type(component, Type::Derived(parent));
        derived.parent = Some(parent);
        derived.parent_component = Some(component);
        if let Some(inherited) = self.program[parent].derived_type() {
            derived.components.clone_from(&inherited.components);
        }
    }

    fn components(
        &mut self,
        id: SymbolId,
        statements: &'a [ast::Stmt],
        own: &mut Vec<SymbolId>,
        part: &mut Specification<'a>,
    ) {
        for statement in statements {
            let mut component = |this: &mut Self, name: &ast::Name| {
                let component = this.new_component(id, name);
                own.push(component);
                component
            };
            match &statement.kind {
                ast::StmtKind::Declaration(declaration) => {
                    self.declaration(declaration, part, component)
                }
                ast::StmtKind::Procedure(declaration) => {
                    self.procedure_declaration(declaration, part, component);
                }
                ast::StmtKind::Structure { fields, .. } => {
                    for field in fields {
                        component(self, &field.name);
                    }
                }
                ast::StmtKind::Union { maps, .. } => {
                    let first = own.len();
                    maps.iter().for_each(|map| self.components(id, map, own, part));
                    for &member in &own[first..] {
                        self.variable_mut(member).into_iter().for_each(|it| it.equivalenced = true);
                    }
                }
                _ => {}
            }
        }
    }

    fn new_component(&mut self, derived: SymbolId, name: &ast::Name) -> SymbolId {
        let variable =
            Variable { role: Role::Component, implicitly_typed: true, ..Variable::default() };
        let id = self.program.add(
            name.as_str(),
            Some(derived),
            SymbolKind::Variable(Box::new(variable)),
        );
        self.program[id].range = name.range;
        id
    }

    pub(super) fn bindings(&mut self, id: SymbolId, statements: &[ast::Stmt]) {
        let (mut bindings, mut generics, mut finals) = (Vec::new(), Vec::new(), Vec::new());
        for statement in statements {
            match &statement.kind {
                ast::StmtKind::Binding(declaration) => {
                    let entities = declaration.entities.iter();
                    bindings.extend(entities.map(|entity| self.binding(declaration, entity)));
                }
                ast::StmtKind::Generic { spec, specifics, .. } => {
                    let specifics = specifics.iter().map(|name| name.text.to_string()).collect();
                    generics.push((spec.key().to_string(), specifics));
                }
                ast::StmtKind::Final(names) => {
                    finals.extend(names.iter().map(|name| self.lookup_specific(name)));
                }
                _ => {}
            }
        }
        if let SymbolKind::DerivedType(derived) = &mut self.program[id].kind {
            derived.bindings = bindings;
            derived.generic_bindings = generics;
            derived.finals = finals;
        }
    }

    fn binding(
        &mut self,
        declaration: &ast::ProcedureDeclaration,
        entity: &ast::Entity,
    ) -> Binding {
        let target = match (&declaration.interface, &entity.init) {
            (Some(ast::ProcedureInterface::Name(interface)), _) => interface,
            (_, Some(ast::Init::Pointer(target))) => target.as_name().unwrap_or(&entity.name),
            _ => &entity.name,
        };
        let mut binding = Binding {
            name: entity.name.text.to_string(),
            procedure: self.lookup_specific(target),
            pass: Pass::First,
            deferred: false,
        };
        for attribute in &declaration.attributes {
            match &attribute.kind {
                AttributeKind::Deferred => binding.deferred = true,
                AttributeKind::NoPass => binding.pass = Pass::None,
                AttributeKind::Pass(Some(name)) => {
                    binding.pass = Pass::Named(name.text.to_string())
                }
                _ => {}
            }
        }
        binding
    }
}
