//! Writing instructions. Operations on constants fold, so a result need not be an instruction.

use llvm_sys::core::*;
use llvm_sys::prelude::*;

use crate::text::UNNAMED;
use crate::{
    AtomicOp, Block, Context, DebugLocation, FloatPredicate, IntPredicate, Opcode, Ordering, Type,
    Value,
};

pub struct Builder<'c> {
    pub(crate) raw: LLVMBuilderRef,
    context: &'c Context,
}

macro_rules! binary_operations {
    ($($name:ident: $opcode:ident,)*) => {$(
        pub fn $name(&self, left: Value<'c>, right: Value<'c>) -> Value<'c> {
            self.binary(Opcode::$opcode, left, right)
        }
    )*};
}

impl<'c> Builder<'c> {
    pub fn new(context: &'c Context) -> Builder<'c> {
        Builder { raw: ffi!(LLVMCreateBuilderInContext(context.raw)), context }
    }

    pub fn context(&self) -> &'c Context {
        self.context
    }

    pub fn position_at_end(&self, block: Block<'c>) {
        ffi!(LLVMPositionBuilderAtEnd(self.raw, block.raw));
    }

    /// Also takes that instruction's debug location.
    pub fn position_before(&self, instruction: Value<'c>) {
        ffi!(LLVMPositionBuilderBefore(self.raw, instruction.raw));
        self.set_debug_location(instruction.debug_location());
    }

