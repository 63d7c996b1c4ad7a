//! gfortran's array descriptor, whose layout has stood since version 8.

use std::{ptr, slice};

const MAX_RANK: usize = 15;

/// The value of [`Descriptor::type_code`] for a derived type.
pub const DERIVED_TYPE: i8 = 5;

/// The head of a descriptor. One [`Dimension`] for each rank follows it, so it is only ever
/// handled through a raw pointer.
#[repr(C)]
pub struct Descriptor {
    pub address: usize,
    offset: isize,
    pub element_bytes: usize,
    version: i32,
    pub rank: i8,
    pub type_code: i8,
    attribute: i16,
    /// The bytes that a stride of 1 moves by.
    span: isize,
}

#[derive(Clone, Copy, Default)]
#[repr(C)]
struct Dimension {
    stride: isize,
    lower: isize,
    upper: isize,
}

impl Descriptor {
    /// # Safety
    /// `this` is a descriptor.
    unsafe fn dimensions<'a>(this: *const Descriptor) -> &'a [Dimension] {
        // SAFETY: as many dimensions as its rank follow the head.
        unsafe { slice::from_raw_parts(this.add(1).cast(), (*this).rank as usize) }
    }

    /// Whether each dimension carries on where the last ends: the usual way to be contiguous, and
    /// far quicker to see than by a [`View`].
    ///
    /// # Safety
    /// `this` is a descriptor.
    pub unsafe fn is_dense(this: *const Descriptor) -> bool {
        let next = |stride: isize, it: &Dimension| {
            let extent = it.upper.wrapping_sub(it.lower).wrapping_add(1);
            (it.stride == stride).then(|| stride.wrapping_mul(extent))
        };
        // SAFETY: the caller's promise.
        unsafe { Descriptor::dimensions(this) }.iter().try_fold(1, next).is_some()
    }

    /// Describes contiguous storage, given the lower bound and the extent of each dimension.
    ///
    /// # Safety
    /// `this` is a descriptor whose type and rank are set.
    pub unsafe fn set(
        this: *mut Descriptor,
        address: usize,
        shape: impl IntoIterator<Item = (isize, usize)>,
    ) {
        // SAFETY: no more dimensions are written than its rank.
        unsafe {
            let (mut stride, mut offset) = (1_isize, 0_isize);
            for (index, (lower, extent)) in
                shape.into_iter().take((*this).rank as usize).enumerate()
            {
                let upper = lower.wrapping_add_unsigned(extent).wrapping_sub(1);
                this.add(1).cast::<Dimension>().add(index).write(Dimension {
                    stride,
                    lower,
                    upper,
                });
                offset = offset.wrapping_sub(lower.wrapping_mul(stride));
                stride = stride.wrapping_mul(extent as isize);
            }
            (*this).address = address;
            (*this).offset = offset;
            (*this).span = (*this).element_bytes as isize;
        }
    }

    /// Stores a number in an integer scalar of any kind, unless that is absent.
    ///
    /// # Safety
    /// `this` is null, or describes such a scalar in host memory.
    pub unsafe fn store_integer(this: *const Descriptor, value: i64) {
        // SAFETY: the caller's promise; hosts are little-endian, so the low bytes come first.
        unsafe {
            if let Some(scalar) = this.as_ref() {
                let bytes = i128::from(value).to_le_bytes();
                let count = scalar.element_bytes.min(bytes.len());
                ptr::copy_nonoverlapping(bytes.as_ptr(), scalar.address as *mut u8, count);
            }
        }
    }
}

/// Where the elements of an array lie.
#[derive(Clone, Copy, Debug)]
pub struct View {
    /// Of the first element.
    pub address: usize,
    pub element_bytes: usize,
    rank: usize,
    axes: [Axis; MAX_RANK],
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Axis {
    pub extent: usize,
    /// In bytes.
    pub stride: isize,
}

impl View {
    pub fn new(address: usize, element_bytes: usize, axes: impl Iterator<Item = Axis>) -> View {
        let mut view = View { address, element_bytes, rank: 0, axes: Default::default() };
        for (slot, axis) in view.axes.iter_mut().zip(axes) {
            *slot = axis;
            view.rank += 1;
        }
        view
    }

