//! Keeps LLVM from giving each array a pointer of its own in a loop that has a barrier.
//!
//! Such a pointer takes two registers and two additions, where one multiplication makes the address from the counter.
//! That pays in a tight loop, but not in one whose threads hold all they have while they wait.
//!
//! ```text
//! %i = phi [0, %before], [%next, %loop]    =>    %i = phi [0, %before], [opaque(%next), %loop]
//! ```

use warploom_analysis::{ControlFlow, NodeId};
use warploom_llvm::{Builder, Module, Opcode, Value};

use super::unroll::defined_functions;
use crate::support::space;

/// Comes after the last optimisation.
pub fn hide(module: &Module<'_>) {
    for function in defined_functions(module) {
        let flow = ControlFlow::new(function);
        for header in flow.headers().filter(|&header| waits_and_loads(&flow, header)) {
            for phi in flow.phis(header).filter(|phi| phi.ty().int_bits() == Some(32)) {
                hide_steps(module, phi);
            }
        }
    }
}

/// Whether a loop itself, and not one inside it, has a barrier and reads global memory.
fn waits_and_loads(flow: &ControlFlow<'_>, header: NodeId) -> bool {
    let own =
        || flow.instructions(flow.region(header).filter(|&id| flow.header(id) == Some(header)));
    let is_barrier = |callee: Value<'_>| callee.name().starts_with("llvm.nvvm.barrier.cta.sync");
    let is_global_load = |it: Value<'_>| {
        it.is(Opcode::LLVMLoad) && it.operand(0).ty().address_space() == Some(space::GLOBAL)
    };
    own().any(|it| it.called_function().is_some_and(is_barrier)) && own().any(is_global_load)
}

fn hide_steps<'c>(module: &Module<'c>, phi: Value<'c>) {
    let builder = Builder::new(module.context());
    let steps: Vec<_> = phi.users().into_iter().filter(|it| it.is(Opcode::LLVMAdd)).collect();
    for step in steps.into_iter().filter(|&step| phi.operands().any(|it| it == step)) {
        builder.position_before(step.next_instruction().expect("a block ends in a terminator"));
        let hidden = builder.freeze(step);
        for at in (0..phi.operand_count()).filter(|&at| phi.operand(at) == step) {
            phi.set_operand(at, hidden);
        }
    }
}
