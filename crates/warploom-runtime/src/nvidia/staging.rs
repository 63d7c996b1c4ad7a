//! Large copies between pageable memory and a card.
//!
//! The driver moves such memory through a pinned buffer on one thread, whose `memcpy` is slower than the link.
//! Here several threads each fill one small pinned buffer while the card empties their other one.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{Sender, channel};
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread::JoinHandle;

use super::card::{Card, Owned};
use super::driver::{Handle, Status};
use super::mailbox::Mailbox;
use super::queue::create_stream;
use crate::device::{Address, Space, Transfer};
use crate::settings::Optimisation;
use crate::sync::lock;
use crate::{Error, Result};

const BUFFER_BYTES: usize = 1 << 20;
const MAX_THREADS: usize = 12;
/// Smaller copies are left to the driver.
const MIN_BYTES: usize = 4 << 20;
/// Pinning the buffers takes milliseconds, so it waits until the program has copied this much.
const WORTHWHILE_BYTES: usize = 64 << 20;

pub struct Staging {
    card: Arc<Card>,
    /// The bytes of all copies that could have been staged.
    demand: AtomicUsize,
    crew: Mutex<Option<Crew>>,
    /// For small copies.
    pub mailbox: Mailbox,
}

/// The caller's own porter, and threads that each have one.
struct Crew {
    porter: Porter,
    helpers: Vec<(Sender<Order>, JoinHandle<()>)>,
}

/// A crew that one copy has to itself.
pub struct Hired<'a>(MutexGuard<'a, Option<Crew>>);

struct Order {
    job: Arc<Job>,
    reply: Sender<Result<()>>,
}

struct Job {
    host: Address,
    device: Address,
    size: usize,
    upload: bool,
    /// The offset of the first piece that no porter has taken.
    next: AtomicUsize,
}

impl Job {
    /// The offset and size of a piece.
    fn take_piece(&self) -> Option<(usize, usize)> {
        let offset = self.next.fetch_add(BUFFER_BYTES, Ordering::Relaxed);
        (offset < self.size).then(|| (offset, BUFFER_BYTES.min(self.size - offset)))
    }
}

impl Staging {
    pub fn new(card: Arc<Card>) -> Staging {
        Staging {
            card,
            demand: AtomicUsize::new(0),
            crew: Mutex::new(None),
            mailbox: Mailbox::default(),
        }
    }

    /// The crew, if it would speed `transfer` up and is free.
    pub fn crew_for(&self, transfer: &Transfer) -> Option<Hired<'_>> {
        let host = match (transfer.to.space, transfer.from.space) {
            (Space::Device, Space::Pageable) => transfer.from.address,
            (Space::Pageable, Space::Device) => transfer.to.address,
            _ => return None,
        };
        let size = transfer.bytes();
        let suits = size >= MIN_BYTES && transfer.is_linear() && Optimisation::Staging.is_on();
        // A library may have allocated or pinned what the core takes for pageable memory.
        if !suits || super::is_known_to_driver(&self.card, host) {
            return None;
        }
        let mut crew = self.crew.try_lock().ok()?;
        if crew.is_none()
            && self.demand.fetch_add(size, Ordering::Relaxed) + size >= WORTHWHILE_BYTES
        {
            self.demand.store(0, Ordering::Relaxed);
            *crew = Crew::new(&self.card);
        }
        crew.is_some().then(|| Hired(crew))
    }

    /// Ends the threads and frees the buffers.
    pub fn stop(&self) {
        self.mailbox.clear();
        let Some(crew) = lock(&self.crew).take() else { return };
        for (orders, thread) in crew.helpers {
            drop(orders);
            // A helper that panicked has already failed its copy.
            let _ = thread.join();
        }
    }
}

