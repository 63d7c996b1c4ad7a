//! The NVIDIA back end: PTX, by LLVM's own target.

mod approximate;
mod assembler;
mod batch;
mod bit_counts;
mod children;
mod cleanups;
mod copies;
mod counters;
mod cycles;
mod divisions;
mod exits;
mod guards;
mod libdevice;
mod local_arrays;
mod math;
mod matrices;
mod neighbours;
mod own_elements;
mod pairs;
mod pins;
mod recompute;
mod references;
pub mod registers;
mod roomy;
mod saturation;
mod shared;
mod shuffles;
mod spaces;
mod subnormals;
mod switches;
mod unroll;
mod unswitch;
mod versions;
mod widen;

use rustc_hash::FxHashMap;
use warploom_abi::image::{Kernel, Space};
use warploom_abi::nvidia::{Program, Widened};
use warploom_abi::unit::Transformation;
use warploom_diagnostics::Diagnostic;
use warploom_llvm::{AttributePlace, FileKind, Opcode, TargetMachine, Value};

pub use self::assembler::{Rejection, raise_version, rejections};
use crate::backend::Backend;
use crate::pipeline::{Entry, Job, Pass, Pipeline};
use crate::support::internal;
use crate::{Linked, Options, Result};

const TRIPLE: &str = "nvptx64-nvidia-cuda";

/// The most bytes of arguments that a kernel can take, and the most before PTX 8.1.
const MOST_PARAMETER_BYTES: u32 = 32764;
const MOST_PARAMETER_BYTES_IN_OLD_PTX: u32 = 4096;

/// LLVM's `-O3` as far as its unrolling, without its vectorisers: a GPU's thread has no vector unit.
///
/// A GPU pays more for a branch than for a few operations, so `a && b` becomes one test first:
/// a loop with such a condition then keeps one exit.
const OPTIMIZE: &str = "function(simplifycfg,instcombine<no-verify-fixpoint>,simplifycfg<bonus-inst-threshold=6>),\
    thinlto-pre-link<O3>,rpo-function-attrs,recompute-globalsaa,\
    function(float2int,lower-constant-intrinsics,loop(loop-rotate,loop-deletion),infer-alignment,loop-load-elim,\
    instcombine<no-verify-fixpoint>,\
    simplifycfg<forward-switch-cond;switch-range-to-icmp;switch-to-arithmetic;switch-to-lookup;no-keep-loops;hoist-common-insts;sink-common-insts>,\
    vector-combine,instcombine<no-verify-fixpoint>)";

/// The rest of `-O3`, for after unrolling.
const FINISH: &str = "function(sroa<preserve-cfg>,infer-alignment,instcombine<no-verify-fixpoint>,loop-mssa(licm),\
    alignment-from-assumptions,instsimplify,div-rem-pairs,tailcallelim,\
    simplifycfg<switch-range-to-icmp;switch-to-arithmetic;speculate-unpredictables>),globaldce,constmerge";

/// For a function that a pass has changed. Partial redundancies stay: a product carried round a loop cannot fuse with its sum.
const TIDY: &str = "sroa,early-cse<memssa>,instcombine<no-verify-fixpoint>,simplifycfg,gvn<no-pre>,loop-mssa(licm),instcombine<no-verify-fixpoint>,adce";

/// The back end, for the architecture that a program was linked for.
pub struct Nvidia<'a> {
    /// NVIDIA's math library, as bitcode.
    libdevice: &'a [u8],
    rejections: &'a [Rejection],
    uses_texture_units: bool,
    has_device_runtime: bool,
    /// By the symbol of the plain kernel.
    widened: FxHashMap<String, Widened>,
    roomy: FxHashMap<String, String>,
    programs: FxHashMap<String, Program>,
}

impl<'a> Nvidia<'a> {
    pub fn new(libdevice: &'a [u8]) -> Nvidia<'a> {
        let (widened, roomy, programs) = Default::default();
        Nvidia {
            libdevice,
            rejections: &[],
            uses_texture_units: true,
            has_device_runtime: true,
            widened,
            roomy,
            programs,
        }
    }

    /// For another attempt, in which the kernels that `ptxas` has rejected are refused.
    pub fn without(self, rejections: &'a [Rejection]) -> Nvidia<'a> {
        Nvidia { rejections, ..self }
    }

    /// Without texture units, kernels sample in software.
    pub fn with_texture_units(self, uses_texture_units: bool) -> Nvidia<'a> {
        Nvidia { uses_texture_units, ..self }
    }

    /// Without NVIDIA's device runtime, kernels cannot launch others.
    pub fn with_device_runtime(self, has_device_runtime: bool) -> Nvidia<'a> {
        Nvidia { has_device_runtime, ..self }
    }
}

