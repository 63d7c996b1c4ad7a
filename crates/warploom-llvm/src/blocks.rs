//! Copying and splitting basic blocks.

use std::collections::HashMap;

use crate::{AttributePlace, Block, Builder, Context, Module, Opcode, Value};

/// What stands for each value and block in a copy of some code.
#[derive(Default)]
pub struct Copies<'c> {
    values: HashMap<Value<'c>, Value<'c>>,
    blocks: HashMap<Block<'c>, Block<'c>>,
}

impl<'c> Copies<'c> {
    /// Copies some blocks of a function to its end. Phis get only the edges that come from among them.
    pub fn of(context: &'c Context, blocks: &[Block<'c>]) -> Copies<'c> {
        let mut copies = Copies::default();
        copies.copy(context, blocks, blocks[0].function());
        copies
    }

    /// A value that was not copied stands for itself.
    pub fn value(&self, original: Value<'c>) -> Value<'c> {
        self.values.get(&original).copied().unwrap_or(original)
    }

    /// A block that was not copied stands for itself.
    pub fn block(&self, original: Block<'c>) -> Block<'c> {
        self.blocks.get(&original).copied().unwrap_or(original)
    }

    /// Gives the phis of `to` a value for a new edge from `from`: the copy of what they take from `model`.
    pub fn add_edge_like(&self, to: Block<'c>, model: Block<'c>, from: Block<'c>) {
        for phi in to.phis() {
            let edge = phi.incoming().into_iter().find(|edge| edge.1 == model);
            phi.add_incoming(
                self.value(edge.expect("a phi has a value for each predecessor").0),
                from,
            );
        }
    }

    fn copy(&mut self, context: &'c Context, blocks: &[Block<'c>], into: Value<'c>) {
        let builder = Builder::new(context);
        for &block in blocks {
            self.blocks.insert(block, into.append_block(""));
            builder.position_at_end(self.block(block));
            for old in block.instructions() {
                let new = if old.is(Opcode::LLVMPHI) {
                    builder.phi(old.ty())
                } else {
                    builder.insert(old.clone_instruction())
                };
                new.set_debug_location(old.debug_location());
                self.values.insert(old, new);
            }
        }

        for old in blocks.iter().flat_map(|block| block.instructions()) {
            let new = self.value(old);
            if !old.is(Opcode::LLVMPHI) {
                (0..).zip(old.operands()).for_each(|(at, it)| new.set_operand(at, self.value(it)));
                continue;
            }
            for (value, from) in old.incoming() {
                if let Some(&from) = self.blocks.get(&from) {
                    new.add_incoming(self.value(value), from);
                }
            }
        }

        for &block in blocks {
            let Some(terminator) = self.block(block).terminator() else { continue };
            for (index, successor) in (0..).zip(block.successors()) {
                terminator.set_successor(index, self.block(successor));
            }
        }
    }
}

impl<'c> Module<'c> {
    /// A new function with the attributes and code of `original`. It has no debug information of
    /// its own, though its instructions keep their locations.
    pub fn copy_function(&self, original: Value<'c>, name: &str) -> Value<'c> {
        let copy = self.add_function(name, original.value_type());
        let parameters = (0..original.parameters().len() as u32).map(AttributePlace::Parameter);
        for place in parameters.chain([AttributePlace::Function]) {
            original.attributes(place).into_iter().for_each(|a| copy.add_attribute(place, a));
        }

        let values = original.parameters().into_iter().zip(copy.parameters()).collect();
        Copies { values, blocks: HashMap::new() }.copy(self.context(), &original.blocks(), copy);
        copy
    }
}

impl<'c> Block<'c> {
    /// Each may be replaced or erased as it comes.
    pub fn phis(self) -> impl Iterator<Item = Value<'c>> {
        std::iter::successors(self.first_instruction(), |it| it.next_instruction())
            .take_while(|it| it.is(Opcode::LLVMPHI))
    }

    /// Makes its edges to `old` go to `new`. The phis of both are the caller's to mend.
    pub fn redirect(self, old: Block<'c>, new: Block<'c>) {
        for (index, successor) in (0..).zip(self.successors()) {
            if successor == old {
                self.terminator().expect("it has successors").set_successor(index, new);
            }
        }
    }
}

impl<'c> Value<'c> {
    /// Moves all that precedes an instruction in its block to a new one, which takes over the
    /// block's predecessors and has no terminator yet.
    pub fn split_off_front(self, context: &'c Context) -> Block<'c> {
        let back = self.block().expect("the instruction is in a block");
        let front = back.function().append_block("");
        front.move_after(back);
        back.move_after(front);

        back.function().blocks().into_iter().for_each(|block| block.redirect(back, front));

        let builder = Builder::new(context);
        builder.position_at_end(front);
        for instruction in back.instructions().into_iter().take_while(|&it| it != self) {
            instruction.detach();
            builder.insert(instruction);
        }
        front
    }
}
