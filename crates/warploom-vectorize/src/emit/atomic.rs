//! Atomic updates. One processor runs a whole block, so those on shared memory need no lock, and
//! those of a group on one address become a single one. Some [wait](crate::deferral) for others.

use warploom_llvm::{AtomicOp, Builder, IntPredicate, Opcode, Value};

use super::lanes::Lanes;
use super::table::{Table, when};
use super::{Emitter, Mask};
use crate::deferral::{Kind, Place};
use crate::operation::{accessed_type, atomic_identity, is_in_shared_memory};
use crate::records::TWO_PIECES;
use crate::strides::LONGEST_STRIDE;

/// The updates of one address by all the blocks that one call runs.
#[derive(Clone, Copy)]
pub(super) struct Deferred<'c> {
    original: Value<'c>,
    /// Variables for the address, null until it is first updated, and for the combined operands.
    address: Value<'c>,
    total: Value<'c>,
}

impl<'c> Emitter<'_, 'c> {
    pub(super) fn atomic_update(&mut self, update: Value<'c>) -> Option<Lanes<'c>> {
        let op = update.atomic_op().expect("this is an atomic update");
        let (pointer, ty) = (update.operand(0), update.ty());
        let one_place = self.get(pointer).as_uniform().zip(atomic_identity(op, ty));
        if let Some((place, identity)) = one_place {
            let operands = self.get_vector(update.operand(1));
            let operands = self.active_or(operands, self.builder.splat(identity, self.width));
            if !update.is_used() {
                let total = self.reduce(op, operands);
                if self.plan.deferrals.place(update) == Some(Place::Variable) {
                    let deferred = self.deferred(update, identity);
                    self.builder.store(place, deferred.address);
                    let sum = combine(&self.builder, op, self.read(deferred.total), total);
                    self.builder.store(sum, deferred.total);
                } else {
                    self.update_once(update, &[place, total]);
                }
                return None;
            }
            if op == AtomicOp::LLVMAtomicRMWBinOpAdd {
                let sums = self.running_sums(operands);
                let old = self.update_once(
                    update,
                    &[place, self.builder.extract_lane(sums, self.int(self.width - 1))],
                );
                let before = self.builder.sub(sums, operands);
                return Some(Lanes::varying(
                    self.builder.add(self.builder.splat(old, self.width), before),
                ));
            }
        }
        // A lane's update of shared memory is so short that a loop over lanes would take as long again.
        if self.mask == Mask::Full
            && !update.is_used()
            && is_in_shared_memory(pointer)
            && self.take_spare_lanes()
        {
            let operands = self.get_vector(update.operand(1));
            let places = self.lane_addresses(update, 0);
            for lane in 0..self.width {
                let place = self.place(&places, lane);
                self.update_once(
                    update,
                    &[place, self.builder.extract_lane(operands, self.int(lane))],
                );
            }
            return None;
        }

        let result = update.is_used().then_some(ty);
        self.for_each_lane(&[pointer, update.operand(1)], result, |emitter, inputs| {
            emitter.update_once(update, inputs)
        })
    }

    /// Gives the old value, if that is used.
    fn update_once(&self, update: Value<'c>, inputs: &[Value<'c>]) -> Value<'c> {
        let (op, ty) = (update.atomic_op().expect("this is an atomic update"), update.ty());
        if self.plan.deferrals.place(update) == Some(Place::Table) {
            let mut kinds = self.plan.deferrals.tables.iter().map(|table| Some(table.0));
            let own =
                kinds.position(|kind| kind == Kind::of(update)).expect("its kind has a table");
            self.tables[own].update(&self.builder, inputs[0], inputs[1]);
            return ty.poison();
        }
        if !is_in_shared_memory(update.operand(0)) || atomic_identity(op, ty).is_none() {
            return self.copy(update, inputs);
        }
        let old = self.builder.load(ty, inputs[0]);
        self.builder.store(combine(&self.builder, op, old, inputs[1]), inputs[0]);
        old
    }

    /// Combines the active lanes. The others must hold the identity.
    fn reduce(&self, op: AtomicOp, mut vector: Value<'c>) -> Value<'c> {
        if let Some(lane) = self.sole_lane() {
            return self.builder.extract_lane(vector, self.int(lane));
        }
        for half in (0..self.width.ilog2()).rev().map(|step| 1 << step) {
            let (low, high) = (self.part(vector, half, 0), self.part(vector, half, 1));
            vector = combine(&self.builder, op, low, high);
        }
        self.builder.extract_lane(vector, self.int(0))
    }

    /// The sum of each lane and those below it.
    fn running_sums(&self, vector: Value<'c>) -> Value<'c> {
        (0..self.width.ilog2()).map(|step| 1 << step).fold(vector, |sums, distance| {
            let below =
                (0..self.width).map(|lane| lane.checked_sub(distance).unwrap_or(self.width));
            self.builder.add(sums, self.builder.shuffle(sums, sums.ty().zero(), below))
        })
    }

    fn deferred(&mut self, update: Value<'c>, identity: Value<'c>) -> Deferred<'c> {
        let known = self.storage.deferred.iter().find(|deferred| deferred.original == update);
        known.copied().unwrap_or_else(|| {
            let deferred = Deferred {
                original: update,
                address: self.variable(self.context.ptr().zero()),
                total: self.variable(identity),
            };
            self.storage.deferred.push(deferred);
            deferred
        })
    }

    pub(super) fn open_tables(&mut self) {
        let kinds = self.plan.deferrals.tables.iter().map(|table| table.0);
        let open = |kind| Table::new(self.module, kind, &self.prologue, &self.builder);
        self.tables = kinds.map(open).collect();
    }

    /// Before an access, makes the waiting updates that it could notice.
    pub(super) fn settle_updates_for(&mut self, access: Value<'c>) {
        for (index, (_, witnesses)) in self.plan.deferrals.tables.iter().enumerate() {
            let Some(pointer) = access.accessed_address().filter(|_| witnesses.contains(&access))
            else {
                continue;
            };
            let (address, table) = (self.get(pointer), self.tables[index]);
            let (builder, long) = (&self.builder, self.context.i64());
            // The other fields of a structure may be accessed along with this one.
            let reach = LONGEST_STRIDE * self.module.layout().size_of(accessed_type(access)) as i64;
            let reach = reach.max(TWO_PIECES);
            let is_near = |place: Value<'c>, span: i64| {
                let ty = place.ty().lanes().map_or(long, |lanes| long.vector(lanes));
                let place = builder.freeze(builder.cast(Opcode::LLVMPtrToInt, place, ty));
                let ends = [span.min(0).wrapping_sub(reach), span.max(0).wrapping_add(reach)];
                let [first, last] = ends.map(|end| builder.add(place, ty.const_int(end)));
                table.may_hold(builder, first, last)
            };
            let is_dense =
                address.shape.exact && address.shape.stride.unsigned_abs() <= reach.unsigned_abs();
            let runs = address.bases.iter().filter(|_| is_dense);
            let near = runs
                .map(|&base| is_near(base, address.shape.span()))
                .reduce(|any, next| builder.or(any, next))
                .unwrap_or_else(|| self.any(self.active_where(is_near(self.vector(&address), 0))));
            when(builder, near, || table.flush(builder));
        }
    }

    pub(super) fn flush_deferred_updates(&mut self) {
        self.tables.iter().for_each(|table| table.flush(&self.builder));
        for deferred in std::mem::take(&mut self.storage.deferred) {
            let address = self.read(deferred.address);
            let is_touched =
                self.builder.icmp(IntPredicate::LLVMIntNE, address, address.ty().zero());
            when(&self.builder, is_touched, || {
                self.copy(deferred.original, &[address, self.read(deferred.total)]);
            });
        }
    }
}

/// An operation that has an identity, on scalars or vectors.
pub(super) fn combine<'c>(
    builder: &Builder<'c>,
    op: AtomicOp,
    left: Value<'c>,
    right: Value<'c>,
) -> Value<'c> {
    use AtomicOp::*;
    let choose = |predicate| builder.select(builder.icmp(predicate, left, right), left, right);
    match op {
        LLVMAtomicRMWBinOpAdd => builder.add(left, right),
        LLVMAtomicRMWBinOpAnd => builder.and(left, right),
        LLVMAtomicRMWBinOpOr => builder.or(left, right),
        LLVMAtomicRMWBinOpXor => builder.xor(left, right),
        LLVMAtomicRMWBinOpMax => choose(IntPredicate::LLVMIntSGT),
        LLVMAtomicRMWBinOpMin => choose(IntPredicate::LLVMIntSLT),
        LLVMAtomicRMWBinOpUMax => choose(IntPredicate::LLVMIntUGT),
        LLVMAtomicRMWBinOpUMin => choose(IntPredicate::LLVMIntULT),
        _ => builder.binary(Opcode::LLVMFAdd, left, right),
    }
}
