//! Two versions of a loop, with a test before them.
//!
//! ```c
//! while (...) body;    =>    if (test) while (...) body; else while (...) body;
//! ```

use warploom_analysis::{ControlFlow, NodeId};
use warploom_llvm::{Builder, Context, Copies, Opcode, Value};

use crate::Result;
use crate::pipeline::Job;
use crate::support::internal;

/// Gives each loop one way in, and phis for the values that leave it.
pub(super) fn prepare<'c>(job: &Job<'_, 'c>, function: Value<'c>) -> Result<()> {
    function.run_function_passes("loop-simplify,lcssa", job.machine).map_err(internal)
}

/// The jump into a prepared loop.
pub(super) fn way_in<'c>(flow: &ControlFlow<'c>, header: NodeId) -> Option<Value<'c>> {
    let mut outside = flow.predecessors(header).iter().filter(|&&from| from < header);
    let (Some(&from), None) = (outside.next(), outside.next()) else { return None };
    (flow.is_reducible() && flow.successors(from).len() == 1).then(|| flow.terminator(from))
}

/// Copies a loop that has a [`way_in`]. The original runs if `test` gives true, and otherwise the copy.
pub(super) fn split<'c>(
    context: &'c Context,
    flow: &ControlFlow<'c>,
    header: NodeId,
    test: impl FnOnce(&Builder<'c>) -> Value<'c>,
) -> Copies<'c> {
    let blocks: Vec<_> = flow.region(header).map(|id| flow.block(id)).collect();
    let copies = Copies::of(context, &blocks);

    let jump = way_in(flow, header).expect("the loop has one way in");
    for phi in flow.phis(header) {
        for (value, from) in phi.incoming().into_iter().filter(|edge| !blocks.contains(&edge.1)) {
            copies.value(phi).add_incoming(value, from);
        }
    }

    let mut exits: Vec<_> = flow.exits(header).map(|(_, to)| to).collect();
    exits.sort_unstable();
    exits.dedup();
    for phi in exits.into_iter().flat_map(|exit| flow.phis(exit)) {
        for (value, from) in phi.incoming().into_iter().filter(|edge| blocks.contains(&edge.1)) {
            phi.add_incoming(copies.value(value), copies.block(from));
        }
    }

    // The loop itself might never have branched on the test's values, so they may be unset.
    let builder = Builder::new(context);
    builder.position_before(jump);
    builder.branch(builder.freeze(test(&builder)), blocks[0], copies.block(blocks[0]));
    jump.erase();
    copies
}

/// Inline PTX may have labels, which must not be repeated.
pub(super) fn may_be_copied(instruction: Value<'_>) -> bool {
    !instruction.is(Opcode::LLVMCall) || instruction.called_function().is_some()
}
