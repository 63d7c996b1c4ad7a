//! A stencil reaches its neighbours as `(j + 1 - lower) * stride`, with `j` in 32 bits and the rest
//! in 64. LLVM then multiplies anew for each, in every thread, and the registers that this takes
//! are missed by the loads. As `(j - lower) * stride + stride`, they share one product.

use rustc_hash::FxHashMap;
use warploom_llvm::{Builder, Module, Opcode, Value};

/// Returns whether it changed the function, which must be optimised and then needs its common
/// subexpressions merged.
pub fn share_products<'c>(module: &Module<'c>, function: Value<'c>) -> bool {
    let products = Vec::from_iter(function.instructions().into_iter().filter_map(Product::of));
    let mut counts = FxHashMap::default();
    for product in &products {
        *counts.entry(product.shared_part()).or_insert(0) += 1;
    }
    let builder = Builder::new(module.context());
    let mut changed = false;
    // All are built before any is replaced, since one may be an operand of another.
    let rebuilt = products.iter().filter(|it| it.offset != 0 && counts[&it.shared_part()] > 1);
    for (old, new) in Vec::from_iter(rebuilt.map(|it| (it.whole, it.rebuild(&builder)))) {
        old.replace_with(new);
        changed = true;
    }
    changed
}

/// `(sext(index + offset) - lower) * stride`.
struct Product<'c> {
    whole: Value<'c>,
    index: Value<'c>,
    offset: i64,
    lower: Option<Value<'c>>,
    stride: Value<'c>,
}

impl<'c> Product<'c> {
    fn of(whole: Value<'c>) -> Option<Product<'c>> {
        let orders = whole.is(Opcode::LLVMMul).then_some([(0, 1), (1, 0)])?;
        orders.into_iter().find_map(|(first, second)| {
            let (factor, stride) = (whole.operand(first), whole.operand(second));
            let (wide, lower, outer) = match factor.opcode()? {
                Opcode::LLVMSub => (factor.operand(0), Some(factor.operand(1)), 0),
                Opcode::LLVMAdd => (factor.operand(0), None, factor.operand(1).as_signed()?),
                _ => (factor, None, 0),
            };
            let narrow = wide.is(Opcode::LLVMSExt).then(|| wide.operand(0))?;
            let is_sum = narrow.is(Opcode::LLVMAdd) && narrow.has_no_signed_wrap();
            let inner = is_sum.then(|| narrow.operand(1).as_signed()).flatten();
            let index = if inner.is_some() { narrow.operand(0) } else { narrow };
            let offset = inner.unwrap_or(0).checked_add(outer)?;
            (!stride.is_constant()).then_some(Product { whole, index, offset, lower, stride })
        })
    }

    fn shared_part(&self) -> (Value<'c>, Option<Value<'c>>, Value<'c>) {
        (self.index, self.lower, self.stride)
    }

    fn rebuild(&self, builder: &Builder<'c>) -> Value<'c> {
        builder.position_before(self.whole);
        let wide = builder.resize(self.index, self.whole.ty(), true);
        let from_lower = self.lower.map_or(wide, |lower| builder.sub(wide, lower));
        let step = builder.mul(self.stride, self.whole.ty().const_int(self.offset));
        builder.add(builder.mul(from_lower, self.stride), step)
    }
}

#[cfg(test)]
mod tests {
    use warploom_llvm::Context;

    use super::*;

    #[test]
    fn only_a_sum_that_cannot_wrap_is_split() {
        for (flag, expected) in [("nsw", true), ("", false)] {
            let text = format!(
                "define i64 @distance(i32 %j, i64 %stride) {{
                  %next = add {flag} i32 %j, 1
                  %wide_next = sext i32 %next to i64
                  %far = mul i64 %wide_next, %stride
                  %wide = sext i32 %j to i64
                  %near = mul i64 %stride, %wide
                  %distance = sub i64 %far, %near
                  ret i64 %distance
                }}"
            );
            let context = Context::new();
            let module = Module::parse(&context, text.as_bytes()).unwrap();
            let function = module.function("distance").unwrap();
            assert_eq!(share_products(&module, function), expected);
            module.run_passes("early-cse,instcombine<no-verify-fixpoint>", None).unwrap();
            let result = function.instructions().pop().unwrap().operand(0);
            assert_eq!(result == function.parameters()[1], expected);
        }
    }
}
