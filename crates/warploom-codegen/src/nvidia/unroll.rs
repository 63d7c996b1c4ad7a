//! How far loops are unrolled: only the innermost ones are.
//!
//! A GPU runs a thread's instructions in order, so only an unrolled loop has several iterations' loads in flight. But the
//! iterations that are left over wait for each load in turn, and a warp waits for its slowest thread. So a loop whose
//! count is not known is unrolled four times, where LLVM would choose eight; `ptxas` goes further when that pays.
//!
//! ```c
//! for (; i < n; i += s)         for (count = (n - i - 1) / s + 1; count >= 4; count -= 4, i += 4 * s)
//!     sum += x[i];        =>        { sum += x[i]; sum += x[i + s]; ... }    and then the rest, without a loop
//! ```
//!
//! If the step is not a constant, counting takes a division. A loop with too few iterations to repay that runs as it is written.

use rustc_hash::FxHashSet;
use warploom_analysis::{ControlFlow, NodeId};
use warploom_llvm::{AttributePlace, Context, IntPredicate, Module, Opcode, Value};

use super::divisions::magnitude;
use super::unswitch::{DEEPEST_TEST, is_same_in_block};
use super::versions;
use crate::Result;
use crate::pipeline::Job;

/// Marks a loop whose source says how to unroll it. After optimisation, LLVM's own hints look the same.
pub(super) const HAS_PRAGMA: &str = "warploom.pragma";
pub(super) const UNROLL_HINTS: &str = "llvm.loop.unroll.";
const CONVERGENT: &str = "convergent";

/// The most instructions that a loop may grow to.
const LONGEST_BODY: usize = 200;
const LONGEST_ROOMY_BODY: usize = 400;
const MOST_COPIES: usize = 64;
const MOST_COPIES_WITH_A_REST: usize = 4;
/// A block of a usual size takes too few steps through so many elements to repay counting them.
const SHORT_ROW: i64 = 512;

/// Comes before optimisation.
pub fn note_pragmas(module: &Module<'_>) {
    let context = module.context();
    for branch in module.functions().into_iter().flat_map(branches) {
        if branch.loop_hints(context).iter().any(|hint| hint.starts_with(UNROLL_HINTS)) {
            branch.add_loop_hint(context, HAS_PRAGMA, None);
        }
    }
}

/// The module must be optimised. Loops that get no count here are left to LLVM's judgement.
pub fn run(job: &Job<'_, '_>) -> Result<()> {
    let context = job.module.context();
    let mut exchanges = FxHashSet::default();
    for function in defined_functions(job.module) {
        let is_roomy = function.name().ends_with(super::roomy::SUFFIX);
        let mut flow = ControlFlow::new(function);
        let mut chosen = chosen_loops(context, &flow, is_roomy);
        if chosen.iter().any(|(found, _)| found.has_variable_step()) {
            versions::prepare(job, function)?;
            flow = ControlFlow::new(function);
            chosen = chosen_loops(context, &flow, is_roomy);
        }

        let stay_rolled = flow.headers().filter(|&header| overlaps_nothing(&flow, header));
        for latch in latches_without_pragma(context, &flow, stay_rolled) {
            latch.add_loop_hint(context, "llvm.loop.unroll.disable", None);
        }

        for (found, copies) in chosen {
            exchanges.extend(flow.instructions(flow.region(found.header)).filter(is_exchange));
            if found.has_variable_step() {
                found.set_short_runs_aside(job.module, &flow, copies);
            }
            found.latch.add_loop_hint(context, "llvm.loop.unroll.count", Some(copies as i32));
            // Without these, both loops would be marked as not to be unrolled again.
            found.latch.add_loop_hint(context, "llvm.loop.unroll.followup_unrolled", None);
            found.latch.add_loop_hint(context, "llvm.loop.unroll.followup_remainder", None);
        }
    }

    let callees = release(context, &exchanges);
    job.optimize("function(loop-unroll<O3>)")?;
    for callee in callees {
        callee.add_attribute(AttributePlace::Function, context.attribute(CONVERGENT, 0));
    }
    job.optimize(
        "function(simplifycfg,loop-unroll<O3;upperbound;no-partial;no-runtime;no-peeling>)",
    )
}

