//! A kernel loaded on a device, and the checks on its launches.

mod clusters;

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicI32, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use warploom_abi::image::{self, Parameter};

use self::clusters::ClusterAttributes;
use crate::device::{
    Arguments, Attribute, Compilation, Device, Kernel, Launch, Operation, Resources,
};
use crate::sync::lock;
use crate::{Context, Error, Result, api, settings};

/// The `cudaFuncAttribute`s that can be set.
const MAX_DYNAMIC_SHARED: u32 = api::cudaFuncAttributeMaxDynamicSharedMemorySize as u32;
const CARVEOUT: u32 = api::cudaFuncAttributePreferredSharedMemoryCarveout as u32;

pub struct Function {
    context: &'static Context,
    kernel: Arc<dyn Kernel>,
    name: Arc<str>,
    resources: Resources,
    compilation: Compilation,
    max_dynamic_shared: AtomicUsize,
    carveout: AtomicI32,
    clusters: Mutex<ClusterAttributes>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Configuration {
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub dynamic_shared_bytes: usize,
    pub cooperative: bool,
    /// The blocks in each cluster, if the launch says.
    pub cluster: Option<[u32; 3]>,
}

pub(crate) struct LaunchLimits {
    grid: [u32; 3],
    block: [u32; 3],
    threads: u32,
    shared_bytes: usize,
    shared_bytes_on_request: usize,
}

impl LaunchLimits {
    pub fn of(device: &dyn Device) -> Result<LaunchLimits> {
        let one = |attribute| device.attribute(attribute).map(i32::unsigned_abs);
        let three = |[x, y, z]: [Attribute; 3]| Ok([one(x)?, one(y)?, one(z)?]);
        Ok(LaunchLimits {
            grid: three(Attribute::MAX_GRID)?,
            block: three(Attribute::MAX_BLOCK)?,
            threads: one(Attribute::MAX_THREADS_PER_BLOCK)?,
            shared_bytes: one(Attribute::SHARED_PER_BLOCK)? as usize,
            shared_bytes_on_request: one(Attribute::SHARED_PER_BLOCK_OPT_IN)? as usize,
        })
    }
}

/// Says why a kernel cannot run, since few programs check their launches. Each reason is given once.
pub(crate) fn refuse(kernel: &str, device: &str, why: &str) -> Error {
    static SAID: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
    let message = format!("error: kernel `{kernel}` cannot run on {device}: {why}");
    if lock(&SAID).insert(message.clone()) {
        settings::report(message);
    }
    Error::NOT_SUPPORTED
}

impl Function {
    pub(crate) fn new(
        context: &'static Context,
        kernel: Arc<dyn Kernel>,
        name: &str,
        metadata: Option<&image::Kernel>,
    ) -> Result<Function> {
        let described = metadata.map(|metadata| Compilation {
            source_architecture: metadata.architecture.number,
            binary_architecture: metadata.architecture.number,
            max_threads: metadata.max_threads,
        });
        let compilation = kernel.compilation().or(described).unwrap_or_default();
        let mut resources = kernel.resources();
        resources.max_threads =
            resources.max_threads.min(compilation.max_threads.unwrap_or(u32::MAX));
        let room =
            context.launch_limits()?.shared_bytes.saturating_sub(resources.static_shared_bytes);
        let (max_dynamic_shared, carveout) = (AtomicUsize::new(room), AtomicI32::new(-1));
        let required = kernel.cluster().unwrap_or_default();
        Ok(Function {
            clusters: Mutex::new(ClusterAttributes { required, ..ClusterAttributes::default() }),
            context,
            kernel,
            name: name.into(),
            resources,
            compilation,
            max_dynamic_shared,
            carveout,
        })
    }

    pub fn context(&self) -> &'static Context {
        self.context
    }

    pub fn parameters(&self) -> &[Parameter] {
        self.kernel.parameters()
    }

    /// Room for this kernel's arguments.
    pub fn blank_arguments(&self) -> Arguments {
        Arguments::zeroed(
            self.parameters().last().map_or(0, |last| (last.offset + last.size) as usize),
        )
    }

    pub fn resources(&self) -> Resources {
        self.resources
    }

    pub fn compilation(&self) -> Compilation {
        self.compilation
    }

