//! A choice among references to local variables keeps them all in memory, as in `return a < b ? a : b` on structures.
//! LLVM frees them if there is one choice, but not if choices are nested. So the values are chosen, and not the addresses.
//!
//! ```c
//! p = c ? &a : d ? &a : &b; x = p->key;    =>    x = c ? a.key : d ? a.key : b.key;
//! ```

use warploom_llvm::{Block, Builder, Module, Opcode, Type, Value};

use super::unroll::defined_functions;
use crate::Result;
use crate::pipeline::Job;

/// How many choices and offsets to follow from a load.
const DEEPEST_CHOICE: u32 = 6;

/// Where a load's value may come from.
enum Source<'c> {
    /// A local variable, and an offset that lies within it. It can be read whether it is chosen or not.
    Variable(Value<'c>, i64),
    /// A condition, and the sources if it is true and false.
    Select(Value<'c>, Box<[Source<'c>; 2]>),
    /// A phi of addresses, and the source at the end of each block before it.
    Phi(Value<'c>, Vec<(Block<'c>, Source<'c>)>),
}

/// The module must be optimised.
pub fn run(job: &Job<'_, '_>) -> Result<()> {
    for function in defined_functions(job.module) {
        let mut is_changed = false;
        for load in function.instructions().into_iter().filter(|it| it.is(Opcode::LLVMLoad)) {
            let reader = Reader { module: job.module, ty: load.ty() };
            let address = load.operand(0);
            if load.is_volatile()
                || load.is_atomic()
                || address.base_pointer().is(Opcode::LLVMAlloca)
            {
                continue;
            }
            if let Some(source) = reader.source(address, 0, load, DEEPEST_CHOICE) {
                load.replace_with(reader.read(&source, load));
                is_changed = true;
            }
        }
        if is_changed {
            super::tidy(job, function)?;
        }
    }
    Ok(())
}

struct Reader<'m, 'c> {
    module: &'m Module<'c>,
    ty: Type<'c>,
}

impl<'c> Reader<'_, 'c> {
    /// Of what lies at `offset` from `address`, just before the instruction `place`.
    fn source(
        &self,
        address: Value<'c>,
        offset: i64,
        place: Value<'c>,
        depth: u32,
    ) -> Option<Source<'c>> {
        let depth = depth.checked_sub(1)?;
        let layout = self.module.layout();
        match address.opcode()? {
            Opcode::LLVMAlloca => {
                let end = u64::try_from(offset).ok()? + layout.store_size_of(self.ty);
                let is_single = address.operand(0).as_unsigned() == Some(1);
                (is_single && end <= layout.size_of(address.allocated_type()))
                    .then_some(Source::Variable(address, offset))
            }
            Opcode::LLVMGetElementPtr if address.operand_count() == 2 => {
                let size = layout.size_of(address.indexed_type()) as i64;
                let step = address.operand(1).as_signed()?.checked_mul(size)?;
                self.source(address.operand(0), offset.checked_add(step)?, place, depth)
            }
            Opcode::LLVMSelect => {
                let side = |index| self.source(address.operand(index), offset, place, depth);
                Some(Source::Select(address.operand(0), Box::new([side(1)?, side(2)?])))
            }
            Opcode::LLVMPHI if leaves_memory_alone(address, place) => {
                let before = |(address, block): (Value<'c>, Block<'c>)| {
                    Some((block, self.source(address, offset, block.terminator()?, depth)?))
                };
                let edges = address.incoming().into_iter().map(before);
                Some(Source::Phi(address, edges.collect::<Option<_>>()?))
            }
            _ => None,
        }
    }

    fn read(&self, source: &Source<'c>, place: Value<'c>) -> Value<'c> {
        let builder = Builder::new(self.module.context());
        builder.position_before(place);
        match source {
            Source::Variable(variable, offset) => {
                let field = builder.offset(*variable, self.module.context().const_i64(*offset));
                let load = builder.load(self.ty, field);
                load.set_alignment(1);
                load
            }
            Source::Select(condition, sides) => {
                builder.select(*condition, self.read(&sides[0], place), self.read(&sides[1], place))
            }
            Source::Phi(address, edges) => {
                builder.position_before(*address);
                let phi = builder.phi(self.ty);
                for (block, source) in edges {
                    // A switch may come here twice, and must bring one value.
                    let earlier = phi.incoming().into_iter().find(|edge| edge.1 == *block);
                    let end = block.terminator().expect("a block ends in a terminator");
                    phi.add_incoming(
                        earlier.map_or_else(|| self.read(source, end), |it| it.0),
                        *block,
                    );
                }
                phi
            }
        }
    }
}

/// Whether `place` follows `phi` in its block, with nothing between them that may write.
fn leaves_memory_alone<'c>(phi: Value<'c>, place: Value<'c>) -> bool {
    let may_write = |it: &Value<'c>| {
        let is_impure_call =
            it.is(Opcode::LLVMCall) && !it.called_function().is_some_and(super::is_pure_intrinsic);
        it.is(Opcode::LLVMStore) || it.is_atomic() || is_impure_call
    };
    let mut after = std::iter::successors(Some(phi), |it| it.next_instruction());
    phi.block() == place.block() && after.find(|it| *it == place || may_write(it)) == Some(place)
}
