//! Chooses between the forms of a kernel, launch by launch.
//!
//! The choice rests on the launch and on what the driver says of the machine code, never on a clock. So a program makes the
//! same choices in every run.

use std::ops::RangeInclusive;
use std::sync::atomic::{AtomicU64, Ordering};

use warploom_abi::nvidia::Widened;

use super::card::Card;
use super::driver::{Handle, fetch};
use crate::Configuration;

/// With fewer, the last widened blocks would leave too much of the card idle.
const LEAST_BLOCKS_FOR_A_MULTIPROCESSOR: u64 = 16;
/// The most dynamic shared memory that a kernel can have without asking.
const MOST_DYNAMIC_SHARED_BYTES: usize = 48 << 10;

pub struct Forms {
    pub plain: Form,
    pub wide: Option<(Form, Widened)>,
    pub roomy: Option<Form>,
    pub cramped: Option<Cramped>,
}

/// A form for blocks too large for the plain one's registers.
pub struct Cramped {
    pub function: Handle,
    /// The numbers of threads that only this form can have.
    pub threads: RangeInclusive<u32>,
}

pub enum Choice<'a> {
    /// A form that is launched as the program asked.
    AsWritten(Handle),
    Wide(Handle, &'a Widened),
}

impl Forms {
    #[inline]
    pub fn choose(&self, launch: &Configuration, card: &Card) -> Choice<'_> {
        let threads = launch.block.into_iter().fold(1, u32::saturating_mul);
        if let Some(cramped) = self.cramped.as_ref().filter(|it| it.threads.contains(&threads)) {
            return Choice::AsWritten(cramped.function);
        }

        if launch.cooperative
            || launch.cluster.is_some()
            || launch.dynamic_shared_bytes > MOST_DYNAMIC_SHARED_BYTES
        {
            return Choice::AsWritten(self.plain.function);
        }

        let shape = Shape {
            blocks: launch.grid.iter().map(|&size| u64::from(size)).fold(1, u64::saturating_mul),
            threads,
            shared_bytes: launch.dynamic_shared_bytes,
        };
        match (&self.wide, &self.roomy) {
            (Some((wide, how)), _)
                if launch.grid[0] >= how.factor && self.gains(wide, how, shape, card) =>
            {
                Choice::Wide(wide.function, how)
            }
            (_, Some(roomy)) if roomy.holds_all(shape, card) => Choice::AsWritten(roomy.function),
            _ => Choice::AsWritten(self.plain.function),
        }
    }

    fn gains(&self, wide: &Form, how: &Widened, shape: Shape, card: &Card) -> bool {
        let widened = Shape {
            blocks: shape.blocks / u64::from(how.factor),
            shared_bytes: how.shared_bytes(shape.shared_bytes),
            ..shape
        };
        let fills = widened.all_threads() >= u64::from(how.least_waves) * card.resident_threads
            && widened.blocks >= LEAST_BLOCKS_FOR_A_MULTIPROCESSOR * card.multiprocessors;
        if !fills || widened.shared_bytes > MOST_DYNAMIC_SHARED_BYTES {
            return false;
        }

        // For all the registers that it takes, half as many of the grid's blocks again must be at work.
        let (with, without) = (wide.resident(widened, card), self.plain.resident(shape, card));
        let keeps_threads =
            2 * with * u64::from(shape.threads) * card.multiprocessors > card.resident_threads;
        (keeps_threads || with >= without)
            && with > 0
            && 2 * with * u64::from(how.factor) >= 3 * without
    }
}

#[derive(Clone, Copy)]
struct Shape {
    blocks: u64,
    /// Of a block.
    threads: u32,
    shared_bytes: usize,
}

impl Shape {
    fn all_threads(self) -> u64 {
        self.blocks.saturating_mul(self.threads.into())
    }
}

pub struct Form {
    pub function: Handle,
    /// The last question to the driver in the upper bits, and its answer in the lowest 16.
    last: AtomicU64,
}

impl Form {
    pub fn new(function: Handle) -> Form {
        Form { function, last: AtomicU64::new(0) }
    }

    /// Whether all of a grid's blocks can run at once.
    fn holds_all(&self, shape: Shape, card: &Card) -> bool {
        shape.all_threads() <= card.resident_threads
            && shape.blocks <= self.resident(shape, card) * card.multiprocessors
    }

    /// How many blocks a multiprocessor holds at once.
    fn resident(&self, Shape { threads, shared_bytes, .. }: Shape, card: &Card) -> u64 {
        let question = u64::from(threads) << 16 | shared_bytes as u64;
        let last = self.last.load(Ordering::Relaxed);
        if last >> 16 == question {
            return last & 0xffff;
        }

        let ask =
            |out: &mut i32| card.driver.occupancy(out, self.function, threads as i32, shared_bytes);
        let answer = card.enter(|_| fetch(ask)).map_or(0, i32::unsigned_abs).into();
        self.last.store(question << 16 | answer, Ordering::Relaxed);
        answer
    }
}
