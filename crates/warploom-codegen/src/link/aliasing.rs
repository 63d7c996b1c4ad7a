//! `__restrict__` speaks of one thread's pointers, but LLVM reads `noalias` as "nobody else touches
//! this memory", and would move accesses across the barriers that order them between threads.

use rustc_hash::FxHashSet;
use warploom_llvm::{AttributePlace, Module, Opcode, Value};

use crate::unit::ORDERS_OWN_MEMORY;

/// Marks a kernel's parameter that has lost `noalias`. It is still apart from the others.
pub(crate) const RESTRICTED: &str = "warploom.restricted";

/// Drops `noalias` from the written parameters of each function that can synchronise.
pub fn weaken_across_synchronization(module: &Module<'_>) {
    for function in synchronizing_functions(module) {
        for (parameter, index) in function.parameters().into_iter().zip(0..) {
            let place = AttributePlace::Parameter(index);
            if function.has_attribute(place, "noalias") && !is_only_read(parameter) {
                function.remove_attribute(place, "noalias");
                if function.is_kernel() {
                    function
                        .add_attribute(place, module.context().string_attribute(RESTRICTED, ""));
                }
            }
        }
    }
}

fn synchronizing_functions<'c>(module: &Module<'c>) -> FxHashSet<Value<'c>> {
    let mut pending = module.functions();
    pending.retain(|function| function.instructions().into_iter().any(synchronizes));
    let mut found = FxHashSet::default();
    while let Some(function) = pending.pop() {
        let keeps_to_itself = function.has_attribute(AttributePlace::Function, ORDERS_OWN_MEMORY);
        if !keeps_to_itself && found.insert(function) {
            pending.extend(
                function.calls().into_iter().filter_map(|call| Some(call.block()?.function())),
            );
        }
    }
    found
}

/// Whether an instruction, apart from any function body that it calls, can order memory.
fn synchronizes(instruction: Value<'_>) -> bool {
    let Some(callee) = instruction.callee() else {
        return instruction.is_atomic() || instruction.is_volatile();
    };
    if !callee.is_function() {
        return true;
    }
    let name = callee.name();
    let orders = |operation: &str| {
        ["membar", "fence", "atomic"].iter().any(|word| operation.starts_with(word))
    };
    match name.strip_prefix("llvm.nvvm.") {
        Some(operation) => {
            orders(operation) || callee.has_attribute(AttributePlace::Function, "convergent")
        }
        None => callee.is_declaration() && name.starts_with("__warploom"),
    }
}

/// Whether a pointer is only read through and compared, and is kept nowhere but in local variables.
pub fn is_only_read(pointer: Value<'_>) -> bool {
    !may_be_written(pointer, &mut FxHashSet::default())
}

/// Whether anything but a read can be reached from a pointer.
fn may_be_written<'c>(pointer: Value<'c>, seen: &mut FxHashSet<Value<'c>>) -> bool {
    use Opcode::*;
    seen.insert(pointer)
        && pointer.users().into_iter().any(|user| match user.opcode() {
            Some(LLVMLoad) => user.is_volatile() || user.is_atomic(),
            Some(LLVMICmp) => false,
            Some(LLVMGetElementPtr | LLVMAddrSpaceCast | LLVMPHI | LLVMSelect) => {
                may_be_written(user, seen)
            }
            // Unoptimised code keeps each pointer in a local variable.
            Some(LLVMStore) if user.operand(1) != pointer => {
                match loads_of_local(user.operand(1)) {
                    Some(copies) => copies.into_iter().any(|copy| may_be_written(copy, seen)),
                    None => true,
                }
            }
            Some(LLVMCall) => may_be_written_by_call(user, pointer, seen),
            _ => true,
        })
}

fn may_be_written_by_call<'c>(
    call: Value<'c>,
    pointer: Value<'c>,
    seen: &mut FxHashSet<Value<'c>>,
) -> bool {
    let Some(callee) = call.called_function() else { return true };
    let parameters = callee.parameters();
    let mut places =
        call.arguments().into_iter().zip(0..).filter(|(argument, _)| *argument == pointer);
    places.any(|(_, index)| {
        if callee.is_declaration() {
            !callee.has_attribute(AttributePlace::Parameter(index), "readonly")
        } else {
            parameters.get(index as usize).is_none_or(|&parameter| may_be_written(parameter, seen))
        }
    })
}

/// The loads of a local variable, if its address goes nowhere else.
fn loads_of_local(slot: Value<'_>) -> Option<Vec<Value<'_>>> {
    let is_plain = |user: &Value<'_>| {
        let marks_lifetime =
            user.called_function().is_some_and(|callee| callee.name().starts_with("llvm.lifetime"));
        marks_lifetime
            || user.is(Opcode::LLVMLoad)
            || (user.is(Opcode::LLVMStore) && user.operand(0) != slot)
    };
    let users = slot.is(Opcode::LLVMAlloca).then(|| slot.users())?;
    users
        .iter()
        .all(is_plain)
        .then(|| users.into_iter().filter(|user| user.is(Opcode::LLVMLoad)).collect())
}
