//! Whether a kernel is quicker across threads, or a thread at a time with its inner loops vectorised.
//!
//! Both ways are priced in cycles for each thread. Much is known only at run time: how long loops
//! are, how soon threads part, what a stride is, and what the caches hold. So the prices are worked
//! out for the extremes. A way that wins at all of them is the only one compiled. Otherwise both
//! are, and the runtime times them on a few blocks, as in DySel (Chang, Kim and Hwu, 2016).

mod prices;

use rustc_hash::FxHashMap;
use warploom_llvm::{AttributePlace, DataLayout, Opcode, Value};

use self::prices::{Price, Prices};
use crate::graph::{EXIT, NodeId};
use crate::induction::{Inductions, Step};
use crate::layout::Layout;
use crate::operation::{
    accessed_type, atomic_identity, has_effect, intrinsic_among, is_plain_access, touches_memory,
};
use crate::survey::Survey;
use crate::{Note, Target};

/// How a kernel that has SIMD code is to run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Choice {
    Simd,
    /// In whichever way proves quicker. The likelier one runs until that is known.
    Trial {
        serial_is_likelier: bool,
    },
}

/// A way that can win by no more than this factor is not worth compiling.
const MARGIN: f64 = 1.15;

/// A kernel of more instructions takes too long to compile twice.
const LONGEST_ON_TRIAL: usize = 2500;

/// What is assumed of all that only a launch can tell.
#[derive(Clone, Copy)]
struct Case {
    /// Of a loop whose bounds are not constant.
    iterations: f64,
    /// From 0, where all that can go badly for SIMD code does, to 1.
    luck: f64,
}

const TYPICAL: Case = Case { iterations: 32.0, luck: 0.5 };
const EXTREMES: [Case; 4] = [
    Case { iterations: 3.0, luck: 0.0 },
    Case { iterations: 3.0, luck: 1.0 },
    Case { iterations: 300.0, luck: 0.0 },
    Case { iterations: 300.0, luck: 1.0 },
];

impl Case {
    fn between(self, unlucky: f64, lucky: f64) -> f64 {
        unlucky + (lucky - unlucky) * self.luck
    }
}

/// For a kernel whose threads never meet. Refuses it if SIMD code would not pay, and names the costliest place.
pub(crate) fn choose<'c>(
    survey: &Survey<'c>,
    groups: &Layout,
    target: &Target,
    layout: DataLayout,
) -> Result<Choice, Note<'c>> {
    let graph = &survey.graph;
    let loops = graph.headers().map(|id| (id, Loop::new(survey, id, layout))).collect();
    let model = Model { survey, groups, target, layout, loops };
    let typical = model.estimate(TYPICAL);
    let ratios = EXTREMES.map(|case| model.estimate(case).ratio());

    let (simd_may_win, serial_may_win) =
        (ratios.iter().any(|&it| it < 1.0 / MARGIN), ratios.iter().any(|&it| it > MARGIN));
    let serial_is_likelier = typical.ratio() > 1.0;
    let code = || graph.bodies(graph.ids());
    if simd_may_win
        && serial_may_win
        && code().count() <= LONGEST_ON_TRIAL
        && !code().any(reveals_order)
    {
        return Ok(Choice::Trial { serial_is_likelier });
    }
    if !serial_may_win || !serial_is_likelier {
        return Ok(Choice::Simd);
    }

    Err(match typical.costliest {
        _ if groups.occupancy() <= 0.5 => Note::general("its blocks would leave most lanes empty"),
        Some((_, place)) => {
            Note::at(place, "that is quicker than running threads side by side, above all here")
        }
        None => Note::general("that is quicker"),
    })
}

/// Whether a result may depend on the order of the threads. That must not hang on a clock.
fn reveals_order(instruction: Value<'_>) -> bool {
    let commutes = instruction.atomic_op().is_some_and(|op| {
        let ty = instruction.ty();
        !instruction.is_used() && ty.int_bits().is_some() && atomic_identity(op, ty).is_some()
    });
    let is_copy = intrinsic_among(instruction, &["memcpy", "memmove", "memset"]).is_some();
    touches_memory(instruction) && !is_plain_access(instruction) && !commutes && !is_copy
}

