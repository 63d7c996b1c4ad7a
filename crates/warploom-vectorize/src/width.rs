//! How many threads should make a group.

use rustc_hash::FxHashSet;
use warploom_llvm::Value;

use crate::builtin::WARP_SIZE;
use crate::operation::touches_memory;
use crate::survey::Survey;
use crate::{Blocks, Target, quotients};

/// Kernels longer than these get at most two vectors for each value, and one. They have enough
/// independent work of their own, and every further vector is as much code again.
const SHORT: usize = 150;
const LONG: usize = 700;

/// Each row that a group walks is a stream for the caches to follow, and a load in the code.
const MOST_ROWS: u32 = 16;

/// How many lanes keep the vector units busy without running out of registers.
///
/// Each value takes several vectors, whose operations overlap. That hides the latency of a loop's
/// recurrence and spreads the cost of scalar work, until values no longer fit the registers.
pub(crate) fn preferred_width<'c>(
    survey: &Survey<'c>,
    target: &Target,
    blocks: Blocks,
    multidimensional: bool,
) -> u32 {
    let (graph, row) = (&survey.graph, &survey.shapes);
    let varying = |value: &Value<'c>| row.shape(*value).is_varying();
    let code = || graph.bodies(graph.ids()).filter(varying);
    let floats: Vec<_> = code().filter_map(|value| value.ty().float_bits()).collect();
    let doubles = floats.iter().filter(|&&bits| bits == 64).count();
    let lanes = target.vector_bits / if 2 * doubles > floats.len() { 64 } else { 32 };

    let carried = graph.innermost_loops().map(|header| {
        let outside = |value: &Value<'c>| graph.home(*value).is_some_and(|home| home < header);
        let used = graph.bodies(graph.region(header)).flat_map(Value::operands).filter(outside);
        let live = used.chain(graph.nodes[header].phis.iter().copied());
        live.filter(|value| varying(value) && !value.ty().is_pointer())
            .collect::<FxHashSet<_>>()
            .len()
    });
    let arithmetic = floats.len().saturating_sub(code().filter(|&i| touches_memory(i)).count());
    let live = carried.max().unwrap_or(arithmetic.min(64) / 10) as u32 + 1;
    let is_accumulating = graph.innermost_loops().any(|header| {
        let is_sum = |phi: &Value<'c>| varying(phi) && phi.ty().float_bits().is_some();
        graph.nodes[header].phis.iter().any(is_sum)
            && graph.region(header).all(|id| !row.diverges(graph, id))
    });
    let most = match code().count() {
        size if size > LONG => 1,
        size if size > SHORT => 2,
        _ if blocks.shape().is_some() && is_accumulating => 8,
        _ => 4,
    };
    let fits = |&vectors: &u32| vectors <= most && vectors * live <= target.vector_registers + 4;
    let vectors = [8, 4, 2].into_iter().find(fits).unwrap_or(1);
    // A block of one warp leaves the walking to its loops, and two groups would each skip half of every stretch.
    if blocks == Blocks::Exactly([WARP_SIZE, 1, 1]) && vectors > 1 && !survey.has_transposes() {
        return WARP_SIZE;
    }
    // Rows of 16 are common, and wider groups would be half empty there.
    let widest = match blocks {
        // With one vector for a sum along the rows, each addition would wait for the last.
        _ if is_accumulating && !survey.tilings.is_empty() && most >= 4 => 2 * lanes,
        _ if survey.has_transposes() => MOST_ROWS.min(2 * lanes),
        // The rows of a flat index are often a multiple of a warp, and no more.
        Blocks::Exactly(_) if quotients::candidates(survey).is_empty() => 64,
        Blocks::ByRows if multidimensional => 16,
        _ => 32,
    };
    (lanes * vectors).min(widest).max(target.vector_bits / 32)
}