impl Crew {
    /// `None` where one thread is all there is, or pinned memory is short.
    fn new(card: &Arc<Card>) -> Option<Crew> {
        let threads = std::thread::available_parallelism().map_or(1, usize::from).min(MAX_THREADS);
        if threads < 2 {
            return None;
        }
        let memory = Arc::new(Owned::pinned(card, threads * 2 * BUFFER_BYTES).ok()?);
        let helper = |index| {
            let (porter, (orders, inbox)) = (Porter::new(&memory, index).ok()?, channel::<Order>());
            let serve = move || {
                for Order { job, reply } in inbox {
                    // SAFETY: the caller of `Hired::copy` vouches for the memory until it has the reply.
                    let _ = reply.send(unsafe { porter.carry(&job) });
                }
            };
            Some((
                orders,
                std::thread::Builder::new().name("warploom-copy".into()).spawn(serve).ok()?,
            ))
        };
        Some(Crew {
            porter: Porter::new(&memory, 0).ok()?,
            helpers: (1..threads).map_while(helper).collect(),
        })
    }
}

impl Hired<'_> {
    /// Returns when the copy is done.
    ///
    /// # Safety
    /// `transfer` is the one given to [`Staging::crew_for`], and both its sides are valid.
    pub unsafe fn copy(&self, transfer: &Transfer) -> Result<()> {
        let crew = self.0.as_ref().ok_or(Error::UNKNOWN)?;
        let upload = transfer.to.space == Space::Device;
        let (host, device) =
            if upload { (transfer.from, transfer.to) } else { (transfer.to, transfer.from) };
        let size = transfer.bytes();
        let job = Arc::new(Job {
            host: host.address,
            device: device.address,
            size,
            upload,
            next: AtomicUsize::new(0),
        });

        let (reply, replies) = channel();
        let order = || Order { job: job.clone(), reply: reply.clone() };
        let wanted = size.div_ceil(BUFFER_BYTES) - 1;
        let asked = crew
            .helpers
            .iter()
            .take(wanted)
            .filter(|(orders, _)| orders.send(order()).is_ok())
            .count();
        drop(reply);
        // SAFETY: the caller vouches for both sides.
        let own = unsafe { crew.porter.carry(&job) };
        let results: Vec<_> = replies.iter().take(asked).collect();
        Error::UNKNOWN.unless(results.len() == asked)?;
        results.into_iter().chain([own]).collect()
    }
}

/// Moves pieces through two buffers in turn. Each has a stream, so that it can be waited for alone.
struct Porter {
    memory: Arc<Owned>,
    offset: usize,
    streams: [Owned; 2],
}

impl Porter {
    fn new(memory: &Arc<Owned>, index: usize) -> Result<Porter> {
        let stream = || create_stream(&memory.card, false, 0);
        Ok(Porter {
            memory: memory.clone(),
            offset: index * 2 * BUFFER_BYTES,
            streams: [stream()?, stream()?],
        })
    }

    /// Takes pieces until none is left, and returns when they have arrived.
    ///
    /// # Safety
    /// The job's memory is valid.
    unsafe fn carry(&self, job: &Job) -> Result<()> {
        let streams: [Handle; 2] = [self.streams[0].get()?, self.streams[1].get()?];
        self.memory.enter(|driver, memory| {
            // SAFETY: each piece lies in the job's memory and fits a buffer, which is idle while the host touches it.
            let by_host = |to: Address, from: Address, size| unsafe {
                std::ptr::copy_nonoverlapping(from as *const u8, to as *mut u8, size);
            };
            let by_card = |to, from, size, stream| -> Status {
                // SAFETY: as above.
                unsafe { (driver.copy)(to, from, size, stream) }
            };
            let mut in_flight = [None; 2];
            for turn in (0..2).cycle() {
                let (buffer, stream) = (memory + self.offset + turn * BUFFER_BYTES, streams[turn]);
                if let Some((offset, size)) = in_flight[turn] {
                    (driver.synchronize_stream)(stream).ok()?;
                    if !job.upload {
                        by_host(job.host + offset, buffer, size);
                    }
                }
                in_flight[turn] = job.take_piece();
                match in_flight[turn] {
                    Some((offset, size)) if job.upload => {
                        by_host(buffer, job.host + offset, size);
                        by_card(job.device + offset, buffer, size, stream).ok()?;
                    }
                    Some((offset, size)) => {
                        by_card(buffer, job.device + offset, size, stream).ok()?
                    }
                    None if in_flight == [None; 2] => break,
                    None => {}
                }
            }
            Ok(())
        })
    }
}
