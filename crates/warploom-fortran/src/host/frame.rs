//! The `block` that a statement is put in when its edits need temporaries.

use warploom_syntax::StmtId;

use super::names::has_bindings;
use super::{Rewriter, conditional, construct, deferred_shape};
use crate::model::{Expr, Role, SymbolId, Type, Variable};

#[derive(Default)]
pub struct Frame {
    pub declarations: Vec<String>,
    pub before: Vec<String>,
    pub after: Vec<String>,
    /// The pointers through which static variables are reached.
    pub views: Vec<(SymbolId, String)>,
    copies: Vec<HostCopy>,
    /// The expression at hand is evaluated later than `before`, or many times.
    pub is_deferred: bool,
    /// The expression at hand is part of a declaration.
    pub is_specification: bool,
}

/// A variable that stands in for device data while the statement runs.
struct HostCopy {
    original: String,
    name: String,
    is_stored: bool,
}

impl Frame {
    pub fn is_empty(&self) -> bool {
        self.declarations.is_empty() && self.before.is_empty() && self.after.is_empty()
    }

    pub fn declare(&mut self, declaration: String) {
        if !self.declarations.contains(&declaration) {
            self.declarations.push(declaration);
        }
    }

    pub fn copy_of(&self, original: &str) -> Option<&str> {
        let copy = self.copies.iter().find(|copy| copy.original.eq_ignore_ascii_case(original));
        copy.map(|copy| copy.name.as_str())
    }

    /// The statements, with all that they need around them.
    pub fn around(self, statements: String) -> String {
        let body = self.before.into_iter().chain([statements]).chain(self.after);
        if self.declarations.is_empty() {
            body.collect::<Vec<_>>().join("\n")
        } else {
            construct("block", self.declarations.into_iter().chain(body), "end block")
        }
    }

    /// The lines that go before and after a construct.
    pub fn into_halves(self) -> (String, String) {
        let opening = construct("block", self.declarations.into_iter().chain(self.before), "");
        (
            opening,
            self.after.into_iter().chain(["end block".to_owned()]).collect::<Vec<_>>().join("\n"),
        )
    }
}

impl Rewriter<'_, '_> {
    /// Runs `edit` with a frame of its own.
    pub(super) fn framed<T>(&mut self, edit: impl FnOnce(&mut Self) -> T) -> (T, Frame) {
        let outer = std::mem::take(&mut self.frame);
        let result = edit(self);
        self.has_blocks |= !self.frame.declarations.is_empty();
        (result, std::mem::replace(&mut self.frame, outer))
    }

    /// gfortran makes an implicitly typed variable local to the `block` that first mentions it, so
    /// each is mentioned ahead of the blocks that have been added.
    pub(super) fn mention_implicit_variables(&mut self, first: StmtId) {
        let program = self.program;
        let start = program.syntax.cooked.statement(first).range.start;
        for symbol in program[self.scope].symbols.iter().map(|&id| &program[id]) {
            let is_implicit = |it: &Variable| {
                it.implicitly_typed && matches!(it.role, Role::Local) && !it.array.is_array()
            };
            if symbol.range.start >= start && symbol.variable().is_some_and(is_implicit) {
                self.editor.insert_before(first, format!("if (.false.) {0} = {0}", symbol.name));
            }
        }
    }

    /// The statements that `write` gives, inside a frame of their own.
    pub(super) fn enclosed(&mut self, write: impl FnOnce(&mut Self) -> String) -> String {
        let (statements, frame) = self.framed(write);
        frame.around(statements)
    }

    pub(super) fn deferred<T>(&mut self, edit: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.frame.is_deferred, true);
        let result = edit(self);
        self.frame.is_deferred = outer;
        result
    }

    /// `call warploom_copy(to, from)`, in the form that the type needs.
    pub(super) fn copy(&mut self, ty: Type, to: &str, from: &str) -> String {
        self.call_support(self.copy_routine(ty), &[to, from])
    }

    pub(super) fn copy_routine(&self, ty: Type) -> &'static str {
        if has_bindings(self.program, ty) { "copy_objects" } else { "copy" }
    }

    /// A host copy of the device data `expr`, written `original`, with its bounds. If the statement
    /// changes it, it is stored back.
    pub(super) fn host_copy(&mut self, expr: &Expr, original: String, is_changed: bool) -> String {
        let known =
            self.frame.copies.iter().position(|it| it.original.eq_ignore_ascii_case(&original));
        let index = known.unwrap_or_else(|| {
            let name = self.declare_copy(expr, &original);
            self.frame.copies.push(HostCopy { original: original.clone(), name, is_stored: false });
            self.frame.copies.len() - 1
        });
        let name = self.frame.copies[index].name.clone();
        if is_changed && !std::mem::replace(&mut self.frame.copies[index].is_stored, true) {
            let store = self.copy(expr.ty, &original, &name);
            self.frame.after.push(store);
        }
        name
    }

    fn declare_copy(&mut self, expr: &Expr, original: &str) -> String {
        if self.program.any_component(expr.ty, &|component| component.allocatable) {
            let message =
                "a host expression with device data whose type has allocatable components";
            self.unsupported(expr.range, message, "give the variable the `managed` attribute");
        }
        let name = self.names.fresh("copy");
        let ty = self.spell_type(expr.ty, original, expr.range);
        self.frame.declare(format!("{ty}, allocatable :: {name}{}", deferred_shape(expr.rank)));
        let bounds = self.bounds_like(original, expr.rank);
        let fetch = self.copy(expr.ty, &name, original);
        let mut steps = format!("allocate({name}{bounds})\n{fetch}");
        if self.program.whole_variable(expr).is_some_and(|it| it.allocatable) {
            steps = conditional(&self.intrinsic("allocated", &[original]), steps);
        }
        self.frame.before.push(steps);
        name
    }

    /// The bounds of an array, as `allocate` takes them.
    pub(super) fn bounds_like(&mut self, array: &str, rank: u8) -> String {
        let dimension = |dimension: u8| {
            let arguments = [array, &dimension.to_string(), "8"];
            format!(
                "{}:{}",
                self.intrinsic("lbound", &arguments),
                self.intrinsic("ubound", &arguments)
            )
        };
        let bounds: Vec<String> = (1..=rank).map(dimension).collect();
        if rank == 0 { String::new() } else { format!("({})", bounds.join(", ")) }
    }
}
