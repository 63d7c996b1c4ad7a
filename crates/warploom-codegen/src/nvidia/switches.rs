//! Small switches, which LLVM would make into jumps through a table, or leave as branches that part a warp.
//!
//! One that only chooses among cheap values becomes selects. Any other becomes comparisons.
//!
//! ```c
//! switch (y) { case 0: a++; break; case 1: b++; }    =>    a = y == 0 ? a + 1 : a; b = y == 1 ? b + 1 : b;
//! ```

use warploom_analysis::ControlFlow;
use warploom_llvm::{AttributePlace, Block, Builder, IntPredicate, Module, Opcode, Value};

use crate::Result;
use crate::pipeline::Job;

/// With more cases, a table is quicker than comparisons.
const MOST_COMPARED_CASES: usize = 16;
/// What every thread may have to compute in vain, with the selects.
const MOST_INSTRUCTIONS: usize = 20;

/// The module must be optimised.
pub fn run(job: &Job<'_, '_>) -> Result<()> {
    for function in job.module.functions() {
        let ends = function.blocks().into_iter().filter_map(Block::terminator);
        let switches: Vec<_> = ends.filter(|end| end.is(Opcode::LLVMSwitch)).collect();
        if switches.is_empty() {
            continue;
        }

        if switches.iter().all(|switch| switch.switch_cases().len() <= MOST_COMPARED_CASES) {
            let no_tables = job.module.context().string_attribute("no-jump-tables", "true");
            function.add_attribute(AttributePlace::Function, no_tables);
        }

        let flow = ControlFlow::new(function);
        let choices: Vec<_> = switches.into_iter().filter_map(|it| Choice::of(&flow, it)).collect();
        choices.iter().for_each(|choice| choice.flatten(job.module));
        if !choices.is_empty() {
            super::tidy(job, function)?;
        }
    }
    Ok(())
}

/// A switch whose arms only compute, and then meet.
struct Choice<'c> {
    switch: Value<'c>,
    start: Block<'c>,
    /// Without the join, which a case may go to at once.
    arms: Vec<Block<'c>>,
    join: Block<'c>,
}

impl<'c> Choice<'c> {
    fn of(flow: &ControlFlow<'c>, switch: Value<'c>) -> Option<Choice<'c>> {
        let start = switch.block()?;
        let mut arms = Vec::new();
        for target in start.successors() {
            let is_own =
                flow.predecessors(flow.id(target)?).iter().all(|&from| flow.block(from) == start);
            if is_own && is_cheap_arm(target) && !arms.contains(&target) {
                arms.push(target);
            }
        }

        let join = arms.first()?.successors()[0];
        let meets =
            |to: &Block<'c>| *to == join || (arms.contains(to) && to.successors() == [join]);
        let selects = join.phis().count() * switch.switch_cases().len();
        let computed: usize = arms.iter().map(|arm| arm.instructions().len() - 1).sum();
        let suits = start.successors().iter().all(meets) && !arms.contains(&join);
        (suits && computed + selects <= MOST_INSTRUCTIONS).then_some(Choice {
            switch,
            start,
            arms,
            join,
        })
    }

    /// Every path through the switch then brings the same values to the join, so that the switch does nothing.
    fn flatten(&self, module: &Module<'c>) {
        let builder = Builder::new(module.context());
        builder.position_before(self.switch);
        for arm in &self.arms {
            let mut body = arm.instructions();
            body.pop();
            body.into_iter().for_each(|it| it.replace_with(builder.insert(it.clone_instruction())));
        }

        let source = |target| if target == self.join { self.start } else { target };
        for phi in self.join.phis() {
            let edges = phi.incoming();
            let value = |target| {
                edges.iter().find(|edge| edge.1 == source(target)).map_or(phi, |edge| edge.0)
            };
            let mut chosen = value(self.start.successors()[0]);
            for (case, target) in self.switch.switch_cases() {
                let matches = builder.icmp(IntPredicate::LLVMIntEQ, self.switch.operand(0), case);
                chosen = builder.select(matches, value(target), chosen);
            }

            for ((_, from), index) in edges.iter().zip(0..) {
                if *from == self.start || self.arms.contains(from) {
                    phi.set_operand(index, chosen);
                }
            }
        }
    }
}

fn is_cheap_arm(block: Block<'_>) -> bool {
    let mut body = block.instructions();
    body.pop();
    let is_cheap = |it: Value<'_>| {
        super::batch::cannot_trap(it) || it.is(Opcode::LLVMFAdd) || it.is(Opcode::LLVMFMul)
    };
    block.successors().len() == 1 && body.into_iter().all(is_cheap)
}