    /// # Safety
    /// `descriptor` is a descriptor.
    pub unsafe fn of(descriptor: *const Descriptor) -> View {
        // SAFETY: the caller's promise.
        unsafe {
            let head = &*descriptor;
            View::with_span(descriptor, head.span.max(head.element_bytes as isize))
        }
    }

    /// For a `class(*)` dummy, whose span gfortran leaves undefined.
    ///
    /// # Safety
    /// `descriptor` is a descriptor.
    pub unsafe fn of_objects(descriptor: *const Descriptor) -> View {
        // SAFETY: the caller's promise.
        unsafe { View::with_span(descriptor, (*descriptor).element_bytes as isize) }
    }

    unsafe fn with_span(descriptor: *const Descriptor, span: isize) -> View {
        // SAFETY: both callers promise a descriptor.
        let (head, dimensions) = unsafe { (&*descriptor, Descriptor::dimensions(descriptor)) };
        let axis = |it: &Dimension| Axis {
            extent: it.upper.wrapping_sub(it.lower).wrapping_add(1).max(0) as usize,
            stride: it.stride.wrapping_mul(span),
        };
        View::new(head.address, head.element_bytes, dimensions.iter().map(axis))
    }

    pub fn axes(&self) -> &[Axis] {
        &self.axes[..self.rank]
    }

    pub fn extents(&self) -> impl Iterator<Item = usize> {
        self.axes().iter().map(|axis| axis.extent)
    }

    pub fn bytes(&self) -> usize {
        self.extents().fold(self.element_bytes, usize::saturating_mul)
    }

    pub fn is_contiguous(&self) -> bool {
        let packed = self.packed_at(self.address);
        let mut axes = self.axes().iter().zip(packed.axes());
        self.bytes() == 0
            || axes.all(|(own, packed)| own.extent == 1 || own.stride == packed.stride)
    }

    /// A contiguous array of the same shape.
    pub fn packed_at(&self, address: usize) -> View {
        let axes = self.extents().scan(self.element_bytes, |bytes, extent| {
            let stride = *bytes as isize;
            *bytes = bytes.wrapping_mul(extent);
            Some(Axis { extent, stride })
        });
        View::new(address, self.element_bytes, axes)
    }

    /// Whether the spans of memory that two arrays reach into meet.
    pub fn may_overlap(&self, other: &View) -> bool {
        let (own, other) = (self.reach(), other.reach());
        own.start < other.end && other.start < own.end
    }

    fn reach(&self) -> std::ops::Range<usize> {
        let mut reach = self.address..self.address + self.element_bytes;
        for axis in self.axes() {
            let distance = axis.stride * axis.extent.saturating_sub(1) as isize;
            let side = if distance < 0 { &mut reach.start } else { &mut reach.end };
            *side = side.wrapping_add_signed(distance);
        }
        reach
    }
}

/// An allocatable or a pointer itself: `warploom_variable`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Variable {
    /// An array's descriptor, or the word that holds a scalar's address. Either begins with the
    /// address of the data.
    pub cell: *mut usize,
    /// The size of a scalar. -1 for an array.
    bytes: i64,
}

impl Variable {
    /// A variable whose storage is one block of this size, whatever its shape.
    pub fn block(cell: *mut usize, bytes: usize) -> Variable {
        Variable { cell, bytes: bytes as i64 }
    }

    pub fn descriptor(self) -> Option<*mut Descriptor> {
        (self.bytes < 0).then_some(self.cell.cast())
    }

    /// # Safety
    /// The variable has storage.
    pub unsafe fn view(self) -> View {
        // SAFETY: the cell is what `bytes` says it is.
        unsafe {
            match self.descriptor() {
                Some(descriptor) => View::of_objects(descriptor),
                None => View::new(*self.cell, self.bytes as usize, std::iter::empty()),
            }
        }
    }
}

/// Gives Fortran the address at which it passed an argument.
#[unsafe(no_mangle)]
extern "C" fn warploom_identity_(argument: usize) -> usize {
    argument
}
