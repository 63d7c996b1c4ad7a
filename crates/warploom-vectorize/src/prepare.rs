//! Brings a copy of a thread's code into the form that the analyses expect.

mod copies;
mod indices;
mod locals;

use warploom_llvm::{Error, Module, TargetMachine, Value};

pub(crate) use self::locals::{lay_out_locals, local_size};
use crate::Builtin;

/// Optimises for one thread. Jump threading is left out because it tangles the places where threads
/// meet again, and induction variables stay narrow because their shapes are exact that way.
const SIMPLIFY: &str = "sroa,early-cse<memssa>,instcombine<no-verify-fixpoint>,simplifycfg,\
    loop-mssa(loop-rotate,licm<allowspeculation>),instcombine<no-verify-fixpoint>,\
    loop(loop-deletion,loop-unroll-full),sroa,gvn,instcombine<no-verify-fixpoint>,simplifycfg";

/// Loops with several entries are left as they are, and refused: LLVM 22's `fix-irreducible` loses
/// the values of phis when such loops nest.
const CANONICALIZE: &str = "scalarizer<load-store>,sroa,early-cse<memssa>,instcombine<no-verify-fixpoint>,dse,adce,\
    simplifycfg<hoist-common-insts>,lower-switch,loop-simplify,lcssa";

/// Tidies up after a transformation of our own, and keeps short tiles in registers.
const TIDY: &str = "early-cse,instcombine<no-verify-fixpoint>,simplifycfg,loop(loop-unroll-full),sroa,\
    early-cse<memssa>,instcombine<no-verify-fixpoint>,adce,simplifycfg,lower-switch,loop-simplify,lcssa";

/// Simplifies `function` in place, for blocks of the given shape if there is one.
pub(crate) fn simplify<'c>(
    module: &Module<'c>,
    function: Value<'c>,
    block_shape: Option<[u32; 3]>,
    machine: &TargetMachine,
) -> Result<(), Error> {
    if let Some(shape) = block_shape {
        specialize(module, function, shape);
    }
    indices::widen_in_loops(module, function);
    function.run_function_passes(SIMPLIFY, machine)?;
    copies::expand(module, function);
    function.run_function_passes(CANONICALIZE, machine)
}

/// Brings a function that has been transformed back into the form that the analyses expect.
pub(crate) fn tidy(function: Value<'_>, machine: &TargetMachine) -> Result<(), Error> {
    function.run_function_passes(TIDY, machine)
}

fn specialize<'c>(module: &Module<'c>, function: Value<'c>, shape: [u32; 3]) {
    let context = module.context();
    for call in function.instructions() {
        match Builtin::of(call) {
            Some(Builtin::BlockSize(axis)) => {
                call.replace_with(context.const_i32(shape[axis as usize] as i32))
            }
            Some(Builtin::ThreadIndex(axis)) if shape[axis as usize] == 1 => {
                call.replace_with(context.const_i32(0))
            }
            Some(Builtin::ThreadIndex(axis)) => {
                let range = [0, shape[axis as usize] as i32]
                    .map(|bound| context.const_i32(bound).as_metadata());
                call.set_metadata("range", Some(context.metadata_node(&range)));
            }
            _ => {}
        }
    }
}
