//! What a device must do. The core checks arguments, handles and sticky errors above this line.

#![allow(unsafe_code, reason = "operations carry raw addresses")]

mod attribute;
mod operation;
mod textures;
mod vendor;
mod virtual_memory;

use std::any::Any;
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

pub(crate) use attribute::stand_in_for;
pub use attribute::{Attribute, Description, Limit};
pub use operation::{
    Arguments, ArrayPart, Callback, Fill, Launch, Operation, Side, Space, Transfer,
};
pub use textures::{ArrayShape, TextureUnits};
pub use vendor::{Handle, Ownership, Relation, Vendor};
pub use virtual_memory::VirtualMemory;
use warploom_abi::image::{Image, Parameter};

use crate::{Configuration, Error, Result};

/// An address in the one space that the host and all devices share. The core never reads through
/// one, so a device may keep a tag in its high bits.
pub type Address = usize;

/// Creating a device must be cheap: threads and contexts wait for its first use.
pub trait Device: Any + Send + Sync {
    fn description(&self) -> &Description;

    fn attribute(&self, attribute: Attribute) -> Result<i32> {
        self.description().attribute(attribute)
    }

    fn vendor(&self) -> Option<&dyn Vendor> {
        None
    }

    fn virtual_memory(&self) -> Option<&dyn VirtualMemory> {
        None
    }

    /// The same device with memory, variables and errors of its own, unless that is the vendor's to make.
    fn new_context(&self) -> Option<Box<dyn Device>> {
        None
    }

    /// Makes this the calling thread's device in the eyes of the vendor's libraries.
    fn activate(&self) -> Result<()> {
        Ok(())
    }

