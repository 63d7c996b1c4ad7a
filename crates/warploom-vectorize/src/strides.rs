//! How the addresses of neighbouring threads lie, for certain or most likely.
//!
//! A [`Shape`](crate::Shape) is a proof. `a[min(i + 1, n - 1)]` and `a[i * stride]` have none, yet
//! the first is consecutive in nearly every group, and the second may be in every group of a launch.

use rustc_hash::FxHashMap;
use warploom_llvm::{DataLayout, Opcode, Value};

use crate::graph::{Graph, NodeId};
use crate::operation::{Address, accessed_type, inputs, intrinsic_among, is_plain_access};
use crate::shapes::Shapes;
use crate::{Axis, Builtin, alias};

/// Past this many elements between neighbouring lanes, whole vectors move too much that no lane wants.
pub(crate) const LONGEST_STRIDE: i64 = 8;

/// The difference between neighbouring lanes that a value may have in most groups.
#[derive(Clone, Copy)]
pub(crate) struct Guess {
    pub stride: i64,
    /// Whether that hangs on data, or on a factor being 1.
    pub is_doubtful: bool,
}

/// How the lanes of a group access memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Pattern {
    Uniform,
    Consecutive,
    /// A few elements apart: this many.
    Interleaved(i64),
    /// Uniform or consecutive in most groups.
    Likely,
    /// Consecutive in some launches, and scattered in others.
    Doubtful,
    Scattered,
    /// A local array, at an index that differs between lanes.
    LocalScattered,
}

pub(crate) struct Strides<'c> {
    guesses: FxHashMap<Value<'c>, Guess>,
    patterns: FxHashMap<Value<'c>, Pattern>,
}

impl<'c> Strides<'c> {
    pub fn new(
        graph: &Graph<'c>,
        shapes: &Shapes<'c>,
        width: u32,
        layout: DataLayout,
    ) -> Strides<'c> {
        let mut strides = Strides { guesses: FxHashMap::default(), patterns: FxHashMap::default() };
        for id in graph.ids() {
            for value in graph.nodes[id].values() {
                let shape = shapes.shape(value);
                let guess = if shape.is_varying() {
                    Guesser { known: &strides, graph, shapes, width, layout }.guess(value, id)
                } else {
                    Some(Guess::sure(shape.stride))
                };
                strides.guesses.extend(guess.map(|guess| (value, guess)));

                if is_plain_access(value) {
                    strides.patterns.insert(value, strides.classify(value, shapes, layout));
                }
            }
        }
        strides
    }

    pub fn guess(&self, value: Value<'c>) -> Option<Guess> {
        if value.is_instruction() {
            self.guesses.get(&value).copied()
        } else {
            Some(Guess::sure(0))
        }
    }

    /// Of a load or a store that is neither atomic nor volatile.
    pub fn pattern(&self, access: Value<'c>) -> Option<Pattern> {
        self.patterns.get(&access).copied()
    }

    fn classify(&self, access: Value<'c>, shapes: &Shapes<'c>, layout: DataLayout) -> Pattern {
        let pointer = access.accessed_address().expect("this is an access");
        if alias::is_local(pointer) {
            // The lanes' copies of a local array are interleaved, element by element.
            let Address { base, terms, .. } = Address::of(pointer, layout);
            let is_level = !shapes.shape(base).is_varying()
                && terms.iter().all(|term| shapes.shape(term.0).is_uniform());
            return if is_level { Pattern::Consecutive } else { Pattern::LocalScattered };
        }

        let size = layout.size_of(accessed_type(access)).max(1) as i64;
        let Some(Guess { stride, is_doubtful }) = self.guess(pointer) else {
            return Pattern::Scattered;
        };
        let is_proved = !shapes.shape(pointer).is_varying();
        match stride / size {
            _ if stride % size != 0 => Pattern::Scattered,
            0 if is_proved => Pattern::Uniform,
            1 | -1 if is_proved => Pattern::Consecutive,
            elements @ 2..=LONGEST_STRIDE if is_proved => Pattern::Interleaved(elements),
            0 | 1 if !is_doubtful => Pattern::Likely,
            1 => Pattern::Doubtful,
            _ => Pattern::Scattered,
        }
    }
}

impl Guess {
    fn sure(stride: i64) -> Guess {
        Guess { stride, is_doubtful: false }
    }

