//! Accesses with a small stride, such as the fields of an array of structures, as whole vectors and shuffles.

use warploom_llvm::{Opcode, Value};

use super::Emitter;
use super::lanes::Lanes;
use crate::Builtin;
use crate::operation::{Address, accessed_type, has_effect, touches_memory};
use crate::strides::LONGEST_STRIDE;

/// How many instructions ahead to look for the other fields.
const LOOKAHEAD: usize = 96;

/// Accesses to fields of the same structure, each with its distance in elements from the lowest.
struct Family<'c> {
    members: Vec<(Value<'c>, u32)>,
    /// The elements in a structure.
    stride: u32,
    size: u64,
}

impl<'c> Emitter<'_, 'c> {
    /// Handles the first of `rest` if it has a small stride. A load brings those of its family
    /// forward, and lists them in `written`. A store waits for the last of its family.
    pub(super) fn interleaved(&mut self, rest: &[Value<'c>], written: &mut Vec<Value<'c>>) -> bool {
        let access = rest[0];
        if let Some(family) =
            self.storage.postponed.take_if(|family| family.last() == Some(&access))
        {
            let family = self.family(&family).expect("these were a family before");
            let stores: Vec<_> = family.members.iter().map(|member| member.0).collect();
            self.store_unless_wrapping(&stores, |emitter| emitter.store_family(&family));
            return true;
        }
        let Some(family) = self.family(rest) else { return false };
        let members: Vec<_> = family.members.iter().map(|member| member.0).collect();
        if access.is(Opcode::LLVMLoad) {
            let vectors =
                self.load_unless_wrapping(&members, |emitter| emitter.load_family(&family));
            self.values
                .extend(members.iter().copied().zip(vectors.into_iter().map(Lanes::varying)));
            written.extend(members);
        } else if let [earlier @ .., _] = &members[..]
            && members.len() == family.stride as usize
        {
            written.extend(earlier);
            self.storage.postponed = Some(members);
        } else {
            return false;
        }
        true
    }

    fn family(&self, rest: &[Value<'c>]) -> Option<Family<'c>> {
        let leader = rest[0];
        let pointer = leader.accessed_address()?;
        let size = self.element_size(leader)?;
        let stride = self.plan.group.shape(pointer).stride;
        if stride % size as i64 != 0
            || !(2..=LONGEST_STRIDE).contains(&(stride / size as i64))
            || !self.can_mask(size)
        {
            return None;
        }
        let address = |access: Value<'c>| {
            Some(Address::of(access.accessed_address()?, self.module.layout()).normalized())
        };
        let first = address(leader)?;
        let mut offsets = vec![(leader, 0)];
        for &next in rest[1..].iter().take(LOOKAHEAD) {
            let is_alike = next.opcode() == leader.opcode()
                && self.plan.records.of(next).is_none()
                && self.element_size(next) == Some(size);
            let related = address(next).filter(|other| {
                is_alike && (other.base, &other.terms) == (first.base, &first.terms)
            });
            let fits = |&offset: &i64| {
                let near = |other: &(Value, i64)| {
                    other.1 != offset && other.1.abs_diff(offset) < stride as u64
                };
                offset % size as i64 == 0 && offsets.iter().all(near)
            };
            let is_in_the_way =
                if leader.is(Opcode::LLVMLoad) { has_effect(next) } else { touches_memory(next) };
            match related.map(|other| other.offset.wrapping_sub(first.offset)).filter(fits) {
                Some(offset) => offsets.push((next, offset)),
                None if is_in_the_way
                    || Builtin::of(next).is_some_and(Builtin::is_warp_operation) =>
                {
                    break;
                }
                None => {}
            }
        }
        let lowest = offsets.iter().map(|member| member.1).min()?;
        let members = offsets
            .into_iter()
            .map(|(access, offset)| (access, ((offset - lowest) as u64 / size) as u32));
        Some(Family { members: members.collect(), stride: (stride as u64 / size) as u32, size })
    }

    /// The lanes in a run, and where the first structure of each run starts.
    fn family_starts(&mut self, family: &Family<'c>) -> (u32, Vec<Value<'c>>) {
        let (leader, field) = family.members[0];
        let address = self.get(leader.accessed_address().expect("members access memory"));
        if leader.is(Opcode::LLVMLoad) {
            self.prefetch(leader, &address);
        }
        let back = -(i64::from(field) * family.size as i64);
        (address.shape.run, address.bases.iter().map(|&base| self.advance_by(base, back)).collect())
    }

    /// Gives the vector of each member.
    fn load_family(&mut self, family: &Family<'c>) -> Vec<Value<'c>> {
        let (run, starts) = self.family_starts(family);
        let Family { members, stride, size } = family;
        let leader = members[0].0;
        let element = if accessed_type(leader).is_pointer() {
            self.context.int(*size as u32 * 8)
        } else {
            leader.ty()
        };
        // The gaps between fields that are read lie inside the same array; what follows the last field may not.
        let used = members.iter().map(|member| member.1 + 1).max().unwrap_or(1);
        let read = |(index, &start)| {
            let Some(mask) = self.run_mask(run, index) else {
                return self.plain_load(element.vector((run - 1) * stride + used), start, leader);
            };
            let read_part =
                |(start, mask)| self.load_vector(element.vector(run), start, Some(mask), leader);
            self.concatenate(self.masked_parts(family, start, mask, used).map(read_part).collect())
        };
        let blocks: Vec<_> = (0..).zip(&starts).map(read).collect();
        let vector = |&(load, field): &(Value<'c>, u32)| {
            let pick = |&block: &Value<'c>| {
                self.builder.swizzle(block, (0..run).map(|lane| lane * stride + field))
            };
            self.reinterpret(self.concatenate(blocks.iter().map(pick).collect()), load.ty())
        };
        members.iter().map(vector).collect()
    }

    fn store_family(&mut self, family: &Family<'c>) {
        let (run, starts) = self.family_starts(family);
        let (leader, stride) = (family.members[0].0, family.stride);
        let mut members = family.members.clone();
        members.sort_by_key(|member| member.1);
        let fields: Vec<_> =
            members.iter().map(|member| self.get_vector(member.0.operand(0))).collect();
        let ty = accessed_type(leader);
        let element = if ty.is_pointer() { self.context.int(family.size as u32 * 8) } else { ty };
        for (index, &start) in (0..).zip(&starts) {
            let parts =
                fields.iter().map(|&field| self.part(self.reinterpret(field, element), run, index));
            let woven = (0..run * stride).map(|at| at % stride * run + at / stride);
            let block = self.builder.swizzle(self.concatenate(parts.collect()), woven);
            if let Some(mask) = self.run_mask(run, index) {
                for (part, (start, mask)) in
                    (0..).zip(self.masked_parts(family, start, mask, stride))
                {
                    self.store_vector(self.part(block, run, part), start, Some(mask), leader);
                }
            } else if !self.stream(leader, block, start) {
                self.store_vector(block, start, None, leader);
            }
        }
    }

    /// Cuts a run's structures into vectors as long as its mask. Gives where each starts, and the mask of the
    /// first `used` fields in it. One long mask would be built bit by bit, unless its length were a power of two.
    fn masked_parts(
        &self,
        family: &Family<'c>,
        start: Value<'c>,
        mask: Value<'c>,
        used: u32,
    ) -> impl Iterator<Item = (Value<'c>, Value<'c>)> {
        let (run, stride) = (mask.ty().lanes().expect("a mask is a vector"), family.stride);
        (0..run * stride).step_by(run as usize).map(move |first| {
            let owner = |at| if at % stride < used { at / stride } else { run };
            let part =
                self.builder.shuffle(mask, mask.ty().zero(), (first..first + run).map(owner));
            (self.advance_by(start, i64::from(first) * family.size as i64), part)
        })
    }

    /// The bits of each lane as another type of the same size.
    pub(super) fn reinterpret(
        &self,
        vector: Value<'c>,
        element: warploom_llvm::Type<'c>,
    ) -> Value<'c> {
        let (from, ty) = (vector.ty().element().expect("this is a vector"), self.widen(element));
        let integers =
            self.widen(self.context.int(self.module.layout().size_of(element) as u32 * 8));
        match (from.is_pointer(), element.is_pointer()) {
            (true, false) => {
                self.builder.bitcast(self.builder.cast(Opcode::LLVMPtrToInt, vector, integers), ty)
            }
            (false, true) => {
                self.builder.cast(Opcode::LLVMIntToPtr, self.builder.bitcast(vector, integers), ty)
            }
            _ => self.builder.bitcast(vector, ty),
        }
    }
}
