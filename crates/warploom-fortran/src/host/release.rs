//! Device allocatables whose type has allocatable components. To deallocate one, gfortran would
//! look into device memory for components to free, so the storage is released before it can.

use warploom_syntax::{Range, StmtId};

use super::deep_copy::components_of;
use super::{Rewriter, conditional, deferred_shape};
use crate::model::*;

/// What must be done on every way out of a procedure or a `block`.
pub struct Epilogue {
    statements: String,
    /// The first statement of the scope, and the labels to which a jump stays inside it.
    start: StmtId,
    labels: Vec<Label>,
}

impl Rewriter<'_, '_> {
    /// Edits the statements of the current scope, which runs from `start` to `end`.
    pub(super) fn scope_body(&mut self, body: &[Stmt], start: StmtId, end: Site) {
        let statements = self.release_locals();
        if statements.is_empty() {
            return self.statements(body);
        }
        let mut labels = Vec::new();
        for stmt in body {
            stmt.walk(&mut |it| labels.extend(it.site.label.into_iter().chain(it.end.label)));
        }
        labels.retain(|&label| Some(label) != end.label);
        self.epilogues.push(Epilogue { statements: statements.clone(), start, labels });
        self.statements(body);
        self.epilogues.pop();
        self.editor.insert_before(end.id, statements);
    }

    /// Ends the scopes that a jump leaves.
    pub(super) fn leave_scopes(&mut self, jump: &StmtKind) {
        let is_left = |scope: &&Epilogue| match jump {
            StmtKind::Exit(construct) | StmtKind::Cycle(construct) => *construct <= scope.start,
            StmtKind::Goto(label) => !scope.labels.contains(label),
            _ => true,
        };
        let left = self.epilogues.iter().filter(is_left);
        self.frame.before.extend(left.map(|scope| scope.statements.clone()));
    }

    fn release_locals(&mut self) -> String {
        let (program, mut steps) = (self.program, Vec::new());
        let scope = &program[self.scope];
        if matches!(scope.kind, ScopeKind::Procedure | ScopeKind::Block) {
            for symbol in scope.symbols.iter().map(|&id| &program[id]) {
                let local = symbol.variable().filter(|it| matches!(it.role, Role::Local));
                steps.extend(
                    local
                        .filter(|it| !it.saved && !it.pointer)
                        .and_then(|it| self.release(it, &symbol.name, symbol.range, &[])),
                );
            }
        }
        steps.join("\n")
    }

    /// Prepares an object of `deallocate`, which must still find something to free.
    pub(super) fn before_deallocation(&mut self, object: &Expr) {
        let Some(variable) = self.program.whole_variable(object) else { return };
        if !self.needs_release(variable) {
            return;
        }
        let text = self.reference_text(object);
        let mut steps = Vec::from_iter(self.release(variable, &text, object.range, &[]));
        if variable.memory.is_device_only() {
            let ones = deferred_shape(object.rank).replace(':', "1");
            steps.push(format!("allocate({text}{ones})"));
        }
        let exists = if variable.pointer { "associated" } else { "allocated" };
        let exists = self.intrinsic(exists, &[&text]);
        self.frame.before.push(conditional(&exists, steps.join("\n")));
    }

    /// Prepares an argument that the callee deallocates on entry, or whose components it does.
    pub(super) fn before_reset(&mut self, object: &Expr, is_deallocated: bool) {
        let whole = self.program.whole_variable(object).filter(|_| is_deallocated);
        let steps = match whole {
            Some(variable) if self.needs_release(variable) => {
                let text = self.reference_text(object);
                self.release(variable, &text, object.range, &[])
            }
            None if self.holds_released_data(object.ty) && !self.is_device_data(object) => {
                let text = self.reference_text(object);
                Some(self.release_components(object.ty, (&text, object.rank), object.range, &[]))
            }
            _ => None,
        };
        let steps = match self.program.whole_variable(object).is_some_and(|it| it.optional) {
            true => steps.map(|steps| {
                conditional(&self.intrinsic("present", &[&self.original(object)]), steps)
            }),
            false => steps,
        };
        self.frame.before.extend(steps);
    }

    fn needs_release(&self, variable: &Variable) -> bool {
        match variable.memory.is_device_only() {
            true => is_released(self.program, variable),
            false => self.holds_released_data(variable.ty),
        }
    }

    /// A finaliser must find the components as they are.
    fn holds_released_data(&self, ty: Type) -> bool {
        let program = self.program;
        let mut ancestry = ty.derived().into_iter().flat_map(|id| program.ancestry(id));
        program.any_component(ty, &|it| it.allocatable && is_released(program, it))
            && ancestry.all(|id| program[id].derived_type().is_none_or(|it| it.finals.is_empty()))
    }

    /// Releases a variable, or its components. `outer` holds the types that it is a part of.
    pub(super) fn release(
        &mut self,
        variable: &Variable,
        text: &str,
        range: Range,
        outer: &[Type],
    ) -> Option<String> {
        if !self.needs_release(variable) || outer.contains(&variable.ty) {
            return None;
        }
        if variable.memory.is_device_only() {
            return Some(self.enclosed(|this| {
                let handle = this.handle(variable, text, range);
                this.call_support("release", &[&handle])
            }));
        }
        let object = (text, variable.array.rank());
        let steps = self.release_components(variable.ty, object, range, outer);
        Some(match variable.allocatable {
            true => conditional(&self.intrinsic("allocated", &[text]), steps),
            false => steps,
        })
    }

    fn release_components(
        &mut self,
        ty: Type,
        object: (&str, u8),
        range: Range,
        outer: &[Type],
    ) -> String {
        let (program, outer) = (self.program, [outer, &[ty]].concat());
        self.for_each_element([object], |this, [element]| {
            let mut steps = Vec::new();
            for &id in components_of(program, ty) {
                let component = program[id].variable().filter(|it| !it.pointer);
                if let Some(component) = component.filter(|it| this.can_name(id, it)) {
                    let text = format!("{element}%{}", program[id].name);
                    steps.extend(this.release(component, &text, range, &outer));
                }
            }
            if steps.is_empty() { "continue".to_owned() } else { steps.join("\n") }
        })
    }

    fn can_name(&self, id: SymbolId, component: &Variable) -> bool {
        let is_private = |ty: SymbolId| {
            self.program[ty].private
                && !self.program.module_of(ty).is_some_and(|module| self.is_inside(module))
        };
        let needs_type = component.memory.is_device_only();
        !(self.is_hidden(id) || needs_type && component.ty.derived().is_some_and(is_private))
    }
}

fn is_released(program: &Program, variable: &Variable) -> bool {
    (variable.allocatable || variable.pointer)
        && variable.memory.is_device_only()
        && program.any_component(variable.ty, &|it| it.allocatable)
}