struct Model<'a, 'c> {
    survey: &'a Survey<'c>,
    groups: &'a Layout,
    target: &'a Target,
    layout: DataLayout<'a>,
    loops: FxHashMap<NodeId, Loop<'c>>,
}

/// What matters about a loop.
struct Loop<'c> {
    inductions: Option<Inductions<'c>>,
    constant_iterations: Option<u64>,
    /// Whether threads may leave it at different times.
    is_ragged: bool,
    /// Whether each iteration waits for a floating-point result of the one before.
    has_chain: bool,
    /// Whether LLVM can vectorise it for one thread, with no change to its results.
    is_vectorizable: bool,
}

/// How often a thread runs a node, and what share of a group's lanes are then at work.
#[derive(Clone, Copy)]
struct Traffic {
    frequency: f64,
    occupancy: f64,
}

struct Estimate<'c> {
    total: Price,
    /// Where SIMD code loses most, and how much.
    costliest: Option<(f64, Value<'c>)>,
}

impl Estimate<'_> {
    /// How many times longer SIMD code takes.
    fn ratio(&self) -> f64 {
        self.total.simd / self.total.serial
    }
}

impl<'c> Model<'_, 'c> {
    fn estimate(&self, case: Case) -> Estimate<'c> {
        let (graph, width) = (&self.survey.graph, f64::from(self.groups.width));
        let mut traffic = vec![Traffic { frequency: 1.0, occupancy: self.groups.occupancy() }];
        let start =
            Price { serial: prices::THREAD, simd: prices::GROUP / (width * traffic[0].occupancy) };
        let mut estimate = Estimate { total: start, costliest: None };

        for id in graph.ids() {
            if let Some(parent) = graph.parent(id) {
                traffic.push(self.traffic(id, traffic[parent], case));
            }
            let Traffic { frequency, occupancy } = traffic[id];
            let own_loop = graph.header(id).map(|header| &self.loops[&header]);
            let iterations = own_loop.map_or(1.0, |it| it.iterations(case));
            let tiling = self
                .survey
                .tilings
                .iter()
                .find(|it| Some(it.inductions.header) == graph.header(id));
            let prices = Prices {
                survey: self.survey,
                target: self.target,
                layout: self.layout,
                case,
                width,
                occupancy,
                inductions: own_loop.and_then(|it| it.inductions.as_ref()),
                tiling: tiling.filter(|it| iterations >= it.length as f64),
            };

            let lanes = f64::from(self.target.vector_bits / 32);
            let in_vectors =
                own_loop.is_some_and(|it| it.is_vectorizable) && iterations >= 2.0 * lanes;
            let weights = Price {
                serial: if in_vectors { frequency / lanes } else { frequency },
                simd: frequency / (width * occupancy),
            };
            let mut sum = prices.of_branch(id);
            for value in graph.nodes[id].values() {
                let price = prices.of(value);
                let loss = price.simd * weights.simd - price.serial * weights.serial;
                if estimate.costliest.is_none_or(|most| loss > most.0) {
                    estimate.costliest = Some((loss, value));
                }
                sum = Price { serial: sum.serial + price.serial, simd: sum.simd + price.simd };
            }

            // The processor overlaps short loops with what follows them.
            let is_bound_by_latency =
                graph.is_header(id) && self.loops[&id].has_chain && iterations >= lanes;
            let least = if is_bound_by_latency { prices::LATENCY } else { 0.0 };
            estimate.total.serial += (sum.serial * weights.serial).max(least * frequency);
            estimate.total.simd += sum.simd.max(least) * weights.simd;
        }
        estimate
    }

    fn traffic(&self, id: NodeId, parent: Traffic, case: Case) -> Traffic {
        let (graph, least) = (&self.survey.graph, 1.0 / f64::from(self.groups.width));
        let thinned = |by: f64| (parent.occupancy * by).max(least);
        if let Some(own) = self.loops.get(&id) {
            let occupancy =
                if own.is_ragged { thinned(case.between(0.35, 0.9)) } else { parent.occupancy };
            return Traffic { frequency: parent.frequency * own.iterations(case), occupancy };
        }
        if graph.bodies([id]).any(is_rare) {
            return Traffic { frequency: parent.frequency / 1000.0, occupancy: least };
        }

        // Only a branch within one loop, or outside all, keeps some threads from a node.
        let [from] = *graph.predecessors(id) else { return parent };
        let stays = |&to: &NodeId| to != EXIT && graph.header(to) == graph.header(from);
        if graph.successors(from).len() < 2 || !graph.successors(from).iter().all(stays) {
            return parent;
        }
        let occupancy = if parts_threads(self.survey, from) {
            thinned(case.between(0.5, 0.9))
        } else {
            parent.occupancy
        };
        Traffic { frequency: parent.frequency / 2.0, occupancy }
    }
}

