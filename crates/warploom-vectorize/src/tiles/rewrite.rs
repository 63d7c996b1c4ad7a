//! Puts a tiled copy ahead of a loop. The loop itself takes the iterations that are left, or all of
//! them if a test fails. Every new branch is the same for the whole group.
//!
//! ```text
//! count ──> test ──> fill ──> copy of the loop ──> empty ──> after ──> the loop's exit
//!   │        │        ^─────────────────────────────┘         │
//!   └────────┴──────────────────> rest <──────────────────────┘
//!                                  └──> the loop
//! ```

use warploom_llvm::{Block, Builder, Copies, IntPredicate, Module, Opcode, Value};

use super::{Stream, TILE, Tiling};
use crate::Note;
use crate::graph::Graph;
use crate::induction::Expansion;
use crate::lockstep::GroupOperation;
use crate::operation::accessed_type;
use crate::survey::Survey;

/// Gives a note for each access that now goes to a tile. The survey is then out of date.
pub(crate) fn rewrite<'c>(module: &Module<'c>, survey: &Survey<'c>) -> Vec<Note<'c>> {
    let builder = Builder::new(module.context());
    let mut notes = Vec::new();
    for tiling in &survey.tilings {
        Rewriter { module, builder: &builder, graph: &survey.graph, tiling }.rewrite();

        let length = tiling.length;
        let text = format!(
            "each thread walks its own row here, so rows are transposed in registers, {length} iterations at a time"
        );
        let accesses = tiling.rows().flat_map(|(row, _)| &row.accesses);
        notes.extend(accesses.map(|access| Note::at(access.0, &text)));
    }
    notes
}

struct Rewriter<'a, 'c> {
    module: &'a Module<'c>,
    builder: &'a Builder<'c>,
    graph: &'a Graph<'c>,
    tiling: &'a Tiling<'c>,
}

/// A local array that holds a stretch of a row.
struct Tile<'a, 'c> {
    row: &'a Stream<'c>,
    step: i64,
    array: Value<'c>,
    /// The offset in the row of its first element.
    lowest: i64,
    /// What the row's first access points to when the tile is filled.
    origin: Value<'c>,
}

impl<'a, 'c> Rewriter<'a, 'c> {
    fn rewrite(&self) {
        let (builder, graph, context) = (self.builder, self.graph, self.module.context());
        let (header, latch) = (self.tiling.inductions.header, self.tiling.inductions.latch);
        let phis = &graph.nodes[header].phis;
        let rest = graph.nodes[graph.predecessors(header)[0]].block;
        let function = rest.function();
        let [test, fill, empty, after] =
            ["test", "fill", "empty", "after"].map(|name| function.append_block(name));
        let length = context.const_i32(self.tiling.length as i32);

        let start = rest.terminator().expect("it leads to the loop").split_off_front(context);
        builder.position_at_end(start);
        builder.set_debug_location(
            graph.nodes[latch].block.terminator().and_then(Value::debug_location),
        );
        let mut expansion = Expansion::new(self.module, builder, graph, header);
        let count = expansion.iterations(&self.tiling.test);
        builder.branch(self.all(builder.icmp(IntPredicate::LLVMIntUGE, count, length)), test, rest);

        builder.position_at_end(test);
        let origins: Vec<_> =
            self.tiling.rows().map(|(row, _)| expansion.line(row.pointer()).first).collect();
        builder.branch(self.all(self.is_safe(&mut expansion, count)), fill, rest);

        let blocks: Vec<_> = graph.region(header).map(|id| graph.nodes[id].block).collect();
        let copies = Copies::of(context, &blocks);
        builder.position_at_end(fill);
        let done = builder.phi(context.i32());
        done.add_incoming(context.const_i32(0), test);
        for &phi in phis {
            let [first, next] = graph.start_and_next(phi, header);
            let carried = builder.phi(phi.ty());
            carried.add_incoming(first, test);
            carried.add_incoming(copies.value(next), empty);
            copies.value(phi).add_incoming(carried, fill);
        }
        let tile = |((row, step), origin)| self.fill(function, row, step, origin, done);
        let tiles: Vec<_> = self.tiling.rows().zip(origins).map(tile).collect();
        builder.jump(copies.block(blocks[0]));

        builder.position_at_end(empty);
        tiles.iter().for_each(|tile| self.empty(tile));
        let now_done = builder.add(done, length);
        done.add_incoming(now_done, empty);
        let has_room = builder.icmp(IntPredicate::LLVMIntULE, builder.add(now_done, length), count);
        builder.branch(self.all(has_room), fill, after);

        self.hand_over(&copies, [start, test], after, rest);
        self.walk_tiles(&copies, &tiles, fill, empty);
    }

