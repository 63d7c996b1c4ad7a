//! Accesses that are written out once for each lane, with no loop and no gather.
//!
//! In `a[i * n + j]`, a loop over `j` changes only the part of the address that all lanes have in
//! common. Each lane's own part then waits in a register or on the stack, and an element costs one
//! load. Gather instructions take two or three times as long on many processors.

use warploom_llvm::{IntPredicate, Opcode, Value};

use super::lanes::Lanes;
use super::{Emitter, Mask};
use crate::operation::Address;
use crate::records::PIECE;

/// How many lanes of single accesses a kernel may write out. Each takes time to compile.
pub(super) const SPARE_LANES: u32 = 512;

/// Lanes that are masked off store within this many bytes of a place that nothing reads.
const SINK: i64 = 64;

/// The processor finds longer rows by itself, and the next group's would not stay in its cache.
const LONGEST_PREFETCHED_ROW: i64 = 8 << 10;

/// An address for each lane.
pub(super) enum Places<'c> {
    Listed(Vec<Value<'c>>),
    /// `start + index * scale`. Loads take the indices from the stack without holding up the vector units.
    Indexed {
        start: Value<'c>,
        indices: Value<'c>,
        scale: i64,
    },
}

impl<'c> Emitter<'_, 'c> {
    /// A load that would be a gather, written out if that is quicker.
    pub(super) fn load_each(&mut self, load: Value<'c>) -> Value<'c> {
        if !self.spend_lanes_on(load) {
            return self.load_scattered(load);
        }
        let places = self.lane_addresses(load, 0);
        (0..self.width).fold(self.widen(load.ty()).poison(), |vector, lane| {
            let element = self.plain_load(load.ty(), self.place(&places, lane), load);
            self.builder.insert_lane(vector, element, self.int(lane))
        })
    }

    /// The same for a store.
    pub(super) fn store_each(&mut self, store: Value<'c>, value: &Lanes<'c>) {
        if !self.spend_lanes_on(store) {
            return self.store_scattered(store, value);
        }
        let (vector, places) = (self.vector(value), self.lane_addresses(store, 0));
        for lane in 0..self.width {
            let element = self.builder.extract_lane(vector, self.int(lane));
            self.builder.store(element, self.place(&places, lane)).set_alignment(1);
        }
    }

    fn spend_lanes_on(&mut self, access: Value<'c>) -> bool {
        let pointer = access.accessed_address().expect("this is an access");
        let shape = self.plan.group.shape(pointer);
        let is_regular = self.mask == Mask::Full && !shape.is_varying() && shape.exact;
        let is_quicker = self.element_size(access).is_some_and(|size| size <= 8)
            && !access.is_volatile()
            && (is_regular || self.walks_rows(access));
        is_quicker && self.take_spare_lanes()
    }

    /// Whether one more access may be written out.
    pub(super) fn take_spare_lanes(&mut self) -> bool {
        let Some(left) = self.spare_lanes.checked_sub(self.width) else { return false };
        self.spare_lanes = left;
        true
    }

    /// Whether an access is in a loop that leaves each lane's own part of the address as it is.
    pub(super) fn walks_rows(&self, access: Value<'c>) -> bool {
        let graph = &self.plan.graph;
        let Some(header) = graph.home(access).and_then(|home| graph.header(home)) else {
            return false;
        };
        let address = self.address_of(access);
        let is_steady = |part| {
            self.plan.group.shape(part).is_uniform() || !graph.defines(&graph.region(header), part)
        };
        !self.plan.segments.is_entry(header)
            && is_steady(address.base)
            && address.terms.iter().all(|term| is_steady(term.0))
    }

    fn address_of(&self, access: Value<'c>) -> Address<'c> {
        Address::of(access.accessed_address().expect("this is an access"), self.module.layout())
            .normalized()
    }

    /// Each lane's address for an access, plus some bytes. A lane that is masked off gets a harmless one.
    pub(super) fn lane_addresses(&mut self, access: Value<'c>, beyond: i64) -> Places<'c> {
        let pointer = access.accessed_address().expect("this is an access");
        let lanes = self.get(pointer);
        if self.mask == Mask::Full && lanes.vector.is_none() {
            let place = |lane| self.advance_by(self.lane(&lanes, lane), beyond);
            return Places::Listed((0..self.width).map(place).collect());
        }

        let address = self.address_of(access);
        let (base, mut offset) = (self.get(address.base), address.offset.wrapping_add(beyond));
        let (mut common, mut own_terms) = (self.context.const_i64(0), Vec::new());
        for &(index, scale) in &address.terms {
            let index = self.get(index);
            match index.as_uniform() {
                Some(index) => {
                    let index = self.builder.resize(index, common.ty(), true);
                    common = self
                        .builder
                        .add(common, self.builder.mul(index, index.ty().const_int(scale)));
                }
                None => own_terms.push((self.vector(&index), scale)),
            }
        }

        let may_share_a_place = self.mask == Mask::Full || access.is(Opcode::LLVMLoad);
        if let (Some(base), &[(indices, scale)]) = (base.as_uniform(), &own_terms[..])
            && may_share_a_place
            && !self.walks_rows(access)
        {
            let array = self.lane_array(indices.ty().element().expect("this is a vector"));
            let indices =
                self.builder.resize(self.with_stand_ins(indices), array.allocated_type(), true);
            self.builder.store(indices, array).set_alignment(array.alignment());
            let start = self.builder.offset(base, self.advance_by(common, offset));
            return Places::Indexed { start, indices: array, scale };
        }

        let mut own = own_terms
            .into_iter()
            .fold(self.vector(&base), |own, (index, scale)| self.step(own, index, scale));
        if may_share_a_place {
            own = self.with_stand_ins(own);
        } else {
            let bytes = self.context.i8().array((SINK + PIECE) as u64);
            let sink = *self.storage.sink.get_or_insert_with(|| self.prologue.alloca(bytes));
            let sink =
                self.builder.splat(self.builder.pointer_cast(sink, pointer.ty()), self.width);
            own = self
                .active_or(self.builder.offset(own, self.advance_by(common, offset & -SINK)), sink);
            (common, offset) = (common.ty().zero(), offset & (SINK - 1));
        }
        let place =
            |lane| self.builder.offset(self.builder.extract_lane(own, self.int(lane)), common);
        Places::Listed((0..self.width).map(|lane| self.advance_by(place(lane), offset)).collect())
    }

    /// Gives the lanes that are masked off the value of one that is not.
    fn with_stand_ins(&self, vector: Value<'c>) -> Value<'c> {
        let Mask::Some(mask) = self.mask else { return vector };
        let bits = self.bits(mask);
        let first =
            self.intrinsic("llvm.cttz", &[bits.ty()], &[bits, self.context.const_bool(true)]);
        self.active_or(
            vector,
            self.builder.splat(self.builder.extract_lane(vector, first), self.width),
        )
    }

    pub(super) fn place(&self, places: &Places<'c>, lane: u32) -> Value<'c> {
        match *places {
            Places::Listed(ref all) => all[lane as usize],
            Places::Indexed { start, indices, scale } => {
                let ty = indices.allocated_type().element().expect("this is a vector");
                let index = self.builder.load(ty, self.builder.gep(ty, indices, &[self.int(lane)]));
                // Or else LLVM takes it from the register after all.
                index.set_volatile(true);
                self.step(start, index, scale)
            }
        }
    }

    /// While a group walks its rows, fetches those of the next. Each piece sees to a quarter of
    /// them, so that each of their cache lines is fetched once. `places` are where each lane's `pieces` start.
    pub(super) fn prefetch_rows(&self, access: Value<'c>, places: &Places<'c>, pieces: u32) {
        let pointer = access.accessed_address().expect("this is an access");
        let is_regular = self.plan.strides.guess(pointer).is_some_and(|guess| guess.stride != 0);
        if !is_regular || !self.walks_rows(access) {
            return;
        }

        let (builder, long) = (&self.builder, self.context.i64());
        let [first, second] =
            [0, 1].map(|lane| builder.pointer_cast(self.place(places, lane), long));
        let pitch = builder.sub(second, first);
        let is_short =
            builder.icmp(IntPredicate::LLVMIntULE, pitch, long.const_int(LONGEST_PREFETCHED_ROW));
        let pitch = builder.select(is_short, pitch, long.zero());

        let turns = i64::from(4 / pieces);
        let share = i64::from(self.width) / turns;
        let bits = PIECE.ilog2() + pieces.ilog2();
        let turn = builder
            .and(builder.lshr(first, long.const_int(bits.into())), long.const_int(turns - 1));
        let rows =
            builder.mul(self.advance_by(turn, turns), builder.mul(pitch, long.const_int(share)));
        // Or else LLVM regroups the sums below, and multiplies for each line.
        let place = self.variable(long.zero());
        builder.store(rows, place);
        let rows = self.read(place);
        rows.set_volatile(true);

        let mut line = builder.offset(self.place(places, 0), rows);
        for _ in 0..share {
            self.intrinsic(
                "llvm.prefetch",
                &[line.ty()],
                &[line, self.int(0), self.int(2), self.int(1)],
            );
            line = builder.offset(line, pitch);
        }
    }
}
