//! clang treats every `const` variable that has a constant initialiser as `__constant__`, so that
//! device code can read it. Left so, the host's own tables would fill the 64 KB of constant memory.
//!
//! | Declared as | Becomes |
//! |---|---|
//! | `__constant__` | what it is |
//! | the host's own | a private copy, if device code reads it; else nothing |
//! | `__device__ const`, or `static const` in a function | what it is if a scalar, else global memory |

use rustc_hash::FxHashMap;
use warploom_llvm::{Linkage, Module, Value};

use super::split_private_name;
use crate::support::space;

/// Of a scalar. The threads of a warp may read a table at different places, which the constant cache serves one at a time.
const MOST_BYTES: u64 = 8;

pub fn place<'c>(device: &Module<'c>, host: &Module<'c>) {
    let registered = registered_variables(host);
    let mut copies = Vec::new();
    for mut variable in device.variables() {
        if variable.is_declaration() || variable.ty().address_space() != Some(space::CONSTANT) {
            continue;
        }
        let symbol = variable.name();
        let declared_as = registered.get(split_private_name(&symbol).0);
        if declared_as == Some(&Qualifier::Constant) {
            continue;
        }

        if device.layout().size_of(variable.value_type()) > MOST_BYTES {
            variable = device.move_to_generic_space(variable);
        }
        let has_contents = |own: Value<'_>| own.initializer().is_some_and(|it| !it.is_undef());
        if declared_as.is_none() && host.variable(&symbol).is_some_and(has_contents) {
            variable.make_internal();
            variable.set_externally_initialized(false);
            copies.push(variable);
        }
    }
    stop_keeping(device, &copies);
}

#[derive(PartialEq, Eq)]
enum Qualifier {
    Device,
    Constant,
}

/// The variables that the user has put on the device, by name.
fn registered_variables(host: &Module<'_>) -> FxHashMap<String, Qualifier> {
    let read = |call: Value<'_>| {
        let [_, _, name, _, _, _, is_constant, _] = call.arguments()[..] else { return None };
        let qualifier = if is_constant.is_zero() { Qualifier::Device } else { Qualifier::Constant };
        Some((name.string_contents()?, qualifier))
    };
    let calls = host.function("__cudaRegisterVar").map(Value::calls).unwrap_or_default();
    calls.into_iter().filter_map(read).collect()
}

/// Takes variables off clang's list of those that must stay even if no device code uses them.
fn stop_keeping<'c>(device: &Module<'c>, variables: &[Value<'c>]) {
    const LIST: &str = "llvm.compiler.used";
    let Some(list) = device.variable(LIST) else { return };
    let mut kept: Vec<_> = list.initializer().into_iter().flat_map(Value::operands).collect();
    kept.retain(|entry| !variables.contains(&entry.base_pointer()));
    list.erase();
    if kept.is_empty() {
        return;
    }

    let contents = device.context().ptr().const_array(&kept);
    let list = device.add_variable(LIST, contents.ty(), space::GENERIC);
    list.set_initializer(contents);
    list.set_linkage(Linkage::LLVMAppendingLinkage);
    list.set_section("llvm.metadata");
}
