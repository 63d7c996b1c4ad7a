//! Divisions behind a branch in a loop, by a number that the loop does not change.
//!
//! A GPU has no instruction for these. `ptxas` works out a reciprocal, which it takes out of the loop only if every
//! iteration needs it. Here that is done beforehand, and what is left is short enough to need no branch.
//!
//! ```c
//! for (...) if (c) q = x / d;    =>    m = 0xffffffff / d;
//!                                      for (...) if (c) { q = umulhi(x, m); q += x - q * d >= d; }
//! ```
//!
//! Since `m` is at least `2^32 / d - 1`, the product is short by less than one.

use rustc_hash::FxHashMap;
use warploom_analysis::{ControlFlow, NodeId};
use warploom_llvm::{Builder, IntPredicate, Module, Opcode, Value};

use super::{unroll, versions};
use crate::Result;
use crate::pipeline::Job;

/// Each reciprocal takes a register for the whole loop.
const MOST_DIVISORS: usize = 2;

/// The module must be optimised.
pub fn run(job: &Job<'_, '_>) -> Result<()> {
    for function in unroll::defined_functions(job.module) {
        let flow = ControlFlow::new(function);
        if flow.headers().all(|header| divisions(&flow, header).is_empty()) {
            continue;
        }

        versions::prepare(job, function)?;
        let flow = ControlFlow::new(function);
        for header in flow.headers() {
            if let Some(jump) = versions::way_in(&flow, header) {
                replace(job.module, jump, &divisions(&flow, header));
            }
        }
        super::tidy(job, function)?;
    }
    Ok(())
}

/// Those of a loop itself, and not of the loops inside it.
fn divisions<'c>(flow: &ControlFlow<'c>, header: NodeId) -> Vec<Value<'c>> {
    use Opcode::*;
    let blocks = flow.region(header);
    let is_optional = |&id: &NodeId| {
        flow.header(id) == Some(header)
            && !flow.latches(header).all(|latch| flow.dominates(id, latch))
    };
    let is_wanted = |it: &Value<'c>| {
        matches!(it.opcode(), Some(LLVMUDiv | LLVMSDiv | LLVMURem | LLVMSRem))
            && it.ty().int_bits() == Some(32)
            && !it.operand(1).is_constant()
            && flow.home(it.operand(1)).is_none_or(|home| !blocks.contains(&home))
    };
    flow.instructions(blocks.clone().filter(is_optional)).filter(is_wanted).collect()
}

/// `jump` leads into the divisions' loop.
fn replace<'c>(module: &Module<'c>, jump: Value<'c>, divisions: &[Value<'c>]) {
    let builder = Builder::new(module.context());
    let mut known = FxHashMap::default();
    for &division in divisions {
        let is_signed = division.is(Opcode::LLVMSDiv) || division.is(Opcode::LLVMSRem);
        let key = (division.operand(1), is_signed);
        if known.len() == MOST_DIVISORS && !known.contains_key(&key) {
            continue;
        }

        builder.position_before(jump);
        let divisor =
            known.entry(key).or_insert_with(|| Divisor::new(module, &builder, key.0, is_signed));
        builder.position_before(division);
        let [quotient, remainder] = divisor.divide(module, &builder, division.operand(0));
        let is_quotient = division.is(Opcode::LLVMSDiv) || division.is(Opcode::LLVMUDiv);
        division.replace_with(if is_quotient { quotient } else { remainder });
    }
}

struct Divisor<'c> {
    /// With its sign, if it has one.
    signed: Option<Value<'c>>,
    size: Value<'c>,
    reciprocal: Value<'c>,
}

impl<'c> Divisor<'c> {
    /// It may be zero or unset, if no iteration divides.
    fn new(module: &Module<'c>, builder: &Builder<'c>, value: Value<'c>, is_signed: bool) -> Self {
        let (value, ty) = (builder.freeze(value), value.ty());
        let size = if is_signed { magnitude(module, builder, value) } else { value };
        let at_least_one =
            builder.call(module.intrinsic("llvm.umax", &[ty]), &[size, ty.const_int(1)]);
        let reciprocal = builder.udiv(ty.all_ones(), at_least_one);
        Divisor { signed: is_signed.then_some(value), size, reciprocal }
    }

    /// The quotient and the remainder.
    fn divide(
        &self,
        module: &Module<'c>,
        builder: &Builder<'c>,
        dividend: Value<'c>,
    ) -> [Value<'c>; 2] {
        let (dividend, ty, long) =
            (builder.freeze(dividend), dividend.ty(), module.context().i64());
        let size =
            if self.signed.is_some() { magnitude(module, builder, dividend) } else { dividend };
        let [left, right] = [size, self.reciprocal].map(|it| builder.resize(it, long, false));
        let guess =
            builder.resize(builder.lshr(builder.mul(left, right), long.const_int(32)), ty, false);

        let rest = builder.sub(size, builder.mul(guess, self.size));
        let is_short = builder.icmp(IntPredicate::LLVMIntUGE, rest, self.size);
        let quotient = builder.add(guess, builder.resize(is_short, ty, false));
        let remainder = builder.select(is_short, builder.sub(rest, self.size), rest);
        let Some(divisor) = self.signed else { return [quotient, remainder] };

        [(quotient, builder.xor(dividend, divisor)), (remainder, dividend)].map(|(size, sign)| {
            let is_negative = builder.icmp(IntPredicate::LLVMIntSLT, sign, ty.zero());
            builder.select(is_negative, builder.sub(ty.zero(), size), size)
        })
    }
}

/// As an unsigned number.
pub(super) fn magnitude<'c>(
    module: &Module<'c>,
    builder: &Builder<'c>,
    value: Value<'c>,
) -> Value<'c> {
    let keeps_least = module.context().const_bool(false);
    builder.call(module.intrinsic("llvm.abs", &[value.ty()]), &[value, keeps_least])
}