impl Pipeline for Nvidia<'_> {
    fn machine(&self, linked: &Linked, _: &Options) -> Result<TargetMachine> {
        let is_large = |kernel: &Kernel| kernel.parameter_bytes() > MOST_PARAMETER_BYTES_IN_OLD_PTX;
        let mut version = linked.architecture.ptx_version();
        if linked.kernels.iter().any(is_large) {
            version = version.max(81);
        }
        let (cpu, features) = (format!("sm_{}", linked.architecture), format!("+ptx{version}"));
        TargetMachine::new(TRIPLE, &cpu, &features, true).map_err(internal)
    }

    fn passes(&self, options: &Options) -> Vec<Pass<Self>> {
        let tunes = !options.unoptimized;
        vec![
            Pass::plain("check-parameters", check_parameters),
            Pass::new("promote-variables", |_, job| job.optimize("function(sroa,early-cse)")),
            Pass::plain("fold-powers", |job| crate::powers::fold(job.module)),
            Pass::plain("fuse-sines", |job| math::fuse_sines_and_cosines(job.module)),
            Pass::new("link-libdevice", |nvidia: &mut Self, job| {
                libdevice::link(job, nvidia.libdevice)
            }),
            Pass::new("answer-reflection", |nvidia: &mut Self, job| {
                libdevice::answer_reflection(job, nvidia.uses_texture_units);
                Ok(())
            }),
            Pass::plain("approximate", |job| approximate::run(job.module))
                .only_if(options.fast_math),
            Pass::plain("retarget", retarget),
            Pass::plain("mark-managed", mark_managed),
            Pass::plain("limit-registers", |job| {
                crate::unit::limit_registers(job.module, job.options.max_registers)
            }),
            Pass::new("defer-math", |_, job| math::defer(job)),
            Pass::plain("note-pragmas", |job| unroll::note_pragmas(job.module)),
            Pass::new("bypass-cleanups", |_, job| cleanups::bypass(job)).only_if(tunes),
            Pass::new("optimize", |_, job| job.optimize(OPTIMIZE)),
            Pass::plain("align-shared", |job| shared::align(job.module)).only_if(tunes),
            Pass::new("bind-device-runtime", |nvidia: &mut Self, job| {
                children::bind_device_runtime(job, nvidia.has_device_runtime);
                Ok(())
            }),
            Pass::new("count-bits", |_, job| bit_counts::run(job)).only_if(tunes),
            Pass::new("expand-copies", |_, job| copies::run(job)).only_if(tunes),
            Pass::new("choose-values", |_, job| references::run(job)).only_if(tunes),
            Pass::new("free-local-arrays", |_, job| local_arrays::free(job)).only_if(tunes),
            Pass::new("inline-math", |_, job| math::inline_deferred(job)),
            Pass::new("join-pairs", |_, job| pairs::join(job)),
            Pass::plain("name-matrix-spaces", |job| matrices::name_address_spaces(job.module)),
            Pass::new("refuse-rejected", |nvidia: &mut Self, job| {
                assembler::refuse_rejected(job, nvidia.rejections);
                Ok(())
            }),
            Pass::plain("skip-subnormal-scaling", |job| {
                subnormals::skip_needless_scaling(job.module)
            }),
            Pass::new("flatten-switches", |_, job| switches::run(job)).only_if(tunes),
            Pass::new("infer-spaces", |_, job| spaces::run(job)).only_if(tunes),
            // These put more loads in flight than the threads as written have.
            Pass::new("widen", |nvidia: &mut Self, job| widen::run(job, &mut nvidia.widened))
                .only_if(tunes && options.allows(Transformation::Widening)),
            Pass::new("unswitch", |_, job| unswitch::run(job)).only_if(tunes),
            Pass::new("hoist-reciprocals", |_, job| divisions::run(job)).only_if(tunes),
            Pass::new("batch-loads", |_, job| batch::run(job))
                .only_if(tunes && options.allows(Transformation::LoadBatching)),
            Pass::new("make-roomy", |nvidia: &mut Self, job| {
                roomy::run(job, &mut nvidia.roomy);
                Ok(())
            })
            .only_if(tunes && options.allows(Transformation::Widening)),
            Pass::new("unroll", |_, job| unroll::run(job)).only_if(tunes),
            Pass::new("finish", |_, job| job.optimize(FINISH)),
            // With line tables in the PTX, `ptxas` would make a debug build.
            Pass::plain("strip-lines", |job| job.module.strip_debug_info()),
            Pass::new("share-products", |_, job| neighbours::run(job)).only_if(tunes),
            Pass::plain("restore-guards", |job| guards::restore(job.module, job.options.fast_math))
                .only_if(tunes),
            Pass::plain("hide-counters", |job| counters::hide(job.module)).only_if(tunes),
            Pass::plain("recompute", |job| recompute::run(job.module)).only_if(tunes),
            Pass::plain("expand-saturation", |job| saturation::expand_subtractions(job.module)),
            Pass::plain("keep-uniform-shuffles", |job| shuffles::keep_uniform_shuffles(job.module)),
            Pass::new("make-reducible", |_, job| cycles::make_reducible(job)),
            Pass::plain("split-exits", |job| exits::split(job.module)).only_if(tunes),
            Pass::plain("pin", |job| pins::pin(job.module)).only_if(tunes),
        ]
    }
}

