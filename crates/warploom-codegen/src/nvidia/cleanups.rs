//! Where a scope has variables, clang sends every `break`, `continue` and `return` through its end, with a number that says where
//! to go next. LLVM sees through that only for CPUs. For a GPU it turns the scope's work into choices between old values and new.
//!
//! ```c
//! if (far) { to = 1; } else { count++; to = 0; }      =>      if (far) break;
//! if (to == 1) break;                                         count++;
//! ```

use rustc_hash::FxHashMap;
use warploom_analysis::{ControlFlow, NodeId};
use warploom_llvm::{Block, Builder, Copies, Opcode, Value};

use super::unroll::defined_functions;
use crate::Result;
use crate::pipeline::Job;
use crate::support::internal;

/// How many scopes a jump is followed out of.
const DEEPEST_SCOPE: usize = 4;

/// Comes before optimisation.
pub fn bypass(job: &Job<'_, '_>) -> Result<()> {
    let builder = Builder::new(job.module.context());
    for function in defined_functions(job.module) {
        for _ in 0..DEEPEST_SCOPE {
            let flow = ControlFlow::new(function);
            let found: Vec<_> = flow.ids().filter_map(|id| ScopeEnd::at(&flow, id)).collect();
            if found.is_empty() {
                break;
            }

            found.iter().for_each(|end| end.move_phis_to_memory(&builder));
            found.iter().for_each(|end| end.bypass(&builder));
            function.run_function_passes("mem2reg,instsimplify", job.machine).map_err(internal)?;
        }
    }
    Ok(())
}

/// A block that only ends the lives of variables, and then goes where a phi says.
struct ScopeEnd<'c> {
    block: Block<'c>,
    /// Those of its predecessors whose goal is known, each with that goal.
    jumps: Vec<(Block<'c>, Block<'c>)>,
}

impl<'c> ScopeEnd<'c> {
    fn at(flow: &ControlFlow<'c>, id: NodeId) -> Option<ScopeEnd<'c>> {
        let (block, switch) = (flow.block(id), flow.terminator(id));
        let only_ends = |it: Value<'c>| {
            let ends_life = |callee: Value<'c>| callee.name().starts_with("llvm.lifetime.end");
            it == switch || it.is(Opcode::LLVMPHI) || it.called_function().is_some_and(ends_life)
        };
        // A way past a loop's header would be a second way into the loop.
        if !switch.is(Opcode::LLVMSwitch)
            || flow.is_header(id)
            || !flow.instructions([id]).all(only_ends)
        {
            return None;
        }

        let number = flow.phis(id).find(|&phi| phi == switch.operand(0))?;
        let cases: FxHashMap<_, _> = switch.switch_cases().into_iter().collect();
        let default = block.successors()[0];
        let jump = |(value, from): (Value<'c>, Block<'c>)| {
            let goal =
                value.as_unsigned().map(|_| cases.get(&value).copied().unwrap_or(default))?;
            // A back edge carries its loop's pragmas, and a switch before this one may get copies of its own.
            let suits = flow.id(goal)? > id && flow.terminator(flow.id(from)?).is(Opcode::LLVMBr);
            suits.then_some((from, goal))
        };
        let jumps: Vec<_> = number.incoming().into_iter().filter_map(jump).collect();
        (!jumps.is_empty()).then_some(ScopeEnd { block, jumps })
    }

    /// Each use then has a load of its own, which `mem2reg` replaces whatever ways lead to it.
    fn move_phis_to_memory(&self, builder: &Builder<'c>) {
        let entry = self.block.function().blocks()[0].instructions()[0];
        let end = |block: Block<'c>| block.terminator().expect("it has a successor");
        for phi in self.block.phis() {
            builder.position_before(entry);
            let slot = builder.alloca(phi.ty());
            for (value, from) in phi.incoming() {
                builder.position_before(end(from));
                builder.store(value, slot);
            }

            for user in phi.users() {
                for at in (0..user.operand_count()).filter(|&at| user.operand(at) == phi) {
                    let place = if user.is(Opcode::LLVMPHI) {
                        end(user.incoming()[at as usize].1)
                    } else {
                        user
                    };
                    builder.position_before(place);
                    user.set_operand(at, builder.load(phi.ty(), slot));
                }
            }
            phi.erase();
        }
    }

    /// Gives each jump its own copy of the block.
    fn bypass(&self, builder: &Builder<'c>) {
        for &(from, goal) in &self.jumps {
            let copies = Copies::of(builder.context(), &[self.block]);
            let own = copies.block(self.block);
            own.move_after(from);
            own.terminator().expect("it is a copy").erase();
            builder.position_at_end(own);
            builder.jump(goal);
            from.redirect(self.block, own);
            copies.add_edge_like(goal, self.block, own);
        }
    }
}
