//! A table in which the atomic updates that one processor makes to each address are combined.
//!
//! It is direct-mapped: an address that wants a slot sends the one before it to memory. A sum of
//! floating-point numbers also follows the value that memory would have taken, step by step. If no
//! other processor has changed it meanwhile, that is stored, so the rounding is the program's own.

use warploom_llvm::{AttributePlace, Builder, IntPredicate, Module, Ordering, Type, Value};

use super::atomic::combine;
use crate::deferral::Kind;
use crate::operation::atomic_identity;

const SLOTS: u64 = 2048;

/// Arrays that start at the same place in their pages get slots this far apart for each table's length between them.
const SKEW: i64 = 613;

#[derive(Clone, Copy)]
enum Field {
    /// The least and the greatest address in the table.
    Lowest,
    Highest,
    /// How many slots are in use, and which.
    Count,
    Used,
    /// For each slot; null if it is free.
    Address,
    /// The combined operands.
    Total,
    /// What memory held when the slot was taken, and would hold now.
    Found,
    Current,
}

#[derive(Clone, Copy)]
pub(super) struct Table<'m, 'c> {
    module: &'m Module<'c>,
    kind: Kind<'c>,
    memory: Value<'c>,
}

impl<'m, 'c> Table<'m, 'c> {
    /// Makes an empty table on the stack.
    pub fn new(
        module: &'m Module<'c>,
        kind: Kind<'c>,
        prologue: &Builder<'c>,
        builder: &Builder<'c>,
    ) -> Table<'m, 'c> {
        let context = module.context();
        let table = Table { module, kind, memory: prologue.alloca(layout(module, kind)) };
        let addresses = table.field(builder, Field::Address, Some(context.const_i64(0)));
        let bytes = context.const_i64((SLOTS * module.layout().size_of(context.ptr())) as i64);
        builder.call(
            module.intrinsic("llvm.memset", &[context.ptr(), context.i64()]),
            &[addresses, context.i8().zero(), bytes, context.const_bool(false)],
        );
        table.reset(builder);
        table
    }

    /// Adds one thread's update. This leaves the builder in a new block.
    pub fn update(&self, builder: &Builder<'c>, address: Value<'c>, operand: Value<'c>) {
        let (context, ty) = (self.module.context(), self.kind.ty);
        let long = |value| context.const_i64(value);
        let size = self.module.layout().size_of(ty);
        let element =
            builder.lshr(builder.pointer_cast(address, context.i64()), long(size.ilog2().into()));
        let skew = builder.mul(builder.lshr(element, long(SLOTS.ilog2().into())), long(SKEW));
        let slot = builder.and(builder.add(element, skew), long(SLOTS as i64 - 1));
        let address = builder.pointer_cast(address, context.ptr());
        let resident = self.read(builder, Field::Address, Some(slot), context.ptr());
        when(builder, builder.icmp(IntPredicate::LLVMIntNE, resident, address), || {
            builder.call(self.admit(), &[self.memory, slot, address]);
        });
        for field in [Field::Total].into_iter().chain(self.rounds().then_some(Field::Current)) {
            let old = self.read(builder, field, Some(slot), ty);
            self.write(builder, field, Some(slot), combine(builder, self.kind.op, old, operand));
        }
    }

    /// Whether the table may hold an address from `first` to `last`, which are integers or vectors of them.
    pub fn may_hold(&self, builder: &Builder<'c>, first: Value<'c>, last: Value<'c>) -> Value<'c> {
        let [lowest, highest] = [Field::Lowest, Field::Highest].map(|field| {
            let bound = self.read(builder, field, None, self.module.context().i64());
            first.ty().lanes().map_or(bound, |lanes| builder.splat(bound, lanes))
        });
        builder.and(
            builder.icmp(IntPredicate::LLVMIntSLE, first, highest),
            builder.icmp(IntPredicate::LLVMIntSGE, last, lowest),
        )
    }

    /// Sends all updates to memory.
    pub fn flush(&self, builder: &Builder<'c>) {
        let flush = self.routine("flush", &[], |table, builder, _| {
            let context = self.module.context();
            let count = table.read(builder, Field::Count, None, context.i64());
            let entry = builder.block().expect("the routine has begun");
            let [test, body, done] =
                ["test", "body", "done"].map(|name| entry.function().append_block(name));
            builder.jump(test);
            builder.position_at_end(test);
            let index = builder.phi(context.i64());
            index.add_incoming(context.const_i64(0), entry);
            builder.branch(builder.icmp(IntPredicate::LLVMIntULT, index, count), body, done);

            builder.position_at_end(body);
            let slot = table.read(builder, Field::Used, Some(index), context.i32());
            table.evict(builder, slot);
            table.write(builder, Field::Address, Some(slot), context.ptr().zero());
            let next = builder.add(index, context.const_i64(1));
            index.add_incoming(next, builder.block().expect("the routine has begun"));
            builder.jump(test);
            builder.position_at_end(done);
            table.reset(builder);
        });
        builder.call(flush, &[self.memory]);
    }

    /// `void (ptr table, i64 slot, ptr address)`, which gives the slot to the address.
    fn admit(&self) -> Value<'c> {
        let (context, Kind { op, ty }) = (self.module.context(), self.kind);
        self.routine("admit", &[context.i64(), context.ptr()], |table, builder, parameters| {
            let (slot, address) = (parameters[0], parameters[1]);
            let resident = table.read(builder, Field::Address, Some(slot), context.ptr());
            let is_free = builder.icmp(IntPredicate::LLVMIntEQ, resident, context.ptr().zero());
            when(builder, builder.not(is_free), || table.evict(builder, slot));
            when(builder, is_free, || {
                let count = table.read(builder, Field::Count, None, context.i64());
                table.write(
                    builder,
                    Field::Used,
                    Some(count),
                    builder.resize(slot, context.i32(), false),
                );
                table.write(builder, Field::Count, None, builder.add(count, context.const_i64(1)));
            });
            table.write(builder, Field::Address, Some(slot), address);
            let identity = atomic_identity(op, ty).expect("a kind has an identity");
            table.write(builder, Field::Total, Some(slot), identity);
            if table.rounds() {
                let found = builder.load(ty, address);
                found.set_ordering(Ordering::LLVMAtomicOrderingMonotonic);
                table.write(builder, Field::Found, Some(slot), found);
                table.write(builder, Field::Current, Some(slot), found);
            }
            let number = builder.pointer_cast(address, context.i64());
            for (field, name) in [(Field::Lowest, "llvm.smin"), (Field::Highest, "llvm.smax")] {
                let bound = table.read(builder, field, None, context.i64());
                let extreme = self.module.intrinsic(name, &[context.i64()]);
                table.write(builder, field, None, builder.call(extreme, &[bound, number]));
            }
        })
    }

