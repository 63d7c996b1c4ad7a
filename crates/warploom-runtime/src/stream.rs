//! Streams and events.

#![allow(unsafe_code, reason = "operations carry raw addresses")]

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use crate::capture::{self, Position};
use crate::device::{self, Address, EventOptions, Operation, Queue, QueueKind};
use crate::graph::Work;
use crate::sync::lock;
use crate::{Configuration, Context, Error, Function, Result, memory, profile, transfer};

pub struct Stream {
    context: &'static Context,
    kind: QueueKind,
    priority: i32,
    pub(crate) queue: Box<dyn Queue>,
    /// Its row in a profile.
    pub(crate) number: u64,
    pub(crate) capture: Mutex<Option<Position>>,
}

impl Stream {
    pub fn new(context: &'static Context, kind: QueueKind, priority: i32) -> Result<Arc<Stream>> {
        let queue = context.attempt(|device| device.create_queue(kind, priority))?;
        let number = if kind == QueueKind::Legacy { 0 } else { profile::next_stream_number() };
        Ok(Arc::new(Stream { context, kind, priority, queue, number, capture: Mutex::new(None) }))
    }

    pub fn context(&self) -> &'static Context {
        self.context
    }

    pub fn kind(&self) -> QueueKind {
        self.kind
    }

    pub fn priority(&self) -> i32 {
        self.priority
    }

    /// The vendor's handle for this stream, if the device has such things.
    pub fn native(&self) -> Option<usize> {
        self.queue.native()
    }

    /// Queues `operation`, or adds it to the graph being captured.
    ///
    /// # Safety
    /// All memory that the operation names or its kernel touches stays valid until it has run.
    pub unsafe fn submit(&self, operation: Operation) -> Result<()> {
        if self.is_capturing() {
            return self.capture_work(Work::Run(self.context, operation));
        }
        // SAFETY: the caller's promise is the same.
        self.traced(operation, |operation| unsafe { self.queue.submit(operation) })
    }

    /// Launches without copying the arguments, where nothing needs to keep them. Returns whether it did.
    /// A driver leaves the caches so cold that making an operation would add a twentieth to its launch.
    ///
    /// # Safety
    /// `arguments` has the address of each of the function's, and the rest is as for [`Self::submit`].
    #[inline]
    pub unsafe fn launch_in_place(
        &self,
        function: &Function,
        configuration: &Configuration,
        arguments: &[Address],
    ) -> Result<bool> {
        let is_watched = || self.is_capturing() || profile::is_on();
        let Some(native) = self.native().filter(|_| !is_watched()) else { return Ok(false) };
        function.check(configuration)?;
        self.use_queue(|_| {
            // SAFETY: the caller's promise is the same.
            let result =
                unsafe { function.kernel().launch_in_place(configuration, arguments, native) };
            result.map_or(Ok(false), |result| result.map(|()| true))
        })
    }

    /// As [`Self::submit`], for calls such as `cudaMemcpy` that return once the host's part is done.
    ///
    /// # Safety
    /// As for [`Self::submit`].
    pub unsafe fn submit_blocking(&self, operation: Operation) -> Result<()> {
        if !transfer::involves_host(&operation) {
            // SAFETY: the caller's promise is the same.
            return unsafe { self.submit(operation) };
        }
        self.refuse_capture()?;
        // SAFETY: the caller's promise is the same.
        self.traced(operation, |operation| unsafe { self.queue.complete(operation) })
    }

    fn traced(
        &self,
        operation: Operation,
        run: impl FnOnce(Operation) -> Result<()>,
    ) -> Result<()> {
        self.use_queue(|_| profile::trace(self, operation, run))
    }

    fn use_queue<T>(&self, action: impl FnOnce(&dyn Queue) -> Result<T>) -> Result<T> {
        if self.kind == QueueKind::Legacy {
            // The legacy stream would have to wait for work that is only being captured.
            let blocks = |other: &Stream| {
                other.context == self.context && other.kind != QueueKind::NonBlocking
            };
            capture::forbid(blocks, Error::CAPTURE_IMPLICIT)?;
        }
        self.context.attempt(|_| action(&*self.queue))
    }

    fn refuse_capture(&self) -> Result<()> {
        capture::forbid(|other| std::ptr::eq(other, self), Error::CAPTURE_UNSUPPORTED)
    }

    /// Holds later work back until the work that `event` now stands for is done.
    pub fn wait(self: &Arc<Self>, event: &Event) -> Result<()> {
        let captured = lock(&event.captured).clone();
        match captured {
            Some(position) => self.join_capture(&position),
            None if self.is_capturing() => {
                Error::CAPTURE_ISOLATION.unless(!event.recorded.load(Ordering::Relaxed))
            }
            None => self.use_queue(|queue| queue.wait(&*event.inner)),
        }
    }

    /// Fails with [`Error::NOT_READY`] while there is work left.
    pub fn query(&self) -> Result<()> {
        self.refuse_capture()?;
        Error::NOT_READY.unless(self.use_queue(|queue| queue.is_idle())?)
    }

    pub fn synchronize(&self) -> Result<()> {
        self.refuse_capture()?;
        self.use_queue(|queue| queue.synchronize())?;
        memory::reclaim(self.context)
    }
}

pub struct Event {
    context: &'static Context,
    timing: bool,
    inner: Box<dyn device::Event>,
    recorded: AtomicBool,
    /// Set while its last recording was in a capture.
    captured: Mutex<Option<Position>>,
}

impl Event {
    pub fn new(context: &'static Context, options: EventOptions) -> Result<Event> {
        let inner = context.attempt(|device| device.create_event(options))?;
        let (recorded, captured) = Default::default();
        Ok(Event { context, timing: options.timing, inner, recorded, captured })
    }

    /// An event that serves only to order work.
    pub fn marker(context: &'static Context) -> Result<Event> {
        Event::new(context, EventOptions { timing: false, blocking: false })
    }

    pub fn context(&self) -> &'static Context {
        self.context
    }

    pub fn record(&self, stream: &Stream) -> Result<()> {
        Error::INVALID_HANDLE.unless(self.context == stream.context)?;
        let position = stream.capture_position();
        if position.is_none() {
            stream.use_queue(|queue| queue.record(&*self.inner))?;
            self.recorded.store(true, Ordering::Relaxed);
        }
        *lock(&self.captured) = position;
        Ok(())
    }

    fn inspect<T>(&self, action: impl FnOnce(&dyn device::Event) -> Result<T>) -> Result<T> {
        Error::CAPTURED_EVENT.unless(lock(&self.captured).is_none())?;
        self.context.attempt(|_| action(&*self.inner))
    }

    /// Fails with [`Error::NOT_READY`] while there is work left.
    pub fn query(&self) -> Result<()> {
        Error::NOT_READY.unless(self.inspect(|event| event.is_done())?)
    }

    pub fn synchronize(&self) -> Result<()> {
        self.inspect(|event| event.synchronize())
    }

    pub fn milliseconds_since(&self, start: &Event) -> Result<f64> {
        let timed = |event: &Event| event.timing && event.recorded.load(Ordering::Relaxed);
        Error::INVALID_HANDLE
            .unless(timed(self) && timed(start) && self.context == start.context)?;
        self.inspect(|event| event.milliseconds_since(&*start.inner))
    }
}
