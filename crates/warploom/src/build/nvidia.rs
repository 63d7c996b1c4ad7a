//! Code for NVIDIA's cards: PTX from the back end, and cubins from NVIDIA's assembler.

mod assembler;

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, Once};

use serde::{Deserialize, Serialize};
use warploom_abi::architecture::Target;
use warploom_abi::nvidia::{self as abi, Cubin, Module, NvidiaCode};
use warploom_abi::unit::{DeviceKind, DeviceOptions};
use warploom_codegen::backend::{self, Output};
use warploom_codegen::nvidia::{self, Nvidia};
use warploom_codegen::pipeline::Observer;
use warploom_codegen::split::Sharing;
use warploom_codegen::{Linked, Textures};
use warploom_diagnostics::Diagnostic;

use self::assembler::{Assembler, Cubins};
use super::images::pieces::{self, Compiled, Device, Program, Task};
use crate::cache::Stamp;
use crate::report::{self, Result};
use crate::{files, tools};

/// One piece, which the driver loads on its own.
#[derive(Serialize, Deserialize)]
pub(super) struct Piece {
    ptx: String,
    cubins: Cubins,
}

pub(super) fn section<'a>(
    compiled: &'a Compiled<Piece, abi::Program>,
    linked: &Linked,
    options: &DeviceOptions,
) -> NvidiaCode<'a> {
    let module = |Piece { ptx, cubins }: &'a Piece| {
        let cubins =
            cubins.iter().map(|(architecture, elf)| Cubin { architecture: *architecture, elf });
        Module { ptx, cubins: cubins.collect() }
    };
    NvidiaCode {
        architecture: linked.architecture,
        modules: compiled.code.iter().map(module).collect(),
        kernels: pieces::listed(compiled, |piece, program| abi::Program {
            module: piece as u32,
            ..program
        }),
        assembler_options: options.assembler_options.clone(),
    }
}

/// NVIDIA's device runtime, if any of the code calls it. The driver links the two when it loads them.
pub(super) fn device_runtime(codes: &[Compiled<Piece, abi::Program>]) -> Result<Option<Vec<u8>>> {
    let mut pieces = codes.iter().flat_map(|compiled| &compiled.code);
    if !pieces.any(|piece| abi::calls_device_runtime(&piece.ptx)) {
        return Ok(None);
    }
    device_runtime_file().as_deref().map(files::read).transpose()
}

fn device_runtime_file() -> &'static Option<PathBuf> {
    const FOLDERS: [&str; 4] = ["lib", "lib64", "lib/x86_64-linux-gnu", "targets/x86_64-linux/lib"];
    static FILE: LazyLock<Option<PathBuf>> = LazyLock::new(|| {
        let in_root = |root: PathBuf| FOLDERS.map(|it| root.join(it).join("libcudadevrt.a"));
        // Our own toolkit has a linker script of that name.
        tools::nvidia_roots().into_iter().flat_map(in_root).find(|path| is_archive(path))
    });
    &FILE
}

fn is_archive(path: &Path) -> bool {
    let mut start = [0; 8];
    let read = File::open(path).and_then(|mut file| file.read_exact(&mut start));
    read.is_ok() && start == object::archive::MAGIC
}

/// Whether an image is to have code for NVIDIA's cards.
pub(super) fn is_wanted(options: &DeviceOptions) -> bool {
    // The checker runs on the CPU.
    if !options.builds_for(DeviceKind::Nvidia) || options.check {
        return false;
    }
    if tools::nvidia().libdevice.is_none() && options.devices.is_empty() {
        static SAID: Once = Once::new();
        let warning = Diagnostic::warning(
            "leaving out code for NVIDIA GPUs, since NVIDIA's libdevice was not found",
        );
        SAID.call_once(|| {
            report::show(&[warning.help(tools::NVIDIA_HELP).note("`--devices cpu` silences this")])
        });
        return false;
    }
    true
}

pub(super) fn compile(
    program: &Program<'_>,
    target: &Target,
) -> Result<Compiled<Piece, abi::Program>> {
    compile_form(program, target, program.linked.textures != Textures::InSoftware)
}

/// A second form of kernels that read textures, for when they share a program with some that can only sample in software.
/// That is rare, so it has no machine code.
pub(super) fn compile_sampling_in_software(
    program: &Program<'_>,
) -> Result<Option<Compiled<Piece, abi::Program>>> {
    if program.linked.textures != Textures::EitherWay {
        return Ok(None);
    }

    let target = Target { architecture: program.linked.architecture, cubins: Vec::new() };
    compile_form(program, &target, false).map(Some)
}

fn compile_form(
    program: &Program<'_>,
    target: &Target,
    uses_texture_units: bool,
) -> Result<Compiled<Piece, abi::Program>> {
    let (options, tools, folder) = (program.options, tools::nvidia(), program.build.folder()?);
    let stamps = [&tools.libdevice, &tools.ptxas, device_runtime_file()]
        .map(|path| path.as_deref().map(Stamp::of));
    let device = Device {
        pipeline: "nvidia",
        sharing: Sharing::Nothing,
        options,
        key: (stamps, &target.cubins, uses_texture_units),
        is_verbose: !options.assembler_options.is_empty(),
    };
    program.compile(&device, |task| {
        let name = format!("compute_{}.{}.ptx", target.architecture, task.number);
        let assembler = Assembler { file: folder.join(name), options };
        compile_piece(&task, &assembler, target, uses_texture_units)
    })
}

/// A kernel that the assembler rejects is refused, and the rest of its piece compiled again.
fn compile_piece(
    task: &Task<'_>,
    assembler: &Assembler<'_>,
    target: &Target,
    uses_texture_units: bool,
) -> Result<Output<Piece, abi::Program>> {
    let (libdevice, mut rejections) = (read_libdevice()?, Vec::new());
    loop {
        let nvidia = Nvidia::new(&libdevice)
            .with_texture_units(uses_texture_units)
            .with_device_runtime(device_runtime_file().is_some())
            .without(&rejections);
        let mut output = backend::compile(nvidia, task.linked, assembler.options, task.observer)?;
        let messages = match assembler.assemble(&mut output.code, target)? {
            Ok(cubins) => return Ok(output.map_code(|ptx| Piece { ptx, cubins })),
            Err(messages) => messages,
        };

        let mut new = nvidia::rejections(&output.code, &messages);
        new.retain(|rejection| !rejections.contains(rejection));
        if new.is_empty() {
            let error = Diagnostic::error(format!(
                "NVIDIA's assembler refused the device code for sm_{}",
                target.architecture
            ));
            return Err(error.note(messages.trim_end()).into());
        }
        rejections.extend(new);
    }
}

/// For `-ptx`. The result may be for another assembler, so this one is only asked for the version.
pub(super) fn compile_ptx(
    linked: &Linked,
    options: &DeviceOptions,
    folder: &Path,
    observer: Observer<'_>,
) -> Result<Output<String, abi::Program>> {
    let mut output = backend::compile(Nvidia::new(&read_libdevice()?), linked, options, observer)?;
    let target = Target { architecture: linked.architecture, cubins: Vec::new() };
    let assembler = Assembler { file: folder.join("output.ptx"), options };
    assembler.assemble(&mut output.code, &target).map(|_| output)
}

fn read_libdevice() -> Result<Vec<u8>> {
    let missing = || {
        Diagnostic::error("cannot find NVIDIA's libdevice, which code for NVIDIA GPUs needs")
            .help(tools::NVIDIA_HELP)
    };
    files::read(tools::nvidia().libdevice.as_ref().ok_or_else(missing)?)
}
