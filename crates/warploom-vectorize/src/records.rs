//! Finds the accesses of a thread that lie side by side, where those of its neighbours are far away.
//!
//! ```c
//! x = atoms[j].x;  y = atoms[j].y;  z = atoms[j].z;
//! ```
//!
//! These would be three gathers. As a *record* they are one short load for each lane, and a transpose in registers.

use rustc_hash::FxHashMap;
use warploom_llvm::{DataLayout, Opcode, Value};

use crate::graph::Graph;
use crate::operation::{Address, element_size, is_plain_access, touches_memory};
use crate::strides::{Pattern, Strides};
use crate::{Builtin, alias};

/// The most bytes in most records. Processors shuffle quickly only within such parts of a vector.
pub(crate) const PIECE: i64 = 16;

/// A vector of four pieces is filled more quickly by loads of two at once. Such a record has no gaps.
pub(crate) const TWO_PIECES: i64 = 2 * PIECE;

/// Narrower fields are moved in words of this size.
const WORD: i64 = 4;

/// How many other accesses one may be moved past.
const FARTHEST_MOVE: usize = 200;

/// Either all loads or all stores, of one size.
pub(crate) struct Record<'c> {
    /// Each access, with its offset in bytes.
    pub fields: Vec<(Value<'c>, i64)>,
    /// The first load or the last store, where all are made, with its offset.
    pub leader: (Value<'c>, i64),
    /// The bytes in a field, in a word, and in all.
    pub size: i64,
    pub word: i64,
    pub bytes: i64,
}

#[derive(Default)]
pub(crate) struct Records<'c> {
    all: Vec<Record<'c>>,
    by_field: FxHashMap<Value<'c>, usize>,
}

/// An instruction that the order of accesses matters to.
struct Event<'c> {
    instruction: Value<'c>,
    /// With the size, for a plain access.
    place: Option<(Address<'c>, i64)>,
}

