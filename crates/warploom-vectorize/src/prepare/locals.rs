//! Lays out the local arrays of a group's threads.
//!
//! ```text
//! a0[0] a0[1] a0[2]  a1[0] a1[1] a1[2]    =>    a0[0] a1[0]  a0[1] a1[1]  a0[2] a1[2]
//! ```
//!
//! With the lanes' copies interleaved, an index that is the same for all makes one vector access.

use rustc_hash::{FxHashMap, FxHashSet};
use warploom_llvm::{Builder, DataLayout, Module, Opcode, Value};

use crate::operation::{Address, accessed_type, is_hint};

/// The bytes of one thread's copy of a local variable.
pub(crate) fn local_size<'c>(module: &Module<'c>, local: Value<'c>) -> u64 {
    let size = module.layout().size_of(local.allocated_type())
        * local.operand(0).as_unsigned().unwrap_or(1);
    size.max(1).next_multiple_of(local.alignment().max(1).into())
}

/// Interleaves the arrays that allow it, for `width` lanes. Gives the distance between the lanes' copies of each array.
pub(crate) fn lay_out_locals<'c>(
    module: &Module<'c>,
    function: Value<'c>,
    width: u32,
) -> FxHashMap<Value<'c>, u64> {
    let mut distances = FxHashMap::default();
    let locals = function.instructions().into_iter().filter(|it| it.is(Opcode::LLVMAlloca));
    for local in locals.collect::<Vec<_>>() {
        if distances.contains_key(&local) {
            continue;
        }

        let uses = Uses::of(local);
        let element = uses.element_size(module.layout());
        if element.is_some() {
            uses.steps.iter().for_each(|&step| lengthen(module, step, width));
        }
        for &array in &uses.arrays {
            distances.insert(array, element.unwrap_or_else(|| local_size(module, array)));
        }
    }
    distances
}

/// What is done with a local array, and with all others that one pointer may lead to as well,
/// as when two rows swap places. Those must be laid out alike.
#[derive(Default)]
pub(super) struct Uses<'c> {
    arrays: Vec<Value<'c>>,
    steps: Vec<Value<'c>>,
    pub accesses: Vec<Value<'c>>,
    /// Whether anything else is done with a pointer, or it may lead elsewhere.
    is_open: bool,
}

impl<'c> Uses<'c> {
    pub fn of(local: Value<'c>) -> Uses<'c> {
        use Opcode::*;
        let (mut uses, mut pending, mut seen) =
            (Uses::default(), vec![local], FxHashSet::default());
        let pointers_of = |value: Value<'c>| value.operands().filter(|it| it.ty().is_pointer());
        while let Some(pointer) = pending.pop() {
            if pointer.is_undef() || !seen.insert(pointer) {
                continue;
            }
            match pointer.opcode().filter(|_| pointer.is_instruction()) {
                Some(LLVMAlloca) => uses.arrays.push(pointer),
                Some(LLVMGetElementPtr) => {
                    uses.steps.push(pointer);
                    pending.push(pointer.operand(0));
                }
                Some(LLVMPHI | LLVMSelect) => pending.extend(pointers_of(pointer)),
                _ => {
                    uses.is_open = true;
                    continue;
                }
            }

            for user in pointer.users().into_iter().filter(|&user| !is_hint(user)) {
                match user.opcode() {
                    Some(LLVMGetElementPtr | LLVMPHI | LLVMSelect) => pending.push(user),
                    // Interleaving keeps the order of an array's elements.
                    Some(LLVMICmp) => pending.extend(pointers_of(user)),
                    Some(LLVMLoad) => uses.accesses.push(user),
                    Some(LLVMStore) if user.operand(0) != pointer => uses.accesses.push(user),
                    _ => uses.is_open = true,
                }
            }
        }
        uses
    }

    /// The size of the elements, if the arrays are only ever accessed as whole ones.
    fn element_size(&self, layout: DataLayout) -> Option<u64> {
        let size_of = |&access: &Value<'c>| layout.size_of(accessed_type(access));
        let size = size_of(self.accesses.first()?);
        let is_aligned = |it: &Value<'c>| u64::from(it.alignment()) >= size;
        let is_regular = size.is_power_of_two()
            && self.accesses.iter().all(|access| size_of(access) == size)
            && self.accesses.iter().chain(&self.arrays).all(is_aligned);
        (is_regular && !self.is_open).then_some(size)
    }
}

/// Makes a step along an array `width` times as long.
fn lengthen<'c>(module: &Module<'c>, step: Value<'c>, width: u32) {
    let (context, builder) = (module.context(), Builder::new(module.context()));
    builder.position_before(step);
    let address = Address::of_step(step, module.layout());
    let start =
        builder.offset(address.base, context.const_i64(address.offset.wrapping_mul(width.into())));
    let scaled = |pointer, &(index, scale): &(Value<'c>, i64)| {
        builder.gep(context.i8().array(scale as u64 * u64::from(width)), pointer, &[index])
    };
    step.replace_with(address.terms.iter().fold(start, scaled));
}
