//! Rewrites a kernel in the part of LLVM that the SPIR-V target takes well.
//!
//! Each pointer gets its address space, and memory holds pointers as integers. A structure becomes its *leaves*, the
//! scalars in it, so no value is an aggregate. Addresses are sums of scaled indices.

mod builtins;
mod memory;

use std::collections::hash_map::Entry;
use std::ops::Deref;

use rustc_hash::FxHashMap;
use warploom_abi::image::Parameter;
use warploom_abi::opencl::{ARGUMENTS_OFFSET, Program, Warps, entry_name};
use warploom_analysis::{Axis, Builtin, ControlFlow};
use warploom_llvm::{Block, Builder, DataLayout, Module, Opcode, Type, Value};

use super::data::{Layout, constant_offset, parts};
use super::spaces::{Space, Spaces};
use super::{Obstacle, Outcome};
use crate::lower::shared;

const SPIR_KERNEL: u32 = 76;
/// Every device takes 1024 bytes of parameters.
const MAX_FIELDS: usize = 100;
/// The most that swizzled layouts ask for. OpenCL promises 128.
const SHARED_ALIGNMENT: u64 = 1024;

/// Adds `kernel` to `target`, and completes its `program`.
pub fn kernel<'c>(
    source: &Module<'c>,
    target: &Module<'c>,
    layout: &Layout<'c>,
    kernel: Value<'c>,
    program: &mut Program,
) -> Outcome<'c, ()> {
    let context = source.context();
    program.local_bytes = 0;
    let instructions = kernel.instructions();
    let reads_rows =
        |it: &Value<'c>| matches!(Builtin::of(*it), Some(Builtin::ThreadIndex(Axis::Y | Axis::Z)));
    if program.warps == Warps::Unused
        && instructions.iter().any(|&it| Builtin::of(it) == Some(Builtin::Lane))
    {
        program.warps = Warps::Converged;
    }
    program.flattened = program.warps != Warps::Unused && instructions.iter().any(reads_rows);
    for field in instructions.iter().filter_map(|&it| field_read_by(source.layout(), it)) {
        if !program.fields.contains(&field) && program.fields.len() < MAX_FIELDS {
            program.fields.push(field);
        }
    }

    let memory =
        [Space::Global, Space::Global, Space::Local].map(|space| context.ptr_in(space as u32));
    let parameters: Vec<_> = memory
        .into_iter()
        .chain(program.fields.iter().map(|field| context.int(8 * field.size)))
        .collect();
    let function = target
        .add_function(&entry_name(program.entry as usize), context.void().function(&parameters));
    function.set_calling_convention(SPIR_KERNEL);
    if program.warps != Warps::Unused {
        function.set_global_metadata(
            "intel_reqd_sub_group_size",
            context.metadata_node(&[context.const_i32(32).as_metadata()]),
        );
    }

    // Only a kernel that looks at an address can tell how its shared memory is aligned.
    let (spaces, static_shared_bytes) = (Spaces::new(kernel), shared::static_bytes(kernel));
    let takes_shared_address = |it: &Value<'c>| {
        it.is(Opcode::LLVMPtrToInt)
            && matches!(spaces.of(it.operand(0)), Space::Local | Space::Generic)
    };
    let aligns_shared = instructions.iter().any(|&it| Builtin::of(it) == Some(Builtin::Shared))
        && instructions.iter().any(takes_shared_address);
    program.static_shared_bytes =
        static_shared_bytes + if aligns_shared { SHARED_ALIGNMENT } else { 0 };

    let mut translator = Translator {
        builder: Builder::new(context),
        sizes: source.layout(),
        target,
        layout,
        spaces,
        static_shared_bytes,
        aligns_shared,
        program,
        parameters: function.parameters(),
        values: FxHashMap::default(),
        phis: FxHashMap::default(),
        blocks: FxHashMap::default(),
    };
    translator.body(kernel, function).inspect_err(|_| function.erase())
}

/// The piece of the packed arguments that an instruction loads.
fn field_read_by(sizes: DataLayout<'_>, load: Value<'_>) -> Option<Parameter> {
    let ty = load.ty();
    let is_scalar =
        ty.is_pointer() || matches!(ty.int_bits().or(ty.float_bits()), Some(8 | 16 | 32 | 64));
    if !load.is(Opcode::LLVMLoad) || !is_scalar {
        return None;
    }
    let (base, offset) = constant_offset(sizes, load.operand(0));
    if !base.is_argument() {
        return None;
    }
    Some(Parameter { offset: offset.try_into().ok()?, size: sizes.size_of(ty) as u32 })
}

