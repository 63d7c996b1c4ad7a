//! Writes the widened form of a kernel.
//!
//! Instances run in step while they agree at each branch. Where they do not, or where the branch follows
//! data, each runs alone up to the join. Every value has a stack slot for each instance, and the optimiser rebuilds SSA form.

use std::ops::Range;

use rustc_hash::FxHashMap;
use warploom_abi::nvidia::Widened;
use warploom_llvm::{Block, Builder, IntPredicate, Module, Opcode, Value};

use super::plan::{Plan, Region, Role, is_convergent, role};
use crate::support::space;

pub fn emit<'c>(module: &Module<'c>, kernel: Value<'c>, plan: &Plan<'c>) -> Value<'c> {
    let context = module.context();
    let builder = Builder::new(context);
    for &variable in &plan.shared {
        // Out of constant expressions, so that each use is an operand that an instance can replace.
        variable.replace_in_code(&builder, |builder| {
            (builder.block()?.function() == kernel).then(|| builder.freeze(variable))
        });
    }
    let types = [kernel.value_type().parameters(), vec![context.i32()]].concat();
    let function =
        module.add_function(&(kernel.name() + super::SUFFIX), context.void().function(&types));
    function.set_kernel(true);
    function.copy_attributes_from(kernel, types.len() as u32 - 1);
    builder.position_at_end(function.append_block(""));

    let instances = plan.factor as usize;
    let results =
        kernel.instructions().into_iter().filter(|instruction| !instruction.ty().is_void());
    let slots = results
        .map(|value| (value, (0..instances).map(|_| builder.alloca(value.ty())).collect()))
        .collect();
    let mut fixed: FxHashMap<_, _> = kernel
        .parameters()
        .into_iter()
        .zip(function.parameters())
        .map(|(old, new)| (old, vec![new; instances]))
        .collect();
    fixed.extend(plan.shared.iter().map(|&variable| {
        let own = |instance| own_shared(module, &builder, variable, instance, plan.factor);
        (variable, (0..plan.factor).map(own).collect())
    }));

    // The first blocks each do `factor` of the grid's, and the rest do one.
    let grid_size = function.parameters()[types.len() - 1];
    let factor = context.const_i32(plan.factor as i32);
    let own_index = builder.call(module.intrinsic("llvm.nvvm.read.ptx.sreg.ctaid.x", &[]), &[]);
    let full_blocks = builder.udiv(grid_size, factor);
    let is_full = builder.icmp(IntPredicate::LLVMIntULT, own_index, full_blocks);
    let (first_of_full, only) = (
        builder.mul(own_index, factor),
        builder.add(builder.mul(full_blocks, factor), builder.sub(own_index, full_blocks)),
    );
    let (full, single) = (function.append_block(""), function.append_block(""));
    builder.branch(is_full, full, single);

    let mut emitter =
        Emitter { builder, function, plan, slots, fixed, grid_size, first_block: first_of_full };
    for (start, blocks, instances, first_block) in [
        (full, &plan.together, 0..instances, first_of_full),
        (single, &kernel.blocks(), 0..1, only),
    ] {
        emitter.first_block = first_block;
        let copy = emitter.start_copy(blocks, instances, None);
        emitter.builder.position_at_end(start);
        emitter.builder.jump(copy.blocks[&kernel.blocks()[0]]);
        emitter.fill(&copy, blocks);
    }
    function
}

/// An instance's copy of a shared variable, or its part of the dynamic shared memory.
fn own_shared<'c>(
    module: &Module<'c>,
    builder: &Builder<'c>,
    variable: Value<'c>,
    instance: u32,
    factor: u32,
) -> Value<'c> {
    if variable.is_declaration() {
        let number = |value: u32| module.context().const_i32(value as i32);
        let bytes = module.intrinsic("llvm.nvvm.read.ptx.sreg.dynamic_smem_size", &[]);
        // In whole units, so that LLVM sees the alignment.
        let units =
            builder.udiv(builder.call(bytes, &[]), number(factor * Widened::SHARED_ALIGNMENT));
        let offset = builder.mul(units, number(instance * Widened::SHARED_ALIGNMENT));
        return builder.offset(variable, offset);
    }

    let copy = module.add_variable(
        &format!("{}_instance", variable.name()),
        variable.value_type(),
        space::SHARED,
    );
    copy.set_initializer(variable.value_type().undef());
    copy.set_alignment(variable.alignment());
    copy.make_internal();
    copy
}

struct Emitter<'a, 'c> {
    builder: Builder<'c>,
    function: Value<'c>,
    plan: &'a Plan<'c>,
    slots: FxHashMap<Value<'c>, Vec<Value<'c>>>,
    /// What stands for each parameter and shared variable in each instance.
    fixed: FxHashMap<Value<'c>, Vec<Value<'c>>>,
    grid_size: Value<'c>,
    /// The `blockIdx.x` of instance 0.
    first_block: Value<'c>,
}

/// A copy of some of the kernel's blocks, for some instances.
struct Copy<'c> {
    blocks: FxHashMap<Block<'c>, Block<'c>>,
    instances: Range<usize>,
    /// Where to go on leaving these blocks, or instead of returning.
    exit: Option<Block<'c>>,
}