/// LLVM gives no loop with a shuffle or a vote a rest, lest some lanes come to it in the rest while others are in the loop.
/// Where all take the same number of steps, none can. So these calls lose their mark, and the functions that must get theirs back are returned.
fn release<'c>(context: &'c Context, calls: &FxHashSet<Value<'c>>) -> FxHashSet<Value<'c>> {
    let callees: FxHashSet<_> = calls.iter().filter_map(|call| call.called_function()).collect();
    for callee in &callees {
        callee.remove_attribute(AttributePlace::Function, CONVERGENT);
        for call in callee.calls() {
            if calls.contains(&call) {
                call.remove_attribute(AttributePlace::Function, CONVERGENT);
            } else {
                call.add_attribute(AttributePlace::Function, context.attribute(CONVERGENT, 0));
            }
        }
    }
    callees
}

/// Whether each copy of a loop's body would wait for the one before: for a loop inside it, or for the result of an atomic update.
fn overlaps_nothing(flow: &ControlFlow<'_>, header: NodeId) -> bool {
    let blocks = flow.region(header);
    blocks.clone().any(|id| flow.header(id) != Some(header))
        || flow.instructions(blocks).any(|it| it.is(Opcode::LLVMAtomicRMW) && it.is_used())
}

/// The loops to unroll, each with the number of its copies.
fn chosen_loops<'c>(
    context: &'c Context,
    flow: &ControlFlow<'c>,
    is_roomy: bool,
) -> Vec<(CountedLoop<'c>, usize)> {
    let choose = |header| {
        let found = CountedLoop::at(flow, header)?;
        let hints = found.latch.loop_hints(context);
        let is_settled = hints.iter().any(|it| it == HAS_PRAGMA || it.starts_with(UNROLL_HINTS));
        let copies = found.copies(is_roomy).filter(|_| !is_settled)?;
        Some((found, copies))
    };
    flow.headers().filter_map(choose).collect()
}

/// An innermost loop that ends when a counter passes a limit.
struct CountedLoop<'c> {
    header: NodeId,
    latch: Value<'c>,
    first: Value<'c>,
    limit: Value<'c>,
    step: Value<'c>,
    /// Of the instructions that each copy needs.
    length: usize,
    iterations: Option<u64>,
    /// It strides by the grid, which mostly covers its data, or by the block through a short row.
    mostly_runs_once: bool,
    has_loads: bool,
}

impl<'c> CountedLoop<'c> {
    fn at(flow: &ControlFlow<'c>, header: NodeId) -> Option<CountedLoop<'c>> {
        let blocks = flow.region(header);
        let [(last, _)] = flow.exits(header).collect::<Vec<_>>()[..] else { return None };
        if overlaps_nothing(flow, header) || !flow.latches(header).eq([last]) {
            return None;
        }

        let latch = flow.terminator(last);
        let test = latch.branch_condition().filter(|test| test.is(Opcode::LLVMICmp))?;
        let is_invariant = |value| flow.home(value).is_none_or(|home| !blocks.contains(&home));
        let limit = test.operands().find(|&operand| is_invariant(operand))?;
        let (counter, next, step) = flow.phis(header).find_map(|phi| {
            let next = Some(flow.incoming(phi, last)).filter(|next| next.is(Opcode::LLVMAdd))?;
            let step = next.operands().find(|&operand| is_invariant(operand))?;
            let is_tested = test.operands().any(|operand| operand == phi || operand == next);
            (is_tested && next.operands().any(|it| it == phi)).then_some((phi, next, step))
        })?;

        // Without the promise not to wrap, the iterations of such a loop cannot be counted.
        let has_variable_step = !step.is_constant();
        let body: Vec<_> = flow.instructions(blocks.clone()).collect();
        if has_variable_step && !next.has_no_signed_wrap() {
            return None;
        }

        let first = counter.operands().find(|&operand| operand != next)?;
        let is_uniform = flow.block(header).function().is_kernel()
            && counter.operand_count() == 2
            && [first, limit, step].into_iter().all(|it| is_same_in_block(it, DEEPEST_TEST));
        if !body.iter().all(|it| is_inline(it) || (is_uniform && is_exchange(it))) {
            return None;
        }

        let is_last_excluded = test.operands().any(|operand| operand == next);
        let is_overhead = |it: &Value<'c>| [next, test, latch].contains(it) || is_free(it);
        Some(CountedLoop {
            header,
            latch,
            first,
            limit,
            step,
            length: body.iter().filter(|it| !is_overhead(it)).count().max(1),
            iterations: iterations(first, limit, step, is_last_excluded),
            mostly_runs_once: holds(step, "nctaid", 4)
                || (holds(step, "ntid", 4) && limit.as_signed().is_some_and(|it| it <= SHORT_ROW)),
            has_loads: body.iter().any(|it| it.is(Opcode::LLVMLoad)),
        })
    }

    fn has_variable_step(&self) -> bool {
        !self.step.is_constant()
    }

    /// Adds a version that stays rolled, for fewer iterations than `copies`. Either is right for any number.
    fn set_short_runs_aside(&self, module: &Module<'c>, flow: &ControlFlow<'c>, copies: usize) {
        let mut body = flow.instructions(flow.region(self.header));
        if versions::way_in(flow, self.header).is_none() || !body.all(versions::may_be_copied) {
            return;
        }
        let short = versions::split(module.context(), flow, self.header, |builder| {
            let [distance, step] = [builder.sub(self.limit, self.first), self.step]
                .map(|it| magnitude(module, builder, it));
            let last = builder.mul(step, step.ty().const_int(copies as i64 - 1));
            builder.icmp(IntPredicate::LLVMIntUGT, distance, last)
        });
        short.value(self.latch).add_loop_hint(
            module.context(),
            "llvm.loop.unroll.runtime.disable",
            None,
        );
    }

    fn copies(&self, is_roomy: bool) -> Option<usize> {
        if self.mostly_runs_once && !is_roomy {
            return None;
        }

        let longest = if is_roomy { LONGEST_ROOMY_BODY } else { LONGEST_BODY };
        let fitting = 1 << (longest / self.length).min(MOST_COPIES).checked_ilog2()?;
        let copies = match self.iterations {
            // LLVM finds a divisor of any other count.
            Some(count) => {
                Some(fitting).filter(|&it| count > it as u64 && count.is_multiple_of(it as u64))?
            }
            None if self.has_variable_step() && !self.has_loads => return None,
            None => fitting.min(MOST_COPIES_WITH_A_REST),
        };
        (copies > 1).then_some(copies)
    }
}

/// Only the choice of a factor rests on this, so it may be out by one for a rare comparison.
fn iterations<'c>(
    first: Value<'c>,
    limit: Value<'c>,
    step: Value<'c>,
    is_last_excluded: bool,
) -> Option<u64> {
    let distance = limit.as_signed()?.abs_diff(first.as_signed()?);
    let step = step.as_signed()?.unsigned_abs().max(1);
    distance.div_ceil(step).checked_add((!is_last_excluded).into())
}