impl<'c> Records<'c> {
    /// `longest_load` is [`PIECE`] or [`TWO_PIECES`].
    pub fn new(
        graph: &Graph<'c>,
        strides: &Strides<'c>,
        longest_load: i64,
        layout: DataLayout,
    ) -> Records<'c> {
        let mut records = Records::default();
        let is_candidate = |access: Value<'c>| match strides.pattern(access) {
            Some(Pattern::Interleaved(_)) => access.is(Opcode::LLVMStore),
            pattern => matches!(pattern, Some(Pattern::Scattered | Pattern::Doubtful)),
        };
        for node in &graph.nodes {
            if node.body.iter().filter(|&&it| is_candidate(it)).count() < 2 {
                continue;
            }

            let mut events: Vec<_> =
                node.body.iter().filter_map(|&it| Event::of(it, layout)).collect();
            let loads = |it: Value<'c>| it.is(Opcode::LLVMLoad) && is_candidate(it);
            for family in families(&events, loads) {
                records.add(&events, &family, longest_load);
            }

            // Stores move later past the loads as those lie once they have moved earlier.
            let places: FxHashMap<_, _> = events.iter().map(|it| it.instruction).zip(0..).collect();
            events.sort_by_key(|it| {
                -places
                    [&records.of(it.instruction).map_or(it.instruction, |record| record.leader.0)]
            });
            let stores = |it: Value<'c>| it.is(Opcode::LLVMStore) && is_candidate(it);
            for family in families(&events, stores) {
                // A whole array of small structures is better written as whole vectors.
                let whole = Pattern::Interleaved(family.len() as i64);
                if strides.pattern(events[family[0]].instruction) != Some(whole) {
                    records.add(&events, &family, PIECE);
                }
            }
        }
        records
    }

    pub fn of(&self, access: Value<'c>) -> Option<&Record<'c>> {
        self.by_field.get(&access).map(|&index| &self.all[index])
    }

    pub fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    /// Cuts a family into records of up to `longest` bytes.
    fn add(&mut self, events: &[Event<'c>], family: &[usize], longest: i64) {
        let place = |index: usize| events[index].place.as_ref().expect("it is a plain access");
        let (first, size) = place(family[0]);
        let mut rest: Vec<_> =
            family.iter().map(|&it| (place(it).0.offset.wrapping_sub(first.offset), it)).collect();
        rest.sort_unstable();

        let (size, word) = (*size, WORD.max(*size));
        let may_have_gaps = events[family[0]].instruction.is(Opcode::LLVMLoad);
        let mut rest = &rest[..];
        while let Some(&(start, _)) = rest.first() {
            let has_field = |count: i64| {
                rest.get(count as usize)
                    .is_some_and(|it| it.0.saturating_sub(start) == count * size)
            };
            let room = if (0..longest / size).all(has_field) { longest } else { PIECE };
            let fits = |&(count, &(offset, _)): &(i64, &(i64, usize))| {
                let offset = offset.saturating_sub(start);
                offset <= room - size
                    && offset % size == 0
                    && (may_have_gaps || offset == count * size)
            };
            let count = (0..).zip(rest).take_while(fits).count();
            // What follows the last field may not exist.
            let bytes = (rest[count - 1].0 - start + size) / word * word;
            let count = rest[..count].iter().take_while(|field| field.0 - start < bytes).count();

            if count > 1 {
                let field =
                    |&(offset, index): &(i64, usize)| (events[index].instruction, offset - start);
                let leader = rest[..count]
                    .iter()
                    .min_by_key(|it| it.1)
                    .map(field)
                    .expect("there are fields");
                let fields: Vec<_> = rest[..count].iter().map(field).collect();
                self.by_field.extend(fields.iter().map(|field| (field.0, self.all.len())));
                self.all.push(Record { fields, leader, size, word, bytes });
            }
            rest = &rest[count.max(1)..];
        }
    }
}

/// Sets of chosen accesses whose addresses differ by constants, and of which each can move up to any earlier one.
fn families<'c>(events: &[Event<'c>], is_chosen: impl Fn(Value<'c>) -> bool) -> Vec<Vec<usize>> {
    let mut families: Vec<Vec<usize>> = Vec::new();
    for (index, event) in events.iter().enumerate() {
        let Some((address, size)) = &event.place else { continue };
        if !is_chosen(event.instruction) || *size > PIECE / 2 {
            continue;
        }

        let is_related = |family: &&mut Vec<usize>| {
            let (other, other_size) =
                events[family[0]].place.as_ref().expect("it is a plain access");
            other_size == size && address.distance_from(other).is_some()
        };
        let near =
            families.iter_mut().rev().take_while(|family| index - family[0] <= FARTHEST_MOVE);
        match near.into_iter().find(is_related) {
            Some(family) if events[family[0]..index].iter().all(|it| it.commutes_with(event)) => {
                family.push(index);
            }
            _ => families.push(vec![index]),
        }
    }
    families
}

impl<'c> Event<'c> {
    fn of(instruction: Value<'c>, layout: DataLayout) -> Option<Event<'c>> {
        if is_plain_access(instruction)
            && let Some(size) = element_size(instruction, layout)
        {
            let address = Address::of(instruction.accessed_address()?, layout).normalized();
            return Some(Event { instruction, place: Some((address, size as i64)) });
        }
        let meets_others = Builtin::of(instruction).is_some_and(Builtin::is_warp_operation);
        (touches_memory(instruction) || meets_others).then_some(Event { instruction, place: None })
    }

    fn commutes_with(&self, other: &Event<'c>) -> bool {
        let (Some((own, own_size)), Some((theirs, their_size))) = (&self.place, &other.place)
        else {
            return false;
        };
        let (one, other) = (self.instruction, other.instruction);
        if one.is(Opcode::LLVMLoad) && other.is(Opcode::LLVMLoad) {
            return true;
        }
        match own.distance_from(theirs) {
            Some(distance) => distance >= *their_size || distance <= -own_size,
            None => alias::are_apart(one, other) || alias::are_restricted(one, other),
        }
    }
}