impl<'c> Emitter<'_, 'c> {
    fn start_copy(
        &self,
        blocks: &[Block<'c>],
        instances: Range<usize>,
        exit: Option<Block<'c>>,
    ) -> Copy<'c> {
        Copy {
            blocks: blocks.iter().map(|&block| (block, self.function.append_block(""))).collect(),
            instances,
            exit,
        }
    }

    fn fill(&self, copy: &Copy<'c>, blocks: &[Block<'c>]) {
        for block in blocks {
            self.builder.position_at_end(copy.blocks[block]);
            let mut body = block.instructions();
            body.pop();
            body.retain(|instruction| !instruction.is(Opcode::LLVMPHI));
            let needs_all = |&it: &Value<'c>| it.is(Opcode::LLVMLoad) || is_convergent(it);
            let (in_step, rest) =
                body.split_at(body.iter().rposition(needs_all).map_or(0, |last| last + 1));

            for &instruction in in_step {
                let count =
                    if role(instruction) == Some(Role::Barrier) { 1 } else { copy.instances.len() };
                copy.instances
                    .clone()
                    .take(count)
                    .for_each(|instance| self.instruction(instruction, instance));
            }
            // With no load left to overlap, an instance's stores stay side by side, so that the cache can merge them.
            for instance in copy.instances.clone() {
                rest.iter().for_each(|&instruction| self.instruction(instruction, instance));
            }

            match self.plan.divergent_branches.get(block) {
                Some(region) if copy.instances.len() > 1 => self.diverge(copy, *block, region),
                _ => self.leave(copy, *block),
            }
        }
    }

    fn value(&self, value: Value<'c>, instance: usize) -> Value<'c> {
        match self.slots.get(&value) {
            Some(slots) => self.builder.load(value.ty(), slots[instance]),
            None => self.fixed.get(&value).map_or(value, |instances| instances[instance]),
        }
    }

    fn instruction(&self, original: Value<'c>, instance: usize) {
        let result = match role(original) {
            Some(Role::Hint) => return,
            Some(Role::BlockIndex) => {
                self.builder.add(self.first_block, original.ty().const_int(instance as i64))
            }
            Some(Role::GridSize) => self.grid_size,
            _ => {
                let copy = original.clone_instruction();
                original.operands().zip(0..).for_each(|(operand, index)| {
                    copy.set_operand(index, self.value(operand, instance))
                });
                copy.set_debug_location(None);
                self.builder.insert(copy)
            }
        };
        if let Some(slots) = self.slots.get(&original) {
            self.builder.store(result, slots[instance]);
        }
    }

    /// Ends a block as the original does, with the copy's first instance choosing for all.
    fn leave(&self, copy: &Copy<'c>, block: Block<'c>) {
        let builder = &self.builder;
        let edges: Vec<_> =
            block.successors().into_iter().map(|to| (to, self.function.append_block(""))).collect();
        let Some(original) = block.terminator().filter(|_| !edges.is_empty()) else {
            self.go_to(copy.exit);
            return;
        };

        // A branch's condition and a switch's value are the first operand.
        let terminator = original.clone_instruction();
        if edges.len() > 1 || original.is(Opcode::LLVMSwitch) {
            terminator.set_operand(0, self.value(original.operand(0), copy.instances.start));
        }
        edges.iter().zip(0..).for_each(|((_, edge), index)| terminator.set_successor(index, *edge));
        terminator.set_debug_location(None);
        builder.insert(terminator);

        for (to, edge) in edges {
            builder.position_at_end(edge);
            self.set_phis(block, to, copy.instances.clone());
            self.go_to(copy.blocks.get(&to).copied().or(copy.exit));
        }
    }

    fn go_to(&self, block: Option<Block<'c>>) -> Value<'c> {
        block.map_or_else(|| self.builder.ret(None), |block| self.builder.jump(block))
    }

    fn set_phis(&self, from: Block<'c>, to: Block<'c>, instances: Range<usize>) {
        let incoming = to.phis().filter_map(|phi| {
            Some((phi, phi.incoming().into_iter().find(|edge| edge.1 == from)?.0))
        });
        // All are read before any is written, since one may feed another.
        let moves: Vec<_> = incoming
            .flat_map(|(phi, value)| {
                // LLVM merges phis that have the same inputs, but not those that each feed themselves.
                let common = self.plan.common_phis.contains(&phi).then_some(instances.start);
                instances.clone().map(move |instance| {
                    (self.value(value, common.unwrap_or(instance)), self.slots[&phi][instance])
                })
            })
            .collect();
        for (value, slot) in moves {
            self.builder.store(value, slot);
        }
    }

    fn agree(&self, copy: &Copy<'c>, condition: Value<'c>) -> Value<'c> {
        let builder = &self.builder;
        let choices: Vec<_> =
            copy.instances.clone().map(|instance| self.value(condition, instance)).collect();
        let same =
            choices.iter().map(|&choice| builder.icmp(IntPredicate::LLVMIntEQ, choice, choices[0]));
        same.fold(builder.context().const_bool(true), |all, same| builder.and(all, same))
    }

    /// Ends a block whose branch the instances may take differently.
    fn diverge(&self, copy: &Copy<'c>, block: Block<'c>, region: &Region<'c>) {
        let builder = &self.builder;
        let mut alone = self.function.append_block("");
        match block.terminator().and_then(Value::branch_condition) {
            Some(condition) if !region.follows_data => {
                let together = self.function.append_block("");
                builder.branch(self.agree(copy, condition), together, alone);
                builder.position_at_end(together);
                self.leave(copy, block);
            }
            _ => drop(builder.jump(alone)),
        }

        for instance in copy.instances.clone() {
            let next = self.function.append_block("");
            let own = self.start_copy(&region.blocks, instance..instance + 1, Some(next));
            builder.position_at_end(alone);
            self.leave(&own, block);
            self.fill(&own, &region.blocks);
            alone = next;
        }
        builder.position_at_end(alone);
        self.go_to(region.join.map(|join| copy.blocks[&join]));
    }
}
