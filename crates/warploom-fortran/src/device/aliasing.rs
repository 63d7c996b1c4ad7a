//! Whether designators may share storage, by Fortran's rules.

use super::array::{is_elemental, operands};
use super::designator::whole_array;
use crate::model::*;

/// A designator without its subscripts, and with associate names seen through.
struct Path {
    root: SymbolId,
    components: Vec<SymbolId>,
    /// It may be another name for any target.
    points: bool,
    is_target: bool,
    /// It shares its storage in a way that its attributes do not show.
    is_overlaid: bool,
}

fn path(program: &Program, expr: &Expr) -> Option<Path> {
    match &expr.kind {
        ExprKind::Variable(id) => {
            let variable = program[*id].variable().filter(|variable| !variable.is_constant())?;
            if let Role::Associate(selector) = &variable.role {
                return path(program, selector);
            }
            let is_pool =
                variable.memory == Memory::Shared && variable.array.form == ArrayForm::AssumedSize;
            Some(Path {
                root: *id,
                components: Vec::new(),
                points: variable.pointer || is_pool || (variable.target && variable.is_dummy()),
                is_target: variable.target || variable.pointer || is_pool,
                is_overlaid: variable.cray_pointer.is_some() || variable.equivalenced,
            })
        }
        ExprKind::Component { base, component } => {
            let mut path = path(program, base)?;
            let definition = program[base.ty.derived()?].derived_type()?;
            // A parent component holds the inherited ones, so it does not set paths apart.
            path.components.extend(definition.components.iter().find(|&id| id == component));
            let is_pointer = program[*component].variable().is_some_and(|it| it.pointer);
            path.points |= is_pointer;
            path.is_target |= is_pointer;
            Some(path)
        }
        _ => path(program, expr.base()?),
    }
}

pub fn may_alias(program: &Program, a: &Expr, b: &Expr) -> bool {
    let (Some(a), Some(b)) = (path(program, a), path(program, b)) else { return false };
    (a.root == b.root && a.components.iter().zip(&b.components).all(|(a, b)| a == b))
        || (a.points && b.is_target)
        || (b.points && a.is_target)
        || a.is_overlaid
        || b.is_overlaid
}

/// Whether a procedure could reach a variable without being passed it.
pub fn is_reachable(program: &Program, expr: &Expr) -> bool {
    path(program, expr).is_some_and(|path| {
        path.is_target
            || path.is_overlaid
            || super::variable::is_module_variable(program, path.root)
    })
}

/// Visits the designators of an expression that are not part of a longer one.
pub fn for_each_designator<'a>(expr: &'a Expr, visit: &mut dyn FnMut(&'a Expr)) {
    if expr.root().is_none() {
        return expr.for_each_child(&mut |child| for_each_designator(child, visit));
    }
    for_each_subscript(expr, &mut |subscript| for_each_designator(subscript, visit));
    visit(expr);
}

/// Visits the subscripts and substring bounds of each part of a designator.
pub fn for_each_subscript<'a>(designator: &'a Expr, visit: &mut dyn FnMut(&'a Expr)) {
    for part in std::iter::successors(Some(designator), |part| part.base()) {
        let is_base = |child: &Expr| part.base().is_some_and(|base| std::ptr::eq(base, child));
        part.for_each_child(&mut |child| {
            if !is_base(child) {
                visit(child);
            }
        });
    }
}

/// Whether an expression may read any of a variable.
pub fn mentions(program: &Program, expr: &Expr, variable: &Expr) -> bool {
    let mut found = false;
    for_each_designator(expr, &mut |designator| found |= may_alias(program, designator, variable));
    found
}

/// Whether storing to an array one element at a time may change a later element of `value`.
/// Scalars, constructors and function results are evaluated before the first store.
pub fn overlaps(program: &Program, target: &Expr, value: &Expr) -> bool {
    match &value.kind {
        _ if value.rank == 0 => false,
        _ if is_elemental(program, value) => {
            operands(value).into_iter().any(|operand| overlaps(program, target, operand))
        }
        ExprKind::Array(_) | ExprKind::Call(_) => false,
        _ if value.root().is_some() => {
            let mut found = may_alias(program, target, value) && !in_step(program, target, value);
            for_each_subscript(value, &mut |subscript| {
                found |= subscript.rank > 0 && mentions(program, subscript, target);
            });
            found
        }
        _ => mentions(program, value, target),
    }
}

/// Whether an element of one section can only be the element of the other that has its index.
fn in_step(program: &Program, a: &Expr, b: &Expr) -> bool {
    let (a, b) = (a.ranked_part(), b.ranked_part());
    let whole = Triplet { lower: None, upper: None, stride: None };
    let same = |a: &Option<Expr>, b: &Option<Expr>| match (a, b) {
        (Some(a), Some(b)) => is_same(program, a, b),
        (a, b) => a.is_none() && b.is_none(),
    };
    let subscript = |part: &'_ Expr, d: usize| match &part.kind {
        ExprKind::Index { subscripts, .. } => subscripts.get(d).cloned(),
        _ => Some(Subscript::Triplet(Box::new(whole.clone()))),
    };
    is_same(program, whole_array(a), whole_array(b))
        && (0..whole_array(a).rank.into()).all(|d| match (subscript(a, d), subscript(b, d)) {
            (Some(Subscript::Value(a)), Some(Subscript::Value(b))) => a.rank == 0 && b.rank == 0,
            (Some(Subscript::Triplet(a)), Some(Subscript::Triplet(b))) => {
                same(&a.lower, &b.lower) && same(&a.stride, &b.stride)
            }
            _ => false,
        })
}

/// Whether two expressions of one scope are written alike.
pub fn is_same(program: &Program, a: &Expr, b: &Expr) -> bool {
    match (&a.kind, &b.kind) {
        (ExprKind::Variable(a), ExprKind::Variable(b)) => a == b,
        _ => {
            let text = |expr: &Expr| {
                let written = program.syntax.cooked.slice(expr.range).bytes();
                written
                    .filter(|byte| !byte.is_ascii_whitespace())
                    .map(|byte| byte.to_ascii_lowercase())
            };
            !a.range.is_empty() && a.root() == b.root() && text(a).eq(text(b))
        }
    }
}
