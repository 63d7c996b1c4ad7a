//! The device link: units become one module that every back end can take.

mod aliasing;
mod exports;
mod launches;

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;
use warploom_abi::architecture::Architecture;
use warploom_abi::unit::{Launch, Unit};
use warploom_diagnostics::Diagnostic;
use warploom_llvm::{Builder, Context, Linkage, Module, TargetMachine, Value};

pub(crate) use self::aliasing::{RESTRICTED, is_only_read};
pub(crate) use self::exports::describe;
use crate::pipeline::{self, Job, Observer, Pass, Pipeline};
use crate::support::{
    DYNAMIC_SHARED, MISSING_METHODS, display_name, internal, is_provided, space, user_location,
};
use crate::{Linked, Options, Result, Textures};

/// Two names of one function: what a unit asks for, and what another defines.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Synonym {
    pub wanted: String,
    pub defined: String,
}

/// What the rest of the program says about the units of a link.
#[derive(Clone, Debug, Default)]
pub struct Surroundings {
    pub synonyms: Vec<Synonym>,
    pub launches: Vec<Launch>,
}

/// `architecture` is one of the units' [`warploom_abi::unit::common_architectures`].
pub fn link(
    units: &[&Unit<'_>],
    architecture: Architecture,
    surroundings: &Surroundings,
    observer: Observer<'_>,
) -> Result<Linked> {
    let context = Context::new();
    let module = merge(&context, units, architecture)?;
    module.set_source_name("kernels");
    let textures = texture_use(&module);

    let (nothing_yet, options) = (Linked::default(), Options::default());
    let mut link = Link { synonyms: &surroundings.synonyms };
    let machine = link.machine(&nothing_yet, &options)?;
    pipeline::run(&mut link, &Job::new(&module, &nothing_yet, &options, &machine)?, observer)?;

    let mut shapes: FxHashMap<&str, BTreeSet<_>> = FxHashMap::default();
    for launch in units.iter().flat_map(|unit| &unit.launches).chain(&surroundings.launches) {
        shapes.entry(&launch.kernel).or_default().insert(launch.block);
    }

    let mut linked = describe(&module, architecture);
    for (kernel, own) in linked.kernels.iter().zip(&mut linked.block_shapes) {
        own.extend(shapes.get(kernel.name.registered.as_str()).into_iter().flatten());
    }
    linked.units = units.iter().map(|unit| unit.id).collect();
    linked.textures = textures;
    linked.bitcode = module.to_bitcode();
    Ok(linked)
}

/// The first release's functions show it by their names, until they are inlined.
fn texture_use(module: &Module<'_>) -> Textures {
    let is_old = |function: &Value<'_>| {
        let name = function.name();
        name.contains("10__warploom7Sampler") || name.contains("10__warploomL14surfaceElement")
    };
    let is_question = |variable: &Value<'_>| {
        variable.string_contents().as_deref() == Some("__WARPLOOM_TEXTURE_UNITS")
    };

    if module.functions().iter().any(is_old) {
        Textures::InSoftware
    } else if module.variables().iter().any(is_question) {
        Textures::EitherWay
    } else {
        Textures::Unused
    }
}

/// The passes that follow the merging of units.
#[derive(Default)]
pub(crate) struct Link<'a> {
    synonyms: &'a [Synonym],
}

impl Pipeline for Link<'_> {
    fn machine(&self, _: &Linked, _: &Options) -> Result<TargetMachine> {
        TargetMachine::new("nvptx64-nvidia-cuda", "", "", false).map_err(internal)
    }

    fn passes(&self, _: &Options) -> Vec<Pass<Self>> {
        vec![
            Pass::new("join-synonyms", Link::join_synonyms),
            Pass::plain("internalize", |job| exports::hide_the_rest(job.module)),
            Pass::new("remove-unused", |_, job| job.optimize("globaldce")),
            Pass::plain("define-built-in-variables", |job| define_built_in_variables(job.module)),
            Pass::plain("define-missing-methods", |job| define_missing_methods(job.module)),
            Pass::new("refuse-undefined", |_, job| refuse_undefined(job.module)),
            Pass::plain("merge-dynamic-shared", |job| merge_dynamic_shared(job.module)),
            Pass::plain("weaken-noalias", |job| {
                aliasing::weaken_across_synchronization(job.module)
            }),
            Pass::new("inline-forced", |_, job| job.optimize("always-inline,globaldce")),
            Pass::new("place-parameter-buffers", |_, job| launches::place_parameter_buffers(job)),
        ]
    }
}