impl Backend for Nvidia<'_> {
    /// PTX.
    type Code = String;
    type Program = Program;

    fn emit(&mut self, job: &Job<'_, '_>) -> Result<String> {
        for Entry { kernel, .. } in job.kernels() {
            let Kernel { ref name, architecture, max_threads, .. } = *kernel;
            let widened = self.widened.remove(&name.symbol);
            let roomy = self.roomy.remove(&name.symbol);
            let program = Program { module: 0, architecture, max_threads, widened, roomy };
            self.programs.insert(name.symbol.clone(), program);
        }

        // Invalid IR would give wrong code or a crash, so users' builds check it this once.
        job.module.verify().map_err(internal)?;
        let ptx = job.machine.emit(job.module, FileKind::Assembly).map_err(|error| {
            let message =
                format!("this code cannot be compiled for sm_{}", job.linked.architecture);
            vec![Diagnostic::unsupported(message).note(error.to_string())]
        })?;
        Ok(String::from_utf8_lossy(&ptx).into_owned())
    }

    fn program(&self, symbol: &str) -> Program {
        self.programs[symbol].clone()
    }
}

fn check_parameters(job: &Job<'_, '_>) {
    for Entry { kernel, function, .. } in job.kernels() {
        let bytes = kernel.parameter_bytes();
        if bytes > MOST_PARAMETER_BYTES {
            let limit = MOST_PARAMETER_BYTES;
            job.refuse(
                function,
                format!("its arguments take {bytes} bytes, and the limit is {limit}"),
            );
        }
    }
}

/// Units and libdevice were compiled for older architectures, perhaps. The link's now holds for all.
fn retarget(job: &Job<'_, '_>) {
    for function in job.module.functions() {
        for name in ["target-cpu", "target-features"] {
            function.remove_attribute(AttributePlace::Function, name);
        }
    }
}

/// Gives each `__managed__` variable PTX's `.attribute(.managed)`.
fn mark_managed(job: &Job<'_, '_>) {
    let (module, context) = (job.module, job.module.context());
    let managed =
        job.linked.variables.iter().filter(|it| matches!(it.space, Space::Managed { .. }));
    for variable in managed.filter_map(|variable| module.variable(&variable.name.symbol)) {
        let annotation = [
            variable.as_metadata(),
            context.metadata_string("managed"),
            context.const_i32(1).as_metadata(),
        ];
        module.add_named_metadata("nvvm.annotations", context.metadata_node(&annotation));
    }
}

fn tidy<'c>(job: &Job<'_, 'c>, function: Value<'c>) -> Result<()> {
    function.run_function_passes(TIDY, job.machine).map_err(internal)
}

/// A shuffle, a vote or a reduction among the lanes that its call names.
fn exchanges_among_lanes(callee: Value<'_>) -> bool {
    let name = callee.name();
    name.starts_with("llvm.nvvm.shfl.sync.")
        || name.starts_with("llvm.nvvm.redux.sync.")
        || (name.starts_with("llvm.nvvm.vote.") && name.ends_with(".sync"))
}

fn is_division_or_root(instruction: Value<'_>) -> bool {
    let is_root = |callee: Value<'_>| callee.name().starts_with("llvm.sqrt.");
    instruction.is(Opcode::LLVMFDiv) || instruction.called_function().is_some_and(is_root)
}

/// An intrinsic that only computes.
fn is_pure_intrinsic(callee: Value<'_>) -> bool {
    let has = |attribute| callee.attribute(AttributePlace::Function, attribute);
    callee.is_intrinsic()
        && has("memory").and_then(|effects| effects.as_integer()) == Some(0)
        && has("convergent").is_none()
}
