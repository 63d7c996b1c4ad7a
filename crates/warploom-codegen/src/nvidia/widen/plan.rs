//! Whether a kernel can be widened and should be, and where its instances may diverge.

use rustc_hash::{FxHashMap, FxHashSet};
use warploom_abi::nvidia::Widened;
use warploom_analysis::{ControlFlow, Divergence, EXIT, NodeId, dependents};
use warploom_llvm::{AttributePlace, Block, Module, Opcode, Value};

use super::footprint::fresh_bytes;
use crate::nvidia::{exchanges_among_lanes, is_division_or_root, is_pure_intrinsic, shared};

/// Longer kernels have enough to do while they wait, and too many registers to multiply.
const MOST_INSTRUCTIONS: usize = 250;
/// `ptxas` makes a dozen instructions of each division or root.
const MOST_DIVISIONS: usize = 16;
/// Of the copies in which instances run apart. More would not stay in the instruction cache.
const MOST_INSTRUCTIONS_APART: usize = 2500;
/// What a thread must have in flight for a full card to saturate its memory.
const BYTES_IN_FLIGHT: u64 = 32;
/// Loads beyond this take so many registers that fewer threads fit, and a 3-D stencil slows down.
const MOST_LOADED_BYTES: u64 = 96;
const LARGEST_FACTOR: u64 = 4;
/// More would leave room for too few blocks on a multiprocessor.
const MOST_SHARED_BYTES: u64 = 12 << 10;

/// How many times a widened launch must still fill the card. Long blocks would leave it idle for longer at the end.
const WAVES: u32 = 2;
const WAVES_WITH_LOOPS: u32 = 8;

pub struct Plan<'c> {
    pub factor: u32,
    pub least_waves: u32,
    /// The blocks that instances can reach together.
    pub together: Vec<Block<'c>>,
    /// The kernel's shared variables, of which each instance needs its own.
    pub shared: Vec<Value<'c>>,
    /// The phis that have one value in all instances that come to them together, as the counter of a common loop has.
    pub common_phis: FxHashSet<Value<'c>>,
    /// By the block that ends in it, each branch that the instances may take differently.
    pub divergent_branches: FxHashMap<Block<'c>, Region<'c>>,
}

/// The blocks between a branch and the place where all its paths meet.
pub struct Region<'c> {
    pub blocks: Vec<Block<'c>>,
    /// `None` if they meet only by returning.
    pub join: Option<Block<'c>>,
    /// The branch follows data, so that instances would seldom agree, and they do not try.
    pub follows_data: bool,
}

/// What an instruction means for instances.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Plain,
    /// `blockIdx.x`.
    BlockIndex,
    /// `gridDim.x`.
    GridSize,
    /// One serves all instances.
    Barrier,
    /// A shuffle or vote, for which the whole warp must be in the same instance.
    Collective,
    /// It only informs the optimiser, and is left out.
    Hint,
}

/// `None` for what could observe another block, the time, or the hardware.
pub fn role(instruction: Value<'_>) -> Option<Role> {
    use Opcode::*;
    match instruction.opcode()? {
        LLVMCall => call_role(instruction.called_function()?),
        // A sum that nobody reads back here cannot tell the order of its terms.
        LLVMAtomicRMW if !instruction.is_used() && !instruction.is_volatile() => Some(Role::Plain),
        LLVMAlloca | LLVMUnreachable | LLVMIndirectBr | LLVMVAArg => None,
        _ if instruction.is_atomic() || instruction.is_volatile() => None,
        _ => Some(Role::Plain),
    }
}