    fn plus(self, other: Guess) -> Option<Guess> {
        let stride = self.stride.checked_add(other.stride)?;
        Some(Guess { stride, is_doubtful: self.is_doubtful || other.is_doubtful })
    }

    fn times(self, factor: i64) -> Option<Guess> {
        Some(Guess { stride: self.stride.checked_mul(factor)?, ..self })
    }

    fn doubted_if(self, condition: bool) -> Guess {
        Guess { is_doubtful: self.is_doubtful || condition, ..self }
    }
}

struct Guesser<'a, 'c> {
    known: &'a Strides<'c>,
    graph: &'a Graph<'c>,
    shapes: &'a Shapes<'c>,
    width: u32,
    layout: DataLayout<'a>,
}

impl<'c> Guesser<'_, 'c> {
    fn guess(&self, value: Value<'c>, home: NodeId) -> Option<Guess> {
        use Opcode::*;
        let of = |index| self.known.guess(value.operand(index));
        let is_uniform = |index| self.shapes.shape(value.operand(index)).is_uniform();
        let has_long_period = || is_uniform(1) && self.is_long(value.operand(1).as_signed());
        let power = || 1i64.checked_shl(value.operand(1).as_unsigned()?.try_into().ok()?);
        match value.opcode()? {
            LLVMCall if let Some(Builtin::ThreadIndex(axis)) = Builtin::of(value) => {
                Some(Guess::sure((axis == Axis::X).into()))
            }
            LLVMCall if intrinsic_among(value, &["smin", "smax", "umin", "umax"]).is_some() => {
                self.either(inputs(value))
            }
            LLVMSelect => {
                let hangs_on_data = self.is_from_data(value.operand(0));
                Some(self.either(value.operands().skip(1).collect())?.doubted_if(hangs_on_data))
            }
            LLVMPHI if self.graph.is_header(home) => {
                let [start, next] = self.graph.start_and_next(value, home);
                let is_steady =
                    matches!(next.opcode(), Some(LLVMAdd | LLVMSub | LLVMGetElementPtr))
                        && next
                            .operands()
                            .all(|it| it == value || self.shapes.shape(it).is_uniform());
                Some(self.known.guess(start)?.doubted_if(!is_steady))
            }
            LLVMPHI => self.either(value.operands().collect()),
            LLVMAdd | LLVMOr => of(0)?.plus(of(1)?),
            LLVMSub => of(0)?.plus(of(1)?.times(-1)?),
            LLVMShl => of(0)?.times(power()?),
            LLVMMul if let Some(factor) = value.operand(1).as_signed() => of(0)?.times(factor),
            LLVMMul if of(0)?.stride == 0 || of(1)?.stride == 0 => {
                let product = of(0)?.plus(of(1)?)?;
                Some(product.doubted_if(product.stride != 0))
            }
            LLVMSExt | LLVMZExt | LLVMTrunc | LLVMFreeze => of(0),
            LLVMURem | LLVMSRem | LLVMAnd if has_long_period() => of(0),
            LLVMUDiv | LLVMSDiv if has_long_period() => of(0)?.times(0),
            LLVMLShr | LLVMAShr if self.is_long(Some(power()?)) => of(0)?.times(0),
            LLVMGetElementPtr => {
                let terms = Address::of_step(value, self.layout).terms;
                terms.into_iter().try_fold(of(0)?, |sum, (index, scale)| {
                    sum.plus(self.known.guess(index)?.times(scale)?)
                })
            }
            LLVMICmp => of(0)?.plus(of(1)?)?.times(0),
            LLVMLoad if of(0)?.stride == 0 => of(0),
            _ => None,
        }
    }

    fn is_from_data(&self, condition: Value<'c>) -> bool {
        self.known.guess(condition).is_none_or(|guess| guess.is_doubtful)
    }

    /// A choice between a value that moves with the thread and one that does not, as at an edge, is mostly the first.
    fn either(&self, choices: Vec<Value<'c>>) -> Option<Guess> {
        let guesses: Vec<_> = choices.into_iter().map(|it| self.known.guess(it)).collect();
        let likeliest = guesses.iter().flatten().max_by_key(|guess| guess.stride.unsigned_abs())?;
        Some(likeliest.doubted_if(guesses.iter().any(|it| it.is_none_or(|it| it.is_doubtful))))
    }

    /// Whether a period may span several groups.
    fn is_long(&self, period: Option<i64>) -> bool {
        period.is_none_or(|constant| constant >= 2 * i64::from(self.width) - 1)
    }
}
