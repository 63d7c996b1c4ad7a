//! Load batching: a grid-stride loop issues the loads of several iterations before it waits for any.
//!
//! Such a loop has one load for each array in flight, since the next iteration might read what this
//! one stores. Where the addresses do not depend on memory, a thread can just compare them. It
//! takes several iterations at once when they do not overlap, and a single one otherwise.
//!
//! ```c
//! for (; i < n; i += s)          while (i < n)
//!     y[i] = 2 * x[i];     =>        if (i + 2 * s < n && &y[i] != &x[i + s]) {
//!                                        a = x[i]; b = x[i + s];
//!                                        y[i] = 2 * a; y[i + s] = 2 * b; i += 2 * s;
//!                                    } else { y[i] = 2 * x[i]; i += s; }
//! ```

use rustc_hash::{FxHashMap, FxHashSet};
use warploom_diagnostics::Diagnostic;
use warploom_llvm::{AttributePlace, Block, Builder, IntPredicate, Module, Opcode, Value};

use crate::Result;
use crate::pipeline::{Entry, Job};
use crate::support::{space, user_location};
use crate::unit::leave_room_for_largest_blocks;

/// Eight were measured to gain nothing more.
const ITERATIONS: usize = 4;
/// Longer loops have enough to do while they wait.
const MOST_INSTRUCTIONS: usize = 64;
/// Longer kernels may have no registers to spare.
const LONGEST_KERNEL: usize = 200;
/// More would take too many registers, and too many comparisons.
const MOST_LOADS: usize = 4;
const MOST_STORES: usize = 2;

/// The module must be optimised.
pub fn run(job: &Job<'_, '_>) -> Result<()> {
    for Entry { function, .. } in job.kernels() {
        if function.instructions().len() > LONGEST_KERNEL {
            continue;
        }
        let loops: Vec<_> = function.blocks().into_iter().filter_map(Loop::at).collect();
        if loops.is_empty() {
            continue;
        }

        for each in &loops {
            let remark = "on NVIDIA GPUs, this loop loads for several iterations at once";
            job.remark(Diagnostic::remark(remark).at_known(user_location(each.loads[0])));
            each.batch(job.module);
        }
        leave_room_for_largest_blocks(job.module, function);
        super::tidy(job, function)?;
    }
    Ok(())
}

/// A loop of one block.
struct Loop<'c> {
    block: Block<'c>,
    phis: Vec<Value<'c>>,
    /// Without phis and branch.
    body: Vec<Value<'c>>,
    condition: Value<'c>,
    /// The values that the addresses and the condition are made from, in this iteration or a later one.
    control: FxHashSet<Value<'c>>,
    loads: Vec<Value<'c>>,
    stores: Vec<Value<'c>>,
}

/// What each value of the loop is in one iteration.
type Iteration<'c> = FxHashMap<Value<'c>, Value<'c>>;