    /// Whether `image` has code of this device's kind.
    fn has_code(&self, image: &Image<'_>) -> bool;

    fn load(&self, image: &Image<'_>) -> Result<Box<dyn Module>>;

    /// Loads code from the vendor's own compiler.
    ///
    /// # Safety
    /// `code` is the start of a whole fat binary, cubin or NUL-terminated PTX text.
    unsafe fn load_native(&self, _code: Address) -> Result<Box<dyn Module>> {
        Err(Error::NO_CODE_FOR_DEVICE)
    }

    /// Returns `size` bytes, never 0, aligned to 256 bytes or more.
    fn allocate(&self, kind: MemoryKind, size: usize) -> Result<Address>;

    /// # Safety
    /// The arguments are those of one live allocation, which no queued work uses. A device with a vendor waits for
    /// such work here, as its driver's own free would.
    unsafe fn free(&self, kind: MemoryKind, address: Address, size: usize) -> Result<()>;

    /// What lies at an address that the core does not know: memory that a library allocated, or mapped memory.
    fn locate(&self, _address: Address) -> Option<Located> {
        None
    }

    /// Refuses a copy or fill of such memory that would fault, unless the vendor's driver will.
    fn check_access(&self, _range: Range<Address>, _is_write: bool) -> Result<()> {
        Ok(())
    }

    /// Lets kernels use the program's own memory, and returns their address for it. The flags are `cudaHostRegister`'s.
    fn register_host(&self, address: Address, _size: usize, _flags: u32) -> Result<Address> {
        Ok(address)
    }

    fn unregister_host(&self, _address: Address) -> Result<()> {
        Ok(())
    }

    /// A hint about managed memory, numbered as `cudaMemoryAdvise`. `target` is a device's number.
    fn advise(
        &self,
        _address: Address,
        _size: usize,
        _advice: u32,
        _target: Option<usize>,
    ) -> Result<()> {
        Ok(())
    }

    fn free_memory(&self) -> Result<usize>;

    fn total_memory(&self) -> usize {
        self.description().memory_bytes
    }

    /// The lowest priority number that a queue can have.
    fn most_urgent_priority(&self) -> Result<i32> {
        Ok(0)
    }

    /// Lower numbers are more urgent; 0 is the default.
    fn create_queue(&self, kind: QueueKind, priority: i32) -> Result<Box<dyn Queue>>;

    fn create_event(&self, options: EventOptions) -> Result<Box<dyn Event>>;

    /// Waits for the work of every queue.
    fn synchronize(&self) -> Result<()>;

    /// Hears how waiting threads should spend their time, as a `cudaDeviceSchedule` flag.
    fn set_scheduling(&self, _flag: u32) -> Result<()> {
        Ok(())
    }

    /// `None` leaves the core to remember the value.
    fn limit(&self, _limit: Limit) -> Option<Result<usize>> {
        None
    }

    fn set_limit(&self, _limit: Limit, _value: usize) -> Result<()> {
        Ok(())
    }

    /// Whether kernels can use the memory of `peer`, which is another device of the same kind.
    fn can_access(&self, _peer: &dyn Device) -> Result<bool> {
        Ok(true)
    }

    fn set_peer_access(&self, _peer: &dyn Device, _enabled: bool) -> Result<()> {
        Ok(())
    }

    /// Returns to the first state. The core has freed its memory here, unless there is a vendor to do that,
    /// and will use nothing else that it made here again, except for the default queues.
    fn reset(&self) -> Result<()>;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MemoryKind {
    /// Only kernels and copies may touch it.
    Device,
    /// Host memory that kernels of every device reach at the same address.
    Pinned,
    Managed,
}

/// Memory that the core did not allocate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Located {
    /// With `size`, the allocation or the reservation that it is part of.
    pub start: Address,
    pub size: usize,
    pub space: Space,
    /// The program's number for its device.
    pub ordinal: usize,
    /// Where kernels see `start`.
    pub device_start: Address,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum QueueKind {
    /// The legacy default stream. It waits for earlier work in blocking queues, and they for it.
    Legacy,
    /// The calling thread's default stream, which is a blocking one.
    PerThread,
    Blocking,
    NonBlocking,
    /// For a copy between devices: ordered with all other queues both ways, as far as the device can.
    Barrier,
    /// Waits for the earlier work of all other queues, and holds none up. A device with a vendor needs none.
    Observer,
}

impl QueueKind {
    /// The kinds of queues of the same device whose earlier work a queue of this kind waits for. For that a per-thread
    /// queue counts as a blocking one.
    pub fn follows(self) -> &'static [QueueKind] {
        use QueueKind::*;
        match self {
            Legacy => &[Blocking, Barrier],
            PerThread | Blocking => &[Legacy, Barrier],
            NonBlocking => &[Barrier],
            Barrier => &[Legacy, Blocking, NonBlocking, Barrier],
            Observer => &[Legacy, Blocking, NonBlocking, Barrier, Observer],
        }
    }
}

/// Runs operations in order. Dropping a queue lets its work finish.
pub trait Queue: Send + Sync {
    /// Queues `operation`. A transfer is done with [`Space::Pageable`] memory when this returns.
    ///
    /// # Safety
    /// All memory that the operation names or its kernel touches stays valid until it has run.
    unsafe fn submit(&self, operation: Operation) -> Result<()>;

    /// Queues `operation` and waits for it, though a transfer may return once the host's side is done.
    ///
    /// # Safety
    /// As for [`Self::submit`].
    unsafe fn complete(&self, operation: Operation) -> Result<()> {
        // SAFETY: the caller's promise is the same.
        unsafe { self.submit(operation) }?;
        self.synchronize()
    }

    /// Makes `event`, which must be this device's, stand for the work queued so far.
    fn record(&self, event: &dyn Event) -> Result<()>;

    /// Holds later work back until what `event` now stands for is done. It may be another device's.
    fn wait(&self, event: &dyn Event) -> Result<()>;

    fn is_idle(&self) -> Result<bool>;

    fn synchronize(&self) -> Result<()>;

    /// The vendor's handle, which then is the program's `cudaStream_t`, so that libraries can use it.
    fn native(&self) -> Option<Handle> {
        None
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct EventOptions {
    pub timing: bool,
    /// Waiting threads sleep instead of spinning.
    pub blocking: bool,
}

/// An event that was never recorded counts as done.
pub trait Event: Any + Send + Sync {
    fn is_done(&self) -> Result<bool>;

    fn synchronize(&self) -> Result<()>;

    /// Milliseconds from `start`, which may be negative. Fails unless both events were recorded on one device.
    fn milliseconds_since(&self, start: &dyn Event) -> Result<f64>;

    /// The vendor's handle, which then is the program's `cudaEvent_t`.
    fn native(&self) -> Option<Handle> {
        None
    }
}

/// Code loaded on one device. Its kernels keep what they need alive after it is dropped.
pub trait Module: Send + Sync {
    /// Fails with [`Error::SYMBOL_NOT_FOUND`] if there is no such kernel.
    fn kernel(&self, symbol: &str) -> Result<Arc<dyn Kernel>>;

    /// The address and size of a variable.
    fn variable(&self, symbol: &str) -> Result<(Address, usize)>;
}

pub trait Kernel: Any + Send + Sync {
    fn parameters(&self) -> &[Parameter];

    fn resources(&self) -> Resources;

    /// The most threads in a block, if a slower form of it can have more than its resources allow.
    fn most_threads_at_a_cost(&self) -> Option<u32> {
        None
    }

    /// `None` where the image's own description of the kernel holds.
    fn compilation(&self) -> Option<Compilation> {
        None
    }

    /// How many blocks of this size one multiprocessor holds at once.
    fn resident_blocks(&self, threads: u32, dynamic_shared_bytes: usize) -> Result<u32>;

    /// The size of its clusters, if it was compiled with one.
    fn cluster(&self) -> Option<[u32; 3]> {
        None
    }

    /// `None` leaves the answer to the core.
    fn cluster_occupancy(
        &self,
        _question: ClusterQuestion,
        _launch: &Configuration,
    ) -> Option<Result<u32>> {
        None
    }

    /// Gets ready for a launch that the core has checked, or refuses it.
    fn admit(&self, _launch: &Launch) -> Result<()> {
        Ok(())
    }

    /// Queues a checked launch in the vendor's `stream`, straight from the addresses of its arguments.
    /// `None` asks for an [`Operation`] instead.
    ///
    /// # Safety
    /// There is an address for each parameter, and the rest is as for [`Queue::submit`].
    unsafe fn launch_in_place(
        &self,
        _configuration: &Configuration,
        _arguments: &[Address],
        _stream: usize,
    ) -> Option<Result<()>> {
        None
    }

    /// Hears of a change to a `cudaFuncAttribute`, whose value the core has checked.
    fn set_attribute(&self, _attribute: u32, _value: i32) -> Result<()> {
        Ok(())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ClusterQuestion {
    /// How many blocks a cluster can have.
    LargestSize,
    /// How many clusters the device runs at once.
    MostActive,
}

/// What a kernel needs in order to run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Resources {
    pub max_threads: u32,
    pub static_shared_bytes: usize,
    pub constant_bytes: usize,
    pub local_bytes: usize,
    pub registers: u32,
}

/// What a kernel was compiled for. Architectures are numbers, as in 90 for `sm_90`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Compilation {
    /// What its source saw: `ptxVersion`.
    pub source_architecture: u32,
    /// That of its machine code: `binaryVersion`.
    pub binary_architecture: u32,
    /// The `__launch_bounds__`, which tell a bad configuration from a lack of registers.
    pub max_threads: Option<u32>,
}

/// The concrete type behind one of a device's own objects.
pub(crate) fn downcast<T: Any>(object: &dyn Any) -> Result<&T> {
    object.downcast_ref().ok_or(Error::INVALID_HANDLE)
}

pub(crate) fn milliseconds(duration: Duration) -> f64 {
    duration.as_secs_f64() * 1e3
}
