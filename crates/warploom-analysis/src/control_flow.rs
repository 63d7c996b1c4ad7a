//! The [`Flow`] of a function, with a node for each basic block.

use std::ops::Deref;

use rustc_hash::FxHashMap;
use warploom_llvm::{Block, Value};

use crate::{EXIT, Flow, NodeId};

/// It describes the function as it was, and knows no block that is unreachable.
pub struct ControlFlow<'c> {
    flow: Flow,
    blocks: Vec<Block<'c>>,
    ids: FxHashMap<Block<'c>, NodeId>,
}

impl<'c> ControlFlow<'c> {
    /// # Panics
    /// If the function has no body.
    pub fn new(function: Value<'c>) -> ControlFlow<'c> {
        let blocks = function.blocks();
        let numbers: FxHashMap<_, _> = blocks.iter().copied().zip(0..).collect();
        let successors = |block: &Block<'c>| match &block.successors()[..] {
            [] => vec![EXIT],
            targets => targets.iter().map(|to| numbers[to]).collect(),
        };
        let (flow, order) = Flow::new(&blocks.iter().map(successors).collect::<Vec<_>>());

        let blocks: Vec<_> = order.into_iter().map(|number| blocks[number]).collect();
        ControlFlow { flow, ids: blocks.iter().copied().zip(0..).collect(), blocks }
    }

    /// In the flow's order, so each comes after those that dominate it.
    pub fn blocks(&self) -> &[Block<'c>] {
        &self.blocks
    }

    pub fn block(&self, id: NodeId) -> Block<'c> {
        self.blocks[id]
    }

    pub fn id(&self, block: Block<'c>) -> Option<NodeId> {
        self.ids.get(&block).copied()
    }

    /// The node that holds a value, if that is one of the function's instructions.
    pub fn home(&self, value: Value<'c>) -> Option<NodeId> {
        self.id(value.block()?)
    }

    pub fn terminator(&self, id: NodeId) -> Value<'c> {
        self.blocks[id].terminator().expect("a block ends in a terminator")
    }

    pub fn phis(&self, id: NodeId) -> impl Iterator<Item = Value<'c>> + use<'c> {
        self.blocks[id].phis()
    }

    pub fn instructions(
        &self,
        ids: impl IntoIterator<Item = NodeId>,
    ) -> impl Iterator<Item = Value<'c>> {
        ids.into_iter().flat_map(|id| self.blocks[id].instructions())
    }

    /// What a phi takes on the edge from a node.
    pub fn incoming(&self, phi: Value<'c>, from: NodeId) -> Value<'c> {
        let edge = phi.incoming().into_iter().find(|edge| edge.1 == self.blocks[from]);
        edge.expect("a phi has a value for each predecessor").0
    }
}

impl Deref for ControlFlow<'_> {
    type Target = Flow;

    fn deref(&self) -> &Flow {
        &self.flow
    }
}