impl<'c> Loop<'c> {
    fn at(block: Block<'c>) -> Option<Loop<'c>> {
        let mut instructions = block.instructions();
        let condition = instructions.pop()?.branch_condition()?;
        let repeats = block.successors().iter().filter(|&&next| next == block).count() == 1;
        if !repeats
            || instructions.len() > MOST_INSTRUCTIONS
            || !instructions.iter().all(|&each| is_plain(each))
        {
            return None;
        }
        let (phis, body): (Vec<_>, Vec<_>) =
            instructions.into_iter().partition(|each| each.is(Opcode::LLVMPHI));
        let of_kind =
            |opcode| body.iter().copied().filter(|each| each.is(opcode)).collect::<Vec<_>>();
        let (loads, stores) = (of_kind(Opcode::LLVMLoad), of_kind(Opcode::LLVMStore));
        let mut found =
            Loop { block, phis, body, condition, control: FxHashSet::default(), loads, stores };

        let mut pending: Vec<_> = found
            .loads
            .iter()
            .chain(&found.stores)
            .filter_map(|access| access.accessed_address())
            .chain([condition])
            .collect();
        while let Some(value) = pending.pop() {
            if value.block() == Some(block) && found.control.insert(value) {
                match value.opcode()? {
                    Opcode::LLVMPHI => pending.push(found.next_of(value)?),
                    _ if cannot_trap(value) => pending.extend(value.operands()),
                    _ => return None,
                }
            }
        }
        // LLVM and ptxas unroll a loop with a constant step themselves.
        let strides = found
            .phis
            .iter()
            .any(|&phi| found.control.contains(&phi) && found.has_variable_step(phi));
        let is_small =
            (1..=MOST_LOADS).contains(&found.loads.len()) && found.stores.len() <= MOST_STORES;
        (strides && is_small).then_some(found)
    }

    /// What a phi is in the next iteration.
    fn next_of(&self, phi: Value<'c>) -> Option<Value<'c>> {
        Some(phi.incoming().into_iter().find(|edge| edge.1 == self.block)?.0)
    }

    fn has_variable_step(&self, phi: Value<'c>) -> bool {
        let is_step =
            |operand: Value<'c>| !operand.is_constant() && operand.block() != Some(self.block);
        self.next_of(phi).is_some_and(|next| {
            next.operands().any(|operand| operand == phi) && next.operands().any(is_step)
        })
    }

    /// Puts the batched iterations on the loop's back edge, so that the first iteration and the last ones
    /// are the original's, and nothing after the loop changes.
    fn batch(&self, module: &Module<'c>) {
        let context = module.context();
        let builder = Builder::new(context);
        let [head, apart, batched, single] =
            [(); 4].map(|()| self.block.function().append_block(""));
        builder.position_at_end(head);
        let carried: Vec<_> = self.phis.iter().map(|phi| builder.phi(phi.ty())).collect();
        let mut iterations: Vec<Iteration<'c>> =
            vec![self.phis.iter().copied().zip(carried.iter().copied()).collect()];

        // The batch is taken only if the loop goes on after its last iteration too.
        let continues_on_true = self.block.successors()[0] == self.block;
        let mut goes_on = context.const_bool(true);
        for iteration in 0..ITERATIONS {
            self.body
                .iter()
                .filter(|each| self.control.contains(each))
                .for_each(|&each| copy(&builder, each, &mut iterations[iteration]));
            let condition = in_iteration(self.condition, &iterations[iteration]);
            // An iteration past the end may be poison, which `select` keeps out of the result.
            goes_on = builder.select(
                goes_on,
                if continues_on_true { condition } else { builder.not(condition) },
                context.const_bool(false),
            );
            iterations
                .push(self.advance(&iterations[iteration], |phi| self.control.contains(&phi)));
        }
        builder.branch(goes_on, apart, single);

        builder.position_at_end(apart);
        builder.branch(self.overlaps(module, &builder, &iterations[..ITERATIONS]), single, batched);

        builder.position_at_end(batched);
        for iteration in &mut iterations[..ITERATIONS] {
            self.loads.iter().for_each(|&load| copy(&builder, load, iteration));
        }
        for iteration in 0..ITERATIONS {
            let rest = self
                .body
                .iter()
                .filter(|each| !self.control.contains(each) && !self.loads.contains(each));
            rest.for_each(|&each| copy(&builder, each, &mut iterations[iteration]));
            let next = self.advance(&iterations[iteration], |phi| !self.control.contains(&phi));
            iterations[iteration + 1].extend(next);
        }
        builder.jump(head);
        builder.position_at_end(single);
        builder.jump(self.block);

        for (&phi, &carried) in self.phis.iter().zip(&carried) {
            carried.add_incoming(self.next_of(phi).unwrap_or(phi), self.block);
            carried.add_incoming(iterations[ITERATIONS][&phi], batched);
        }
        for (&phi, &carried) in self.phis.iter().zip(&carried) {
            builder.reroute(phi, self.block, (carried, single));
        }
        if let Some(branch) = self.block.terminator() {
            branch.set_successor((!continues_on_true).into(), head);
        }
    }

    /// The chosen phis, as they are in the iteration after this one.
    fn advance(
        &self,
        iteration: &Iteration<'c>,
        chosen: impl Fn(Value<'c>) -> bool,
    ) -> Iteration<'c> {
        let phis = self.phis.iter().copied().filter(|&phi| chosen(phi));
        phis.filter_map(|phi| Some((phi, in_iteration(self.next_of(phi)?, iteration)))).collect()
    }

    /// Whether any load would pass a store to its own bytes.
    fn overlaps(
        &self,
        module: &Module<'c>,
        builder: &Builder<'c>,
        iterations: &[Iteration<'c>],
    ) -> Value<'c> {
        let context = module.context();
        let position = |access| self.body.iter().position(|&each| each == access);
        let start = |pointer, iteration| {
            builder.pointer_cast(
                builder.pointer_cast(in_iteration(pointer, iteration), context.ptr()),
                context.i64(),
            )
        };
        let mut any = context.const_bool(false);
        for (&store, &load) in
            self.stores.iter().flat_map(|store| self.loads.iter().map(move |load| (store, load)))
        {
            if are_distinct(store.operand(1), load.operand(0), self.block.function()) {
                continue;
            }
            let [stored, loaded] = [store.operand(0), load]
                .map(|value| module.layout().store_size_of(value.ty()) as i64);
            for (store_iteration, load_iteration) in (0..iterations.len())
                .flat_map(|first| (first..iterations.len()).map(move |later| (first, later)))
            {
                if (store_iteration, position(store)) < (load_iteration, position(load)) {
                    let distance = builder.sub(
                        start(load.operand(0), &iterations[load_iteration]),
                        start(store.operand(1), &iterations[store_iteration]),
                    );
                    let shifted = builder.add(distance, context.const_i64(loaded - 1));
                    any = builder.or(
                        any,
                        builder.icmp(
                            IntPredicate::LLVMIntULT,
                            shifted,
                            context.const_i64(stored + loaded - 1),
                        ),
                    );
                }
            }
        }
        any
    }
}

fn in_iteration<'c>(value: Value<'c>, iteration: &Iteration<'c>) -> Value<'c> {
    iteration.get(&value).copied().unwrap_or(value)
}

fn copy<'c>(builder: &Builder<'c>, original: Value<'c>, iteration: &mut Iteration<'c>) {
    let copy = original.clone_instruction();
    original
        .operands()
        .zip(0..)
        .for_each(|(operand, index)| copy.set_operand(index, in_iteration(operand, iteration)));
    iteration.insert(original, builder.insert(copy));
}

/// Arithmetic, or an ordinary access to memory that is not shared.
fn is_plain(instruction: Value<'_>) -> bool {
    if let Some(address) = instruction.accessed_address() {
        return !instruction.is_atomic()
            && !instruction.is_volatile()
            && address.base_pointer().ty().address_space() != Some(space::SHARED);
    }
    match instruction.callee() {
        Some(callee) => crate::nvidia::is_pure_intrinsic(callee),
        None => !instruction.is_atomic() && !instruction.is(Opcode::LLVMAlloca),
    }
}

pub(super) fn cannot_trap(instruction: Value<'_>) -> bool {
    use Opcode::*;
    matches!(
        instruction.opcode(),
        Some(
            LLVMAdd
                | LLVMSub
                | LLVMMul
                | LLVMShl
                | LLVMLShr
                | LLVMAShr
                | LLVMAnd
                | LLVMOr
                | LLVMXor
                | LLVMICmp
                | LLVMSelect
                | LLVMSExt
                | LLVMZExt
                | LLVMTrunc
                | LLVMGetElementPtr
                | LLVMAddrSpaceCast
                | LLVMFreeze
        )
    )
}

/// Whether two pointers come from different parameters, one of them `__restrict__`.
fn are_distinct<'c>(one: Value<'c>, other: Value<'c>, function: Value<'c>) -> bool {
    let index = |pointer: Value<'c>| {
        function.parameters().iter().position(|&parameter| parameter == pointer.base_pointer())
    };
    let is_restricted =
        |index: usize| function.has_attribute(AttributePlace::Parameter(index as u32), "noalias");
    index(one)
        .zip(index(other))
        .is_some_and(|(one, other)| one != other && (is_restricted(one) || is_restricted(other)))
}