struct Translator<'a, 'c> {
    builder: Builder<'c>,
    sizes: DataLayout<'a>,
    target: &'a Module<'c>,
    layout: &'a Layout<'c>,
    spaces: Spaces<'c>,
    /// Where the dynamic part of shared memory starts.
    static_shared_bytes: u64,
    /// Whether shared memory is moved up to a multiple of [`SHARED_ALIGNMENT`].
    aligns_shared: bool,
    program: &'a mut Program,
    /// The control block, the data, local memory, and the fields.
    parameters: Vec<Value<'c>>,
    values: FxHashMap<Value<'c>, Vec<Value<'c>>>,
    /// The phis that stand for each of the source's, of the types that [`Self::merged`] gives.
    phis: FxHashMap<Value<'c>, Vec<Value<'c>>>,
    blocks: FxHashMap<Block<'c>, Block<'c>>,
}

impl<'c> Deref for Translator<'_, 'c> {
    type Target = Builder<'c>;

    fn deref(&self) -> &Builder<'c> {
        &self.builder
    }
}

impl<'c> Translator<'_, 'c> {
    fn body(&mut self, source: Value<'c>, function: Value<'c>) -> Outcome<'c, ()> {
        let order = ControlFlow::new(source).blocks().to_vec();
        self.blocks = order.iter().map(|&block| (block, function.append_block(""))).collect();
        for &block in &order {
            self.position_at_end(self.blocks[&block]);
            for instruction in block.instructions() {
                let leaves = match instruction.opcode() {
                    Some(Opcode::LLVMPHI) => {
                        let types = self.leaf_types(instruction)?;
                        types.into_iter().map(|ty| self.phi(self.merged(ty))).collect()
                    }
                    Some(Opcode::LLVMAlloca) if block == order[0] => {
                        vec![self.variable(instruction)?]
                    }
                    _ => continue,
                };
                if instruction.is(Opcode::LLVMPHI) {
                    self.phis.insert(instruction, leaves);
                } else {
                    self.values.insert(instruction, leaves);
                }
            }
        }

        for block in order {
            self.position_at_end(self.blocks[&block]);
            for instruction in block.instructions() {
                if Some(instruction) == block.terminator() {
                    self.leave(block, instruction)?;
                } else if !self.values.contains_key(&instruction) {
                    let leaves = self.operation(instruction)?;
                    self.values.insert(instruction, leaves);
                }
            }
        }
        Ok(())
    }

    /// The types of the leaves of `ty` in the source, and their offsets.
    fn leaves(&self, ty: Type<'c>) -> Vec<(Type<'c>, u64)> {
        if !ty.is_aggregate() {
            return vec![(ty, 0)];
        }
        let within = |(part, start)| {
            self.leaves(part).into_iter().map(move |(leaf, offset)| (leaf, start + offset))
        };
        parts(self.sizes, ty).into_iter().flat_map(within).collect()
    }

    /// The types that the leaves of `value` get.
    fn leaf_types(&self, value: Value<'c>) -> Outcome<'c, Vec<Type<'c>>> {
        let space =
            if value.ty().is_pointer() { self.spaces.of(value) } else { self.spaces.opaque };
        let translate = |(ty, _): (Type<'c>, u64)| {
            let scalar =
                ty.element().filter(|_| matches!(ty.lanes(), Some(2 | 4 | 8 | 16))).unwrap_or(ty);
            match (scalar.int_bits(), scalar.float_bits()) {
                _ if ty.is_pointer() => Ok(self.pointer_to(space)),
                (Some(1 | 8 | 16 | 32 | 64), _) | (_, Some(32 | 64)) => Ok(ty),
                _ if scalar == self.context().f16() => Ok(ty),
                _ => Err(Obstacle::at(
                    value,
                    format_args!("computes with the type `{ty:?}`, which OpenCL lacks"),
                )),
            }
        };
        self.leaves(value.ty()).into_iter().map(translate).collect()
    }

    fn pointer_to(&self, space: Space) -> Type<'c> {
        self.context().ptr_in(space as u32)
    }

    fn get(&self, value: Value<'c>) -> Outcome<'c, Vec<Value<'c>>> {
        if let Some(leaves) = self.values.get(&value) {
            return Ok(leaves.clone());
        }
        let (types, number) =
            (self.leaf_types(value)?, |n: u64| self.context().const_i64(n as i64));
        Ok(match (self.layout.offsets.get(&value), self.layout.numbers.get(&value)) {
            _ if value.is_argument() => {
                vec![self.offset(self.parameters[0], number(ARGUMENTS_OFFSET as u64))]
            }
            _ if value.is_undef() || value.is_zero() => {
                types.into_iter().map(|ty| self.nothing(ty)).collect()
            }
            (Some(&offset), _) => vec![self.offset(self.parameters[1], number(offset))],
            (_, Some(&function)) => vec![self.convert(number(function), types[0])],
            _ if value.opcode().is_some() => self.operation(value)?,
            _ if value.ty().is_aggregate() => {
                let elements = (0..)
                    .map_while(|index| value.const_element(index))
                    .map(|element| self.get(element));
                self.convert_all(elements.collect::<Outcome<'c, Vec<_>>>()?.concat(), &types)
            }
            _ if value.ty().is_pointer() => {
                let name = value.name();
                return Err(Obstacle::at(
                    value,
                    format_args!("uses `{name}`, which has no place in OpenCL"),
                ));
            }
            _ => vec![value],
        })
    }

    /// Zero, or a null pointer that is not a constant: the target gives a constant one type for all its uses.
    fn nothing(&self, ty: Type<'c>) -> Value<'c> {
        if !ty.is_pointer() {
            return ty.zero();
        }
        self.convert(self.convert(self.context().const_i64(0), self.pointer_to(Space::Global)), ty)
    }

    pub fn scalar(&self, value: Value<'c>) -> Outcome<'c, Value<'c>> {
        Ok(self.get(value)?[0])
    }

    /// Changes a leaf's type but not its meaning: between address spaces, or to and from its bits.
    pub fn convert(&self, leaf: Value<'c>, ty: Type<'c>) -> Value<'c> {
        let (generic, global) = (self.pointer_to(Space::Generic), self.pointer_to(Space::Global));
        // Only global addresses are the same as generic ones.
        let widened = || if leaf.ty() == global { leaf } else { self.pointer_cast(leaf, generic) };
        match (leaf.ty().is_pointer(), ty.is_pointer()) {
            _ if leaf.ty() == ty => leaf,

            (true, true) => self.pointer_cast(self.pointer_cast(leaf, generic), ty),
            (true, false) => {
                self.resize(self.pointer_cast(widened(), self.context().i64()), ty, false)
            }
            // Folded to a constant, this would be an expression, which the target handles badly.
            (false, true) if leaf.is_constant() => {
                let base = self.convert(self.parameters[0], self.context().i64());
                let zero = self.sub(base, base);
                self.convert(self.add(zero, self.resize(leaf, zero.ty(), false)), ty)
            }
            (false, true) => self.cast(Opcode::LLVMIntToPtr, leaf, ty),
            _ if leaf.ty().int_bits().is_some() && ty.int_bits().is_some() => {
                self.resize(leaf, ty, false)
            }
            _ => self.bitcast(leaf, ty),
        }
    }

    fn convert_all(&self, leaves: Vec<Value<'c>>, types: &[Type<'c>]) -> Vec<Value<'c>> {
        leaves.into_iter().zip(types).map(|(leaf, &ty)| self.convert(leaf, ty)).collect()
    }

    /// The type in which a leaf goes through a phi or a select.
    ///
    /// The target guesses what each pointer points to, and gives these operands of different
    /// types where its guesses differ. So a pointer goes as its address within its own space.
    fn merged(&self, ty: Type<'c>) -> Type<'c> {
        if ty.is_pointer() { self.context().i64() } else { ty }
    }

    /// An operand of a phi or a select whose leaves have `types`.
    fn to_merge(&self, value: Value<'c>, types: &[Type<'c>]) -> Outcome<'c, Vec<Value<'c>>> {
        if value.is_undef() {
            return Ok(types.iter().map(|&ty| self.merged(ty).zero()).collect());
        }
        let leaves = self.convert_all(self.get(value)?, types).into_iter();
        let bits = |leaf: Value<'c>| {
            if leaf.ty().is_pointer() {
                self.pointer_cast(leaf, self.context().i64())
            } else {
                leaf
            }
        };
        Ok(leaves.map(bits).collect())
    }

    /// The type that holds a leaf in memory.
    fn stored(&self, ty: Type<'c>) -> Type<'c> {
        match ty.int_bits() {
            _ if ty.is_pointer() => self.context().i64(),
            Some(1) => self.context().i8(),
            _ => ty,
        }
    }

    fn variable(&mut self, source: Value<'c>) -> Outcome<'c, Value<'c>> {
        let count = source.operand(0).as_unsigned().ok_or_else(|| unsized_variable(source))?;
        let bytes = self.sizes.size_of(source.allocated_type()).saturating_mul(count).max(1);
        let word = source.alignment().clamp(1, 8);
        self.program.local_bytes += bytes;
        let variable = self.alloca(self.context().int(8 * word).array(bytes.div_ceil(word.into())));
        variable.set_alignment(source.alignment());
        Ok(variable)
    }

    fn leave(&self, block: Block<'c>, terminator: Value<'c>) -> Outcome<'c, ()> {
        let successors = block.successors();
        let mut given: FxHashMap<Value<'c>, Vec<Value<'c>>> = FxHashMap::default();
        for phi in successors.iter().flat_map(|next| next.phis()) {
            if let Entry::Vacant(first) = given.entry(phi) {
                let (value, _) = phi
                    .incoming()
                    .into_iter()
                    .find(|edge| edge.1 == block)
                    .expect("a phi has each edge");
                first.insert(self.to_merge(value, &self.leaf_types(phi)?)?);
            }
            self.phis[&phi]
                .iter()
                .zip(&given[&phi])
                .for_each(|(leaf, &value)| leaf.add_incoming(value, self.blocks[&block]));
        }
        let next: Vec<_> = successors.iter().map(|next| self.blocks[next]).collect();
        match (&next[..], terminator.branch_condition()) {
            ([], _) => self.ret(None),
            (&[only], _) => self.jump(only),
            (&[then, otherwise], Some(condition)) if terminator.is(Opcode::LLVMBr) => {
                self.branch(self.scalar(condition)?, then, otherwise)
            }
            _ => return Err(Obstacle::at(terminator, "jumps to a computed place")),
        };
        Ok(())
    }

    /// The leaves of an instruction or a constant expression.
    fn operation(&self, source: Value<'c>) -> Outcome<'c, Vec<Value<'c>>> {
        use Opcode::*;
        let types = if source.ty().is_void() { Vec::new() } else { self.leaf_types(source)? };
        let operand = |index| self.scalar(source.operand(index));
        let leaves = match source.opcode().expect("it is an operation") {
            LLVMAlloca => return Err(unsized_variable(source)),
            LLVMPHI => self.phis[&source].clone(),
            LLVMCall => self.call_of(source)?,
            LLVMGetElementPtr => vec![self.address(source)?],
            LLVMLoad => self.read(source, &types)?,
            LLVMStore => return self.write(source).map(|()| Vec::new()),
            LLVMAtomicRMW | LLVMAtomicCmpXchg => self.atomic(source)?,
            LLVMFence => return Ok(self.order_memory()),
            LLVMFreeze | LLVMAddrSpaceCast | LLVMPtrToInt | LLVMIntToPtr => {
                self.get(source.operand(0))?
            }
            LLVMExtractValue => self.get(source.operand(0))?.split_off(self.first_leaf(source)),
            LLVMInsertValue => {
                let (mut leaves, part, first) = (
                    self.get(source.operand(0))?,
                    self.get(source.operand(1))?,
                    self.first_leaf(source),
                );
                leaves[first..][..part.len()].copy_from_slice(&part);
                leaves
            }
            LLVMSelect => {
                let side = |index| self.to_merge(source.operand(index), &types);
                let condition = operand(0)?;
                side(1)?
                    .into_iter()
                    .zip(side(2)?)
                    .map(|(then, otherwise)| self.select(condition, then, otherwise))
                    .collect()
            }
            LLVMICmp if source.operand(0).ty().is_pointer() => {
                let bits = |index| {
                    operand(index).map(|pointer| self.convert(pointer, self.context().i64()))
                };
                vec![self.icmp(
                    source.int_predicate().expect("it compares integers"),
                    bits(0)?,
                    bits(1)?,
                )]
            }
            // Without their promises not to overflow: SPIR-V has no `freeze` to stop the poison.
            opcode @ (LLVMAdd | LLVMSub | LLVMMul | LLVMShl | LLVMXor) => {
                vec![self.binary(opcode, operand(0)?, operand(1)?)]
            }
            opcode if source.is_constant() => vec![self.cast(opcode, operand(0)?, types[0])],
            _ => {
                let operands = source
                    .operands()
                    .map(|operand| self.scalar(operand))
                    .collect::<Outcome<'c, Vec<_>>>()?;
                let copy = source.clone_instruction();
                operands
                    .into_iter()
                    .zip(0..)
                    .for_each(|(operand, index)| copy.set_operand(index, operand));
                copy.set_debug_location(None);
                vec![self.insert(copy)]
            }
        };
        Ok(self.convert_all(leaves, &types))
    }

    /// Where the part that an `extractvalue` or `insertvalue` names starts among its aggregate's leaves.
    fn first_leaf(&self, source: Value<'c>) -> usize {
        let step = |(ty, first): (Type<'c>, usize), index: u32| {
            let parts = parts(self.sizes, ty);
            let before: usize =
                parts[..index as usize].iter().map(|part| self.leaves(part.0).len()).sum();
            (parts[index as usize].0, first + before)
        };
        source.indices().into_iter().fold((source.operand(0).ty(), 0), step).1
    }
}

fn unsized_variable(variable: Value<'_>) -> Obstacle<'_> {
    Obstacle::at(variable, "has a local array whose size is not constant")
}
