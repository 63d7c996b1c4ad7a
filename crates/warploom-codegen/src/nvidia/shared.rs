//! One instruction can read 16 bytes of shared memory, if they are known to be aligned. An array of words promises only 4.
//! Where it starts is the compiler's to say, so it starts at 16, and LLVM works out the rest from the indices.
//!
//! ```c
//! __shared__ float tile[7 * 256];      =>      __shared__ __align__(16) float tile[7 * 256];
//! ```

use rustc_hash::FxHashSet;
use warploom_llvm::{Module, Value};

use super::unroll::defined_functions;
use crate::support::space;

const WIDEST_ACCESS: u32 = 16;

/// With more, padding might take a kernel over the limit of 48 KB.
const MOST_PADDED_BYTES: u64 = 47 << 10;

/// The module's calls must be inlined.
pub fn align(module: &Module<'_>) {
    let size = |variable: &Value<'_>| module.layout().size_of(variable.value_type());
    let (mut arrays, mut packed) = (Vec::new(), FxHashSet::default());
    for function in defined_functions(module) {
        let own = variables(function);
        let may_be_full = own.iter().any(|it| it.is_declaration())
            || own.iter().map(size).sum::<u64>() > MOST_PADDED_BYTES;
        if may_be_full && own.iter().any(|it| !size(it).is_multiple_of(WIDEST_ACCESS.into())) {
            packed.extend(own);
        } else {
            arrays.extend(own.into_iter().filter(|it| size(it) > WIDEST_ACCESS.into()));
        }
    }

    for array in arrays.into_iter().filter(|it| !packed.contains(it)) {
        array.set_alignment(array.alignment().max(WIDEST_ACCESS));
    }
}

/// The shared variables that a function names, in the order of their first uses. Dynamic shared memory is a declaration.
pub(super) fn variables(function: Value<'_>) -> Vec<Value<'_>> {
    let mut found = Vec::new();
    for operand in function.instructions().iter().flat_map(|it| it.operands()) {
        collect(operand, &mut found);
    }
    found
}

fn collect<'c>(value: Value<'c>, found: &mut Vec<Value<'c>>) {
    if value.is_variable() {
        if value.ty().address_space() == Some(space::SHARED) && !found.contains(&value) {
            found.push(value);
        }
    } else if value.is_constant() && !value.is_function() {
        value.operands().for_each(|operand| collect(operand, found));
    }
}
