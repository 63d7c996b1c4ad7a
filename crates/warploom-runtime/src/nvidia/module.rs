//! Loads code on a card, and launches its kernels.

use std::ffi::{CStr, CString};
use std::ptr;
use std::sync::{Arc, OnceLock};

use warploom_abi::image::{self, Cubin, Image, NvidiaCode, Parameter, Widened};

use super::card::{Card, Owned};
use super::driver::{Driver, Handle, fetch};
use crate::context::get_or_make;
use crate::device::{Address, Kernel, Launch, Module, Resources};
use crate::settings::{self, Optimisation};
use crate::{Configuration, Error, Result};

/// The `CUjit_option`s for the buffer that takes error messages, and for its size.
const ERROR_LOG_OPTIONS: [u32; 2] = [5, 6];

fn best_cubin<'a>(code: &'a NvidiaCode<'_>, card: u32) -> Option<&'a Cubin<'a>> {
    let runs = |cubin: &&Cubin| cubin.architecture / 10 == card / 10 && cubin.architecture <= card;
    code.cubins.iter().filter(runs).max_by_key(|cubin| cubin.architecture)
}

/// Whether `code` runs on a card of the given architecture.
pub fn suits(code: &NvidiaCode<'_>, card: u32) -> bool {
    best_cubin(code, card).is_some() || (!code.ptx.is_empty() && code.ptx_architecture <= card)
}

pub struct NvidiaModule {
    module: Arc<Owned>,
    /// Both are empty for native code.
    kernels: Vec<image::Kernel>,
    widened: Vec<Widened>,
}

impl NvidiaModule {
    pub fn from_image(
        card: &Arc<Card>,
        image: &Image<'_>,
        architecture: u32,
    ) -> Result<NvidiaModule> {
        let code = image
            .nvidia
            .as_ref()
            .filter(|code| suits(code, architecture))
            .ok_or(Error::NO_CODE_FOR_DEVICE)?;
        let from_ptx = || {
            let text = CString::new(code.ptx).map_err(|_| Error::INVALID_IMAGE)?;
            // SAFETY: this is whole PTX text, with a NUL.
            unsafe { load(card, text.as_ptr() as Address) }
        };
        let module = match best_cubin(code, architecture) {
            Some(cubin) => {
                // The driver reads the ELF headers in place, and an image aligns nothing.
                let mut aligned = crate::device::Arguments::zeroed(cubin.elf.len());
                aligned.bytes_mut().copy_from_slice(cubin.elf);
                // SAFETY: this is a whole cubin.
                match unsafe { load(card, aligned.bytes().as_ptr() as Address) } {
                    // A driver older than the assembler may still compile the PTX.
                    Err(Error::INVALID_IMAGE | Error::NO_CODE_FOR_DEVICE)
                        if !code.ptx.is_empty() =>
                    {
                        from_ptx()
                    }
                    result => result,
                }
            }
            None => from_ptx(),
        }?;
        let widened =
            if Optimisation::Widening.is_on() { code.widened.clone() } else { Vec::new() };
        Ok(NvidiaModule { module, kernels: image.kernels.clone(), widened })
    }

    /// # Safety
    /// `code` is the start of a whole fat binary, cubin or NUL-terminated PTX text.
    pub unsafe fn from_native(card: &Arc<Card>, code: Address) -> Result<NvidiaModule> {
        Ok(NvidiaModule {
            // SAFETY: the caller's promise is the same.
            module: unsafe { load(card, code) }?,
            kernels: Vec::new(),
            widened: Vec::new(),
        })
    }
}

/// # Safety
/// As for [`NvidiaModule::from_native`].
unsafe fn load(card: &Arc<Card>, code: Address) -> Result<Arc<Owned>> {
    let mut log = [0u8; 2048];
    let mut values = [log.as_mut_ptr() as usize, log.len() - 1];
    // SAFETY: the caller vouches for the code, and the two options have their two values.
    let create = |driver: &Driver, out: &mut Handle| unsafe {
        (driver.load_module)(out, code, 2, ERROR_LOG_OPTIONS.as_ptr(), values.as_mut_ptr())
    };
    Owned::new(card, create, |driver, module| (driver.unload_module)(module))
        .map(Arc::new)
        .inspect_err(|_| {
            let log = CStr::from_bytes_until_nul(&log).unwrap_or_default().to_string_lossy();
            if !log.trim().is_empty() {
                settings::report(format_args!(
                    "error: NVIDIA's driver refuses the program's code: {}",
                    log.trim()
                ));
            }
        })
}

fn function(module: &Owned, symbol: &str) -> Result<Handle> {
    let (handle, symbol) =
        (module.get()?, CString::new(symbol).map_err(|_| Error::SYMBOL_NOT_FOUND)?);
    module.card.enter_with_room(|driver| {
        // SAFETY: the name ends in a NUL.
        fetch(|out| unsafe { (driver.function)(out, handle, symbol.as_ptr()) })
    })
}

fn resources(driver: &Driver, function: Handle) -> Result<Resources> {
    let attribute = |number| {
        fetch(|out| (driver.function_attribute)(out, number, function)).map(i32::unsigned_abs)
    };
    Ok(Resources {
        max_threads: attribute(0)?,
        static_shared_bytes: attribute(1)? as usize,
        constant_bytes: attribute(2)? as usize,
        local_bytes: attribute(3)? as usize,
        registers: attribute(4)?,
    })
}

fn native_parameters(driver: &Driver, function: Handle) -> Vec<Parameter> {
    let parameter = |index| {
        let (mut offset, mut size) = (0, 0);
        (driver.parameter)(function, index, &mut offset, &mut size).ok().ok()?;
        Some(Parameter { offset: offset as u32, size: size as u32 })
    };
    (0..).map_while(parameter).collect()
}

