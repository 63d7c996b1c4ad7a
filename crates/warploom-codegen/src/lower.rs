//! The lowering that every device but NVIDIA's shares.
//!
//! NVIDIA's operations become plain LLVM, the vectoriser's builtins and calls of the runtime's
//! services. Each kernel becomes a *thread function*, `void (ptr arguments)`, into which nearly all
//! that it calls is inlined.

pub(crate) mod arithmetic;
mod bfloats;
pub(crate) mod calls;
mod inlining;
mod library;
mod lockstep;
pub(crate) mod nvvm;
mod ptx;
pub(crate) mod service;
pub(crate) mod shared;
mod subnormals;
mod target;
pub(crate) mod thread;
pub(crate) mod variables;
pub(crate) mod writer;

use warploom_llvm::Value;

use crate::pipeline::{Job, Pass};
use crate::{Options, Result};

/// A back end that starts with this lowering.
pub trait Portable {
    /// The bitcode of each file in `sdk/cpu`.
    fn library(&self) -> &[Vec<u8>];

    /// Whether code must stay as it was written, for a debugger.
    fn keeps_as_written(&self, _options: &Options) -> bool {
        false
    }
}

/// The whole lowering. A back end may instead put passes of its own between the three stages.
pub fn passes<B: Portable>() -> Vec<Pass<B>> {
    [adopt(), operations(), finish()].into_iter().flatten().collect()
}

/// Makes the module one for a machine with a single address space.
pub fn adopt<B: Portable>() -> Vec<Pass<B>> {
    vec![
        Pass::plain("adopt-variables", |job| variables::adopt(job.module, job.linked)),
        Pass::plain("retarget", target::retarget),
    ]
}

/// Leaves nothing of NVIDIA's, and inlines each kernel into its thread function.
pub fn operations<B: Portable>() -> Vec<Pass<B>> {
    vec![
        Pass::new("answer-reflection", answer_reflection),
        Pass::new("tidy", tidy),
        Pass::new("move-bfloats", |_, job| bfloats::move_as_integers(job)),
        Pass::plain("fold-powers", |job| crate::powers::fold(job.module)),
        Pass::plain("flush-subnormals", subnormals::flush),
        Pass::plain("define-edge-cases", |job| arithmetic::define_edge_cases(&job.writer)),
        Pass::new("lay-out-shared", |_, job| shared::lay_out(job)),
        Pass::plain("lower-ptx", ptx::lower),
        Pass::plain("lower-nvvm", nvvm::lower),
        Pass::plain("make-threads", thread::make_all),
        Pass::new("link-library", |backend: &mut B, job| library::link(job, backend.library())),
        Pass::plain("mark-rsqrt", library::mark_rsqrt),
        Pass::new("inline", inline),
    ]
}

/// What can only be done once calls are inlined.
pub fn finish<B: Portable>() -> Vec<Pass<B>> {
    vec![
        Pass::plain("place-ptx-registers", ptx::place_lasting_registers),
        Pass::new("tidy-inlined", tidy),
        Pass::plain("keep-warps-in-step", lockstep::keep_warps_in_step),
    ]
}

fn answer_reflection<B: Portable>(backend: &mut B, job: &Job<'_, '_>) -> Result<()> {
    let answered = nvvm::answer_reflection(job);

    // Even for a debugger, the branches that were meant for other devices must go.
    if answered && backend.keeps_as_written(job.options) {
        job.optimize("function(instsimplify,simplifycfg)")?;
    }
    Ok(())
}

fn tidy<B: Portable>(backend: &mut B, job: &Job<'_, '_>) -> Result<()> {
    /// Keeps the shape of the control flow, which the vectoriser relies on.
    const TIDY: &str = "function(sroa,early-cse,simplifycfg),globaldce";
    /// Merges and moves no access, so that each keeps its line.
    const TIDY_FOR_CHECKER: &str =
        "function(sroa,instsimplify,simplifycfg<no-speculate-blocks>),globaldce";

    if backend.keeps_as_written(job.options) {
        job.optimize("globaldce")
    } else if job.options.check {
        job.optimize(TIDY_FOR_CHECKER)
    } else {
        job.optimize(TIDY)
    }
}

fn inline<B: Portable>(backend: &mut B, job: &Job<'_, '_>) -> Result<()> {
    if !backend.keeps_as_written(job.options) {
        inlining::mark(job.module);
    }
    job.optimize("always-inline,globaldce")
}

/// Refuses the code that uses a declared function which this device lacks. Where only its address
/// is used, the function gets a body, so that the kernels which may call it are refused.
fn refuse_uses<'c>(job: &Job<'_, 'c>, function: Value<'c>, reason: &str) {
    for call in function.calls().into_iter().rev() {
        job.refuse(call, reason);
    }

    if function.has_address_taken() {
        function.replace_body_with_unreachable(job.module.context());
        function.set_name("unsupported");
        function.make_internal();
        job.refuse(function, reason);
    }
}
