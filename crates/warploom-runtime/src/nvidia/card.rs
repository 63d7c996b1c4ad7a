//! A card's primary context, and handles that live in it.

use std::ffi::c_int;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use super::driver::{Driver, Handle, Status, fetch};
use super::pool::Pool;
use crate::sync::lock;
use crate::{Error, Result, exit};

pub struct Card {
    pub driver: &'static Driver,
    pub ordinal: c_int,
    /// How many threads all its multiprocessors hold at once.
    pub resident_threads: u64,
    pub pool: Mutex<Pool>,
    /// 0 until its first use.
    context: AtomicUsize,
    starting: Mutex<()>,
    /// Counts resets, each of which destroys every handle.
    generation: AtomicU64,
}

impl Card {
    pub fn new(driver: &'static Driver, ordinal: c_int, resident_threads: u64, pool: Pool) -> Card {
        let (context, starting, generation) = Default::default();
        Card {
            driver,
            ordinal,
            resident_threads,
            pool: Mutex::new(pool),
            context,
            starting,
            generation,
        }
    }

    pub fn is_started(&self) -> bool {
        self.context.load(Ordering::Acquire) != 0
    }

    pub fn context(&self) -> Result<Handle> {
        match self.context.load(Ordering::Acquire) {
            0 => self.start(),
            context => Ok(context),
        }
    }

    #[cold]
    fn start(&self) -> Result<Handle> {
        let _alone = lock(&self.starting);
        if !self.is_started() {
            let context = fetch(|out| (self.driver.retain_context)(out, self.ordinal))?;
            self.context.store(context, Ordering::Release);
        }
        Ok(self.context.load(Ordering::Acquire))
    }

    /// Calls the driver with this card's context current. Another that was current is so again afterwards,
    /// because libraries such as cuBLAS go by it.
    pub fn enter<T>(&self, call: impl FnOnce(&Driver) -> Result<T>) -> Result<T> {
        let (context, previous) =
            (self.context()?, fetch(|out| (self.driver.current_context)(out))?);
        if previous == context {
            return call(self.driver);
        }
        (self.driver.set_context)(context).ok()?;
        let result = call(self.driver);
        if previous != 0 {
            (self.driver.set_context)(previous).ok()?;
        }
        result
    }

    /// As [`Self::enter`], for a call that may need the memory that the pool holds.
    pub fn enter_with_room<T>(&self, mut call: impl FnMut(&Driver) -> Result<T>) -> Result<T> {
        self.enter(|driver| match call(driver) {
            Err(Error::OUT_OF_MEMORY) => self.empty_pool().and_then(|()| call(driver)),
            result => result,
        })
    }

    /// The context must be current.
    #[cold]
    pub fn empty_pool(&self) -> Result<()> {
        let blocks = lock(&self.pool).drain();
        // SAFETY: the pool held the only claim on these blocks.
        blocks.into_iter().try_for_each(|block| unsafe { (self.driver.free)(block) }.ok())
    }

    pub fn reset(&self) -> Result<()> {
        let _alone = lock(&self.starting);
        lock(&self.pool).drain();
        self.generation.fetch_add(1, Ordering::AcqRel);
        if self.context.swap(0, Ordering::AcqRel) == 0 {
            return Ok(());
        }
        (self.driver.set_context)(0).ok()?;
        (self.driver.reset_context)(self.ordinal).ok()?;
        // A reset context may count as released already.
        let _ = (self.driver.release_context)(self.ordinal);
        Ok(())
    }
}

/// A handle that is destroyed when dropped, unless a reset has done so.
pub struct Owned {
    pub card: Arc<Card>,
    handle: Handle,
    generation: u64,
    destroy: fn(&Driver, Handle) -> Status,
}

impl Owned {
    pub fn new(
        card: &Arc<Card>,
        mut create: impl FnMut(&Driver, &mut Handle) -> Status,
        destroy: fn(&Driver, Handle) -> Status,
    ) -> Result<Owned> {
        let handle = card.enter_with_room(|driver| fetch(|out| create(driver, out)))?;
        Ok(Owned {
            card: card.clone(),
            handle,
            generation: card.generation.load(Ordering::Acquire),
            destroy,
        })
    }

    /// Pinned host memory.
    pub fn pinned(card: &Arc<Card>, size: usize) -> Result<Owned> {
        // SAFETY: the memory is freed once, by its owner.
        let free = |driver: &Driver, memory| unsafe { (driver.free_pinned)(memory) };
        Owned::new(card, |driver, out| (driver.allocate_pinned)(out, size, 0), free)
    }

    pub fn get(&self) -> Result<Handle> {
        let alive = self.generation == self.card.generation.load(Ordering::Acquire);
        Error::INVALID_HANDLE.unless(alive).map(|()| self.handle)
    }

    /// Calls the driver with the handle, in its context.
    pub fn enter<T>(&self, call: impl FnOnce(&Driver, Handle) -> Result<T>) -> Result<T> {
        let handle = self.get()?;
        self.card.enter(|driver| call(driver, handle))
    }
}

impl Drop for Owned {
    fn drop(&mut self) {
        if !exit::is_under_way() {
            // Only a failed context refuses, and its reset destroys the handle.
            let _ = self.enter(|driver, handle| (self.destroy)(driver, handle).ok());
        }
    }
}