    pub fn block(&self) -> Option<Block<'c>> {
        Block::nullable(ffi!(LLVMGetInsertBlock(self.raw)))
    }

    pub fn set_debug_location(&self, location: Option<DebugLocation<'c>>) {
        ffi!(LLVMSetCurrentDebugLocation2(
            self.raw,
            location.map_or(std::ptr::null_mut(), |l| l.0.raw)
        ));
    }

    /// Places an instruction that is in no block.
    pub fn insert(&self, instruction: Value<'c>) -> Value<'c> {
        ffi!(LLVMInsertIntoBuilder(self.raw, instruction.raw));
        instruction
    }

    pub fn binary(&self, opcode: Opcode, left: Value<'c>, right: Value<'c>) -> Value<'c> {
        Value::new(ffi!(LLVMBuildBinOp(self.raw, opcode, left.raw, right.raw, UNNAMED)))
    }

    binary_operations! {
        add: LLVMAdd, sub: LLVMSub, mul: LLVMMul, udiv: LLVMUDiv, urem: LLVMURem,
        and: LLVMAnd, or: LLVMOr, xor: LLVMXor, shl: LLVMShl, lshr: LLVMLShr, ashr: LLVMAShr,
    }

    pub fn not(&self, value: Value<'c>) -> Value<'c> {
        Value::new(ffi!(LLVMBuildNot(self.raw, value.raw, UNNAMED)))
    }

    pub fn fneg(&self, value: Value<'c>) -> Value<'c> {
        Value::new(ffi!(LLVMBuildFNeg(self.raw, value.raw, UNNAMED)))
    }

    pub fn freeze(&self, value: Value<'c>) -> Value<'c> {
        Value::new(ffi!(LLVMBuildFreeze(self.raw, value.raw, UNNAMED)))
    }

    pub fn icmp(&self, predicate: IntPredicate, left: Value<'c>, right: Value<'c>) -> Value<'c> {
        Value::new(ffi!(LLVMBuildICmp(self.raw, predicate, left.raw, right.raw, UNNAMED)))
    }

    pub fn fcmp(&self, predicate: FloatPredicate, left: Value<'c>, right: Value<'c>) -> Value<'c> {
        Value::new(ffi!(LLVMBuildFCmp(self.raw, predicate, left.raw, right.raw, UNNAMED)))
    }

    pub fn select(&self, condition: Value<'c>, then: Value<'c>, otherwise: Value<'c>) -> Value<'c> {
        Value::new(ffi!(LLVMBuildSelect(self.raw, condition.raw, then.raw, otherwise.raw, UNNAMED)))
    }

    /// A value that has the type already is returned as it is.
    pub fn cast(&self, opcode: Opcode, value: Value<'c>, to: Type<'c>) -> Value<'c> {
        Value::new(ffi!(LLVMBuildCast(self.raw, opcode, value.raw, to.raw, UNNAMED)))
    }

    /// Extends or truncates an integer.
    pub fn resize(&self, value: Value<'c>, to: Type<'c>, signed: bool) -> Value<'c> {
        Value::new(ffi!(LLVMBuildIntCast2(self.raw, value.raw, to.raw, signed.into(), UNNAMED)))
    }

    pub fn bitcast(&self, value: Value<'c>, to: Type<'c>) -> Value<'c> {
        self.cast(Opcode::LLVMBitCast, value, to)
    }

    /// A pointer, as a pointer into another address space or as an integer.
    pub fn pointer_cast(&self, pointer: Value<'c>, to: Type<'c>) -> Value<'c> {
        Value::new(ffi!(LLVMBuildPointerCast(self.raw, pointer.raw, to.raw, UNNAMED)))
    }

    pub fn alloca(&self, ty: Type<'c>) -> Value<'c> {
        Value::new(ffi!(LLVMBuildAlloca(self.raw, ty.raw, UNNAMED)))
    }

    pub fn load(&self, ty: Type<'c>, address: Value<'c>) -> Value<'c> {
        Value::new(ffi!(LLVMBuildLoad2(self.raw, ty.raw, address.raw, UNNAMED)))
    }

    pub fn store(&self, value: Value<'c>, address: Value<'c>) -> Value<'c> {
        Value::new(ffi!(LLVMBuildStore(self.raw, value.raw, address.raw)))
    }

    /// Not `inbounds`.
    pub fn gep(&self, ty: Type<'c>, base: Value<'c>, indices: &[Value<'c>]) -> Value<'c> {
        Value::new(ffi!(LLVMBuildGEP2(
            self.raw,
            ty.raw,
            base.raw,
            Value::raw_list(indices),
            indices.len() as u32,
            UNNAMED
        )))
    }

    /// `base` plus a number of bytes.
    pub fn offset(&self, base: Value<'c>, bytes: Value<'c>) -> Value<'c> {
        self.gep(self.context.i8(), base, &[bytes])
    }

    pub fn memcpy(
        &self,
        to: Value<'c>,
        from: Value<'c>,
        bytes: Value<'c>,
        alignment: u32,
    ) -> Value<'c> {
        Value::new(ffi!(LLVMBuildMemCpy(
            self.raw, to.raw, alignment, from.raw, alignment, bytes.raw
        )))
    }

    pub fn atomic_update(
        &self,
        op: AtomicOp,
        address: Value<'c>,
        value: Value<'c>,
        ordering: Ordering,
    ) -> Value<'c> {
        Value::new(ffi!(LLVMBuildAtomicRMW(self.raw, op, address.raw, value.raw, ordering, 0)))
    }

    pub fn fence(&self, ordering: Ordering) -> Value<'c> {
        Value::new(ffi!(LLVMBuildFence(self.raw, ordering, 0, UNNAMED)))
    }

    pub fn extract_value(&self, aggregate: Value<'c>, index: u32) -> Value<'c> {
        Value::new(ffi!(LLVMBuildExtractValue(self.raw, aggregate.raw, index, UNNAMED)))
    }

    pub fn insert_value(&self, aggregate: Value<'c>, value: Value<'c>, index: u32) -> Value<'c> {
        Value::new(ffi!(LLVMBuildInsertValue(self.raw, aggregate.raw, value.raw, index, UNNAMED)))
    }

    pub fn extract_lane(&self, vector: Value<'c>, lane: Value<'c>) -> Value<'c> {
        Value::new(ffi!(LLVMBuildExtractElement(self.raw, vector.raw, lane.raw, UNNAMED)))
    }

    pub fn insert_lane(&self, vector: Value<'c>, value: Value<'c>, lane: Value<'c>) -> Value<'c> {
        Value::new(ffi!(LLVMBuildInsertElement(self.raw, vector.raw, value.raw, lane.raw, UNNAMED)))
    }

    pub fn call(&self, function: Value<'c>, arguments: &[Value<'c>]) -> Value<'c> {
        let call = self.call_pointer(function.value_type(), function, arguments);
        call.set_calling_convention(function.calling_convention());
        call
    }

    /// Inline assembly with no text. It makes no code, but LLVM keeps it.
    pub fn empty_assembly(&self) -> Value<'c> {
        let (ty, text) = (self.context().void().function(&[]), c"".as_ptr());
        let dialect = llvm_sys::LLVMInlineAsmDialect::LLVMInlineAsmDialectATT;
        let assembly = ffi!(LLVMGetInlineAsm(ty.raw, text, 0, text, 0, 1, 0, dialect, 0));
        self.call_pointer(ty, Value::new(assembly), &[])
    }

    pub fn call_pointer(
        &self,
        ty: Type<'c>,
        callee: Value<'c>,
        arguments: &[Value<'c>],
    ) -> Value<'c> {
        Value::new(ffi!(LLVMBuildCall2(
            self.raw,
            ty.raw,
            callee.raw,
            Value::raw_list(arguments),
            arguments.len() as u32,
            UNNAMED
        )))
    }

    pub fn phi(&self, ty: Type<'c>) -> Value<'c> {
        Value::new(ffi!(LLVMBuildPhi(self.raw, ty.raw, UNNAMED)))
    }

    /// Replaces a phi by one that has `edge` in the place of its edges from `old`. LLVM cannot change them where they are.
    pub fn reroute(&self, phi: Value<'c>, old: Block<'c>, edge: (Value<'c>, Block<'c>)) {
        self.position_before(phi);
        let rerouted = self.phi(phi.ty());
        for own in phi.incoming() {
            let (value, from) = if own.1 == old { edge } else { own };
            rerouted.add_incoming(value, from);
        }
        phi.replace_with(rerouted);
    }

    pub fn jump(&self, to: Block<'c>) -> Value<'c> {
        Value::new(ffi!(LLVMBuildBr(self.raw, to.raw)))
    }

    pub fn branch(&self, condition: Value<'c>, then: Block<'c>, otherwise: Block<'c>) -> Value<'c> {
        Value::new(ffi!(LLVMBuildCondBr(self.raw, condition.raw, then.raw, otherwise.raw)))
    }

    pub fn switch(
        &self,
        value: Value<'c>,
        default: Block<'c>,
        cases: &[(Value<'c>, Block<'c>)],
    ) -> Value<'c> {
        let switch = ffi!(LLVMBuildSwitch(self.raw, value.raw, default.raw, cases.len() as u32));
        for (case, to) in cases {
            ffi!(LLVMAddCase(switch, case.raw, to.raw));
        }
        Value::new(switch)
    }

    pub fn ret(&self, value: Option<Value<'c>>) -> Value<'c> {
        Value::new(match value {
            Some(value) => ffi!(LLVMBuildRet(self.raw, value.raw)),
            None => ffi!(LLVMBuildRetVoid(self.raw)),
        })
    }

    pub fn unreachable(&self) -> Value<'c> {
        Value::new(ffi!(LLVMBuildUnreachable(self.raw)))
    }
}

impl Drop for Builder<'_> {
    fn drop(&mut self) {
        ffi!(LLVMDisposeBuilder(self.raw));
    }
}
