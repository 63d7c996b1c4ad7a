//! The result of a device link: metadata, and code for each kind of device.

use serde::{Deserialize, Serialize};

use crate::container::{Format, FormatError, as_bytes};
use crate::cpu;
use crate::opencl::OpenClCode;
use crate::unit::UnitId;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Image<'a> {
    pub units: Vec<UnitId>,
    /// Built with `--check`.
    pub checked: bool,
    pub kernels: Vec<Kernel>,
    pub variables: Vec<Variable>,
    /// One for each instruction set, the most capable first.
    #[serde(borrow)]
    pub cpu: Vec<CpuCode<'a>>,
    #[serde(borrow)]
    pub nvidia: Option<NvidiaCode<'a>>,
    #[serde(borrow)]
    pub opencl: Option<OpenClCode<'a>>,
}

impl<'a> Image<'a> {
    pub const FORMAT: Format = Format { magic: *b"WLIM", version: 1 };

    pub fn encode(&self) -> Vec<u8> {
        Self::FORMAT.encode(self)
    }

    pub fn decode(bytes: &'a [u8]) -> Result<Image<'a>, FormatError> {
        let (image, _): (Image<'a>, _) = Self::FORMAT.decode(bytes)?;
        image.is_consistent().then_some(image).ok_or(FormatError::Damaged)
    }

    /// Whether each index and offset lies within what it refers to, as devices take for granted.
    fn is_consistent(&self) -> bool {
        let count = self.kernels.len();
        let mut widened = self.nvidia.iter().flat_map(|code| &code.widened);
        self.kernels.iter().all(Kernel::has_ordered_parameters)
            && self.cpu.iter().all(|code| code.metadata.programs.len() == count)
            && widened.all(|form| (form.kernel as usize) < count && form.factor > 0)
            && self.opencl.as_ref().is_none_or(|code| code.is_consistent(count))
    }

    /// The index of the kernel that `unit` registers as `name`; with no unit, of any so named.
    pub fn kernel(&self, unit: Option<UnitId>, name: &str) -> Option<usize> {
        self.kernels.iter().position(|kernel| kernel.name.matches(unit, name))
    }

    /// As [`Self::kernel`], for a variable.
    pub fn variable(&self, unit: Option<UnitId>, name: &str) -> Option<usize> {
        self.variables.iter().position(|variable| variable.name.matches(unit, name))
    }
}

/// The names of a kernel or variable.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Name {
    /// What host code registers.
    pub registered: String,
    /// The only unit that can name it, if it is `static`.
    pub private_to: Option<UnitId>,
    /// Its symbol in the code of every device, unique in the image.
    pub symbol: String,
    /// What the user calls it.
    pub display: String,
}

impl Name {
    fn matches(&self, unit: Option<UnitId>, name: &str) -> bool {
        self.registered == name && self.private_to.zip(unit).is_none_or(|(own, unit)| own == unit)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Kernel {
    pub name: Name,
    /// Written in Fortran, so reports count threads and blocks from 1.
    pub fortran: bool,
    /// Where each argument lies when they are packed, each at its natural alignment.
    pub parameters: Vec<Parameter>,
    /// From `__launch_bounds__`.
    pub max_threads: Option<u32>,
}

impl Kernel {
    /// The size of the packed arguments.
    pub fn parameter_bytes(&self) -> u32 {
        self.parameters.last().map_or(0, |last| last.offset + last.size)
    }

    fn has_ordered_parameters(&self) -> bool {
        let next =
            |end: u32, it: &Parameter| it.offset.checked_add(it.size).filter(|_| it.offset >= end);
        self.parameters.iter().try_fold(0, next).is_some()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Parameter {
    pub offset: u32,
    pub size: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Variable {
    pub name: Name,
    pub size: u64,
    pub space: Space,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Space {
    Global,
    Constant,
    /// The variable's symbol is memory that the host can reach too. Kernels find it through the
    /// pointer variable `pointer_symbol`, which the runtime redirects when it loads the image on
    /// a second device, so that all devices share the first one's copy.
    Managed {
        pointer_symbol: String,
    },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CpuCode<'a> {
    pub metadata: cpu::Metadata,
    /// An ELF shared object.
    #[serde(serialize_with = "as_bytes")]
    pub library: &'a [u8],
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct NvidiaCode<'a> {
    #[serde(borrow)]
    pub cubins: Vec<Cubin<'a>>,
    /// For a card that no cubin suits. It has no final NUL.
    pub ptx: &'a str,
    /// The oldest architecture that `ptx` runs on, as in 75 for `sm_75`.
    pub ptx_architecture: u32,
    pub widened: Vec<Widened>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Cubin<'a> {
    /// As in 90 for `sm_90`. It runs on cards of that major version and no lower minor one.
    pub architecture: u32,
    #[serde(serialize_with = "as_bytes")]
    pub elf: &'a [u8],
}

/// A second form of a kernel, in which one hardware block does the work of `factor` blocks.
///
/// It is launched with the same block and [`Self::grid_x`], and takes the original `grid.x` as one
/// more `u32` argument.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Widened {
    /// An index into [`Image::kernels`].
    pub kernel: u32,
    pub symbol: String,
    pub factor: u32,
}

impl Widened {
    /// The blocks that are left over run one by one.
    pub fn grid_x(&self, original: u32) -> u32 {
        original / self.factor + original % self.factor
    }

    /// Whether a launch still fills a card that holds `resident_threads` at once, twice over.
    pub fn fills(&self, grid: [u32; 3], block: [u32; 3], resident_threads: u64) -> bool {
        let threads = grid.iter().chain(&block).fold(1u64, |n, &d| n.saturating_mul(d.into()));
        grid[0] >= self.factor && threads / u64::from(self.factor) >= 2 * resident_threads
    }
}