impl Module for NvidiaModule {
    fn kernel(&self, symbol: &str) -> Result<Arc<dyn Kernel>> {
        let function = function(&self.module, symbol)?;
        let index = self.kernels.iter().position(|kernel| kernel.name.symbol == symbol);
        let form = self.widened.iter().find(|form| Some(form.kernel as usize) == index).cloned();
        self.module.card.enter_with_room(|driver| {
            let parameters = index.map_or_else(
                || native_parameters(driver, function),
                |index| self.kernels[index].parameters.clone(),
            );
            Ok(Arc::new(NvidiaKernel {
                module: self.module.clone(),
                function,
                parameters,
                resources: resources(driver, function)?,
                wide: form.clone().map(|form| Wide { form, loaded: OnceLock::new() }),
            }) as Arc<dyn Kernel>)
        })
    }

    fn variable(&self, symbol: &str) -> Result<(Address, usize)> {
        let (module, symbol) =
            (self.module.get()?, CString::new(symbol).map_err(|_| Error::SYMBOL_NOT_FOUND)?);
        self.module.card.enter_with_room(|driver| {
            // SAFETY: the name ends in a NUL.
            fetch(|(address, size): &mut (Address, usize)| unsafe {
                (driver.global)(address, size, module, symbol.as_ptr())
            })
        })
    }
}

pub struct NvidiaKernel {
    module: Arc<Owned>,
    function: Handle,
    parameters: Vec<Parameter>,
    resources: Resources,
    wide: Option<Wide>,
}

/// The widened form of a kernel, loaded when a launch first suits it.
struct Wide {
    form: Widened,
    /// Its function, and the most threads that a block of it can have.
    loaded: OnceLock<(Handle, u32)>,
}

impl NvidiaKernel {
    /// The function of the widened form and its `grid.x`, if `launch` may use it.
    fn widened(&self, launch: &Configuration) -> Result<Option<(Handle, u32)>> {
        let card = &self.module.card;
        let plain = launch.cooperative || launch.dynamic_shared_bytes > 0;
        let suits = |wide: &&Wide| {
            !plain && wide.form.fills(launch.grid, launch.block, card.resident_threads)
        };
        let Some(Wide { form, loaded }) = self.wide.as_ref().filter(suits) else { return Ok(None) };
        let &(function, max_threads) = get_or_make(loaded, || {
            let function = function(&self.module, &form.symbol)?;
            Ok((function, card.enter(|driver| resources(driver, function))?.max_threads))
        })?;
        Ok((launch.block.iter().product::<u32>() <= max_threads)
            .then(|| (function, form.grid_x(launch.grid[0]))))
    }

    /// # Safety
    /// The memory that the kernel touches stays valid until it has run.
    pub unsafe fn launch_packed(&self, launch: &Launch, stream: Handle) -> Result<()> {
        let Launch { grid, block, cooperative, .. } = *launch;
        let dynamic_shared_bytes = launch.dynamic_shared_bytes as usize;
        let configuration = Configuration { grid, block, dynamic_shared_bytes, cooperative };
        let start = launch.arguments.bytes().as_ptr() as Address;
        let arguments = self.parameters.iter().map(|parameter| start + parameter.offset as usize);
        // SAFETY: the arguments lie at those offsets, and the caller vouches for what they point to.
        unsafe { self.launch(&configuration, &Vec::from_iter(arguments), stream) }
    }

    /// # Safety
    /// As for [`Kernel::launch_in_place`].
    unsafe fn launch(
        &self,
        launch: &Configuration,
        arguments: &[Address],
        stream: Handle,
    ) -> Result<()> {
        self.module.get()?;
        let ([gx, gy, gz], [bx, by, bz]) = (launch.grid, launch.block);
        let shared = launch.dynamic_shared_bytes as u32;
        let longer;
        let ((function, gx), arguments) = match self.widened(launch)? {
            Some(widened) => {
                // The widened form takes the original `grid.x` too.
                longer = [arguments, &[launch.grid.as_ptr() as Address]].concat();
                (widened, longer.as_ptr())
            }
            None if arguments.is_empty() => ((self.function, gx), ptr::null()),
            None => ((self.function, gx), arguments.as_ptr()),
        };
        // SAFETY: there is a pointer to each argument, and the caller vouches for what they point to.
        self.module.card.enter_with_room(|driver| unsafe {
            match launch.cooperative {
                true => (driver.launch_cooperative)(
                    function, gx, gy, gz, bx, by, bz, shared, stream, arguments,
                ),
                false => (driver.launch)(
                    function,
                    gx,
                    gy,
                    gz,
                    bx,
                    by,
                    bz,
                    shared,
                    stream,
                    arguments,
                    ptr::null(),
                ),
            }
            .ok()
        })
    }
}

impl Kernel for NvidiaKernel {
    fn parameters(&self) -> &[Parameter] {
        &self.parameters
    }

    fn resources(&self) -> Resources {
        self.resources
    }

    fn resident_blocks(&self, threads: u32, dynamic_shared_bytes: usize) -> Result<u32> {
        self.module.enter(|driver, _| {
            fetch(|out| {
                (driver.occupancy)(out, self.function, threads as i32, dynamic_shared_bytes)
            })
            .map(i32::unsigned_abs)
        })
    }

    unsafe fn launch_in_place(
        &self,
        configuration: &Configuration,
        arguments: &[Address],
        stream: Handle,
    ) -> Option<Result<()>> {
        // SAFETY: the caller's promise is the same.
        Some(unsafe { self.launch(configuration, arguments, stream) })
    }

    fn set_attribute(&self, attribute: u32, value: i32) -> Result<()> {
        self.module.enter(|driver, _| {
            (driver.set_function_attribute)(self.function, attribute, value).ok()
        })
    }
}