fn call_role(callee: Value<'_>) -> Option<Role> {
    let name = callee.name();
    let name = name.strip_prefix("llvm.")?;
    if let Some(register) = name.strip_prefix("nvvm.read.ptx.sreg.") {
        return match register {
            "ctaid.x" => Some(Role::BlockIndex),
            "nctaid.x" => Some(Role::GridSize),
            _ => ["tid.", "ntid.", "ctaid.", "nctaid.", "laneid", "warpsize"]
                .iter()
                .any(|same| register.starts_with(same))
                .then_some(Role::Plain),
        };
    }
    match name {
        "nvvm.barrier.cta.sync.aligned.all" => Some(Role::Barrier),
        "assume" | "experimental.noalias.scope.decl" | "fake.use" => Some(Role::Hint),
        "nvvm.bar.warp.sync" => Some(Role::Collective),
        _ if exchanges_among_lanes(callee) => Some(Role::Collective),
        _ => is_pure_intrinsic(callee).then_some(Role::Plain),
    }
}

pub fn plan<'c>(module: &Module<'c>, kernel: Value<'c>) -> Option<Plan<'c>> {
    let instructions = kernel.instructions();
    if instructions.len() > MOST_INSTRUCTIONS
        || instructions.iter().filter(|&&it| is_division_or_root(it)).count() > MOST_DIVISIONS
        || super::may_observe_other_blocks(kernel)
        || writes_to_argument(kernel)
    {
        return None;
    }
    let shared = shared::variables(kernel);
    let flow = ControlFlow::new(kernel);
    let is_overaligned =
        |it: &Value<'c>| it.is_declaration() && it.alignment() > Widened::SHARED_ALIGNMENT;
    if shared.iter().any(is_overaligned) || !flow.is_reducible() {
        return None;
    }

    // Instances differ in their block's index, and in their shared memory.
    let mut sources = shared.clone();
    sources.extend(instructions.iter().filter(|&&it| role(it) == Some(Role::BlockIndex)));
    let divergence = Divergence::from_sources(&flow, sources);
    let is_global_load = |&instruction: &Value<'c>| {
        instruction.is(Opcode::LLVMLoad)
            && divergence.is_varying(instruction)
            && !shared.contains(&instruction.operand(0).base_pointer())
    };
    let loads: Vec<_> = instructions.iter().copied().filter(is_global_load).collect();

    let from_memory = dependents(loads.clone());
    let mut divergent_branches = FxHashMap::default();
    for branch in divergence.divergent_branches() {
        let terminator = flow.terminator(branch);
        let follows_data = from_memory.contains(&terminator) || terminator.is(Opcode::LLVMSwitch);
        divergent_branches.insert(flow.block(branch), region_after(&flow, branch, follows_data)?);
    }

    // Only the loads that instances make together are in flight together.
    let together = blocks_run_together(&flow, &divergent_branches);
    let is_together = |it: &Value<'c>| it.block().is_some_and(|block| together.contains(&block));
    let (loads, loads_apart): (Vec<_>, Vec<_>) = loads.into_iter().partition(is_together);
    let factor = factor(module, &shared, &loads);

    let regions = divergent_branches.iter().filter(|(block, _)| together.contains(block));
    let blocks_apart = regions.flat_map(|(_, region)| &region.blocks);
    let apart: usize = blocks_apart.map(|block| block.instructions().len()).sum();
    if factor < 2 || apart * factor as usize > MOST_INSTRUCTIONS_APART {
        return None;
    }

    // A loop that only computes has nothing to overlap, and atomic updates queue for their addresses anyway.
    let has_loops = has_long_loops(&flow, &loads);
    if loads.is_empty() && (has_loops || instructions.iter().any(|it| it.is_atomic())) {
        return None;
    }

    // A search scatters a warp's loads over so many lines that the cache is busy as it is.
    let is_search = |&load: &Value<'c>| dependents(vec![load]).contains(&load.operand(0));
    if loads.iter().any(is_search) {
        return None;
    }

    // A loop neither shares nor overlaps the work that its instances do apart.
    let is_in_loop = |it: &Value<'c>| flow.home(*it).is_some_and(|id| flow.header(id).is_some());
    let divides_apart = instructions
        .iter()
        .any(|it| is_division_or_root(*it) && is_in_loop(it) && !is_together(it));
    if (divides_apart || loads_apart.iter().any(is_in_loop)) && !loads.iter().any(is_in_loop) {
        return None;
    }

    let least_waves = if has_loops { WAVES_WITH_LOOPS } else { WAVES };
    let together = kernel.blocks().into_iter().filter(|it| together.contains(it)).collect();
    let phis = flow.headers().flat_map(|header| flow.phis(header));
    let common_phis = phis.filter(|&phi| !divergence.is_varying(phi)).collect();
    Some(Plan { factor, least_waves, together, shared, common_phis, divergent_branches })
}

