//! Turns `memcpy`, `memmove` and `memset` into loads and stores, which have vector forms.
//!
//! ```text
//! memcpy(to, from, 8)      =>    x = from[0]; y = from[1]; to[0] = x; to[1] = y;
//! memset(local, 0, 512)    =>    for (k = 0; k < 128; k++) local[k] = 0;
//! ```
//!
//! Other long copies stay calls, made lane by lane. But one such call would keep a local array
//! from being [interleaved](super::locals), and make a gather of every access to it.

use warploom_llvm::{AttributePlace, Builder, IntPredicate, Module, Opcode, Type, Value};

use super::locals::Uses;
use crate::operation::{accessed_type, intrinsic_among, is_element};

/// The most bytes that are copied without a loop.
const LONGEST_UNROLLED: u64 = 256;

/// The bytes that are moved at a time, unless a local array has other elements.
const USUAL_UNIT: u64 = 4;

pub(super) fn expand<'c>(module: &Module<'c>, function: Value<'c>) {
    let copies = function.instructions().into_iter().filter_map(|call| Copy::of(module, call));
    let builder = Builder::new(module.context());
    for copy in copies.collect::<Vec<_>>() {
        builder.position_before(copy.call);
        match copy.short_length {
            Some(length) => copy.unroll(&builder, length),
            None => copy.make_loop(&builder),
        }
        copy.call.erase();
    }
}

struct Copy<'c> {
    call: Value<'c>,
    is_fill: bool,
    short_length: Option<u64>,
    /// The bytes of each access, which divide the length.
    unit: u64,
}

impl<'c> Copy<'c> {
    fn of(module: &Module<'c>, call: Value<'c>) -> Option<Copy<'c>> {
        let kind = intrinsic_among(call, &["memcpy", "memmove", "memset"])?;
        let (length, element) = (call.operand(2), local_element_size(module, call));
        let short_length = length.as_unsigned().filter(|&bytes| bytes <= LONGEST_UNROLLED);
        let unit = element.unwrap_or(USUAL_UNIT).min(1 << trailing_zeros(length).min(3));
        // A loop would have to find out which way the ends of a `memmove` overlap.
        if short_length.is_none() && (element != Some(unit) || kind == "memmove") {
            return None;
        }

        Some(Copy { call, is_fill: kind == "memset", short_length, unit })
    }

    /// Of each access through the call's first or second pointer.
    fn alignment(&self, parameter: u32) -> u32 {
        let attribute = self.call.attribute(AttributePlace::Parameter(parameter), "align");
        attribute.and_then(|align| align.as_integer()).unwrap_or(1).min(self.unit) as u32
    }

    /// Makes every load before any store.
    fn unroll(&self, builder: &Builder<'c>, length: u64) {
        let offsets = (0..length).step_by(self.unit as usize);
        let offsets = offsets.map(|offset| builder.context().const_i64(offset as i64));
        let values: Vec<_> = offsets.map(|offset| (self.read(builder, offset), offset)).collect();
        values.into_iter().for_each(|(value, offset)| self.write(builder, value, offset));
    }

    fn make_loop(&self, builder: &Builder<'c>) {
        let (context, long) = (builder.context(), builder.context().i64());
        let after = self.call.block().expect("the call is in a block");
        let before = self.call.split_off_front(context);
        let body = after.function().append_block("copy");

        builder.position_at_end(before);
        builder.set_debug_location(self.call.debug_location());
        let length = builder.resize(self.call.operand(2), long, false);
        builder.branch(builder.icmp(IntPredicate::LLVMIntEQ, length, long.zero()), after, body);

        builder.position_at_end(body);
        let offset = builder.phi(long);
        self.write(builder, self.read(builder, offset), offset);
        let next = builder.add(offset, long.const_int(self.unit as i64));
        offset.add_incoming(long.zero(), before);
        offset.add_incoming(next, body);
        builder.branch(builder.icmp(IntPredicate::LLVMIntULT, next, length), body, after);
    }

    fn read(&self, builder: &Builder<'c>, offset: Value<'c>) -> Value<'c> {
        let (ty, source) = (builder.context().int(self.unit as u32 * 8), self.call.operand(1));
        if self.is_fill {
            let in_each_byte = ty.const_int(0x0101_0101_0101_0101);
            return builder.mul(builder.resize(source, ty, false), in_each_byte);
        }
        let load = builder.load(ty, builder.offset(source, offset));
        load.set_alignment(self.alignment(1));
        load
    }

    fn write(&self, builder: &Builder<'c>, value: Value<'c>, offset: Value<'c>) {
        let place = builder.offset(self.call.operand(0), offset);
        builder.store(value, place).set_alignment(self.alignment(0));
    }
}

/// How many of a length's low bits are sure to be zero.
fn trailing_zeros(length: Value<'_>) -> u32 {
    let of_constant = |value: Value<'_>| value.as_unsigned().map_or(0, u64::trailing_zeros);
    match length.opcode() {
        Some(Opcode::LLVMZExt | Opcode::LLVMSExt) => trailing_zeros(length.operand(0)),
        Some(Opcode::LLVMShl) => length.operand(1).as_unsigned().unwrap_or(0) as u32,
        Some(Opcode::LLVMMul | Opcode::LLVMAnd) => of_constant(length.operand(1)),
        _ => of_constant(length),
    }
}

/// The size of the elements of a local array that a copy touches: by its accesses, or else by its type.
fn local_element_size<'c>(module: &Module<'c>, call: Value<'c>) -> Option<u64> {
    let mut ends = call.operands().take(2).map(Value::base_pointer);
    let local = ends.find(|base| base.is(Opcode::LLVMAlloca))?;
    let access = Uses::of(local).accesses.first().copied();
    let whole = access.map_or(local.allocated_type(), accessed_type);
    let element = std::iter::successors(Some(whole), |&ty| Type::element(ty)).last()?;
    is_element(element)
        .then(|| module.layout().size_of(element))
        .filter(|size| size.is_power_of_two() && *size <= 8)
}
