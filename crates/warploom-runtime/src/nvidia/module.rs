//! Loads code on a card, and launches its kernels.

use std::collections::HashMap;
use std::ffi::CString;
use std::ptr;
use std::sync::Arc;

use warploom_abi::architecture::Architecture;
use warploom_abi::image::{self, Image, Parameter};
use warploom_abi::nvidia::{CRAMPED_SUFFIX, Program, best_code};

use super::card::{Card, Owned};
use super::code::Code;
use super::driver::{Driver, Handle, KernelCall, fetch};
use super::forms::{Choice, Cramped, Form, Forms};
use super::{extended, textures};
use crate::api::*;
use crate::device::{Address, ClusterQuestion, Compilation, Kernel, Launch, Module, Resources};
use crate::function::refuse;
use crate::settings::{self, Optimisation};
use crate::{Configuration, Error, Result};

pub struct NvidiaModule {
    /// The first has the variables.
    codes: Vec<Code>,
    /// By symbol; `None` for native code.
    kernels: Option<HashMap<String, Described>>,
}

/// What an image says of a kernel.
struct Described {
    kernel: image::Kernel,
    program: std::result::Result<Program, String>,
}

impl NvidiaModule {
    pub fn from_image(
        card: &Arc<Card>,
        image: &Image<'_>,
        architecture: Architecture,
    ) -> Result<NvidiaModule> {
        textures::note_image(image);
        let codes = match &image.nvidia_sampling_in_software {
            Some(code) if !textures::uses_units() => std::slice::from_ref(code),
            _ => &image.nvidia,
        };
        let best = best_code(codes, architecture).ok_or(Error::NO_CODE_FOR_DEVICE)?;
        let code = |module| {
            Code::of(
                card,
                module,
                architecture,
                &best.assembler_options,
                image.nvidia_device_runtime,
            )
        };
        let codes = best.modules.iter().map(code).collect::<Result<Vec<_>>>()?;
        let describe = |(kernel, program): (&image::Kernel, _)| {
            (kernel.name.symbol.clone(), Described { kernel: kernel.clone(), program })
        };
        let kernels = image.kernels.iter().zip(best.kernels.iter().cloned()).map(describe);

        // The others wait until a kernel of theirs is used.
        for code in codes.iter().take(if settings::loads_eagerly() { codes.len() } else { 1 }) {
            code.loaded()?;
        }
        Ok(NvidiaModule { codes, kernels: Some(kernels.collect()) })
    }

    /// # Safety
    /// `code` is the start of a whole fat binary, cubin or NUL-terminated PTX text.
    pub unsafe fn from_native(card: &Arc<Card>, code: Address) -> Result<NvidiaModule> {
        // SAFETY: the caller's promise is the same.
        Ok(NvidiaModule { codes: vec![unsafe { Code::native(card, code) }?], kernels: None })
    }

    /// What the image says of a kernel that has code; `None` for native code.
    fn describe(&self, symbol: &str) -> Result<Option<(&image::Kernel, &Program)>> {
        let Some(kernels) = &self.kernels else { return Ok(None) };
        let Described { kernel, program } = kernels.get(symbol).ok_or(Error::SYMBOL_NOT_FOUND)?;
        match program {
            Ok(program) => Ok(Some((kernel, program))),
            Err(why) => Err(refuse(&kernel.name.display, "this GPU", why)),
        }
    }
}

fn function(module: &Owned, symbol: &str) -> Result<Handle> {
    let (handle, symbol) =
        (module.get()?, CString::new(symbol).map_err(|_| Error::SYMBOL_NOT_FOUND)?);
    module.card.enter_with_room(|driver| {
        // SAFETY: the name ends in a NUL.
        fetch(|out| unsafe { driver.function(out, handle, symbol.as_ptr()) })
    })
}

fn attribute(driver: &Driver, function: Handle, number: CUfunction_attribute) -> Result<u32> {
    fetch(|out| driver.function_attribute(out, number, function)).map(i32::unsigned_abs)
}

fn resources(driver: &Driver, function: Handle) -> Result<Resources> {
    let attribute = |number| attribute(driver, function, number);
    Ok(Resources {
        max_threads: attribute(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK)?,
        static_shared_bytes: attribute(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES)? as usize,
        constant_bytes: attribute(CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES)? as usize,
        local_bytes: attribute(CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES)? as usize,
        registers: attribute(CU_FUNC_ATTRIBUTE_NUM_REGS)?,
    })
}

fn required_cluster(driver: &Driver, function: Handle) -> Option<[u32; 3]> {
    let size =
        |axis| attribute(driver, function, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH + axis).ok();
    Some([size(0).filter(|&width| width > 0)?, size(1)?, size(2)?])
}