impl Link<'_> {
    fn join_synonyms(&mut self, job: &Job<'_, '_>) -> Result<()> {
        for Synonym { wanted, defined } in self.synonyms {
            if let Some(wanted) = job.module.function(wanted)
                && let Some(defined) = job.module.function(defined)
            {
                wanted.replace_with(defined);
            }
        }
        Ok(())
    }
}

fn merge<'c>(
    context: &'c Context,
    units: &[&Unit<'_>],
    architecture: Architecture,
) -> Result<Module<'c>> {
    let mut merged: Option<Module<'c>> = None;
    let mut definers = FxHashMap::default();
    for unit in units {
        let module = crate::unit::open(context, unit, architecture)?;
        for global in module.globals().into_iter().filter(|global| !global.is_declaration()) {
            match global.linkage() {
                // Another unit may need an inline function that this link would drop as unused.
                Linkage::LLVMLinkOnceODRLinkage => global.set_linkage(Linkage::LLVMWeakODRLinkage),
                Linkage::LLVMExternalLinkage => {
                    if let Some(first) =
                        definers.insert(global.name(), (unit.source, user_location(global)))
                    {
                        let name = display_name(&global.name());
                        let error = Diagnostic::error(format!(
                            "`{name}` is defined in the device code of both `{}` and `{}`",
                            first.0, unit.source
                        ));
                        return Err(vec![error.at_known(user_location(global)).at_known(first.1)]);
                    }
                }
                _ => {}
            }
        }
        match &merged {
            Some(merged) => merged.link(module).map_err(|error| {
                vec![
                    Diagnostic::error(format!("cannot link the device code of `{}`", unit.source))
                        .note(error.to_string()),
                ]
            })?,
            None => merged = Some(module),
        }
    }
    merged.ok_or_else(|| internal("a device link needs a unit"))
}

/// `threadIdx` and its kin hold no data, but their methods take their addresses.
fn define_built_in_variables(module: &Module<'_>) {
    for variable in module.variables() {
        if variable.linkage() == Linkage::LLVMExternalWeakLinkage {
            variable.set_initializer(variable.value_type().zero());
            variable.make_internal();
        }
    }
}

/// What a virtual table holds in place of a method that must never be called.
fn define_missing_methods(module: &Module<'_>) {
    let builder = Builder::new(module.context());
    for stand_in in MISSING_METHODS
        .into_iter()
        .filter_map(|name| module.function(name))
        .filter(|function| function.is_declaration())
    {
        builder.position_at_end(stand_in.append_block(""));
        builder.call(module.intrinsic("llvm.trap", &[]), &[]);
        builder.unreachable();
        stand_in.make_internal();
    }
}

fn refuse_undefined(module: &Module<'_>) -> Result<()> {
    let undefined = module
        .globals()
        .into_iter()
        .filter(|global| global.is_declaration() && !is_provided(*global));
    let errors: Vec<_> = undefined
        .map(|global| {
            let place = first_use(global).and_then(user_location);
            // The Fortran front end's name for the function that finds a kernel.
            if let Some(kernel) = global.name().strip_suffix("_Child") {
                return Diagnostic::error(format!("device code launches `{kernel}`, but no file offers that kernel"))
                    .at_known(place)
                    .help("add the file that defines it; if it uses a module's allocatable or pointer, only that file can launch it");
            }
            Diagnostic::error(format!("`{}` is used in device code, but no file defines it", display_name(&global.name())))
                .at_known(place)
                .help("add the file that defines it; a `.cu` file that is compiled alone needs `-rdc=true`")
        })
        .collect();
    if errors.is_empty() { Ok(()) } else { Err(errors) }
}

fn first_use(value: Value<'_>) -> Option<Value<'_>> {
    let users =
        value.users().into_iter().rev().filter(|user| !user.is_variable() && !user.is_function());
    users
        .into_iter()
        .find_map(|user| if user.is_instruction() { Some(user) } else { first_use(user) })
}

/// All `extern __shared__` arrays start at one address, but LLVM takes two symbols not to alias.
fn merge_dynamic_shared(module: &Module<'_>) {
    let is_dynamic = |variable: &Value<'_>| {
        variable.is_declaration() && variable.ty().address_space() == Some(space::SHARED)
    };
    let arrays: Vec<_> = module.variables().into_iter().filter(is_dynamic).collect();
    let Some(alignment) = arrays.iter().map(|array| array.alignment().max(16)).max() else {
        return;
    };
    let merged = module.add_variable("", module.context().i8().array(0), space::SHARED);
    merged.set_alignment(alignment);
    for array in arrays {
        array.replace_with(merged);
    }
    merged.set_name(DYNAMIC_SHARED);
}