    fn evict(&self, builder: &Builder<'c>, slot: Value<'c>) {
        let (context, Kind { op, ty }) = (self.module.context(), self.kind);
        let address = self.read(builder, Field::Address, Some(slot), context.ptr());
        let add_total = || {
            let total = self.read(builder, Field::Total, Some(slot), ty);
            builder.atomic_update(op, address, total, Ordering::LLVMAtomicOrderingMonotonic);
        };
        let Some(bits) = ty.float_bits() else { return add_total() };
        let [found, current] = [Field::Found, Field::Current].map(|field| {
            builder.bitcast(self.read(builder, field, Some(slot), ty), context.int(bits))
        });
        let seen = builder.compare_and_swap(address, found, current);
        when(builder, builder.icmp(IntPredicate::LLVMIntNE, seen, found), add_total);
    }

    fn reset(&self, builder: &Builder<'c>) {
        let long = |value| self.module.context().const_i64(value);
        self.write(builder, Field::Lowest, None, long(i64::MAX));
        self.write(builder, Field::Highest, None, long(i64::MIN));
        self.write(builder, Field::Count, None, long(0));
    }

    fn rounds(&self) -> bool {
        self.kind.ty.float_bits().is_some()
    }

    /// A function of a table and further parameters, which all tables of this kind share.
    fn routine(
        &self,
        stem: &str,
        parameters: &[Type<'c>],
        body: impl FnOnce(Table<'m, 'c>, &Builder<'c>, &[Value<'c>]),
    ) -> Value<'c> {
        let (context, Kind { op, ty }) = (self.module.context(), self.kind);
        let name = format!("table.{stem}.{}.{ty:?}", op as u32);
        self.module.function(&name).unwrap_or_else(|| {
            let parameters = [&[context.ptr()], parameters].concat();
            let function = self.module.add_function(&name, context.void().function(&parameters));
            function.make_internal();
            for attribute in ["nounwind", "noinline", "cold"] {
                function.add_attribute(AttributePlace::Function, context.attribute(attribute, 0));
            }
            let (builder, parameters) = (Builder::new(context), function.parameters());
            builder.position_at_end(function.append_block("entry"));
            body(Table { memory: parameters[0], ..*self }, &builder, &parameters[1..]);
            builder.ret(None);
            function
        })
    }

    fn field(&self, builder: &Builder<'c>, field: Field, index: Option<Value<'c>>) -> Value<'c> {
        let int = |value| self.module.context().const_i32(value);
        let path: Vec<_> = [int(0), int(field as i32)].into_iter().chain(index).collect();
        builder.gep(layout(self.module, self.kind), self.memory, &path)
    }

    fn read(
        &self,
        builder: &Builder<'c>,
        field: Field,
        index: Option<Value<'c>>,
        ty: Type<'c>,
    ) -> Value<'c> {
        builder.load(ty, self.field(builder, field, index))
    }

    fn write(
        &self,
        builder: &Builder<'c>,
        field: Field,
        index: Option<Value<'c>>,
        value: Value<'c>,
    ) {
        builder.store(value, self.field(builder, field, index));
    }
}

/// A structure of the [`Field`]s.
fn layout<'c>(module: &Module<'c>, kind: Kind<'c>) -> Type<'c> {
    let context = module.context();
    let (long, values) = (context.i64(), kind.ty.array(SLOTS));
    let rounded = kind.ty.array(if kind.ty.float_bits().is_some() { SLOTS } else { 0 });
    let (used, addresses) = (context.i32().array(SLOTS), context.ptr().array(SLOTS));
    context.structure(&[long, long, long, used, addresses, values, rounded, rounded])
}

/// Writes code that runs only if a condition holds.
pub(super) fn when<'c>(builder: &Builder<'c>, condition: Value<'c>, body: impl FnOnce()) {
    let function = builder.block().expect("the builder has a position").function();
    let [then, done] = ["then", ""].map(|name| function.append_block(name));
    builder.branch(condition, then, done);
    builder.position_at_end(then);
    body();
    builder.jump(done);
    builder.position_at_end(done);
}
