//! Barriers that the order of a block's groups makes needless.
//!
//! In a step of a scan, threads read `s[x - 1]`, wait, and write `s[x]`. If the groups run from the
//! last to the first, each can do both at once, and need not store what it read.

use warploom_llvm::{DataLayout, Opcode, Value};

use crate::operation::{
    Address, accessed_type, is_in_shared_memory, shared_variable, touches_memory,
};
use crate::{Axis, Builtin};

/// The order in which a segment's groups must run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Order {
    #[default]
    Any,
    Rising,
    Falling,
}

impl Order {
    /// The order that suits both, if one does.
    pub fn and(self, other: Order) -> Option<Order> {
        match (self, other) {
            (Order::Any, order) | (order, Order::Any) => Some(order),
            _ => (self == other).then_some(self),
        }
    }
}

/// The order in which the groups of a block of one row can each run the instructions `before` a
/// barrier and those `after` it without waiting.
pub(crate) fn order_without_barrier<'c>(
    before: &[Value<'c>],
    after: &[Value<'c>],
    layout: DataLayout,
) -> Option<Order> {
    let accesses = |all: &[Value<'c>]| -> Vec<_> {
        let is_own = |access: Value<'c>| {
            let base = access.accessed_address().map(Value::base_pointer);
            base.is_some_and(|base| base.is_argument() || base.is(Opcode::LLVMAlloca))
        };
        all.iter().copied().filter(|&i| touches_memory(i) && !is_own(i)).collect()
    };
    let (before, after) = (accesses(before), accesses(after));
    // Global memory is best walked forwards, and may be reached through any pointer.
    let is_plain = |access: &Value<'c>| {
        !access.is_atomic()
            && !access.is_volatile()
            && access.accessed_address().is_some_and(is_in_shared_memory)
    };
    before.iter().chain(&after).all(is_plain).then_some(())?;
    let mut pairs =
        before.iter().flat_map(|&first| after.iter().map(move |&second| (first, second)));
    pairs
        .try_fold(Order::Any, |order, (first, second)| order.and(order_for(first, second, layout)?))
}

fn order_for<'c>(first: Value<'c>, second: Value<'c>, layout: DataLayout) -> Option<Order> {
    let address =
        |access: Value<'c>| Some(Address::of(access.accessed_address()?, layout).normalized());
    let variable = |access: Value<'c>| shared_variable(access.accessed_address()?);
    let reads = |access: Value<'c>| access.is(Opcode::LLVMLoad);
    if reads(first) && reads(second) || variable(first)? != variable(second)? {
        return Some(Order::Any);
    }
    let (earlier, later) = (address(first)?, address(second)?);
    let size = layout.size_of(accessed_type(first)) as i64;
    let is_own_element = |address: &Address<'c>| {
        Builtin::of(address.base) == Some(Builtin::Shared)
            && matches!(address.terms[..], [(index, scale)] if is_x(index) && scale == size)
    };
    let distance = earlier.offset.wrapping_sub(later.offset);
    let is_alike = layout.size_of(accessed_type(second)) as i64 == size;
    (is_alike && is_own_element(&earlier) && is_own_element(&later)).then_some(())?;
    match distance {
        0 => Some(Order::Any),
        // A load that straddles two stores just made would have to wait for them.
        _ if !reads(first) => None,
        ..0 => Some(Order::Falling),
        _ => Some(Order::Rising),
    }
}

fn is_x(index: Value) -> bool {
    Builtin::of(index) == Some(Builtin::ThreadIndex(Axis::X))
        || index.is(Opcode::LLVMZExt) && is_x(index.operand(0))
}