fn native_parameters(driver: &Driver, function: Handle) -> Result<Vec<Parameter>> {
    let mut parameters = Vec::new();
    loop {
        let (mut offset, mut size) = (0, 0);
        match driver.parameter(function, parameters.len(), &mut offset, &mut size) {
            Ok(()) => parameters.push(Parameter { offset: offset as u32, size: size as u32 }),
            Err(Error::INVALID_VALUE) => return Ok(parameters),
            Err(error) => return Err(error),
        }
    }
}

impl Module for NvidiaModule {
    fn kernel(&self, symbol: &str) -> Result<Arc<dyn Kernel>> {
        let (metadata, program) = self.describe(symbol)?.unzip();
        let module = self.codes[program.map_or(0, |program| program.module as usize)].loaded()?;
        let function = function(module, symbol)?;
        let cluster = module.card.enter(|driver| Ok(required_cluster(driver, function)))?;
        // A widened grid would not divide into clusters.
        let mut forms = load_forms(module, function, program.filter(|_| cluster.is_none()))?;
        let describe = |driver: &Driver| {
            let parameters = match metadata {
                Some(metadata) => metadata.parameters.clone(),
                None => native_parameters(driver, function)?,
            };
            let source_architecture = match program {
                Some(program) => program.architecture.number,
                None => attribute(driver, function, CU_FUNC_ATTRIBUTE_PTX_VERSION)?,
            };
            let compilation = Compilation {
                source_architecture,
                binary_architecture: attribute(driver, function, CU_FUNC_ATTRIBUTE_BINARY_VERSION)?,
                max_threads: program.and_then(|program| program.max_threads),
            };
            Ok((parameters, resources(driver, function)?, compilation))
        };
        let (parameters, resources, compilation) = module.card.enter_with_room(describe)?;
        if program.is_some() {
            forms.cramped = load_cramped(module, symbol, resources)?;
        }
        let module = module.clone();
        Ok(Arc::new(NvidiaKernel {
            module,
            function,
            parameters,
            resources,
            compilation,
            cluster,
            forms,
        }))
    }

    fn variable(&self, symbol: &str) -> Result<(Address, usize)> {
        let first = self.codes.first().ok_or(Error::SYMBOL_NOT_FOUND)?.loaded()?;
        let (module, symbol) =
            (first.get()?, CString::new(symbol).map_err(|_| Error::SYMBOL_NOT_FOUND)?);
        first.card.enter_with_room(|driver| {
            // SAFETY: the name ends in a NUL.
            fetch(|(address, size): &mut (Address, usize)| unsafe {
                driver.global(address, size, module, symbol.as_ptr())
            })
        })
    }
}

pub struct NvidiaKernel {
    module: Arc<Owned>,
    function: Handle,
    parameters: Vec<Parameter>,
    resources: Resources,
    compilation: Compilation,
    cluster: Option<[u32; 3]>,
    forms: Forms,
}

/// Loading a function waits for the card, so the other forms are loaded with the plain one. One that spills is of no use.
fn load_forms(module: &Owned, plain: Handle, program: Option<&Program>) -> Result<Forms> {
    let local_bytes = |function| {
        module.card.enter(|driver| attribute(driver, function, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES))
    };
    let load = |symbol: &str| -> Result<Option<Form>> {
        let function = function(module, symbol)?;
        Ok((local_bytes(function)? <= local_bytes(plain)?).then(|| Form::new(function)))
    };

    let mut forms = Forms { plain: Form::new(plain), wide: None, roomy: None, cramped: None };
    let Some(program) = program.filter(|_| Optimisation::Widening.is_on()) else {
        return Ok(forms);
    };
    if let Some(how) = &program.widened {
        forms.wide = load(&how.symbol)?.map(|form| (form, how.clone()));
    }
    if let Some(symbol) = &program.roomy {
        forms.roomy = load(symbol)?;
    }
    Ok(forms)
}

fn load_cramped(module: &Owned, symbol: &str, plain: Resources) -> Result<Option<Cramped>> {
    // With so few registers, a block of any size fits.
    if plain.registers <= 64 {
        return Ok(None);
    }
    let Ok(function) = function(module, &format!("{symbol}{CRAMPED_SUFFIX}")) else {
        return Ok(None);
    };
    let most = module
        .card
        .enter(|driver| attribute(driver, function, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK))?;
    Ok(Some(Cramped { function, threads: plain.max_threads + 1..=most }))
}

