//! Statement functions and derived types are written out in full where they are used, so a few
//! lines that each use the last one twice could stand for any amount of code.

use warploom_diagnostics::Diagnostic;
use warploom_syntax::{Range, limits};

use super::Analyzer;
use crate::model::*;

impl Analyzer<'_> {
    pub(super) fn limit_statement_function(&mut self, id: SymbolId, value: &Expr, name: Range) {
        let mut size = 0;
        value.walk(&mut |part| {
            size += match &part.kind {
                ExprKind::Call(call) => *self.expansions.get(&call.procedure).unwrap_or(&1),
                _ => 1,
            };
        });
        self.limit(id, size, name, "operations");
    }

    pub(super) fn limit_type(&mut self, id: SymbolId, name: Range) {
        self.expansions.remove(&id);
        let size = self.component_count(id);
        self.limit(id, size, name, "components");
    }

    fn component_count(&mut self, id: SymbolId) -> usize {
        if let Some(&known) = self.expansions.get(&id) {
            return known;
        }
        // A type may hold allocatables of its own type.
        self.expansions.insert(id, 0);
        let components = self.program[id].derived_type().map(|it| it.components.clone());
        let mut count = 0usize;
        for component in components.unwrap_or_default() {
            let held = self.program[component].variable().filter(|it| !it.pointer);
            let inner =
                held.and_then(|it| it.ty.derived()).map_or(0, |it| self.component_count(it));
            count = count.saturating_add(inner).saturating_add(1);
        }
        self.expansions.insert(id, count);
        count
    }

    fn limit(&mut self, id: SymbolId, size: usize, name: Range, parts: &str) {
        let most = limits::EXPANSION;
        self.expansions.insert(id, if size > most { 1 } else { size });
        if size > most {
            let message =
                format!("`{}` expands to more than {most} {parts}", self.program[id].name);
            self.error(name, Diagnostic::unsupported(message).code("limit"));
        }
    }
}
