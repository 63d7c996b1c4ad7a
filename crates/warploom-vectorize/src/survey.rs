//! A first look at a thread's code, for a group of a typical width. It guides the choices that the
//! real width depends on. Nothing that is made from it is wrong if the real group differs.

use warploom_llvm::{Module, Opcode, Value};

use crate::graph::Graph;
use crate::records::{PIECE, Records};
use crate::shapes::{Group, Shapes};
use crate::strides::Strides;
use crate::tiles::{self, Tiling};
use crate::{Note, Shape, Ways};

const TYPICAL_WIDTH: u32 = 16;

/// The bytes between the lanes' copies of a local array, once those are interleaved.
const TYPICAL_ELEMENT: u64 = 4;

pub(crate) struct Survey<'c> {
    pub graph: Graph<'c>,
    pub shapes: Shapes<'c>,
    pub strides: Strides<'c>,
    pub records: Records<'c>,
    pub tilings: Vec<Tiling<'c>>,
}

impl<'c> Survey<'c> {
    /// `along_rows` tells that a group's threads are neighbours along x.
    pub fn new(
        module: &Module<'c>,
        thread: Value<'c>,
        along_rows: bool,
        ways: Ways,
    ) -> Result<Survey<'c>, Note<'c>> {
        let (graph, layout) = (mirror(thread)?, module.layout());
        let thread_index = if along_rows {
            [Shape::counting(TYPICAL_WIDTH), Shape::UNIFORM, Shape::UNIFORM]
        } else {
            [Shape::VARYING; 3]
        };
        let arrays = graph.bodies([0]).filter(|it| it.is(Opcode::LLVMAlloca));
        let locals = &arrays.map(|array| (array, TYPICAL_ELEMENT)).collect();
        let group = Group { width: TYPICAL_WIDTH, thread_index, locals };
        let shapes = Shapes::new(&graph, &group, layout);
        let strides = Strides::new(&graph, &shapes, TYPICAL_WIDTH, layout);

        let (mut records, mut tilings) = Default::default();
        if ways.transposes {
            records = Records::new(&graph, &strides, PIECE, layout);
            tilings = tiles::find(&graph, &strides, layout);
        }
        Ok(Survey { graph, shapes, strides, records, tilings })
    }

    pub fn has_transposes(&self) -> bool {
        !self.tilings.is_empty() || !self.records.is_empty()
    }
}

pub(crate) fn mirror(thread: Value<'_>) -> Result<Graph<'_>, Note<'_>> {
    Graph::new(thread).ok_or_else(|| Note::general("a jump leads into the middle of a loop"))
}
