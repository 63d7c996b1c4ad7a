//! Widening: one hardware block does the work of several neighbouring CUDA blocks.
//!
//! A kernel that loads a word or two in each thread cannot keep enough loads in flight to fill the
//! memory bus, and spends its time starting blocks. Blocks cannot observe each other, so a hardware
//! thread may run the same thread of several blocks, its *instances*, instruction by instruction.
//! All their loads then go out together, and each access stays as coalesced as it was.
//!
//! ```c
//! i = blockIdx.x * blockDim.x + threadIdx.x;       i0 = (2 * blockIdx.x) * blockDim.x + threadIdx.x;
//!                                                  i1 = i0 + blockDim.x;
//! t = x[i];                                  =>    t0 = x[i0]; t1 = x[i1];
//! y[i] = 2 * t;                                    y[i0] = 2 * t0; y[i1] = 2 * t1;
//! ```

mod emit;
mod footprint;
mod plan;

use rustc_hash::FxHashMap;
use warploom_abi::image::Kernel;
use warploom_abi::nvidia::Widened;
use warploom_diagnostics::Diagnostic;
use warploom_llvm::Value;

use super::{MOST_PARAMETER_BYTES, MOST_PARAMETER_BYTES_IN_OLD_PTX, tidy};
use crate::Result;
use crate::pipeline::{Entry, Job};
use crate::support::{internal, user_location};

/// What the name of a kernel's widened form ends in.
pub const SUFFIX: &str = "__widened";

/// Adds a widened form of each kernel that gains from one. The module must be optimised.
pub fn run(job: &Job<'_, '_>, forms: &mut FxHashMap<String, Widened>) -> Result<()> {
    for Entry { kernel, function, .. } in job.kernels() {
        if !has_room_for_grid_size(kernel) {
            continue;
        }
        let Some(plan) = plan::plan(job.module, function) else { continue };
        let (name, factor) = (&kernel.name.display, plan.factor);
        let remark = format!("on NVIDIA GPUs, large grids of `{name}` run {factor} blocks in one");
        job.remark(Diagnostic::remark(remark).at_known(user_location(function)));

        let widened = emit::emit(job.module, function, &plan);
        // The empty blocks on its edges go first, or a loop's steps would sink into the one behind its test.
        widened.run_function_passes("sroa,simplifycfg", job.machine).map_err(internal)?;
        tidy(job, widened)?;
        tidy(job, function)?;
        let form = Widened { symbol: widened.name(), factor, least_waves: plan.least_waves };
        forms.insert(kernel.name.symbol.clone(), form);
    }
    Ok(())
}

/// Whether a kernel has anything that could show it the work of another block while it runs.
pub(super) fn may_observe_other_blocks(kernel: Value<'_>) -> bool {
    kernel.instructions().into_iter().any(|instruction| plan::role(instruction).is_none())
}

/// The widened form takes one more argument, which must not push the kernel over a limit.
fn has_room_for_grid_size(kernel: &Kernel) -> bool {
    let before = kernel.parameter_bytes();
    let after = before.next_multiple_of(4) + 4;
    let limits = [MOST_PARAMETER_BYTES_IN_OLD_PTX, MOST_PARAMETER_BYTES];
    !limits.iter().any(|limit| (before..after).contains(limit))
}
