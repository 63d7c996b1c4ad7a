//! Coordinates that are taken from a flat index. In most groups all threads lie in one row.
//!
//! ```c
//! row = i / n;  column = i % n;  use(row, column);
//! ```
//!
//! becomes
//!
//! ```c
//! row = (i of the first lane) / n;
//! if (all lanes have row * n <= i < row * n + n) use(row, i - row * n);
//! else use(i / n, i % n);
//! ```
//!
//! The first copy divides once for the group. In it `row` is uniform and the column is consecutive,
//! so its addresses are scalars, and its accesses need no test.

use rustc_hash::FxHashMap;
use warploom_llvm::{Block, Builder, Copies, IntPredicate, Module, Opcode, Value};

use crate::graph::{Graph, NodeId};
use crate::lockstep::GroupOperation;
use crate::operation::{Address, inputs, intrinsic_among, is_division};
use crate::survey::Survey;

/// Longer code is not copied. It has enough else to do.
const LONGEST_COPY: usize = 800;

/// Shorter rows would often end within a group.
const SHORTEST_ROW: i64 = 48;

/// A dividend that grows faster than this from lane to lane soon leaves its row.
const LONGEST_STRIDE: u64 = 4;

/// How many operations back to follow the operands of a division.
const DEEPEST_OPERAND: u32 = 12;

/// Returns whether it changed the code. The survey is then out of date.
pub(crate) fn share<'c>(module: &Module<'c>, survey: &Survey<'c>) -> bool {
    let graph = &survey.graph;
    let candidates = candidates(survey);
    let Some(&first) = candidates.first() else { return false };

    let home = graph.home(first).expect("it is in the graph");
    let code = || graph.bodies(graph.region(home)).skip_while(|&it| it != first);
    // Groups that take different copies could not be shown to meet at the same barriers.
    let has_barrier = graph.nodes.iter().any(|node| node.barrier().is_some());
    if has_barrier || code().count() > LONGEST_COPY || code().any(|it| it.is(Opcode::LLVMAlloca)) {
        return false;
    }

    // The graph leaves these out, so they could use a value from outside the code that is copied.
    let thread = graph.nodes[0].block.function();
    thread
        .instructions()
        .into_iter()
        .filter(|&it| intrinsic_among(it, &["assume"]).is_some())
        .for_each(Value::erase);

    let builder = Builder::new(module.context());
    count_early(&builder, graph, home, first);
    let front = first.split_off_front(module.context());
    let blocks: Vec<_> = graph.region(home).map(|id| graph.nodes[id].block).collect();
    let copies = Copies::of(module.context(), &blocks);
    for &block in &blocks {
        for to in block.successors().into_iter().filter(|to| !blocks.contains(to)) {
            copies.add_edge_like(to, block, copies.block(block));
        }
    }

    builder.position_at_end(front);
    builder.set_debug_location(first.debug_location());
    let mut guards =
        Guards { module, builder: &builder, blocks: &blocks, early: FxHashMap::default() };
    let shared: Vec<_> =
        candidates.into_iter().filter_map(|it| Some((it, guards.divide_once(it)?))).collect();
    builder.jump(copies.block(blocks[0]));
    shared.into_iter().for_each(|(division, result)| copies.value(division).replace_with(result));
    true
}

/// The divisions whose quotient is likely to be the same for a whole group.
pub(crate) fn candidates<'c>(survey: &Survey<'c>) -> Vec<Value<'c>> {
    let graph = &survey.graph;
    let is_candidate = |&division: &Value<'c>| {
        if !is_division(division) || !matches!(division.ty().int_bits(), Some(32 | 64)) {
            return false;
        }
        let (dividend, divisor) = (division.operand(0), division.operand(1));
        let creeps = survey.strides.guess(dividend).is_some_and(|guess| {
            !guess.is_doubtful && (1..=LONGEST_STRIDE).contains(&guess.stride.unsigned_abs())
        });
        creeps
            && survey.shapes.shape(divisor).is_uniform()
            && divisor.as_signed().is_none_or(|it| it >= SHORTEST_ROW)
    };
    graph.bodies(graph.ids()).filter(is_candidate).collect()
}

