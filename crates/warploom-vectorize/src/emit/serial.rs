//! Loops over the active lanes, for what has no vector form.

use warploom_llvm::{Block, IntPredicate, Opcode, Type, Value};

use super::lanes::{Lanes, leaves};
use super::memory::Split;
use super::{Emitter, Mask};
use crate::operation::inputs;

/// How far a loop over all lanes is unrolled.
const LANES_AT_ONCE: i64 = 4;

impl<'c> Emitter<'_, 'c> {
    /// Runs an instruction as it is, once for each active lane.
    pub(super) fn lane_by_lane(&mut self, instruction: Value<'c>) -> Option<Lanes<'c>> {
        if instruction.is(Opcode::LLVMCall) {
            self.note(instruction, "this call is made for one thread at a time");
        }
        let result = Some(instruction.ty()).filter(|ty| !ty.is_void() && instruction.is_used());
        self.for_each_lane(&inputs(instruction), result, |emitter, scalars| {
            emitter.copy(instruction, scalars)
        })
    }

    /// Calls `body` with each active lane's part of some values, in order, and gathers what it returns.
    pub(super) fn for_each_lane(
        &mut self,
        values: &[Value<'c>],
        result: Option<Type<'c>>,
        body: impl Fn(&Self, &[Value<'c>]) -> Value<'c>,
    ) -> Option<Lanes<'c>> {
        let (inputs, origins): (Vec<_>, Vec<_>) =
            values.iter().map(|&value| self.lane_input(value)).unzip();
        let builder = &self.builder;
        let spill = |vector: Value<'c>| {
            let array = self.lane_array(vector.ty().element().expect("a leaf is a vector"));
            builder
                .store(self.convert(vector, array.allocated_type()), array)
                .set_alignment(array.alignment());
            array
        };
        let arrays = inputs.iter().map(|(_, lanes)| {
            match lanes.vector.is_none() && lanes.bases.len() == 1 {
                true => Vec::new(),
                false => self.unpack(self.vector(lanes)).into_iter().map(spill).collect(),
            }
        });
        let arrays: Vec<Vec<_>> = arrays.collect();
        let results: Vec<_> =
            result.into_iter().flat_map(leaves).map(|leaf| (leaf, self.lane_array(leaf))).collect();

        let element = |array: Value<'c>| {
            array.allocated_type().element().expect("an array of lanes is a vector")
        };
        let one_lane = |lane| {
            let place = |array| builder.gep(element(array), array, &[lane]);
            let scalars =
                inputs.iter().zip(&arrays).map(|((ty, lanes), arrays)| match lanes.as_uniform() {
                    Some(scalar) => scalar,
                    None if lanes.vector.is_none() && lanes.bases.len() == 1 => {
                        let offset = builder.mul(lane, self.context.const_i64(lanes.shape.stride));
                        self.advance(
                            lanes.bases[0],
                            if ty.is_pointer() {
                                offset
                            } else {
                                builder.resize(offset, *ty, true)
                            },
                        )
                    }
                    None => {
                        let fetch = |(leaf, &array)| {
                            self.convert(builder.load(element(array), place(array)), leaf)
                        };
                        self.put_together(*ty, &mut leaves(*ty).into_iter().zip(arrays).map(fetch))
                    }
                });
            let scalars = scalars.zip(&origins).map(|(scalar, origin)| {
                origin.map_or(scalar, |(start, scale)| self.step(start, scalar, scale))
            });
            let returned = body(self, &scalars.collect::<Vec<_>>());
            if result.is_some() {
                for (leaf, &(_, array)) in self.take_apart(returned).into_iter().zip(&results) {
                    builder.store(self.convert(leaf, element(array)), place(array));
                }
            }
        };
        match self.mask {
            Mask::Full => self.for_all_lanes(one_lane),
            Mask::Some(mask) => self.for_lanes_in(mask, one_lane),
        }

        let vectors = results
            .iter()
            .map(|&(leaf, array)| self.convert(self.read(array), leaf.vector(self.width)));
        result.map(|ty| Lanes::varying(self.pack(ty, vectors.collect())))
    }

    /// A value and its type. For an element of an array, its index instead, which is narrower,
    /// with the array's start and the size of its elements.
    fn lane_input(
        &mut self,
        value: Value<'c>,
    ) -> ((Type<'c>, Lanes<'c>), Option<(Value<'c>, i64)>) {
        if value.is(Opcode::LLVMGetElementPtr)
            && value.ty().is_pointer()
            && self.plan.group.shape(value).is_varying()
            && let Some(Split { start, stride: 0, terms }) = self.split(value)
            && let [(index, scale)] = &terms[..]
        {
            let index = self.vector(index);
            let ty = index.ty().element().expect("this is a vector");
            return ((ty, Lanes::varying(index)), Some((start, *scale)));
        }
        ((value.ty(), self.get(value)), None)
    }

    fn for_all_lanes(&self, body: impl Fn(Value<'c>)) {
        let (builder, wide) = (&self.builder, self.context.i64());
        let counter = self.variable(wide.zero());
        builder.store(wide.zero(), counter);
        let again = self.fall_into("lanes");
        let first = self.read(counter);
        (0..LANES_AT_ONCE).for_each(|lane| body(self.advance_by(first, lane)));
        let next = self.advance_by(first, LANES_AT_ONCE);
        builder.store(next, counter);
        self.repeat_if(
            builder.icmp(IntPredicate::LLVMIntULT, next, wide.const_int(self.width.into())),
            again,
        );
    }

    fn for_lanes_in(&self, mask: Value<'c>, body: impl Fn(Value<'c>)) {
        let (builder, bits) = (&self.builder, self.bits(mask));
        let remaining = self.variable(bits.ty().zero());
        builder.store(bits, remaining);
        let again = self.fall_into("lane");
        let bits = self.read(remaining);
        let lane =
            self.intrinsic("llvm.cttz", &[bits.ty()], &[bits, self.context.const_bool(true)]);
        body(builder.resize(lane, self.context.i64(), false));
        let bits = builder.and(bits, self.advance_by(bits, -1));
        builder.store(bits, remaining);
        self.repeat_if(builder.icmp(IntPredicate::LLVMIntNE, bits, bits.ty().zero()), again);
    }

    /// Closes a loop that is not to be unrolled, which would cost more in compile time than it saves.
    pub(super) fn repeat_if(&self, condition: Value<'c>, top: Block<'c>) {
        let latch = self.here();
        self.leave_if(condition, top);
        latch.terminator().expect("it was just written").forbid_unrolling(self.context);
    }

    /// Stack memory for a vector whose lanes can be addressed one by one.
    pub(super) fn lane_array(&self, element: Type<'c>) -> Value<'c> {
        let addressable = element
            .int_bits()
            .map_or(element, |bits| self.context.int(bits.next_power_of_two().max(8)));
        let array = self.prologue.alloca(addressable.vector(self.width));
        array.set_alignment(self.plan.target.vector_bits / 8);
        array
    }

    fn convert(&self, value: Value<'c>, ty: Type<'c>) -> Value<'c> {
        if value.ty() == ty { value } else { self.builder.resize(value, ty, false) }
    }
}
