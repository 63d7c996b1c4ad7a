//! Assignments that transfer data, or that may give a CUDA variable new storage.

use warploom_syntax::Range;

use super::Rewriter;
use super::expressions::is_designator;
use super::names::has_bindings;
use crate::model::*;

impl Rewriter<'_, '_> {
    pub(super) fn assignment(
        &mut self,
        target: &Expr,
        value: &Expr,
        range: Range,
    ) -> Option<String> {
        let is_plain_copy = self.is_plain_copy(target, value);
        if self.is_device_data(target) {
            return self.assignment_to_device(target, value, range, is_plain_copy);
        }
        if is_plain_copy
            && self.is_device_data(value)
            && (value.rank > 0 || value.ty.derived().is_some())
        {
            let text = self.reference_text(value);
            return Some(self.transfer(target, value, &text));
        }
        if self.needs_deep_copy(value) {
            let (to, from) = (self.reference_text(target), self.reference_text(value));
            return Some(self.deep_assignment(target, &to, value, &from));
        }
        let is_whole_managed = |it: &Expr| {
            it.rank > 0
                && self.program.whole_variable(it).is_some()
                && self.memory(it) == Memory::Managed
        };
        // nvfortran makes a transfer of these, which waits for earlier kernels.
        if is_whole_managed(value)
            || is_whole_managed(target) && (value.rank == 0 || is_designator(value))
        {
            let wait = self.call_support("wait", &[]);
            self.frame.before.push(wait);
        }
        // gfortran may take new storage from the C library.
        if self.may_reallocate(target, value) && self.space(target) != Memory::Host {
            let (text, variable) =
                (self.reference_text(target), self.program.whole_variable(target)?);
            let settle = self.move_to(variable, &text, self.space(target), range);
            self.frame.after.push(settle);
        }
        let settle = self.settle_components(target, value);
        self.frame.after.extend(settle);
        let edits = [
            (target.range, self.reference(target)),
            (value.range, self.value_for(value, target.ty)),
        ];
        self.splice(range, edits)
    }

    pub(super) fn assignment_to_device(
        &mut self,
        target: &Expr,
        value: &Expr,
        range: Range,
        is_plain_copy: bool,
    ) -> Option<String> {
        let is_on_device = self.memory(value).is_on_device();
        let is_computed = value.rank > 0
            && (!is_plain_copy || is_on_device && (has_steps(target) || has_steps(value)));
        let mold = if self.may_reallocate(target, value) {
            conformable_part(self.program, value).map(Some)
        } else {
            Some(None)
        };
        if (is_computed || !target.has_strides())
            && let Some(mold) = mold
            && let Some(launch) = self.device_assignment(target, value)
        {
            if let Some(mold) = mold {
                let text = self.reference_text(mold);
                let conform = self.reallocation("conform", target, value, &text);
                self.frame.before.push(conform);
            }
            return Some(launch);
        }
        if !target.has_strides()
            || matches!(target.ty, Type::Character(_))
            || target.ty.kind() == Some(UNKNOWN_KIND) && !is_plain_copy
        {
            let edits = [(target.range, self.definition(target)), (value.range, self.value(value))];
            return self.splice(range, edits);
        }
        if self.may_reallocate(target, value) && target.rank == 0 {
            let allocation = self.allocation_if_absent(target, range);
            self.frame.before.push(allocation);
        }
        let text = if is_plain_copy {
            self.reference_text(value)
        } else {
            self.converted(value, target.ty)
        };
        Some(self.transfer(target, value, &text))
    }

    /// Whether the bytes of the value are those that the target needs, and both can be described.
    fn is_plain_copy(&self, target: &Expr, value: &Expr) -> bool {
        let is_same_type = match (target.ty, value.ty) {
            (Type::Derived(to), Type::Derived(from)) => self.program.same_derived_type(to, from),
            (Type::Character(_) | Type::Class(_) | Type::ClassStar | Type::Unknown, _) => false,
            (to, from) => to == from,
        };
        let is_data = is_designator(value) || self.is_device_data(value);
        is_same_type && is_data && target.has_strides() && value.has_strides()
    }

    fn may_reallocate(&self, target: &Expr, value: &Expr) -> bool {
        (target.rank == value.rank || value.rank == ANY_RANK)
            && self.program.whole_variable(target).is_some_and(|it| it.allocatable)
    }

    /// Assigns `text`, which stands for the value.
    fn transfer(&mut self, target: &Expr, value: &Expr, text: &str) -> String {
        if self.may_reallocate(target, value) && target.rank > 0 {
            let name =
                if has_bindings(self.program, target.ty) { "assign_objects" } else { "assign" };
            return self.reallocation(name, target, value, text);
        }
        let to = self.reference_text(target);
        let place = self.place(target.range);
        self.call_support(self.copy_routine(target.ty), &[&to, text, &place])
    }

    /// Calls a support routine that gives the target the shape of `text`, and the value's bounds.
    fn reallocation(&mut self, routine: &str, target: &Expr, value: &Expr, text: &str) -> String {
        let mut arguments =
            vec![self.variable_handle(target), self.space_name(target), text.to_owned()];
        let starts_at_one = |it: &Variable| {
            it.array.form != ArrayForm::Deferred
                && it.array.bounds.iter().all(|it| it.lower.is_none())
        };
        if value.has_strides()
            && self.program.whole_variable(value).is_some_and(|it| !starts_at_one(it))
        {
            let whole = self.reference_text(value);
            arguments.push(self.intrinsic("lbound", &[&whole, "kind=8"]));
        }
        self.call_support(routine, &Vec::from_iter(arguments.iter().map(String::as_str)))
    }
}

/// Whether a section has a stride of its own.
fn has_steps(expr: &Expr) -> bool {
    let has_step =
        |it: &Subscript| matches!(it, Subscript::Triplet(triplet) if triplet.stride.is_some());
    matches!(&expr.kind, ExprKind::Index { subscripts, .. } if subscripts.iter().any(has_step))
}

/// An array variable that has the shape of an expression.
fn conformable_part<'e>(program: &Program, expr: &'e Expr) -> Option<&'e Expr> {
    let is_elemental = match &expr.kind {
        _ if expr.rank == 0 => return None,
        _ if is_designator(expr) => {
            let array = Some(expr.ranked_part());
            return array.filter(|it| it.has_strides() && !has_bindings(program, it.ty));
        }
        ExprKind::Intrinsic(call) => call.intrinsic.class() == IntrinsicClass::Elemental,
        kind => {
            matches!(kind, ExprKind::Unary(..) | ExprKind::Binary(..) | ExprKind::Parenthesized(_))
        }
    };
    let mut part = None;
    expr.for_each_child(&mut |child| part = part.or_else(|| conformable_part(program, child)));
    part.filter(|_| is_elemental)
}
