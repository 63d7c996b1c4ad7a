//! Moves [records](crate::records): a short access for each lane, and a transpose in registers.
//!
//! ```text
//! lane 0: x0 y0 z0 w0          x0 x1 x2 x3
//! lane 1: x1 y1 z1 w1    =>    y0 y1 y2 y3      and the same for lanes 4 to 7,
//! lane 2: x2 y2 z2 w2          z0 z1 z2 z3      in the upper halves of the same vectors
//! lane 3: x3 y3 z3 w3          w0 w1 w2 w3
//! ```

use warploom_llvm::{Opcode, Type, Value};

use super::lanes::Lanes;
use super::{Emitter, Mask};
use crate::records::{PIECE, Record};

impl<'c> Emitter<'_, 'c> {
    /// Handles an access if it is a field of a record. Loads that it brings forward are listed in `written`.
    pub(super) fn transposed(&mut self, access: Value<'c>, written: &mut Vec<Value<'c>>) -> bool {
        let Some(record) = self.plan.records.of(access) else { return false };
        if access.is(Opcode::LLVMLoad) {
            self.load_record(record);
            written.extend(record.fields.iter().map(|field| field.0));
        } else if access == record.leader.0 {
            self.store_record(record);
        }
        true
    }

    fn load_record(&mut self, record: &Record<'c>) {
        let (word, words, most) = self.words_of(record);
        let places = self.lane_addresses(record.leader.0, -record.leader.1);
        let pieces = words.div_ceil(most);
        self.prefetch_rows(record.leader.0, &places, pieces);
        let read = |lane| {
            let own = self.builder.load(word.vector(words), self.place(&places, lane));
            own.set_alignment(1);
            self.builder.swizzle(own, (0..pieces * most).map(|at| at.min(words)))
        };
        let loaded: Vec<_> = (0..self.width).map(read).collect();

        let lanes = self.words_in_vector(record);
        let mut columns = vec![Vec::new(); (pieces * most) as usize];
        for loaded in loaded.chunks(lanes as usize) {
            let join = |first| {
                self.concatenate(loaded[first..].iter().copied().step_by(most as usize).collect())
            };
            let joined: Vec<_> = (0..most as usize).map(join).collect();
            for (piece, columns) in (0..).zip(columns.chunks_mut(most as usize)) {
                let source = |at: u32| (at / most * pieces + piece) * most + at % most;
                let pick = |&all| self.builder.swizzle(all, (0..lanes).map(source));
                let rows: Vec<_> = joined.iter().map(pick).collect();
                for (column, part) in columns.iter_mut().zip(self.transpose(&rows)) {
                    column.push(part);
                }
            }
        }

        let narrow = self.widen(self.context.int(8 * record.size as u32));
        for &(load, offset) in &record.fields {
            let column = self.concatenate(columns[(offset / record.word) as usize].clone());
            let field = self.builder.lshr(column, column.ty().const_int(offset % record.word * 8));
            let field = self.reinterpret(self.builder.resize(field, narrow, false), load.ty());
            self.values.insert(load, Lanes::varying(field));
        }
    }

    fn store_record(&mut self, record: &Record<'c>) {
        let (word, words, most) = self.words_of(record);
        let mut columns = vec![self.widen(word).zero(); most as usize];
        for &(store, offset) in &record.fields {
            let field = self.get_vector(store.operand(0));
            let mut field = self.reinterpret(field, self.context.int(8 * record.size as u32));
            let column = &mut columns[(offset / record.word) as usize];
            if record.size < record.word {
                field = self.builder.resize(self.builder.freeze(field), column.ty(), false);
                field = self.builder.shl(field, field.ty().const_int(offset % record.word * 8));
                field = self.builder.or(field, *column);
            }
            *column = field;
        }

        let (places, lanes) =
            (self.lane_addresses(record.leader.0, -record.leader.1), self.words_in_vector(record));
        // Lanes that are masked off store far from their rows.
        if self.mask == Mask::Full {
            self.prefetch_rows(record.leader.0, &places, 1);
        }
        for index in 0..self.width / lanes {
            let parts: Vec<_> =
                columns.iter().map(|&column| self.part(column, lanes, index)).collect();
            let rows = self.transpose(&parts);
            for lane in 0..lanes {
                let first = lane / most * most;
                let piece =
                    self.builder.swizzle(rows[(lane % most) as usize], first..first + words);
                self.builder
                    .store(piece, self.place(&places, index * lanes + lane))
                    .set_alignment(1);
            }
        }
    }

    /// The type of a record's words, how many it has, and how many a piece holds.
    fn words_of(&self, record: &Record<'c>) -> (Type<'c>, u32, u32) {
        let word = self.context.int(8 * record.word as u32);
        (word, (record.bytes / record.word) as u32, (PIECE / record.word) as u32)
    }

    fn words_in_vector(&self, record: &Record<'c>) -> u32 {
        self.plan.target.vector_bits / (8 * record.word as u32)
    }

    /// Transposes each square that lies in the same piece of two or four vectors.
    fn transpose(&self, vectors: &[Value<'c>]) -> Vec<Value<'c>> {
        let (side, lanes) =
            (vectors.len() as u32, vectors[0].ty().lanes().expect("these are vectors"));
        // Takes `run` words from each in turn: those of the lower halves of the pieces, and those of the upper.
        let weave = |left, right, run: u32| {
            [0, side / 2].map(|half| {
                let source = |lane: u32| {
                    let (piece, at) = (lane / side * side, lane % side);
                    piece + half + at / (2 * run) * run + at % run + at / run % 2 * lanes
                };
                self.builder.shuffle(left, right, (0..lanes).map(source))
            })
        };

        let [low, high] = weave(vectors[0], vectors[1], 1);
        let [_, _, third, fourth] = *vectors else { return vec![low, high] };
        let [next_low, next_high] = weave(third, fourth, 1);
        [weave(low, next_low, 2), weave(high, next_high, 2)].concat()
    }
}
