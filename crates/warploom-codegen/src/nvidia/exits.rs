//! A value that leaves a loop by one of several exits is copied to where they meet. For a GPU, LLVM puts that copy before the
//! exit's test, so that it is made in every iteration. A block on the way out takes it instead, and a use that makes no code keeps that.
//!
//! ```c
//! for (...) { found = i; if (hit) goto done; ... }      =>      for (...) { if (hit) { found = i; goto done; } ... }
//! ```

use warploom_analysis::ControlFlow;
use warploom_llvm::{Block, Builder, Module, Opcode, Value};

use super::unroll::defined_functions;

/// Comes after the last optimisation.
pub fn split(module: &Module<'_>) {
    for function in defined_functions(module) {
        let flow = ControlFlow::new(function);
        let mut edges: Vec<_> = flow
            .headers()
            .filter(|&header| flow.exits(header).count() > 1)
            .flat_map(|header| flow.exits(header))
            .collect();
        edges.sort_unstable();
        edges.dedup();
        for (from, to) in edges {
            let is_shared = flow.predecessors(to).len() > 1 && !flow.is_header(to);
            if is_shared && flow.terminator(from).is(Opcode::LLVMBr) {
                split_edge(module, flow.block(from), flow.block(to));
            }
        }
    }
}

fn split_edge<'c>(module: &Module<'c>, from: Block<'c>, to: Block<'c>) {
    let carried = |phi: Value<'c>| Some(phi.incoming().into_iter().find(|edge| edge.1 == from)?.0);
    let Some(value) = to.phis().filter_map(carried).find(|it| it.is_instruction()) else { return };

    let builder = Builder::new(module.context());
    let between = from.function().append_block("");
    between.move_after(from);
    from.redirect(to, between);
    builder.position_at_end(between);
    builder.call(module.intrinsic("llvm.fake.use", &[]), &[value]);
    builder.jump(to);

    for phi in to.phis() {
        builder.reroute(phi, from, (carried(phi).expect("the exit leads here"), between));
    }
}
