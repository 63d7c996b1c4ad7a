//! The SDK's code for NVIDIA's cards gives some values LLVM's type `bfloat`, which stays on them when that code is gone. Other
//! devices only move such values. LLVM would do that by way of `float` and a library call, so they move as integers.
//!
//! ```text
//! %pair = load <2 x bfloat>, ptr %p                      %pair = load <2 x i16>, ptr %p
//! %low = extractelement <2 x bfloat> %pair, 0     =>     %bits = extractelement <2 x i16> %pair, 0
//! %bits = bitcast bfloat %low to i16
//! ```

use warploom_llvm::{Builder, Opcode, Type, TypeKind, Value};

use crate::Result;
use crate::pipeline::Job;
use crate::support::internal;

pub fn move_as_integers(job: &Job<'_, '_>) -> Result<()> {
    let builder = Builder::new(job.module.context());
    for function in job.module.functions() {
        let mut moves = function.instructions();
        moves.retain(|&it| is_bfloat(moved(it).ty()));
        if moves.is_empty() {
            continue;
        }

        moves.into_iter().for_each(|it| retype(&builder, it));
        // The casts between them cancel.
        function.run_function_passes("instsimplify", job.machine).map_err(internal)?;
    }
    Ok(())
}

fn moved(instruction: Value<'_>) -> Value<'_> {
    if instruction.is(Opcode::LLVMStore) { instruction.operand(0) } else { instruction }
}

fn is_bfloat(ty: Type<'_>) -> bool {
    ty.lanes().and(ty.element()).unwrap_or(ty).kind() == TypeKind::LLVMBFloatTypeKind
}

fn retype<'c>(builder: &Builder<'c>, old: Value<'c>) {
    use Opcode::*;
    let short = builder.context().int(16);
    let integer = |ty: Type<'c>| ty.lanes().map_or(short, |lanes| short.vector(lanes));
    let bits = |value: Value<'c>| builder.bitcast(value, integer(value.ty()));
    let operand = |index| old.operand(index);

    builder.position_before(old);
    let new = match old.opcode() {
        Some(LLVMStore) => return old.set_operand(0, bits(operand(0))),
        Some(LLVMLoad) if !old.is_atomic() => {
            let load = builder.load(integer(old.ty()), operand(0));
            load.set_alignment(old.alignment());
            load.set_volatile(old.is_volatile());
            load.set_debug_location(old.debug_location());
            load
        }
        Some(LLVMExtractElement) => builder.extract_lane(bits(operand(0)), operand(1)),
        Some(LLVMInsertElement) => {
            builder.insert_lane(bits(operand(0)), bits(operand(1)), operand(2))
        }
        Some(LLVMSelect) => builder.select(operand(0), bits(operand(1)), bits(operand(2))),
        Some(LLVMPHI) => {
            let phi = builder.phi(integer(old.ty()));
            // A block may lead here by several edges, and must then give the same value on each.
            for (value, from) in old.incoming() {
                builder.position_before(from.terminator().expect("it has a successor"));
                let known = phi.incoming().into_iter().find(|edge| edge.1 == from);
                phi.add_incoming(known.map_or_else(|| bits(value), |edge| edge.0), from);
            }
            let mut rest = std::iter::successors(Some(old), |it| it.next_instruction());
            builder.position_before(rest.find(|it| !it.is(LLVMPHI)).expect("it has a terminator"));
            phi
        }
        _ => return,
    };
    old.replace_with(builder.bitcast(new, old.ty()));
}
