//! Streams and events.

use std::borrow::Cow;
use std::ffi::{c_int, c_void};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use warploom_runtime::device::{EventOptions, Operation, QueueKind};
use warploom_runtime::graph::Work;
use warploom_runtime::{Context, Error, Event, Result, Stream, current};

use super::guard;
use crate::ffi::put;
use crate::handles::Handles;
use crate::types::*;

static STREAMS: Handles<Stream> = Handles::new(Error::INVALID_HANDLE);
pub static EVENTS: Handles<Event> = Handles::new(Error::INVALID_HANDLE);

/// Whether stream 0 means the thread's own default stream.
static PER_THREAD_DEFAULT: AtomicBool = AtomicBool::new(false);

pub fn stream_of(handle: cudaStream_t) -> Result<Arc<Stream>> {
    borrow_stream(handle).map(Cow::into_owned)
}

/// As [`stream_of`], but the legacy stream costs no counting of references.
pub fn borrow_stream(handle: cudaStream_t) -> Result<Cow<'static, Arc<Stream>>> {
    if handle == cudaStreamPerThread
        || (handle.is_null() && PER_THREAD_DEFAULT.load(Ordering::Relaxed))
    {
        current()?.per_thread_stream().map(Cow::Owned)
    } else if handle == cudaStreamLegacy || handle.is_null() {
        current()?.legacy_stream().map(Cow::Borrowed)
    } else {
        STREAMS.get(handle).map(Cow::Owned)
    }
}

pub(super) fn forget(context: &Context) {
    STREAMS.remove_if(|stream| stream.context() == context);
    EVENTS.remove_if(|event| event.context() == context);
}

