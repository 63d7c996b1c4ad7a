//! How the runtime finds and calls kernels compiled for NVIDIA's cards.

use serde::{Deserialize, Serialize};

use crate::architecture::Architecture;

/// How the names start of the functions that kernels call in NVIDIA's device runtime, libcudadevrt.
pub const DEVICE_RUNTIME_PREFIX: &str = "__cudaCDP2";

/// What the name of a kernel's form for large blocks ends in. Only a kernel with too many registers for those may have one.
pub const CRAMPED_SUFFIX: &str = "__cramped";

/// Whether some PTX must be linked with that library. Its cubins are then relocatable.
pub fn calls_device_runtime(ptx: &str) -> bool {
    ptx.contains(DEVICE_RUNTIME_PREFIX)
}

/// All of an image's kernels, from one compilation of their source.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct NvidiaCode<'a> {
    /// What the PTX is for.
    pub architecture: Architecture,
    /// Each is loaded when it is first used. The first has all the variables.
    pub modules: Vec<Module<'a>>,
    /// For each of the image's kernels, how to run it, or why these cards cannot.
    pub kernels: Vec<Result<Program, String>>,
    /// The options that `ptxas` was given, for when the driver compiles the PTX instead.
    pub assembler_options: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Module<'a> {
    /// For a card that no cubin suits. It has no final NUL.
    pub ptx: &'a str,
    pub cubins: Vec<Cubin<'a>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cubin<'a> {
    pub architecture: Architecture,
    pub elf: &'a [u8],
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Program {
    /// An index into [`NvidiaCode::modules`].
    pub module: u32,
    /// As in [`crate::image::Kernel`], for this compilation.
    pub architecture: Architecture,
    /// Likewise: launch bounds often depend on `__CUDA_ARCH__`.
    pub max_threads: Option<u32>,
    pub widened: Option<Widened>,
    /// The symbol of a form with more registers, for grids that leave room for them. It is launched as the plain one is.
    pub roomy: Option<String>,
}

/// The code that CUDA's rules choose for a card: the newest cubin that runs, else the newest PTX.
pub fn best_code<'c, 'a>(
    codes: &'c [NvidiaCode<'a>],
    card: Architecture,
) -> Option<&'c NvidiaCode<'a>> {
    let rank = |code: &&NvidiaCode<'_>| {
        let cubin = code.modules.first().and_then(|module| module.best_cubin(card));
        (cubin.map(|cubin| cubin.architecture), code.architecture)
    };
    codes.iter().filter(|code| code.architecture.is_subset_of(card)).max_by_key(rank)
}

impl NvidiaCode<'_> {
    pub(crate) fn is_consistent(&self, kernels: usize) -> bool {
        let is_sound = |program: &Program| {
            (program.module as usize) < self.modules.len()
                && program.widened.as_ref().is_none_or(|form| form.factor > 0)
        };
        self.kernels.len() == kernels && self.kernels.iter().flatten().all(is_sound)
    }
}

impl<'a> Module<'a> {
    pub fn best_cubin(&self, card: Architecture) -> Option<&Cubin<'a>> {
        let runs = |cubin: &&Cubin<'_>| cubin.architecture.is_binary_compatible_with(card);
        self.cubins.iter().filter(runs).max_by_key(|cubin| cubin.architecture)
    }
}

/// A second form of a kernel, in which one hardware block does the work of `factor` blocks.
///
/// It is launched with the same block, [`Self::grid_x`] and [`Self::shared_bytes`], and takes the original `grid.x` as one
/// more `u32` argument.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Widened {
    /// In the module of the plain kernel.
    pub symbol: String,
    pub factor: u32,
    /// It is used only for a grid that then still fills the card so many times.
    pub least_waves: u32,
}

impl Widened {
    /// Of each block's part of the dynamic shared memory.
    pub const SHARED_ALIGNMENT: u32 = 128;

    /// The blocks that are left over run one by one.
    pub fn grid_x(&self, original: u32) -> u32 {
        original / self.factor + original % self.factor
    }

    pub fn shared_bytes(&self, original: usize) -> usize {
        original.next_multiple_of(Self::SHARED_ALIGNMENT as usize) * self.factor as usize
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cubin_is_preferred_to_newer_ptx() {
        let code = |architecture, cubins: &[&str]| {
            let cubin =
                |name: &&str| Cubin { architecture: Architecture::parse(name).unwrap(), elf: b"" };
            NvidiaCode {
                architecture: Architecture::parse(architecture).unwrap(),
                modules: vec![Module { ptx: "", cubins: cubins.iter().map(cubin).collect() }],
                ..NvidiaCode::default()
            }
        };
        let codes =
            [code("80", &["80"]), code("86", &[]), code("90", &["90"]), code("90a", &["90a"])];
        let chosen = [75, 80, 89, 90, 120].map(|card| {
            let best = best_code(&codes, Architecture::of_card(card));
            best.map_or("none".to_owned(), |code| code.architecture.to_string())
        });
        assert_eq!(chosen, ["none", "80", "80", "90a", "90"]);
    }
}
