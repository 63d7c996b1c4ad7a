//! `__restrict__` parameters through which no thread can tell another anything.
//!
//! Such a parameter has lost `noalias` if the kernel has a barrier. But say that each thread uses one element of it, and
//! that all of a block's threads make each store. Then two that shared an element would race, so it may stay in a register.
//!
//! ```c
//! for (...) { sum[i] += tile[k]; __syncthreads(); }    =>    t = sum[i]; for (...) { t += tile[k]; __syncthreads(); } sum[i] = t;
//! ```

use rustc_hash::FxHashSet;
use warploom_analysis::{ControlFlow, Divergence, dependents};
use warploom_llvm::{AttributePlace, Module, Opcode, Value};

use super::unswitch::is_same_in_block;
use super::widen;
use crate::link::RESTRICTED;

/// Gives those parameters `noalias` again.
pub(super) fn restrict<'c>(module: &Module<'c>, kernel: Value<'c>) {
    let is_restricted = |index| kernel.has_attribute(AttributePlace::Parameter(index), RESTRICTED);
    let mut parameters: Vec<_> = kernel.parameters().into_iter().zip(0..).collect();
    parameters.retain(|&(_, index)| is_restricted(index));
    if parameters.is_empty() || widen::may_observe_other_blocks(kernel) {
        return;
    }

    let (flow, code) = (ControlFlow::new(kernel), kernel.instructions());
    let is_source = |it: &Value<'c>| it.is(Opcode::LLVMCall) && !is_same_in_block(*it, 1);
    let divergence =
        Divergence::from_sources(&flow, code.iter().copied().filter(is_source).collect());
    let from_memory =
        dependents(code.iter().copied().filter(|it| it.is(Opcode::LLVMLoad)).collect());

    parameters.retain(|&(it, _)| has_own_element(it, &flow, &divergence, &from_memory));
    for &(_, index) in &parameters {
        let restrict = module.context().attribute("noalias", 0);
        kernel.add_attribute(AttributePlace::Parameter(index), restrict);
    }

    // LLVM puts no store off past a call that might not return, such as a barrier.
    if !parameters.is_empty() {
        for call in code.into_iter().filter(is_source) {
            let returns = module.context().attribute("willreturn", 0);
            call.add_attribute(AttributePlace::Function, returns);
        }
    }
}

fn has_own_element<'c>(
    parameter: Value<'c>,
    flow: &ControlFlow<'c>,
    divergence: &Divergence<'_, 'c>,
    from_memory: &FxHashSet<Value<'c>>,
) -> bool {
    let [element] = parameter.users()[..] else { return false };
    let is_fixed = element.is(Opcode::LLVMGetElementPtr)
        && flow.is_reducible()
        && flow.home(element).is_some_and(|home| flow.header(home).is_none());

    // Programs do race on purpose, to choose one thread for a block or for a key.
    let may_be_contested = !divergence.is_varying(element) || from_memory.contains(&element);

    let is_own_access = |access: Value<'c>| match access.opcode() {
        Some(Opcode::LLVMLoad) => true,
        Some(Opcode::LLVMStore) if access.operand(0) != element => {
            flow.home(access).is_some_and(|home| !divergence.is_divergent(home))
        }
        _ => false,
    };
    is_fixed && !may_be_contested && element.users().into_iter().all(is_own_access)
}