    fn all(&self, condition: Value<'c>) -> Value<'c> {
        GroupOperation::All.call(self.module, self.builder, condition)
    }

    /// Whether, in `count` iterations, no index wraps round and no stream sees what a tile holds back.
    fn is_safe(&self, expansion: &mut Expansion<'_, 'c>, count: Value<'c>) -> Value<'c> {
        use IntPredicate::*;
        let (builder, long) = (self.builder, self.module.context().i64());
        let last = builder.sub(builder.resize(count, long, false), long.const_int(1));
        let mut extent = |stream: &Stream<'c>| {
            let line = expansion.line(stream.pointer());
            let (first, span) =
                (builder.pointer_cast(line.first, long), builder.mul(line.step, last));
            let offsets = || stream.accesses.iter().map(|access| access.1);
            let end = |name, offset: Option<i64>, beyond| {
                let reach =
                    builder.call(self.module.intrinsic(name, &[long]), &[span, long.zero()]);
                builder.add(first, builder.add(reach, long.const_int(offset.unwrap_or(0) + beyond)))
            };
            [end("llvm.smin", offsets().min(), 0), end("llvm.smax", offsets().max(), stream.size)]
        };

        let mut conditions = Vec::new();
        for &(earlier, later) in &self.tiling.rivals {
            let (earlier, later) = (&self.tiling.streams[earlier], &self.tiling.streams[later]);
            let ([low, high], [other_low, other_high]) = (extent(earlier), extent(later));
            let mut is_harmless = builder.or(
                builder.icmp(LLVMIntULE, high, other_low),
                builder.icmp(LLVMIntULE, other_high, low),
            );
            if earlier.may_be_overwritten_by(later) {
                is_harmless = builder.or(is_harmless, builder.icmp(LLVMIntEQ, low, other_low));
            }
            conditions.push(is_harmless);
        }

        conditions.extend(expansion.holds_up_to(last));
        let always = self.module.context().const_bool(true);
        conditions.into_iter().fold(always, |all, next| builder.and(next, all))
    }

    /// `origin` is where the row starts, and `done` counts the iterations so far.
    fn fill(
        &self,
        function: Value<'c>,
        row: &'a Stream<'c>,
        step: i64,
        origin: Value<'c>,
        done: Value<'c>,
    ) -> Tile<'a, 'c> {
        let (builder, long, length) =
            (self.builder, self.module.context().i64(), self.tiling.length);
        let loaded = row.touched(Opcode::LLVMLoad, length);
        let touched = &loaded | &row.touched(Opcode::LLVMStore, length);
        let (lowest, highest) = (touched.first().unwrap_or(&0), touched.last().unwrap_or(&0));

        let ty = accessed_type(row.accesses[0].0);
        let prologue = Builder::new(self.module.context());
        prologue.position_before(function.instructions()[0]);
        let array = prologue.alloca(ty.array(((highest - lowest) / row.size + 1) as u64));
        array.set_alignment(row.size as u32);
        self.module.set_note(array, TILE, "");

        builder.set_debug_location(row.accesses[0].0.debug_location());
        let origin = builder
            .offset(origin, builder.mul(builder.resize(done, long, false), long.const_int(step)));
        let tile = Tile { row, step, array, lowest: *lowest, origin };
        self.copy(&tile, loaded.into_iter().map(|offset| self.places(&tile, offset)).collect());
        tile
    }

    fn empty(&self, tile: &Tile<'a, 'c>) {
        self.builder.set_debug_location(tile.row.accesses[0].0.debug_location());
        let stored = tile.row.touched(Opcode::LLVMStore, self.tiling.length).into_iter();
        self.copy(
            tile,
            stored.map(|offset| self.places(tile, offset)).map(|[row, own]| [own, row]).collect(),
        );
    }

    /// Where an element is in the row, and in the tile.
    fn places(&self, tile: &Tile<'a, 'c>, offset: i64) -> [Value<'c>; 2] {
        let at =
            |start, offset| self.builder.offset(start, self.module.context().const_i64(offset));
        [at(tile.origin, offset), at(tile.array, offset - tile.lowest)]
    }

    /// Makes every load and then every store, so that nothing stands between the fields of a record.
    fn copy(&self, tile: &Tile<'a, 'c>, moves: Vec<[Value<'c>; 2]>) {
        let model = tile.row.accesses[0].0;
        let values: Vec<_> =
            moves.iter().map(|&[from, _]| self.builder.load(accessed_type(model), from)).collect();
        for (value, [from, to]) in values.into_iter().zip(moves) {
            let in_row = [(from, value), (to, self.builder.store(value, to))]
                .into_iter()
                .find(|it| it.0.base_pointer() != tile.array);
            in_row
                .expect("one end is the row")
                .1
                .set_alignment(model.alignment().min(tile.row.size as u32));
        }
    }

    /// After the last tile, the loop's own test says whether there is more to do.
    fn hand_over(
        &self,
        copies: &Copies<'c>,
        untiled: [Block<'c>; 2],
        after: Block<'c>,
        rest: Block<'c>,
    ) {
        let (builder, graph) = (self.builder, self.graph);
        let (header, latch) =
            (self.tiling.inductions.header, &graph.nodes[self.tiling.inductions.latch]);
        builder.position_before(rest.terminator().expect("it leads to the loop"));
        for &phi in &graph.nodes[header].phis {
            let [first, next] = graph.start_and_next(phi, header);
            let resumed = builder.phi(phi.ty());
            untiled.into_iter().for_each(|from| resumed.add_incoming(first, from));
            resumed.add_incoming(copies.value(next), after);
            let edge = phi.incoming().iter().position(|edge| edge.1 == rest);
            phi.set_operand(edge.expect("it leads to the loop") as u32, resumed);
        }

        let mut targets = latch.block.successors();
        for target in &mut targets {
            if *target == graph.nodes[header].block {
                *target = rest;
            } else {
                copies.add_edge_like(*target, latch.block, after);
            }
        }
        builder.position_at_end(after);
        let condition = latch.condition.expect("the loop has a test");
        builder.branch(copies.value(condition), targets[0], targets[1]);
    }

    /// Makes the copy of the loop run for one tile, and access that in place of the rows.
    fn walk_tiles(
        &self,
        copies: &Copies<'c>,
        tiles: &[Tile<'a, 'c>],
        fill: Block<'c>,
        empty: Block<'c>,
    ) {
        let (builder, context, inductions) =
            (self.builder, self.module.context(), &self.tiling.inductions);
        let [header, latch] = [inductions.header, inductions.latch]
            .map(|id| copies.block(self.graph.nodes[id].block));
        builder.position_before(header.first_instruction().expect("a block has a terminator"));
        let counter = builder.phi(context.i64());

        let old_branch = latch.terminator().expect("a block has a terminator");
        builder.position_before(old_branch);
        let next = builder.add(counter, context.const_i64(1));
        counter.add_incoming(context.const_i64(0), fill);
        counter.add_incoming(next, latch);
        let is_last =
            builder.icmp(IntPredicate::LLVMIntEQ, next, context.const_i64(self.tiling.length));
        let branch = builder.branch(is_last, empty, header);
        old_branch.erase();
        if header != latch {
            branch.forbid_unrolling(context);
        }

        // These promises are about the original loop's iterations.
        for instruction in self.graph.bodies(self.graph.region(inductions.header)) {
            ["alias.scope", "noalias"]
                .into_iter()
                .for_each(|kind| copies.value(instruction).set_metadata(kind, None));
        }
        for tile in tiles {
            for &(access, offset) in &tile.row.accesses {
                let (access, ty) = (copies.value(access), accessed_type(access));
                builder.position_before(access);
                let [step, first] = [tile.step, offset - tile.lowest]
                    .map(|bytes| context.const_i64(bytes / tile.row.size));
                let place =
                    builder.gep(ty, tile.array, &[builder.add(builder.mul(counter, step), first)]);
                access.set_operand(access.is(Opcode::LLVMStore).into(), place);
                access.set_alignment(tile.row.size as u32);
                access.set_metadata("tbaa", None);
            }
        }
    }
}

impl<'c> Stream<'c> {
    /// Whether two streams may be one and the same row, as in `out[j] = f(in[j])` when `out` is `in`.
    fn may_be_overwritten_by(&self, later: &Stream<'c>) -> bool {
        let is_alike =
            self.row_step.is_some() && (self.row_step, self.size) == (later.row_step, later.size);
        let ([(_, 0)], true) = (&self.accesses[..], is_alike) else { return false };
        !self.writes() && later.accesses.iter().all(|access| access.1 == 0)
    }
}
