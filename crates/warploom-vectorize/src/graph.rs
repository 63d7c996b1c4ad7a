//! A mirror of a function's control flow, in the order in which a group of threads runs it.
//!
//! It differs from the function in two ways. A barrier ends a node, and a block that only returns is no node.

use std::ops::{Deref, Range};

use rustc_hash::FxHashMap;
use warploom_analysis::Flow;
pub use warploom_analysis::{EXIT, NodeId};
use warploom_llvm::{Block, Opcode, Value};

use crate::Builtin;
use crate::operation::is_hint;

/// A basic block, or the part of one up to or after a barrier.
#[derive(Clone)]
pub struct Node<'c> {
    pub block: Block<'c>,
    pub phis: Vec<Value<'c>>,
    /// Without phis, terminator and hints. A barrier is always last.
    pub body: Vec<Value<'c>>,
    /// Chooses the first of two successors.
    pub condition: Option<Value<'c>>,
}

pub struct Graph<'c> {
    flow: Flow,
    pub nodes: Vec<Node<'c>>,
    homes: FxHashMap<Value<'c>, NodeId>,
}

impl<'c> Node<'c> {
    pub fn barrier(&self) -> Option<Value<'c>> {
        self.body.last().copied().filter(|&last| Builtin::of(last).is_some_and(Builtin::is_barrier))
    }

    pub fn values(&self) -> impl Iterator<Item = Value<'c>> {
        self.phis.iter().chain(&self.body).copied()
    }
}

impl<'c> Graph<'c> {
    /// Mirrors a function that has no switches and whose loops are in simplified and LCSSA form.
    /// Gives `None` for control flow of any other kind.
    pub fn new(function: Value<'c>) -> Option<Graph<'c>> {
        let (mut nodes, mut successors) = split_blocks(function)?;
        bypass_returns(&mut nodes, &mut successors);
        let (flow, order) = Flow::new(&successors);
        if !flow.is_reducible() || flow.headers().any(|id| flow.predecessors(id).len() != 2) {
            return None;
        }

        let nodes: Vec<_> = order.into_iter().map(|number| nodes[number].clone()).collect();
        let homes = (0..).zip(&nodes).flat_map(|(id, node)| node.values().map(move |v| (v, id)));
        Some(Graph { flow, homes: homes.collect(), nodes })
    }

    /// The node that defines a value.
    pub fn home(&self, value: Value<'c>) -> Option<NodeId> {
        self.homes.get(&value).copied()
    }

    /// The instructions of some nodes, without their phis.
    pub fn bodies(&self, ids: impl IntoIterator<Item = NodeId>) -> impl Iterator<Item = Value<'c>> {
        ids.into_iter().flat_map(|id| self.nodes[id].body.iter().copied())
    }

    /// The headers of the loops that hold no other.
    pub fn innermost_loops(&self) -> impl Iterator<Item = NodeId> {
        self.headers().filter(|&id| self.region(id).skip(1).all(|inner| !self.is_header(inner)))
    }

    /// Whether one of some nodes defines a value.
    pub fn defines(&self, ids: &Range<NodeId>, value: Value<'c>) -> bool {
        self.home(value).is_some_and(|home| ids.contains(&home))
    }

    /// What a loop's phi starts as, and what it takes for each further iteration.
    pub fn start_and_next(&self, phi: Value<'c>, header: NodeId) -> [Value<'c>; 2] {
        [0, 1].map(|edge| self.incoming(phi, self.predecessors(header)[edge]))
    }

    /// What a phi takes on the edge from a node.
    pub fn incoming(&self, phi: Value<'c>, from: NodeId) -> Value<'c> {
        let edge = phi.incoming().into_iter().find(|edge| edge.1 == self.nodes[from].block);
        edge.expect("a phi has a value for each predecessor").0
    }
}

impl Deref for Graph<'_> {
    type Target = Flow;

    fn deref(&self) -> &Flow {
        &self.flow
    }
}

/// The nodes in the function's own order, and the successors of each.
fn split_blocks(function: Value<'_>) -> Option<(Vec<Node<'_>>, Vec<Vec<usize>>)> {
    use Opcode::{LLVMBr, LLVMRet, LLVMUnreachable};
    let (mut nodes, mut spans) = (Vec::new(), FxHashMap::default());
    for block in function.blocks() {
        let mut instructions = block.instructions();
        let terminator = instructions.pop()?;
        if !matches!(terminator.opcode()?, LLVMBr | LLVMRet | LLVMUnreachable) {
            return None;
        }

        let empty = || Node { block, phis: Vec::new(), body: Vec::new(), condition: None };
        let (first, mut node) = (nodes.len(), empty());
        for instruction in instructions.into_iter().filter(|&i| !is_hint(i)) {
            if instruction.is(Opcode::LLVMPHI) {
                node.phis.push(instruction);
                continue;
            }
            node.body.push(instruction);
            if node.barrier().is_some() {
                nodes.push(std::mem::replace(&mut node, empty()));
            }
        }
        node.condition = terminator.branch_condition();
        spans.insert(block, (first, nodes.len()));
        nodes.push(node);
    }

    let successors = |number: usize| match &nodes[number].block.successors()[..] {
        _ if number < spans[&nodes[number].block].1 => vec![number + 1],
        [] => vec![EXIT],
        targets => targets.iter().map(|to| spans[to].0).collect(),
    };
    let successors = (0..nodes.len()).map(successors).collect();
    Some((nodes, successors))
}

/// Threads need not meet again merely to return. A loop's exit may lie before the block that does.
fn bypass_returns(nodes: &mut [Node<'_>], successors: &mut [Vec<usize>]) {
    for _ in 0..2 {
        let only_returns = |id: usize| nodes[id].body.is_empty() && successors[id] == [EXIT];
        let returns: Vec<_> = (0..nodes.len()).map(only_returns).collect();
        for (node, targets) in nodes.iter_mut().zip(&mut *successors) {
            for to in targets.iter_mut().filter(|to| **to != EXIT && returns[**to]) {
                *to = EXIT;
            }
            targets.dedup();
            if targets.len() < 2 {
                node.condition = None;
            }
        }
    }
}
