//! Computes offsets and bounds tests again after a loop, so that they take no registers while it runs.
//!
//! A thread with a tile of elements tests each before its main loop and after it. LLVM merges the two, and `ptxas` then
//! holds every result.
//!
//! ```c
//! a = i + 256 < n; b = i + 512 < n; ...          a = i + 256 < n; b = i + 512 < n; ...
//! for (...) ...;                           =>    for (...) ...;
//! if (a) ...; if (b) ...;                        j = opaque(i); if (j + 256 < n) ...; if (j + 512 < n) ...;
//! ```

use rustc_hash::{FxHashMap, FxHashSet};
use warploom_analysis::{ControlFlow, NodeId};
use warploom_llvm::{Builder, Module, Opcode, Value};

use super::unroll::defined_functions;

/// How many values must come from one for this to free enough registers.
const LEAST_VALUES: usize = 4;

/// The most operations that make such a value.
const LONGEST_RECIPE: usize = 3;

/// An operand, after a loop, that is cheaply made from `source` before it.
struct LateUse<'c> {
    user: Value<'c>,
    index: u32,
    source: Value<'c>,
    /// Each uses the one before it, and the last is the operand.
    recipe: Vec<Value<'c>>,
}

/// Comes after the last optimisation.
pub fn run(module: &Module<'_>) {
    for function in defined_functions(module) {
        let flow = ControlFlow::new(function);
        let uses = late_uses(&flow);

        let mut held = FxHashMap::<_, FxHashSet<_>>::default();
        for found in &uses {
            held.entry(found.source).or_default().insert(found.user.operand(found.index));
        }
        for found in uses.iter().filter(|it| held[&it.source].len() >= LEAST_VALUES) {
            recompute(module, found);
        }
    }
}

fn late_uses<'c>(flow: &ControlFlow<'c>) -> Vec<LateUse<'c>> {
    let mut uses = Vec::new();
    let mut last_loop = None;
    for node in flow.ids() {
        if let Some(outermost) = flow.loops_around(node).min() {
            last_loop = Some(outermost);
        } else if let Some(header) = last_loop {
            for user in flow.instructions([node]).filter(|it| !it.is(Opcode::LLVMPHI)) {
                let indices = 0..user.operand_count();
                uses.extend(indices.filter_map(|index| late_use(flow, header, user, index)));
            }
        }
    }
    uses
}

fn late_use<'c>(
    flow: &ControlFlow<'c>,
    header: NodeId,
    user: Value<'c>,
    index: u32,
) -> Option<LateUse<'c>> {
    let mut source = user.operand(index);
    if !flow.dominates(flow.home(source)?, header) {
        return None;
    }

    let mut recipe = Vec::new();
    while recipe.len() < LONGEST_RECIPE && is_cheap(source) {
        recipe.insert(0, source);
        source = source.operand(0);
    }
    let is_index = source.is_instruction() && source.ty().int_bits() == Some(32);
    (is_index && !recipe.is_empty()).then_some(LateUse { user, index, source, recipe })
}

/// One instruction, which needs a register for its first operand alone.
fn is_cheap(value: Value<'_>) -> bool {
    use Opcode::*;
    matches!(value.opcode(), Some(LLVMAdd | LLVMOr | LLVMICmp | LLVMSExt | LLVMZExt))
        && !value.operands().skip(1).any(Value::is_instruction)
}

fn recompute<'c>(module: &Module<'c>, found: &LateUse<'c>) {
    let builder = Builder::new(module.context());
    builder.position_before(found.user);

    // The code generator would see through anything else, and merge them again.
    let mut value = builder.call(module.intrinsic("llvm.nvvm.move.i32", &[]), &[found.source]);
    for step in &found.recipe {
        let copy = builder.insert(step.clone_instruction());
        copy.set_operand(0, value);
        value = copy;
    }
    found.user.set_operand(found.index, value);
}
