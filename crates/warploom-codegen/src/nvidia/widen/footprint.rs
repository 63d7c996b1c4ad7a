//! An estimate of the bytes that a thread's loads bring in from memory.
//!
//! ```c
//! x[i - 1] + x[i] + x[i + 1]                  // one element: the others are in a neighbour's line
//! x[3 * i] + x[3 * i + 1] + x[3 * i + 2]      // three
//! ```

use rustc_hash::FxHashMap;
use warploom_llvm::{DataLayout, Module, Opcode, Value};

/// How many operations back to follow an address.
const DEEPEST_ADDRESS: u32 = 10;

pub fn fresh_bytes<'c>(module: &Module<'c>, loads: &[Value<'c>]) -> u64 {
    let layout = module.layout();
    let mut arrays = FxHashMap::<_, (u64, u64)>::default();
    for load in loads {
        let (address, size) = (load.operand(0), layout.store_size_of(load.ty()));
        let (loaded, record) = arrays.entry(address.base_pointer()).or_default();
        *loaded += size;
        *record = size.max(step(layout, address, DEEPEST_ADDRESS)).max(*record);
    }
    arrays.values().map(|&(loaded, record)| loaded.min(record)).sum()
}

/// About how much a value grows from one thread to the next, or 0 if that is not known.
fn step(layout: DataLayout<'_>, value: Value<'_>, depth: u32) -> u64 {
    use Opcode::*;
    if depth == 0 {
        return 0;
    }
    let of = |operand| step(layout, operand, depth - 1);
    let times = |factor: Option<u64>| of(value.operand(0)).saturating_mul(factor.unwrap_or(0));

    match value.opcode() {
        Some(LLVMCall) => {
            value.called_function().is_some_and(|it| it.name().ends_with(".sreg.tid.x")).into()
        }
        Some(LLVMSExt | LLVMZExt | LLVMAddrSpaceCast) => of(value.operand(0)),
        Some(LLVMAdd | LLVMOr | LLVMPHI) if value.operand_count() == 2 => {
            value.operands().map(of).max().unwrap_or(0)
        }
        Some(LLVMMul) => times(value.operand(1).as_signed().map(i64::unsigned_abs)),
        Some(LLVMShl) => {
            times(value.operand(1).as_unsigned().and_then(|bits| 1u64.checked_shl(bits as u32)))
        }
        Some(LLVMGetElementPtr) if value.operand_count() > 1 => {
            let size = layout.size_of(value.indexed_type());
            of(value.operand(0)).max(of(value.operand(1)).saturating_mul(size))
        }
        _ => 0,
    }
}
