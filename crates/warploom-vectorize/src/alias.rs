//! Whether two accesses of one thread may touch the same memory.

use rustc_hash::FxHashSet;
use warploom_llvm::{Opcode, Value};

use crate::Builtin;

/// A pointer that may come from more places than this may point anywhere.
const MOST_ORIGINS: usize = 8;

/// What a pointer is known to point into.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Object<'c> {
    Local(Value<'c>),
    Shared,
    /// The launch's arguments themselves.
    Arguments,
    /// A device variable, or what an argument points to.
    Global,
}

/// Looks through offsets, and through choices between pointers into one object.
pub(crate) fn object(pointer: Value<'_>) -> Option<Object<'_>> {
    let objects = objects(pointer)?;
    objects.first().copied().filter(|&first| objects.iter().all(|&other| other == first))
}

/// Whether a pointer leads into one local array or another.
pub(crate) fn is_local(pointer: Value<'_>) -> bool {
    objects(pointer).is_some_and(|all| all.iter().all(|it| matches!(it, Object::Local(_))))
}

/// All that a pointer may point into, if that is known.
fn objects(pointer: Value<'_>) -> Option<Vec<Object<'_>>> {
    let (mut pending, mut seen, mut found) = (vec![pointer], FxHashSet::default(), Vec::new());
    while let Some(base) = pending.pop().map(Value::base_pointer) {
        if !seen.insert(base) {
            continue;
        }
        if seen.len() > MOST_ORIGINS {
            return None;
        }

        let is_argument =
            || base.is(Opcode::LLVMLoad) && base.operand(0).base_pointer().is_argument();
        found.push(match base.opcode() {
            Some(Opcode::LLVMPHI | Opcode::LLVMSelect) => {
                pending.extend(base.operands().filter(|it| it.ty().is_pointer()));
                continue;
            }
            Some(Opcode::LLVMAlloca) => Object::Local(base),
            _ if Builtin::of(base) == Some(Builtin::Shared) => Object::Shared,
            _ if base.is_argument() => Object::Arguments,
            _ if base.is_variable() || is_argument() => Object::Global,
            _ => return None,
        });
    }
    Some(found)
}

/// Whether two accesses are to different objects.
pub(crate) fn are_apart<'c>(one: Value<'c>, other: Value<'c>) -> bool {
    let [one, other] = [one, other].map(|access| access.accessed_address().and_then(object));
    let is_read_only = [one, other].contains(&Some(Object::Arguments));
    is_read_only || one.zip(other).is_some_and(|(one, other)| one != other)
}

/// Whether `__restrict__` keeps two accesses apart. That holds within one call of the function that promised it.
pub(crate) fn are_restricted<'c>(one: Value<'c>, other: Value<'c>) -> bool {
    let excludes = |one: Value<'c>, other: Value<'c>| {
        let (scopes, excluded) = (one.metadata_list("alias.scope"), other.metadata_list("noalias"));
        !scopes.is_empty() && scopes.iter().all(|scope| excluded.contains(scope))
    };
    excludes(one, other) || excludes(other, one)
}