    pub fn max_dynamic_shared_bytes(&self) -> usize {
        self.max_dynamic_shared.load(Ordering::Relaxed)
    }

    /// The preferred share of shared memory in percent, or -1.
    pub fn carveout(&self) -> i32 {
        self.carveout.load(Ordering::Relaxed)
    }

    /// Sets a `cudaFuncAttribute`.
    pub fn set_attribute(&self, attribute: u32, value: i32) -> Result<()> {
        let room = self
            .context
            .launch_limits()?
            .shared_bytes_on_request
            .saturating_sub(self.resources.static_shared_bytes);
        Error::INVALID_VALUE.unless(match attribute {
            MAX_DYNAMIC_SHARED => usize::try_from(value).is_ok_and(|bytes| bytes <= room),
            CARVEOUT => (-1..=100).contains(&value),
            _ => return self.set_cluster_attribute(attribute as i32, value),
        })?;
        self.context.attempt(|_| self.kernel.set_attribute(attribute, value))?;
        match attribute {
            MAX_DYNAMIC_SHARED => self.max_dynamic_shared.store(value as usize, Ordering::Relaxed),
            _ => self.carveout.store(value, Ordering::Relaxed),
        }
        Ok(())
    }

    /// How many blocks one multiprocessor holds at once.
    pub fn resident_blocks(&self, threads: u32, dynamic_shared_bytes: usize) -> Result<u32> {
        Error::INVALID_VALUE.unless(threads > 0)?;
        if threads > self.resources.max_threads
            || dynamic_shared_bytes > self.max_dynamic_shared_bytes()
        {
            return Ok(0);
        }
        self.context.attempt(|_| self.kernel.resident_blocks(threads, dynamic_shared_bytes))
    }

    pub(crate) fn kernel(&self) -> &dyn Kernel {
        &*self.kernel
    }

    #[inline]
    pub(crate) fn check(&self, configuration: &Configuration) -> Result<()> {
        let Configuration { grid, block, dynamic_shared_bytes, cooperative, .. } = *configuration;
        let limits = self.context.launch_limits()?;
        let within = |size: [u32; 3], limit: [u32; 3]| {
            size.iter().zip(limit).all(|(&n, limit)| (1..=limit).contains(&n))
        };
        Error::INVALID_VALUE.unless(within(grid, limits.grid) && within(block, limits.block))?;
        let threads = block.iter().product();
        Error::INVALID_VALUE.unless(
            threads <= self.compilation.max_threads.unwrap_or(limits.threads).min(limits.threads),
        )?;
        Error::LAUNCH_OUT_OF_RESOURCES.unless(
            threads <= self.resources.max_threads
                || self.kernel.most_threads_at_a_cost() >= Some(threads),
        )?;
        Error::INVALID_VALUE.unless(dynamic_shared_bytes <= self.max_dynamic_shared_bytes())?;
        if cooperative {
            if self.context.attribute(Attribute::COOPERATIVE_LAUNCH)? == 0 {
                return Err(refuse(
                    &self.name,
                    &self.context.device().description().name,
                    "the device has no cooperative launches",
                ));
            }
            let multiprocessors = self.context.device().description().multiprocessors;
            let room = u64::from(self.resident_blocks(threads, dynamic_shared_bytes)?)
                * u64::from(multiprocessors);
            Error::COOPERATIVE_LAUNCH_TOO_LARGE
                .unless(grid.map(u64::from).iter().product::<u64>() <= room)?;
        }
        Ok(())
    }

    /// Checks a launch, and makes its operation.
    pub fn launch(&self, configuration: Configuration, arguments: Arguments) -> Result<Operation> {
        self.check(&configuration)?;
        let Configuration { grid, block, dynamic_shared_bytes, cooperative, .. } = configuration;
        let cluster = self.cluster_of(&configuration)?;
        let (kernel, name, dynamic_shared_bytes) =
            (self.kernel.clone(), self.name.clone(), dynamic_shared_bytes as u32);
        let launch = Launch {
            kernel,
            name,
            grid,
            block,
            dynamic_shared_bytes,
            cooperative,
            cluster,
            arguments,
        };
        self.kernel.admit(&launch).map(|()| Operation::Launch(launch))
    }
}