/// If the code that is copied ends a loop's iteration, the loop's counters are advanced ahead of it, just once.
fn count_early<'c>(builder: &Builder<'c>, graph: &Graph<'c>, home: NodeId, first: Value<'c>) {
    let Some(header) = graph.header(home) else { return };
    let (inside, copied) = (graph.region(header), graph.region(home));
    for &phi in &graph.nodes[header].phis {
        let [_, next] = graph.start_and_next(phi, header);
        let is_counter = next.is(Opcode::LLVMAdd)
            && next.operands().all(|it| it == phi || !graph.defines(&inside, it));
        let is_copied =
            || graph.bodies(copied.clone()).skip_while(|&it| it != first).any(|it| it == next);
        if is_counter && is_copied() {
            next.detach();
            builder.position_before(first);
            builder.insert(next);
        }
    }
}

/// Writes the tests that lead to the quick copy. Each that fails leads to the original.
struct Guards<'a, 'c> {
    module: &'a Module<'c>,
    builder: &'a Builder<'c>,
    /// The original code, from its first block.
    blocks: &'a [Block<'c>],
    /// What has been computed ahead of that code.
    early: FxHashMap<Value<'c>, Value<'c>>,
}

impl<'c> Guards<'_, 'c> {
    /// The result of a division in groups that pass a new test, if its operands can be had here.
    fn divide_once(&mut self, division: Value<'c>) -> Option<Value<'c>> {
        use IntPredicate::*;
        if !self.blocks.contains(&division.block()?) {
            return None;
        }
        let (builder, ty) = (self.builder, division.ty());
        let dividend = self.compute(division.operand(0), 0)?;
        let divisor = builder.freeze(self.compute(division.operand(1), 0)?);

        let intrinsic =
            |name, left, right| builder.call(self.module.intrinsic(name, &[ty]), &[left, right]);
        let sample = GroupOperation::Sample.call(self.module, builder, dividend);
        let quotient = builder.udiv(sample, intrinsic("llvm.umax", divisor, ty.const_int(1)));
        let start = builder.mul(quotient, divisor);
        // The row is empty unless both operands are so small that signs do not matter.
        let largest = builder.lshr(ty.all_ones(), ty.const_int(1));
        let end = intrinsic("llvm.umin", builder.add(start, divisor), largest);
        let end = builder.select(builder.icmp(LLVMIntSGT, divisor, ty.zero()), end, ty.zero());
        let is_in_row = builder.and(
            builder.icmp(LLVMIntUGE, dividend, start),
            builder.icmp(LLVMIntULT, dividend, end),
        );

        let passed = self.blocks[0].function().append_block("");
        builder.branch(
            GroupOperation::All.call(self.module, builder, is_in_row),
            passed,
            self.blocks[0],
        );
        builder.position_at_end(passed);

        let mut result = quotient;
        if division.is(Opcode::LLVMURem) || division.is(Opcode::LLVMSRem) {
            result = builder.sub(dividend, start);
            result.promise_no_signed_wrap();
        }
        self.early.insert(division, result);
        Some(result)
    }

    /// Computes a value ahead of its place, if that can do no harm.
    fn compute(&mut self, value: Value<'c>, depth: u32) -> Option<Value<'c>> {
        use Opcode::*;
        if value.block().is_none_or(|block| !self.blocks.contains(&block)) {
            return Some(value);
        }
        if let Some(&early) = self.early.get(&value) {
            return Some(early);
        }

        let is_harmless = match value.opcode()? {
            LLVMAdd | LLVMSub | LLVMMul | LLVMShl | LLVMLShr | LLVMAShr | LLVMAnd | LLVMOr
            | LLVMXor => true,
            LLVMSExt | LLVMZExt | LLVMTrunc | LLVMICmp | LLVMSelect | LLVMFreeze
            | LLVMGetElementPtr => true,
            LLVMLoad => Address::of(value.operand(0), self.module.layout()).is_argument(),
            _ => intrinsic_among(value, &["smin", "smax", "umin", "umax"]).is_some(),
        };
        if !is_harmless || depth == DEEPEST_OPERAND {
            return None;
        }

        let operands: Option<Vec<_>> =
            inputs(value).into_iter().map(|it| self.compute(it, depth + 1)).collect();
        let (operands, copy) = (operands?, value.clone_instruction());
        (0..).zip(operands).for_each(|(index, operand)| copy.set_operand(index, operand));
        self.early.insert(value, self.builder.insert(copy));
        Some(copy)
    }
}