/// Those that instances reach without passing through a region where they always run apart.
fn blocks_run_together<'c>(
    flow: &ControlFlow<'c>,
    divergent_branches: &FxHashMap<Block<'c>, Region<'c>>,
) -> FxHashSet<Block<'c>> {
    let (mut reached, mut pending) = (FxHashSet::default(), vec![flow.block(0)]);
    while let Some(block) = pending.pop() {
        if !reached.insert(block) {
            continue;
        }
        match divergent_branches.get(&block) {
            Some(region) if region.follows_data => pending.extend(region.join),
            _ => pending.extend(block.successors()),
        }
    }
    reached
}

/// The instances would share the one copy of a structure that is passed by value.
fn writes_to_argument(kernel: Value<'_>) -> bool {
    (0..kernel.parameters().len() as u32).any(|index| {
        kernel.by_value_type(index).is_some()
            && !kernel.has_attribute(AttributePlace::Parameter(index), "readonly")
    })
}

/// Whether all threads of a block, or of a warp, must come to an instruction in the same instance.
pub fn is_convergent(instruction: Value<'_>) -> bool {
    matches!(role(instruction), Some(Role::Barrier | Role::Collective))
}

/// `None` if the instances cannot run it one after the other.
fn region_after<'c>(
    flow: &ControlFlow<'c>,
    branch: NodeId,
    follows_data: bool,
) -> Option<Region<'c>> {
    let nodes = flow.controlled_by(branch);
    if flow.instructions(nodes.iter().copied()).any(is_convergent) {
        return None;
    }
    let join = match flow.post_dominator(branch) {
        EXIT => None,
        // They would meet in different iterations of a loop, and differ in all that it has counted.
        join if flow.loops_around(join).any(|header| nodes.contains(&header)) => return None,
        join => Some(flow.block(join)),
    };
    Some(Region {
        blocks: nodes.into_iter().map(|node| flow.block(node)).collect(),
        join,
        follows_data,
    })
}

/// A loop that only passes data round the block, as a reduction does, is short.
fn has_long_loops<'c>(flow: &ControlFlow<'c>, loads: &[Value<'c>]) -> bool {
    let nodes = flow.ids().filter(|&node| flow.header(node).is_some());
    let in_loops: Vec<_> = flow.instructions(nodes).collect();
    let only_exchanges = in_loops.iter().copied().any(is_convergent)
        && !in_loops.iter().any(|instruction| loads.contains(instruction));
    !in_loops.is_empty() && !only_exchanges
}

/// How many instances a thread should run: a power of two, or 0.
fn factor<'c>(module: &Module<'c>, shared: &[Value<'c>], loads: &[Value<'c>]) -> u32 {
    let layout = module.layout();
    let shared_bytes: u64 = shared.iter().map(|it| layout.size_of(it.value_type())).sum();
    let loaded_bytes: u64 = loads.iter().map(|load| layout.store_size_of(load.ty())).sum();
    let most = (BYTES_IN_FLIGHT / fresh_bytes(module, loads).max(1))
        .min(MOST_SHARED_BYTES / shared_bytes.max(1))
        .min(MOST_LOADED_BYTES / loaded_bytes.max(1))
        .min(LARGEST_FACTOR);
    most.checked_ilog2().map_or(0, |exponent| 1 << exponent)
}
