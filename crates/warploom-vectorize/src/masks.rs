//! Masks as vectors of all-ones integers, where a processor has no mask registers or cannot shuffle them.
//!
//! Left as vectors of `i1`, masks would be packed into bytes and unpacked again around every
//! operation on them. This must be the last change to a function, since the optimiser undoes it.

use rustc_hash::{FxHashMap, FxHashSet};
use warploom_llvm::{Builder, Context, IntPredicate, Opcode, Type, Value};

/// Rewrites the logic on masks in `function` to work on lanes as wide as its data.
pub(crate) fn widen_masks<'c>(context: &'c Context, function: Value<'c>, vector_bits: u32) {
    let masks: Vec<_> =
        function.instructions().into_iter().filter(|value| is_mask(value.ty())).collect();
    let mut widener = Widener {
        builder: Builder::new(context),
        lane: lane_type(context, &masks),
        vector_bits,
        wide: FxHashMap::default(),
    };
    let phis: Vec<_> = masks.iter().copied().filter(|mask| mask.is(Opcode::LLVMPHI)).collect();
    for &phi in &phis {
        widener.builder.position_before(phi);
        widener.wide.insert(phi, widener.builder.phi(widener.ty(phi)));
    }
    for &phi in &phis {
        for (value, from) in phi.incoming() {
            let incoming = widener.widen(value);
            widener.wide[&phi].add_incoming(incoming, from);
        }
    }
    for &mask in &masks {
        mask.users().into_iter().for_each(|user| widener.fold_test(mask, user));
        for user in mask.users() {
            let is_rewritten = is_mask(user.ty()) && (user.is(Opcode::LLVMPHI) || is_logic(user));
            let is_direct = is_comparison(mask) && user.block() == mask.block();
            if is_rewritten || is_direct || widener.wide.get(&mask) == Some(&user) {
                continue;
            }
            let wide = widener.widen(mask);
            widener.builder.position_before(user);
            let narrow = widener.builder.icmp(IntPredicate::LLVMIntSLT, wide, wide.ty().zero());
            (0..user.operand_count())
                .filter(|&at| user.operand(at) == mask)
                .for_each(|at| user.set_operand(at, narrow));
        }
    }
    let replaced: Vec<_> =
        masks.into_iter().filter(|&mask| mask.is(Opcode::LLVMPHI) || is_logic(mask)).collect();
    replaced.iter().for_each(|mask| mask.replace_uses_with(mask.ty().poison()));
    replaced.into_iter().for_each(Value::erase);
}

/// With mask registers, LLVM builds the mask of a structure's fields one bit at a time.
///
/// ```text
/// shuffle(mask, <0, 0, 0, 1, 1, 1, ...>)    =>    shuffle(sext(mask), <0, 0, 0, 1, 1, 1, ...>) < 0
/// ```
pub(crate) fn widen_shuffles<'c>(context: &'c Context, function: Value<'c>) {
    let builder = Builder::new(context);
    for shuffle in function.instructions() {
        if !shuffle.is(Opcode::LLVMShuffleVector) || !is_mask(shuffle.ty()) {
            continue;
        }
        let (lanes, sources) = (shuffle.shuffled_lanes(), shuffle.operand(0).ty().lanes());
        let sources = sources.expect("a mask is a vector");
        // Parting and joining masks is quick, and so is spreading one bit.
        let distinct: FxHashSet<_> = lanes.iter().flatten().collect();
        if distinct.len() == 1 || distinct.len() == lanes.iter().flatten().count() {
            continue;
        }

        builder.position_before(shuffle);
        let ty = context.i32().vector(sources);
        let [left, right] =
            [0, 1].map(|at| builder.cast(Opcode::LLVMSExt, shuffle.operand(at), ty));
        let wide = builder.shuffle(left, right, lanes.into_iter().map(|lane| lane.unwrap_or(0)));
        shuffle.replace_with(builder.icmp(IntPredicate::LLVMIntSLT, wide, wide.ty().zero()));
    }
}

struct Widener<'c> {
    builder: Builder<'c>,
    lane: Type<'c>,
    vector_bits: u32,
    wide: FxHashMap<Value<'c>, Value<'c>>,
}

impl<'c> Widener<'c> {
    fn ty(&self, mask: Value<'c>) -> Type<'c> {
        self.lane.vector(mask.ty().lanes().expect("a mask is a vector"))
    }

    /// Spreads the bits of an integer over the lanes.
    fn unpack(&self, bits: Value<'c>, ty: Type<'c>) -> Value<'c> {
        let (builder, lanes) = (&self.builder, ty.lanes().expect("a mask is a vector"));
        let is_short = Some(lanes) <= self.lane.int_bits();
        let lane = if is_short { self.lane } else { bits.ty() };
        let places =
            Value::const_vector(&(0..lanes).map(|at| lane.const_int(1 << at)).collect::<Vec<_>>());
        let spread = builder.and(builder.splat(builder.resize(bits, lane, false), lanes), places);
        builder.cast(Opcode::LLVMSExt, builder.icmp(IntPredicate::LLVMIntEQ, spread, places), ty)
    }

