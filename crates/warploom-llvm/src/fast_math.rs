//! The liberties that a floating-point operation may take.

use llvm_sys::core::{LLVMCanValueUseFastMathFlags, LLVMGetFastMathFlags, LLVMSetFastMathFlags};

use crate::Value;

impl Value<'_> {
    /// Whether this floating-point operation may fuse with a neighbour that may too.
    pub fn may_contract(self) -> bool {
        self.has_fast_math(llvm_sys::LLVMFastMathAllowContract)
    }

    /// Whether the result of this floating-point operation need not be correctly rounded.
    pub fn may_approximate(self) -> bool {
        self.has_fast_math(llvm_sys::LLVMFastMathApproxFunc)
    }

    /// Of a floating-point operation. It loses any other fast-math flags.
    pub fn allow_approximation(self) {
        ffi!(LLVMSetFastMathFlags(self.raw, llvm_sys::LLVMFastMathApproxFunc));
    }

    fn has_fast_math(self, flag: llvm_sys::LLVMFastMathFlags) -> bool {
        self.is_instruction()
            && ffi!(LLVMCanValueUseFastMathFlags(self.raw)) != 0
            && ffi!(LLVMGetFastMathFlags(self.raw)) & flag != 0
    }
}
