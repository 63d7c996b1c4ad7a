//! A form of a kernel for small grids.
//!
//! `ptxas` saves registers so that many threads fit, and counts on the others to work while one waits for memory. A grid that
//! leaves the card half empty has no others. This form may take the registers that would lie idle, so that its loops
//! are unrolled further and start more of their loads before they wait.
//!
//! ```text
//! .entry sum(...)    =>    .entry sum(...)    .entry sum__roomy(...) .maxnreg 128
//! ```

use rustc_hash::FxHashMap;
use warploom_analysis::ControlFlow;
use warploom_diagnostics::Diagnostic;
use warploom_llvm::{Opcode, Value};

use crate::pipeline::{Entry, Job};
use crate::support::{space, user_location};
use crate::unit::{allow_registers, has_register_limit};

/// What the name of a kernel's roomy form ends in.
pub const SUFFIX: &str = "__roomy";

const REGISTERS: u64 = 128;
/// A longer kernel takes many registers as it is, and is costly to compile twice.
const MOST_INSTRUCTIONS: usize = 800;

/// Adds a roomy form of each kernel that gains from one. The module must be optimised, and not yet unrolled.
pub fn run(job: &Job<'_, '_>, forms: &mut FxHashMap<String, String>) {
    for Entry { kernel, function, .. } in job.kernels() {
        let instructions = function.instructions();
        if instructions.len() > MOST_INSTRUCTIONS
            || instructions.iter().any(calls_out)
            || instructions.iter().any(|it| it.is(Opcode::LLVMAlloca))
            || has_register_limit(function)
            || !loads_in_a_loop(function)
        {
            continue;
        }

        let name = &kernel.name.display;
        let remark = format!("on NVIDIA GPUs, small grids of `{name}` take more registers");
        job.remark(Diagnostic::remark(remark).at_known(user_location(function)));

        let roomy = job.module.copy_function(function, &(function.name() + SUFFIX));
        roomy.set_kernel(true);
        roomy.instructions().into_iter().for_each(|it| it.set_debug_location(None));
        allow_registers(job.module, roomy, REGISTERS);
        forms.insert(kernel.name.symbol.clone(), roomy.name());
    }
}

/// The callee might need more registers than the form allows. Those of the math library do not.
fn calls_out(instruction: &Value<'_>) -> bool {
    let is_small = |callee: Value<'_>| {
        let prefixes = ["llvm.", "__nv_", "__internal_"];
        callee.as_inline_asm().is_some() || prefixes.iter().any(|it| callee.name().starts_with(it))
    };
    !instruction.callee().is_none_or(is_small)
}

fn loads_in_a_loop(function: Value<'_>) -> bool {
    let flow = ControlFlow::new(function);
    let mut in_loops = flow.instructions(flow.ids().filter(|&id| flow.header(id).is_some()));
    in_loops.any(|it| {
        it.is(Opcode::LLVMLoad)
            && !it.is_volatile()
            && matches!(it.operand(0).ty().address_space(), Some(0 | space::GLOBAL))
    })
}
