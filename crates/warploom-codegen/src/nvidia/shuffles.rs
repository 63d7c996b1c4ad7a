//! A shuffle from a lane that takes no part is undefined, but the hardware gives 0, and programs
//! such as NVIDIA's `reduction` sample add that up. `ptxas` instead drops a shuffle of a value that
//! it finds the same in every lane. Our `warpSize` is a constant and nvcc's is not, so here more
//! values are seen to be so: under `if (tid < 32 / warpSize)`, `partial[tid]` is `partial[0]`.
//! Such a value is made to depend on its lane, in a way that `ptxas` does not see through.

use rustc_hash::FxHashSet;
use warploom_llvm::{Builder, Module, Opcode, Value};

pub fn keep_uniform_shuffles(module: &Module<'_>) {
    let builder = Builder::new(module.context());
    let lane_mask = |which| {
        builder
            .call(module.intrinsic(&format!("llvm.nvvm.read.ptx.sreg.lanemask.{which}"), &[]), &[])
    };
    // A broadcast of a uniform value is rightly dropped.
    let relative = ["down", "up", "bfly"].map(|mode| format!("llvm.nvvm.shfl.sync.{mode}.i32"));
    for shuffle in relative.iter().filter_map(|name| module.function(name)).flat_map(Value::calls) {
        let value = shuffle.operand(1);
        if !value.is_constant() && !depends_on_lane(value) {
            builder.position_before(shuffle);
            let zero = builder.and(lane_mask("eq"), lane_mask("lt"));
            shuffle.set_operand(1, builder.or(value, zero));
        }
    }
}

/// By data alone. The result of another shuffle does, once that one is kept.
fn depends_on_lane(value: Value<'_>) -> bool {
    const SOURCES: [&str; 3] =
        ["llvm.nvvm.read.ptx.sreg.tid.", "llvm.nvvm.read.ptx.sreg.lane", "llvm.nvvm.shfl."];
    let is_source = |callee: Value<'_>| SOURCES.iter().any(|name| callee.name().starts_with(name));
    let (mut pending, mut seen) = (vec![value], FxHashSet::default());
    while let Some(value) = pending.pop() {
        if value.is_instruction() && seen.insert(value) {
            if value.is(Opcode::LLVMCall) && value.called_function().is_some_and(is_source) {
                return true;
            }
            pending.extend(value.operands());
        }
    }
    false
}

#[cfg(test)]
mod tests {
    use warploom_llvm::Context;

    use super::*;

    #[test]
    fn only_the_first_shuffle_of_a_uniform_value_changes() {
        let text = "
            define void @kernel(ptr %partial) {
              %first = load i32, ptr %partial
              %a = call i32 @llvm.nvvm.shfl.sync.down.i32(i32 1, i32 %first, i32 2, i32 31)
              %sum = add i32 %a, %first
              %b = call i32 @llvm.nvvm.shfl.sync.down.i32(i32 1, i32 %sum, i32 1, i32 31)
              %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
              %place = getelementptr i32, ptr %partial, i32 %thread
              %own = load i32, ptr %place
              %c = call i32 @llvm.nvvm.shfl.sync.down.i32(i32 1, i32 %own, i32 1, i32 31)
              %d = call i32 @llvm.nvvm.shfl.sync.idx.i32(i32 1, i32 %first, i32 0, i32 31)
              ret void
            }";
        let context = Context::new();
        let module = Module::parse(&context, text.as_bytes()).unwrap();
        keep_uniform_shuffles(&module);
        module.verify().unwrap();
        let mut changed = module.function("kernel").unwrap().instructions();
        changed.retain(|it| it.operands().any(|operand| operand.is(Opcode::LLVMOr)));
        assert_eq!(Vec::from_iter(changed.into_iter().map(Value::name)), ["a"]);
    }
}
