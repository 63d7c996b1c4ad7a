//! A `half2` is a struct, so LLVM carries its two members round a loop apart, and every iteration packs and unpacks them.
//! The card has one register for both.
//!
//! ```text
//! low = phi(a, v[0]); high = phi(b, v[1])    =>    pair = phi({a, b}, v); low = pair[0]; high = pair[1]
//! ```

use rustc_hash::FxHashMap;
use warploom_llvm::{Block, Builder, Opcode, Value};

use crate::Result;
use crate::pipeline::Job;

/// The module must be optimised.
pub fn join(job: &Job<'_, '_>) -> Result<()> {
    let builder = Builder::new(job.module.context());
    for function in job.module.functions() {
        let pairs: Vec<_> = function.blocks().into_iter().flat_map(split_pairs).collect();
        if pairs.is_empty() {
            continue;
        }

        pairs.into_iter().for_each(|pair| join_pair(&builder, pair));
        super::tidy(job, function)?;
    }
    Ok(())
}

/// The phis that take the two lanes of one vector of 16-bit values.
fn split_pairs<'c>(block: Block<'c>) -> Vec<[Value<'c>; 2]> {
    let lane_of = |value: Value<'c>| {
        let is_short = value.ty().int_bits().or(value.ty().float_bits()) == Some(16);
        if !is_short || !value.is(Opcode::LLVMExtractElement) {
            return None;
        }
        let vector = Some(value.operand(0)).filter(|vector| vector.ty().lanes() == Some(2))?;
        Some((vector, value.operand(1).as_unsigned()?))
    };

    let (mut alone, mut pairs) = (FxHashMap::default(), Vec::new());
    for phi in block.phis() {
        let Some((vector, lane)) = phi.operands().find_map(lane_of) else { continue };
        match alone.remove(&(vector, lane ^ 1)) {
            Some(other) if lane == 0 => pairs.push([phi, other]),
            Some(other) => pairs.push([other, phi]),
            None => drop(alone.insert((vector, lane), phi)),
        }
    }
    pairs
}

fn join_pair<'c>(builder: &Builder<'c>, members: [Value<'c>; 2]) {
    let (ty, lane) = (members[0].ty().vector(2), |index| builder.context().const_i32(index));
    builder.position_before(members[0]);
    let pair = builder.phi(ty);

    // A block may lead here by several edges, and must then give the same value on each.
    let (highs, mut packed) = (members[1].incoming(), FxHashMap::default());
    for (low, from) in members[0].incoming() {
        let high = highs.iter().find(|edge| edge.1 == from).map(|edge| edge.0);
        let (Some(high), Some(end)) = (high, from.terminator()) else { continue };
        let pack = || {
            builder.position_before(end);
            builder.insert_lane(builder.insert_lane(ty.poison(), low, lane(0)), high, lane(1))
        };
        pair.add_incoming(*packed.entry(from).or_insert_with(pack), from);
    }

    let mut rest = std::iter::successors(Some(pair), |each| each.next_instruction());
    let Some(first) = rest.find(|each| !each.is(Opcode::LLVMPHI)) else { return };
    builder.position_before(first);
    for (member, index) in members.into_iter().zip(0..) {
        member.replace_with(builder.extract_lane(pair, lane(index)));
    }
}