/// Whether a value is made from a special register.
fn holds(value: Value<'_>, register: &str, depth: u32) -> bool {
    if let Some(callee) = value.called_function() {
        return callee.name().starts_with(&format!("llvm.nvvm.read.ptx.sreg.{register}"));
    }
    depth > 0 && value.is_instruction() && value.operands().any(|it| holds(it, register, depth - 1))
}

fn is_exchange(instruction: &Value<'_>) -> bool {
    instruction.called_function().is_some_and(super::exchanges_among_lanes)
}

/// A real call, or an operation of a whole block, overlaps with nothing.
fn is_inline(instruction: &Value<'_>) -> bool {
    let is_plain =
        |callee| super::is_pure_intrinsic(callee) || callee.name().starts_with("llvm.nvvm.tex");
    instruction.called_function().is_none_or(is_plain)
}

fn is_free(instruction: &Value<'_>) -> bool {
    use Opcode::*;
    match instruction.opcode() {
        Some(LLVMGetElementPtr) => instruction.operands().skip(1).all(Value::is_constant),
        opcode => matches!(
            opcode,
            Some(LLVMPHI | LLVMBitCast | LLVMAddrSpaceCast | LLVMTrunc | LLVMFreeze)
        ),
    }
}

pub(super) fn latches_without_pragma<'c>(
    context: &'c Context,
    flow: &ControlFlow<'c>,
    headers: impl IntoIterator<Item = NodeId>,
) -> Vec<Value<'c>> {
    let latches = headers.into_iter().flat_map(|header| flow.latches(header));
    let has_pragma =
        |latch: &Value<'c>| latch.loop_hints(context).iter().any(|it| it == HAS_PRAGMA);
    latches.map(|id| flow.terminator(id)).filter(|latch| !has_pragma(latch)).collect()
}

pub(super) fn defined_functions<'c>(module: &Module<'c>) -> impl Iterator<Item = Value<'c>> {
    module.functions().into_iter().filter(|function| !function.is_declaration())
}

pub(super) fn branches(function: Value<'_>) -> impl Iterator<Item = Value<'_>> {
    function.blocks().into_iter().filter_map(|block| block.terminator())
}