impl NvidiaKernel {
    /// Hands `action` what the driver needs to know of a launch, in the kernel's context.
    #[inline]
    fn with_call(
        &self,
        launch: &Configuration,
        arguments: &[Address],
        mut action: impl FnMut(&Driver, &KernelCall) -> Result<()>,
    ) -> Result<()> {
        self.module.get()?;
        let mut call = KernelCall {
            function: self.function,
            grid: launch.grid,
            block: launch.block,
            shared_bytes: launch.dynamic_shared_bytes as u32,
            arguments: if arguments.is_empty() { ptr::null() } else { arguments.as_ptr() },
            unused: [0; 3],
        };
        let longer;
        match self.forms.choose(launch, &self.module.card) {
            Choice::AsWritten(function) => call.function = function,
            Choice::Wide(function, how) => {
                // The widened form takes the original `grid.x` too.
                longer = [arguments, &[launch.grid.as_ptr() as Address]].concat();
                (call.function, call.arguments) = (function, longer.as_ptr());
                call.grid[0] = how.grid_x(launch.grid[0]);
                call.shared_bytes = how.shared_bytes(launch.dynamic_shared_bytes) as u32;
            }
        }
        self.module.card.enter_with_room(|driver| action(driver, &call))
    }

    /// As [`Self::with_call`], for a launch that holds its arguments.
    pub fn with_packed_call(
        &self,
        launch: &Launch,
        action: impl FnMut(&Driver, &KernelCall) -> Result<()>,
    ) -> Result<()> {
        let start = launch.arguments.bytes().as_ptr() as Address;
        let arguments = self.parameters.iter().map(|parameter| start + parameter.offset as usize);
        self.with_call(&launch.configuration(), &Vec::from_iter(arguments), action)
    }

    /// # Safety
    /// The memory that the kernel touches stays valid until it has run.
    pub unsafe fn launch_packed(&self, launch: &Launch, stream: Handle) -> Result<()> {
        // SAFETY: the call points to each argument, and the caller vouches for what they point to.
        self.with_packed_call(launch, |driver, call| unsafe {
            start(driver, call, &launch.configuration(), stream)
        })
    }
}

/// # Safety
/// The call points to each argument, and the memory that the kernel touches stays valid until it has run.
#[inline]
unsafe fn start(
    driver: &Driver,
    call: &KernelCall,
    launch: &Configuration,
    stream: Handle,
) -> Result<()> {
    let KernelCall {
        function,
        grid: [gx, gy, gz],
        block: [bx, by, bz],
        shared_bytes: shared,
        arguments,
        ..
    } = *call;
    // SAFETY: the caller's promise is the same.
    unsafe {
        if launch.cluster.is_some() {
            extended::start(driver, call, launch, stream)
        } else if launch.cooperative {
            driver.launch_cooperative(function, gx, gy, gz, bx, by, bz, shared, stream, arguments)
        } else {
            driver.launch(function, gx, gy, gz, bx, by, bz, shared, stream, arguments, ptr::null())
        }
    }
}

impl Kernel for NvidiaKernel {
    fn parameters(&self) -> &[Parameter] {
        &self.parameters
    }

    fn resources(&self) -> Resources {
        self.resources
    }

    fn most_threads_at_a_cost(&self) -> Option<u32> {
        self.forms.cramped.as_ref().map(|cramped| *cramped.threads.end())
    }

    fn compilation(&self) -> Option<Compilation> {
        Some(self.compilation)
    }

    fn resident_blocks(&self, threads: u32, dynamic_shared_bytes: usize) -> Result<u32> {
        self.module.enter(|driver, _| {
            fetch(|out| driver.occupancy(out, self.function, threads as i32, dynamic_shared_bytes))
                .map(i32::unsigned_abs)
        })
    }

    fn cluster(&self) -> Option<[u32; 3]> {
        self.cluster
    }

    fn cluster_occupancy(
        &self,
        question: ClusterQuestion,
        launch: &Configuration,
    ) -> Option<Result<u32>> {
        let ask = match question {
            ClusterQuestion::LargestSize => Driver::largest_cluster,
            ClusterQuestion::MostActive => Driver::most_clusters,
        };
        Some(self.module.enter(|driver, _| {
            let answer = |launch: &_| fetch(|out| ask(driver, out, self.function, launch));
            extended::with_extended(launch, 0, answer).map(i32::unsigned_abs)
        }))
    }

    unsafe fn launch_in_place(
        &self,
        configuration: &Configuration,
        arguments: &[Address],
        stream: Handle,
    ) -> Option<Result<()>> {
        // SAFETY: the caller's promise is the same.
        Some(self.with_call(configuration, arguments, |driver, call| unsafe {
            start(driver, call, configuration, stream)
        }))
    }

    fn set_attribute(&self, attribute: u32, value: i32) -> Result<()> {
        let cramped = self.forms.cramped.as_ref().map(|cramped| cramped.function);
        [self.function].into_iter().chain(cramped).try_for_each(|function| {
            self.module.enter(|driver, _| driver.set_function_attribute(function, attribute, value))
        })
    }
}