/// Called by a constructor of code built with `--default-stream per-thread`.
#[unsafe(no_mangle)]
pub extern "C" fn __warploomUsePerThreadStream() {
    PER_THREAD_DEFAULT.store(true, Ordering::Relaxed);
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn cudaStreamCreate(stream: *mut cudaStream_t) -> cudaError_t {
    cudaStreamCreateWithPriority(stream, cudaStreamDefault, 0)
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn cudaStreamCreateWithFlags(
    stream: *mut cudaStream_t,
    flags: u32,
) -> cudaError_t {
    cudaStreamCreateWithPriority(stream, flags, 0)
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn cudaStreamCreateWithPriority(
    out: *mut cudaStream_t,
    flags: u32,
    priority: c_int,
) -> cudaError_t {
    let create = || {
        let kind = match flags {
            cudaStreamDefault => QueueKind::Blocking,
            cudaStreamNonBlocking => QueueKind::NonBlocking,
            _ => return Err(Error::INVALID_VALUE),
        };
        let context = current()?;
        let most_urgent = context.attempt(|device| device.most_urgent_priority())?;
        let stream = Stream::new(context, kind, priority.clamp(most_urgent, 0))?;
        Ok(match stream.native() {
            Some(handle) => STREAMS.add_as(handle, stream),
            None => STREAMS.add(stream),
        })
    };
    guard(|| put(out, create))
}

#[unsafe(no_mangle)]
pub extern "C" fn cudaStreamDestroy(stream: cudaStream_t) -> cudaError_t {
    guard(|| {
        let stream = STREAMS.remove(stream)?;
        // A capture ends with the stream that began it. For any other stream this does nothing.
        let _ = stream.end_capture();
        stream.context().status()
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn cudaStreamGetFlags(stream: cudaStream_t, flags: *mut u32) -> cudaError_t {
    guard(|| put(flags, || Ok((stream_of(stream)?.kind() == QueueKind::NonBlocking).into())))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn cudaStreamGetPriority(
    stream: cudaStream_t,
    priority: *mut c_int,
) -> cudaError_t {
    guard(|| put(priority, || Ok(stream_of(stream)?.priority())))
}

/// The one attribute is a hint for the L2 cache, which is only checked.
#[unsafe(no_mangle)]
pub extern "C" fn cudaStreamSetAttribute(
    stream: cudaStream_t,
    attribute: cudaStreamAttrID,
    value: *const cudaStreamAttrValue,
) -> cudaError_t {
    guard(|| {
        stream_of(stream).and(
            Error::INVALID_VALUE
                .unless(attribute == cudaStreamAttributeAccessPolicyWindow && !value.is_null()),
        )
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn cudaCtxResetPersistingL2Cache() -> cudaError_t {
    guard(|| current()?.status())
}

#[unsafe(no_mangle)]
pub extern "C" fn cudaStreamSynchronize(stream: cudaStream_t) -> cudaError_t {
    guard(|| stream_of(stream)?.synchronize())
}

#[unsafe(no_mangle)]
pub extern "C" fn cudaStreamQuery(stream: cudaStream_t) -> cudaError_t {
    guard(|| stream_of(stream)?.query())
}

#[unsafe(no_mangle)]
pub extern "C" fn cudaStreamWaitEvent(
    stream: cudaStream_t,
    event: cudaEvent_t,
    flags: u32,
) -> cudaError_t {
    guard(|| {
        let (stream, event) = (stream_of(stream)?, EVENTS.get(event)?);
        match flags {
            cudaEventWaitDefault => stream.wait(&event),
            cudaEventWaitExternal => stream.capture_work(Work::Wait(event)),
            _ => Err(Error::INVALID_VALUE),
        }
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn cudaStreamAddCallback(
    stream: cudaStream_t,
    callback: cudaStreamCallback_t,
    data: *mut c_void,
    flags: u32,
) -> cudaError_t {
    guard(|| {
        let callback = callback.filter(|_| flags == 0).ok_or(Error::INVALID_VALUE)?;
        let (handle, data) = (stream as usize, data as usize);
        let call = move |status: Result<()>| {
            callback(
                handle as cudaStream_t,
                status.map_or_else(|error| error.code() as cudaError_t, |()| cudaSuccess),
                data as *mut c_void,
            );
        };
        stream_of(stream)?.submit(Operation::Callback(Arc::new(call)))
    })
}

/// Unlike a stream callback, a host function does not run after a kernel has died.
pub unsafe fn host_function(function: cudaHostFn_t, data: *mut c_void) -> Result<Operation> {
    let (function, data) = (function.ok_or(Error::INVALID_VALUE)?, data as usize);
    Ok(Operation::Callback(Arc::new(move |status| {
        if status.is_ok() {
            function(data as *mut c_void);
        }
    })))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn cudaLaunchHostFunc(
    stream: cudaStream_t,
    function: cudaHostFn_t,
    data: *mut c_void,
) -> cudaError_t {
    guard(|| stream_of(stream)?.submit(host_function(function, data)?))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn cudaEventCreate(event: *mut cudaEvent_t) -> cudaError_t {
    cudaEventCreateWithFlags(event, cudaEventDefault)
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn cudaEventCreateWithFlags(
    event: *mut cudaEvent_t,
    flags: u32,
) -> cudaError_t {
    guard(|| {
        let options = EventOptions {
            timing: flags & cudaEventDisableTiming == 0,
            blocking: flags & cudaEventBlockingSync != 0,
        };
        let allowed = cudaEventBlockingSync
            | cudaEventDisableTiming
            | if options.timing { 0 } else { cudaEventInterprocess };
        Error::INVALID_VALUE.unless(flags & !allowed == 0)?;
        put(event, || Ok(EVENTS.add(Event::new(current()?, options)?)))
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn cudaEventDestroy(event: cudaEvent_t) -> cudaError_t {
    guard(|| EVENTS.remove(event)?.context().status())
}

#[unsafe(no_mangle)]
pub extern "C" fn cudaEventRecord(event: cudaEvent_t, stream: cudaStream_t) -> cudaError_t {
    cudaEventRecordWithFlags(event, stream, cudaEventRecordDefault)
}

#[unsafe(no_mangle)]
pub extern "C" fn cudaEventRecordWithFlags(
    event: cudaEvent_t,
    stream: cudaStream_t,
    flags: u32,
) -> cudaError_t {
    guard(|| {
        let (event, stream) = (EVENTS.get(event)?, stream_of(stream)?);
        match flags {
            cudaEventRecordDefault => event.record(&stream),
            cudaEventRecordExternal => stream.capture_work(Work::Record(event)),
            _ => Err(Error::INVALID_VALUE),
        }
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn cudaEventQuery(event: cudaEvent_t) -> cudaError_t {
    guard(|| EVENTS.get(event)?.query())
}

#[unsafe(no_mangle)]
pub extern "C" fn cudaEventSynchronize(event: cudaEvent_t) -> cudaError_t {
    guard(|| EVENTS.get(event)?.synchronize())
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn cudaEventElapsedTime(
    milliseconds: *mut f32,
    start: cudaEvent_t,
    stop: cudaEvent_t,
) -> cudaError_t {
    guard(|| {
        put(milliseconds, || Ok(EVENTS.get(stop)?.milliseconds_since(&*EVENTS.get(start)?)? as f32))
    })
}
