//! All that is decided before any code is written.

use warploom_llvm::{Module, TargetMachine, Value};

use crate::cost::{self, Choice};
use crate::deferral::Deferrals;
use crate::graph::{Graph, NodeId};
use crate::layout::Layout;
use crate::records::{PIECE, Records, TWO_PIECES};
use crate::segment::Segments;
use crate::shapes::{Group, Shapes, is_grid_index};
use crate::strides::Strides;
use crate::survey::{Survey, mirror};
use crate::uniformity::Uniformity;
use crate::{
    Axis, Blocks, Builtin, Note, Target, Ways, is_multidimensional, legality, needs_warps, prepare,
    quotients, tiles, width,
};

/// How many blocks run at once if each needs scratch memory.
const SWEPT_BLOCKS: u32 = 16;

pub(crate) struct Plan<'c> {
    pub thread: Value<'c>,
    pub target: Target,
    pub ways: Ways,
    pub graph: Graph<'c>,
    pub layout: Layout,
    /// Across the lanes of one group.
    pub group: Shapes<'c>,
    pub strides: Strides<'c>,
    pub records: Records<'c>,
    /// Across all the threads of a block.
    pub block: Uniformity<'c>,
    pub segments: Segments,
    pub deferrals: Deferrals<'c>,
    pub is_multidimensional: bool,
    /// Whether the code takes only launches with fewer than 2^31 threads along x.
    pub small_grid: bool,
    /// Blocks that share nothing may run up to this many at once, side by side along x, as if they
    /// were one wide block. Memory is then walked in longer stretches.
    pub sweep: Option<u32>,
    pub choice: Choice,
    pub notes: Vec<Note<'c>>,
}

impl<'c> Plan<'c> {
    /// Rewrites `thread` as it goes.
    pub fn new(
        module: &Module<'c>,
        thread: Value<'c>,
        blocks: Blocks,
        ways: Ways,
        target: &Target,
        machine: &TargetMachine,
    ) -> Result<Plan<'c>, Note<'c>> {
        prepare::simplify(module, thread, blocks.shape(), machine).map_err(Note::general)?;
        let mut survey = Survey::new(module, thread, true, ways)?;
        legality::check_loops(thread)?;

        let multidimensional = is_multidimensional(thread);
        let width = width::preferred_width(&survey, target, blocks, multidimensional);
        let layout = Layout::new(blocks, needs_warps(thread), width, target.vector_bits / 32);
        let survey_again = || Survey::new(module, thread, layout.columns.is_some(), ways);
        if layout.columns.is_none() {
            survey = survey_again()?;
        }

        let builtins: Vec<_> =
            survey.graph.bodies(survey.graph.ids()).filter_map(Builtin::of).collect();
        let is_independent = !builtins.iter().any(|&it| it.is_barrier() || it == Builtin::Shared);
        let has_loop = survey.graph.headers().next().is_some();
        let spans_grid = builtins.contains(&Builtin::GridSize(Axis::X));
        let may_sweep = is_independent && if has_loop { spans_grid } else { multidimensional };
        let choice = if ways.serial && is_independent && !layout.warps {
            cost::choose(&survey, &layout, target, module.layout())?
        } else {
            Choice::Simd
        };

        if ways.may_grow && quotients::share(module, &survey) {
            prepare::tidy(thread, machine).map_err(Note::general)?;
            survey = survey_again()?;
        }
        let notes = tiles::rewrite(module, &survey);
        if !notes.is_empty() {
            prepare::tidy(thread, machine).map_err(Note::general)?;
        }

        let locals = &prepare::lay_out_locals(module, thread, layout.width);
        let graph =
            if notes.is_empty() && locals.is_empty() { survey.graph } else { mirror(thread)? };
        let block = Uniformity::new(thread, &graph, may_sweep);
        legality::check_barriers(&graph, &block.schedule)?;
        let lanes = Group { width: layout.width, thread_index: layout.thread_index(), locals };
        let group = Shapes::new(&graph, &lanes, module.layout());
        legality::check_warp_operations(&graph, &group.schedule)?;

        let strides = Strides::new(&graph, &group, layout.width, module.layout());
        let mut records = Records::default();
        if ways.transposes {
            let longest_load = if target.vector_bits >= 512 { TWO_PIECES } else { PIECE };
            records = Records::new(&graph, &strides, longest_load, module.layout());
        }

        let segments = Segments::new(&graph, &group, module.layout(), &layout, may_sweep);
        let is_segmented = segments.entries().len() > 1;
        let sweep = match () {
            () if may_sweep && is_segmented && locals.is_empty() => Some(SWEPT_BLOCKS),
            () if may_sweep && !is_segmented && multidimensional && !has_loop => Some(u32::MAX),
            () => None,
        };
        let small_grid = graph.bodies(graph.ids()).any(is_grid_index);
        Ok(Plan {
            deferrals: Deferrals::new(&graph, &group),
            thread,
            target: *target,
            ways,
            graph,
            layout,
            group,
            strides,
            records,
            block,
            segments,
            is_multidimensional: multidimensional,
            small_grid,
            sweep,
            choice,
            notes,
        })
    }

    /// Whether every thread of a block has the same value.
    pub fn is_block_uniform(&self, value: Value<'c>) -> bool {
        self.block.is_uniform(value) && self.group.shape(value).is_uniform()
    }

    /// Whether all the block's threads reach a node if any does.
    pub fn is_complete(&self, id: NodeId) -> bool {
        self.block.schedule.owner(id) == 0
    }
}
