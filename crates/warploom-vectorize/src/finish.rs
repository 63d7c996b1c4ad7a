//! Optimises the emitted code. Its vectors are in their final shape, so most of the work is on the scalars around them.

use warploom_llvm::{Builder, Error, Module, Opcode, TargetMachine, Value};

use crate::{Target, hidden, masks};

/// `i8 ()`: a value that nothing reads. Filling memory with it shows earlier stores to be dead.
pub(crate) const RUBBISH: &str = "rubbish";

const UP_TO_FORWARDING: &str = "sroa,sccp,early-cse<memssa>,instcombine<no-verify-fixpoint>,simplifycfg,\
    jump-threading,correlated-propagation,simplifycfg,\
    loop-mssa(loop-instsimplify,loop-simplifycfg,licm<allowspeculation>),instcombine<no-verify-fixpoint>,\
    loop(indvars,loop-deletion,loop-unroll-full),sroa,gvn,dse";

const THE_REST: &str =
    "instcombine<no-verify-fixpoint>,loop-mssa(licm<allowspeculation>),adce,simplifycfg,sink";

/// Makes a function that [`crate::vectorize`] made ready for code generation. No pass may run on it afterwards.
pub fn finish<'c>(
    module: &Module<'c>,
    function: Value<'c>,
    target: &Target,
    machine: &TargetMachine,
) -> Result<(), Error> {
    hidden::hide_addresses(module, function);
    function.run_function_passes(UP_TO_FORWARDING, machine)?;
    let (builder, rubbish) = (Builder::new(module.context()), module.function(RUBBISH));
    for instruction in function.instructions() {
        builder.position_before(instruction);
        if rubbish.is_some() && instruction.called_function() == rubbish {
            // LLVM drops a fill with an undefined value.
            instruction.replace_with(instruction.ty().undef());
        } else if let Some(lanes) = as_shuffle(&builder, instruction) {
            instruction.replace_with(lanes);
        }
    }
    function.run_function_passes(THE_REST, machine)?;
    hidden::reveal_addresses(module, function);
    if target.vector_bits < 512 {
        masks::widen_masks(module.context(), function, target.vector_bits);
        function.instructions().into_iter().for_each(keep_unmasked);
    } else {
        masks::widen_shuffles(module.context(), function);
    }
    Ok(())
}

/// LLVM makes a masked store of a load, a blend and a store to the same place. Without mask
/// registers that takes up to ten times as long, and a later load must wait for it.
fn keep_unmasked(store: Value<'_>) {
    if !store.is(Opcode::LLVMStore) || !store.operand(0).is(Opcode::LLVMSelect) {
        return;
    }
    let is_old_value = |it: &Value<'_>| {
        it.is(Opcode::LLVMLoad) && it.ty().lanes().is_some() && it.operand(0) == store.operand(1)
    };
    store.operand(0).operands().filter(is_old_value).for_each(|load| load.set_volatile(true));
}

/// LLVM forwards part of a stored vector to a load by shifting it as one huge integer, which it
/// then does 64 bits at a time. This gives the same bits by choosing lanes.
fn as_shuffle<'c>(builder: &Builder<'c>, truncation: Value<'c>) -> Option<Value<'c>> {
    truncation.is(Opcode::LLVMTrunc).then_some(())?;
    let (whole, shift) = match truncation.operand(0) {
        shifted if shifted.is(Opcode::LLVMLShr) => {
            (shifted.operand(0), small_constant(builder, shifted.operand(1))?)
        }
        whole => (whole, 0),
    };
    let vector = whole.is(Opcode::LLVMBitCast).then(|| whole.operand(0))?;
    let lanes = vector.ty().lanes()?;
    let (lane_bits, bits) = (whole.ty().int_bits()? / lanes, truncation.ty().int_bits()?);
    let (first, count) = (shift / lane_bits, bits / lane_bits);
    let is_whole_lanes = lane_bits >= 8 && shift % lane_bits == 0 && bits % lane_bits == 0;
    (is_whole_lanes && first + count <= lanes)
        .then(|| builder.bitcast(builder.swizzle(vector, first..first + count), truncation.ty()))
}

/// The value of an integer constant of any width, if it is below 2^32.
fn small_constant<'c>(builder: &Builder<'c>, constant: Value<'c>) -> Option<u32> {
    constant.is_constant().then_some(())?;
    let narrow = builder.resize(constant, builder.context().i32(), false);
    (builder.resize(narrow, constant.ty(), false) == constant)
        .then_some(narrow.as_unsigned()? as u32)
}
