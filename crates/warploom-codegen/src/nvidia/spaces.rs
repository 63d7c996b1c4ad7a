//! What kernels' pointers say about memory, found while the optimiser can still use it.
//!
//! A pointer that a kernel is handed points to global memory, so no store to shared or local memory changes what it reads.
//! And if all that a kernel writes there goes through `__restrict__` parameters, the others' data stays as it is, and may
//! come through the read-only cache.
//!
//! ```c
//! k(float *__restrict__ y, const float *x)    =>    k(float *__restrict__ y, const float *__restrict__ x)
//! ```
//!
//! Where threads synchronise, another thread may write through a `__restrict__` parameter, so it is not `noalias`. But its
//! accesses are still apart from those of the other parameters, and are marked so one by one. None can then pass a barrier.

use warploom_llvm::{AttributePlace, Builder, Module, Opcode, Value};

use crate::Result;
use crate::link::RESTRICTED;
use crate::pipeline::{Entry, Job};
use crate::support::{internal, space};

/// The module must be optimised.
pub fn run(job: &Job<'_, '_>) -> Result<()> {
    for Entry { function, .. } in job.kernels() {
        super::own_elements::restrict(job.module, function);
        mark_pointers_in_structures(job.module, function);
        function.run_function_passes("infer-address-spaces", job.machine).map_err(internal)?;
        if function.instructions().into_iter().all(|it| writes_only_its_own(function, it)) {
            restrict_read_parameters(job.module, function);
        }
        keep_parameters_apart(job.module, function);
        super::tidy(job, function)?;
    }
    Ok(())
}

fn has<'c>(kernel: Value<'c>, pointer: Value<'c>, attribute: &str) -> bool {
    let index = kernel.parameters().iter().position(|&it| it == pointer);
    index.is_some_and(|index| {
        kernel.has_attribute(AttributePlace::Parameter(index as u32), attribute)
    })
}

/// LLVM knows it only of the parameters that are pointers themselves.
fn mark_pointers_in_structures<'c>(module: &Module<'c>, kernel: Value<'c>) {
    let (context, builder) = (module.context(), Builder::new(module.context()));
    for load in kernel.instructions() {
        if !load.is(Opcode::LLVMLoad) || load.ty() != context.ptr() {
            continue;
        }
        let structure = load.operand(0).base_pointer();
        if !has(kernel, structure, "byval") || !has(kernel, structure, "readonly") {
            continue;
        }

        builder.position_before(load);
        let copy = builder.insert(load.clone_instruction());
        let global = builder.pointer_cast(copy, context.ptr_in(space::GLOBAL));
        load.replace_with(builder.pointer_cast(global, context.ptr()));
    }
}

/// Whether an instruction leaves global memory alone, but for that of `__restrict__` parameters.
///
/// Those have lost the mark in a kernel whose threads synchronise. Nor must it wait for what another kernel writes.
fn writes_only_its_own<'c>(kernel: Value<'c>, instruction: Value<'c>) -> bool {
    if let Some(callee) = instruction.callee() {
        let is_hint =
            ["llvm.assume", "llvm.lifetime", "llvm.fake.use", "llvm.experimental.noalias"];
        return callee.is_function()
            && (super::is_pure_intrinsic(callee)
                || is_hint.iter().any(|it| callee.name().starts_with(it)));
    }
    if instruction.is_atomic() || instruction.is_volatile() {
        return false;
    }
    if !instruction.is(Opcode::LLVMStore) {
        return true;
    }

    let address = instruction.operand(1);
    address.ty().address_space() == Some(space::SHARED)
        || address.base_pointer().is(Opcode::LLVMAlloca)
        || has(kernel, address.base_pointer(), "noalias")
}

fn restrict_read_parameters<'c>(module: &Module<'c>, kernel: Value<'c>) {
    for (parameter, index) in kernel.parameters().into_iter().zip(0..) {
        if has(kernel, parameter, "readonly") && !has(kernel, parameter, "byval") {
            let restrict = module.context().attribute("noalias", 0);
            kernel.add_attribute(AttributePlace::Parameter(index), restrict);
        }
    }
}

fn keep_parameters_apart<'c>(module: &Module<'c>, kernel: Value<'c>) {
    let context = module.context();
    let domain = context.metadata_node(&[context.metadata_string(RESTRICTED)]);
    let scope = |(parameter, index): (Value<'c>, u32)| {
        let name = context.metadata_string(&format!("{RESTRICTED}.{index}"));
        has(kernel, parameter, RESTRICTED)
            .then(|| (parameter, context.metadata_node(&[name, domain])))
    };
    let scopes: Vec<_> = kernel.parameters().into_iter().zip(0..).filter_map(scope).collect();

    // LLVM heeds these marks on an atomic update only if it is relaxed, and so orders nothing.
    for access in kernel.instructions().into_iter().filter(|it| !it.is_volatile()) {
        let base = access.accessed_address().map(Value::base_pointer);
        let Some(base) = base.filter(|it| it.is_argument()) else { continue };
        for &(parameter, scope) in &scopes {
            let kind = if parameter == base { "alias.scope" } else { "noalias" };
            let all = [access.metadata_list(kind), vec![scope]].concat();
            access.set_metadata(kind, Some(context.metadata_node(&all)));
        }
    }
}
