//! LLVM's code generator moves an operation down to the branch that needs its result, however far off that is. All its operands
//! then take registers on the way, and a chain of choices keeps every one of its tests. So an operation may only move into the
//! next branch. A use that makes no code holds the others where they are.
//!
//! ```c
//! m = a < b ? a : b;              m = a < b ? a : b; use(m);
//! if (p) { ... }           =>     if (p) { ... }
//! if (q) out[i] = m;              if (q) out[i] = m;
//! ```

use warploom_analysis::{ControlFlow, EXIT, NodeId};
use warploom_llvm::{Builder, Module, Opcode, Value};

use super::unroll::defined_functions;

/// Comes after the last optimisation.
pub fn pin(module: &Module<'_>) {
    let builder = Builder::new(module.context());
    for function in defined_functions(module) {
        let flow = ControlFlow::new(function);
        for id in flow.ids() {
            let pinned: Vec<_> =
                flow.instructions([id]).filter(|&it| would_go_far(&flow, id, it)).collect();
            builder.position_before(flow.terminator(id));
            for value in pinned {
                builder.call(module.intrinsic("llvm.fake.use", &[]), &[value]);
            }
        }
    }
}

fn would_go_far<'c>(flow: &ControlFlow<'c>, home: NodeId, value: Value<'c>) -> bool {
    // What leaves a loop is done less often.
    let join = flow.post_dominator(home);
    if join == EXIT
        || join < home
        || flow.header(home).is_some_and(|it| !flow.region(it).contains(&join))
    {
        return false;
    }
    let is_beyond = |user: Value<'c>| flow.home(user).is_some_and(|id| id > join);
    value.is_used() && holds_more_than_it_frees(value) && value.users().into_iter().all(is_beyond)
}

/// Addresses and comparisons are copied to their users anyway.
fn holds_more_than_it_frees(value: Value<'_>) -> bool {
    use Opcode::*;
    let is_number = value.ty().int_bits().is_some_and(|bits| (8..=64).contains(&bits))
        || value.ty().float_bits().is_some();
    is_number
        && !matches!(value.opcode(), Some(LLVMPHI | LLVMAtomicRMW))
        && value.operands().filter(|it| it.is_instruction()).count() > 1
}