    /// A test for any or all lanes needs the bits of just one register, once the others are folded into it.
    fn fold_test(&mut self, mask: Value<'c>, bits: Value<'c>) {
        let native = self.vector_bits / self.lane.int_bits().unwrap_or(32);
        if !bits.is(Opcode::LLVMBitCast)
            || bits.ty().int_bits().is_none_or(|lanes| lanes <= native || !lanes.is_power_of_two())
        {
            return;
        }
        for test in bits.users() {
            let Some(predicate @ (IntPredicate::LLVMIntEQ | IntPredicate::LLVMIntNE)) =
                test.int_predicate()
            else {
                continue;
            };
            let Some(expected @ (0 | -1)) = test.operand(1).as_signed() else { continue };
            let mut folded = self.widen(mask);
            let builder = &self.builder;
            builder.position_before(test);
            while let Some(half) =
                folded.ty().lanes().filter(|&lanes| lanes > native).map(|lanes| lanes / 2)
            {
                let (low, high) =
                    (builder.swizzle(folded, 0..half), builder.swizzle(folded, half..2 * half));
                folded = if expected == 0 { builder.or(low, high) } else { builder.and(low, high) };
            }
            let signs = builder.icmp(IntPredicate::LLVMIntSLT, folded, folded.ty().zero());
            let signs = builder.bitcast(signs, builder.context().int(native));
            test.replace_with(builder.icmp(predicate, signs, signs.ty().const_int(expected)));
        }
    }

    fn widen(&mut self, mask: Value<'c>) -> Value<'c> {
        if let Some(&wide) = self.wide.get(&mask) {
            return wide;
        }
        let Some(next) = mask.is_instruction().then(|| mask.next_instruction()).flatten() else {
            return self.builder.cast(Opcode::LLVMSExt, mask, self.ty(mask));
        };
        let operands = mask.operands().filter(|operand| is_logic(mask) && is_mask(operand.ty()));
        let operands: Vec<_> = operands.map(|operand| self.widen(operand)).collect();
        let builder = &self.builder;
        builder.position_before(next);
        let wide = match (mask.opcode(), &operands[..]) {
            (Some(Opcode::LLVMSelect), &[condition, then, otherwise]) => builder
                .or(builder.and(condition, then), builder.and(builder.not(condition), otherwise)),
            (Some(Opcode::LLVMSelect), &[then, otherwise]) => {
                builder.select(mask.operand(0), then, otherwise)
            }
            (Some(opcode), &[left, right]) => builder.binary(opcode, left, right),
            (_, &[frozen]) => builder.freeze(frozen),
            (Some(Opcode::LLVMBitCast), _) if mask.operand(0).ty().int_bits().is_some() => {
                self.unpack(mask.operand(0), self.ty(mask))
            }
            _ => builder.cast(Opcode::LLVMSExt, mask, self.ty(mask)),
        };
        self.wide.insert(mask, wide);
        wide
    }
}

fn is_mask(ty: Type) -> bool {
    ty.lanes().is_some() && ty.element().and_then(Type::int_bits) == Some(1)
}

fn is_logic(mask: Value) -> bool {
    use Opcode::*;
    matches!(mask.opcode(), Some(LLVMAnd | LLVMOr | LLVMXor | LLVMSelect | LLVMFreeze))
}

fn is_comparison(mask: Value) -> bool {
    mask.is(Opcode::LLVMICmp) || mask.is(Opcode::LLVMFCmp)
}

/// As wide as most of what the masks are made from and choose between.
fn lane_type<'c>(context: &'c Context, masks: &[Value<'c>]) -> Type<'c> {
    let compared = masks.iter().filter(|&&mask| is_comparison(mask)).map(|mask| mask.operand(0));
    let chosen = masks
        .iter()
        .flat_map(|mask| mask.users())
        .filter(|user| user.is(Opcode::LLVMSelect) && !is_mask(user.ty()));
    let is_wide = |data: Value| {
        data.ty()
            .element()
            .is_some_and(|lane| lane.int_bits().or(lane.float_bits()).is_none_or(|bits| bits >= 64))
    };
    let balance: isize =
        compared.chain(chosen).map(|data| if is_wide(data) { 1 } else { -1 }).sum();
    context.int(if balance > 0 { 64 } else { 32 })
}