/// Whether a node's branch parts the threads of many groups. A test of an index does so only at an edge.
fn parts_threads(survey: &Survey<'_>, id: NodeId) -> bool {
    fn is_on_indices<'c>(survey: &Survey<'c>, condition: Value<'c>, depth: u32) -> bool {
        use Opcode::*;
        match condition.opcode() {
            _ if !survey.shapes.shape(condition).is_varying() => true,
            Some(LLVMAnd | LLVMOr | LLVMXor | LLVMSelect) if depth > 0 => {
                condition.operands().all(|it| is_on_indices(survey, it, depth - 1))
            }
            _ => survey.strides.guess(condition).is_some_and(|guess| !guess.is_doubtful),
        }
    }
    survey.graph.nodes[id].condition.is_some_and(|condition| !is_on_indices(survey, condition, 4))
}

/// Whether an instruction calls one of the library's slow paths.
fn is_rare(instruction: Value<'_>) -> bool {
    instruction
        .called_function()
        .is_some_and(|it| it.has_attribute(AttributePlace::Function, "cold"))
}

impl<'c> Loop<'c> {
    fn new(survey: &Survey<'c>, header: NodeId, layout: DataLayout) -> Loop<'c> {
        let graph = &survey.graph;
        let is_innermost = graph.region(header).skip(1).all(|id| !graph.is_header(id));
        let inductions = is_innermost.then(|| Inductions::of(graph, header, layout)).flatten();

        let phis = &graph.nodes[header].phis;
        let is_reduction = |phi: Value<'c>| {
            let [_, next] = graph.start_and_next(phi, header);
            let is_associative = matches!(
                next.opcode(),
                Some(Opcode::LLVMAdd | Opcode::LLVMAnd | Opcode::LLVMOr | Opcode::LLVMXor)
            ) || intrinsic_among(next, &["smin", "smax", "umin", "umax"])
                .is_some();
            // The terms of a sum of floats are worked out in vectors, and then added in order.
            (is_associative || next.is(Opcode::LLVMFAdd)) && phi.users() == [next]
        };
        let is_vectorizable = inductions.as_ref().is_some_and(|inductions| {
            let is_dense = |access: Value<'c>| {
                let longest = 4 * layout.size_of(accessed_type(access)) as i64;
                let step = access.accessed_address().and_then(|it| inductions.step(graph, it));
                matches!(step, Some(Step::Constant(step)) if step.abs() <= longest)
            };
            inductions.test(graph).is_some()
                && phis
                    .iter()
                    .all(|&phi| inductions.step(graph, phi).is_some() || is_reduction(phi))
                && graph
                    .bodies(graph.region(header))
                    .all(|it| if is_plain_access(it) { is_dense(it) } else { !has_effect(it) })
        });

        Loop {
            constant_iterations: inductions.as_ref().and_then(|it| it.constant_iterations(graph)),
            is_ragged: graph.exits(header).any(|(from, _)| parts_threads(survey, from)),
            has_chain: is_innermost && phis.iter().any(|phi| phi.ty().float_bits().is_some()),
            is_vectorizable,
            inductions,
        }
    }

    fn iterations(&self, case: Case) -> f64 {
        self.constant_iterations.map_or(case.iterations, |count| count as f64)
    }
}
