//! Target machines: sizes of types, optimisation and code generation.

use std::marker::PhantomData;
use std::sync::Once;

use llvm_sys::error::{LLVMDisposeErrorMessage, LLVMGetErrorMessage};
use llvm_sys::target::*;
use llvm_sys::target_machine::*;
use llvm_sys::transforms::pass_builder::*;

use crate::module::take_buffer;
use crate::text::{c_string, copy_terminated, take_message};
use crate::{Error, Module, Type};

pub fn host_triple() -> String {
    take_message(ffi!(LLVMGetDefaultTargetTriple()))
}

pub fn host_cpu() -> String {
    take_message(ffi!(LLVMGetHostCPUName()))
}

/// As in `+avx2,-avx512f`.
pub fn host_features() -> String {
    take_message(ffi!(LLVMGetHostCPUFeatures()))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileKind {
    Assembly,
    Object,
}

/// A generator of position-independent code for one processor.
pub struct TargetMachine {
    pub(crate) raw: LLVMTargetMachineRef,
}

impl TargetMachine {
    pub fn new(
        triple: &str,
        cpu: &str,
        features: &str,
        optimize: bool,
    ) -> Result<TargetMachine, Error> {
        TargetMachine::with_model(
            triple,
            cpu,
            features,
            optimize,
            LLVMCodeModel::LLVMCodeModelDefault,
        )
    }

    /// For a module whose variables may lie beyond the 2 GB that the usual addressing reaches.
    pub fn for_large_data(
        triple: &str,
        cpu: &str,
        features: &str,
        optimize: bool,
    ) -> Result<TargetMachine, Error> {
        let model = if triple.starts_with("x86_64") {
            LLVMCodeModel::LLVMCodeModelMedium
        } else {
            LLVMCodeModel::LLVMCodeModelDefault
        };
        TargetMachine::with_model(triple, cpu, features, optimize, model)
    }

    fn with_model(
        triple: &str,
        cpu: &str,
        features: &str,
        optimize: bool,
        model: LLVMCodeModel,
    ) -> Result<TargetMachine, Error> {
        static REGISTER_TARGETS: Once = Once::new();
        REGISTER_TARGETS.call_once(|| {
            ffi!(LLVM_InitializeAllTargetInfos());
            ffi!(LLVM_InitializeAllTargets());
            ffi!(LLVM_InitializeAllTargetMCs());
            ffi!(LLVM_InitializeAllAsmPrinters());
            ffi!(LLVM_InitializeAllAsmParsers());
            // LLVM has only process-wide settings for these.
            let options = [
                c"warploom",
                // Its default for NVPTX, 75, unrolls an n-body loop twice where nvcc does so four
                // times, and loses up to 13%.
                c"-unroll-partial-threshold=150",
                // In LLVM 22 it mixes up the operands of products such as `(a & 255) * (b >> 24)`.
                c"-vectorize-slp=false",
                // A loop that sums floats may be vectorised, with its terms added in their own order.
                c"-force-ordered-reductions",
            ];
            let (count, options) = (options.len() as i32, options.map(|option| option.as_ptr()));
            ffi!(llvm_sys::support::LLVMParseCommandLineOptions(
                count,
                options.as_ptr(),
                c"".as_ptr()
            ));
        });
        let (triple, cpu, features) = (c_string(triple), c_string(cpu), c_string(features));
        let (mut target, mut message) = (std::ptr::null_mut(), std::ptr::null_mut());
        if ffi!(LLVMGetTargetFromTriple(triple.as_ptr(), &mut target, &mut message)) != 0 {
            return Err(Error(take_message(message)));
        }
        let level = if optimize {
            LLVMCodeGenOptLevel::LLVMCodeGenLevelAggressive
        } else {
            LLVMCodeGenOptLevel::LLVMCodeGenLevelNone
        };
        let raw = ffi!(LLVMCreateTargetMachine(
            target,
            triple.as_ptr(),
            cpu.as_ptr(),
            features.as_ptr(),
            level,
            LLVMRelocMode::LLVMRelocPIC,
            model
        ));
        Ok(TargetMachine { raw })
    }

    /// Gives a module this machine's triple and data layout.
    pub fn adopt(&self, module: &Module<'_>) {
        let triple = take_message(ffi!(LLVMGetTargetMachineTriple(self.raw)));
        ffi!(llvm_sys::core::LLVMSetTarget(module.raw, c_string(&triple).as_ptr()));
        let layout = ffi!(LLVMCreateTargetDataLayout(self.raw));
        ffi!(LLVMSetModuleDataLayout(module.raw, layout));
        ffi!(LLVMDisposeTargetData(layout));
    }

    pub fn emit(&self, module: &Module<'_>, kind: FileKind) -> Result<Vec<u8>, Error> {
        let kind = match kind {
            FileKind::Assembly => LLVMCodeGenFileType::LLVMAssemblyFile,
            FileKind::Object => LLVMCodeGenFileType::LLVMObjectFile,
        };
        let (mut message, mut buffer) = (std::ptr::null_mut(), std::ptr::null_mut());
        if ffi!(LLVMTargetMachineEmitToMemoryBuffer(
            self.raw,
            module.raw,
            kind,
            &mut message,
            &mut buffer
        )) != 0
        {
            return Err(Error(take_message(message)));
        }
        let (bytes, errors) = (take_buffer(buffer), module.context().take_errors());
        if errors.is_empty() { Ok(bytes) } else { Err(Error(errors)) }
    }
}

impl Drop for TargetMachine {
    fn drop(&mut self) {
        ffi!(LLVMDisposeTargetMachine(self.raw));
    }
}

impl Module<'_> {
    /// Runs a pipeline in the syntax of `opt -passes=`.
    pub fn run_passes(&self, passes: &str, machine: Option<&TargetMachine>) -> Result<(), Error> {
        let machine = machine.map_or(std::ptr::null_mut(), |machine| machine.raw);
        let options = ffi!(LLVMCreatePassBuilderOptions());
        let error = ffi!(LLVMRunPasses(self.raw, c_string(passes).as_ptr(), machine, options));
        ffi!(LLVMDisposePassBuilderOptions(options));
        if error.is_null() {
            return Ok(());
        }
        let message = ffi!(LLVMGetErrorMessage(error));
        let text = copy_terminated(message);
        ffi!(LLVMDisposeErrorMessage(message));
        Err(Error(text))
    }

    pub fn layout(&self) -> DataLayout<'_> {
        DataLayout { raw: ffi!(LLVMGetModuleDataLayout(self.raw)), module: PhantomData }
    }
}

/// The sizes of types in a module, in bytes.
#[derive(Clone, Copy)]
pub struct DataLayout<'m> {
    raw: LLVMTargetDataRef,
    module: PhantomData<&'m ()>,
}

impl DataLayout<'_> {
    /// The distance between elements of an array.
    pub fn size_of(self, ty: Type<'_>) -> u64 {
        ffi!(LLVMABISizeOfType(self.raw, ty.raw))
    }

    /// The bytes that a store writes.
    pub fn store_size_of(self, ty: Type<'_>) -> u64 {
        ffi!(LLVMStoreSizeOfType(self.raw, ty.raw))
    }

    pub fn align_of(self, ty: Type<'_>) -> u32 {
        ffi!(LLVMABIAlignmentOfType(self.raw, ty.raw))
    }

    pub fn offset_of(self, structure: Type<'_>, field: u32) -> u64 {
        ffi!(LLVMOffsetOfElement(self.raw, structure.raw, field))
    }
}
