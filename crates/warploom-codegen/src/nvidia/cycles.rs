//! `ptxas` 13.0 gives wrong code for a loop with two ways in: it keeps values in registers of the whole warp that its threads
//! do not share. Such loops come from `goto`, and from LLVM where a loop starts with a test that was just made. Each gets one way in.
//!
//! ```c
//! if (c) goto b;                          skip = c;
//! a: f();                        =>       top: if (!skip) f();
//! b: g(); if (more) goto a;               g(); skip = false; if (more) goto top;
//! ```

use warploom_analysis::{ControlFlow, NodeId};
use warploom_llvm::{AttributePlace, Builder, Opcode};

use super::unroll::defined_functions;
use crate::Result;
use crate::pipeline::Job;
use crate::support::internal;

/// In LLVM 22, `fix-irreducible` gets the phis of nested loops wrong. So it is given none.
const MAKE_REDUCIBLE: &str = "lower-switch,reg2mem,fix-irreducible,mem2reg";

/// LLVM's code generator copies a block of so few instructions into its predecessors.
const SHORT_BLOCK: usize = 4;

/// Comes after the last optimisation.
pub fn make_reducible(job: &Job<'_, '_>) -> Result<()> {
    let context = job.module.context();
    let builder = Builder::new(context);
    for function in defined_functions(job.module) {
        let mut flow = ControlFlow::new(function);
        if !flow.is_reducible() {
            function.run_function_passes(MAKE_REDUCIBLE, job.machine).map_err(internal)?;
            flow = ControlFlow::new(function);
        }

        // It copies no block that has a convergent call.
        for header in flow.headers().filter(|&header| only_forks(&flow, header)) {
            builder.position_before(flow.terminator(header));
            let mark = builder.empty_assembly();
            mark.add_attribute(AttributePlace::Function, context.attribute("convergent", 0));
        }
    }
    Ok(())
}

/// Whether a header does little but choose between ways through its loop. A copy before the loop would make each a way in.
fn only_forks(flow: &ControlFlow<'_>, header: NodeId) -> bool {
    let inside = flow.successors(header).iter().filter(|&to| flow.region(header).contains(to));
    let work = flow.instructions([header]).filter(|it| !it.is(Opcode::LLVMPHI));
    inside.count() > 1 && work.count() <= SHORT_BLOCK
}
