//! What the vectoriser needs beyond the basics: shuffles, and work on a single function.

use llvm_sys::core::*;
use llvm_sys::error::{LLVMDisposeErrorMessage, LLVMGetErrorMessage};
use llvm_sys::transforms::pass_builder::*;

use crate::text::{UNNAMED, c_string, copy_terminated};
use crate::{Builder, Error, TargetMachine, Value};

impl<'c> Builder<'c> {
    /// The chosen lanes of `left` followed by `right`.
    pub fn shuffle(
        &self,
        left: Value<'c>,
        right: Value<'c>,
        lanes: impl IntoIterator<Item = u32>,
    ) -> Value<'c> {
        let lanes: Vec<_> = lanes.into_iter().map(|l| self.context().const_i32(l as i32)).collect();
        let lanes = Value::const_vector(&lanes);
        Value::new(ffi!(LLVMBuildShuffleVector(self.raw, left.raw, right.raw, lanes.raw, UNNAMED)))
    }

    /// The chosen lanes of one vector.
    pub fn swizzle(&self, vector: Value<'c>, lanes: impl IntoIterator<Item = u32>) -> Value<'c> {
        self.shuffle(vector, vector.ty().poison(), lanes)
    }

    /// A vector with `value` in every lane.
    pub fn splat(&self, value: Value<'c>, lanes: u32) -> Value<'c> {
        let empty = value.ty().vector(lanes).poison();
        let first = self.insert_lane(empty, value, self.context().const_i32(0));
        self.swizzle(first, (0..lanes).map(|_| 0))
    }
}

impl<'c> Value<'c> {
    /// Runs function passes, in the syntax of `opt -passes=`, on this function alone.
    pub fn run_function_passes(self, passes: &str, machine: &TargetMachine) -> Result<(), Error> {
        let options = ffi!(LLVMCreatePassBuilderOptions());
        let passes = c_string(passes);
        let error = ffi!(LLVMRunPassesOnFunction(self.raw, passes.as_ptr(), machine.raw, options));
        ffi!(LLVMDisposePassBuilderOptions(options));
        if error.is_null() {
            return Ok(());
        }
        let message = ffi!(LLVMGetErrorMessage(error));
        let text = copy_terminated(message);
        ffi!(LLVMDisposeErrorMessage(message));
        Err(Error(text))
    }
}

impl Value<'_> {
    /// Which lane of its two operands each lane of a shuffle comes from, unless it is undefined.
    pub fn shuffled_lanes(self) -> Vec<Option<u32>> {
        assert!(self.is(crate::Opcode::LLVMShuffleVector));
        let lane = |at| u32::try_from(ffi!(LLVMGetMaskValue(self.raw, at))).ok();
        (0..ffi!(LLVMGetNumMaskElements(self.raw))).map(lane).collect()
    }
}
