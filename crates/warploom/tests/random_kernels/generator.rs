//! Writes random CUDA kernels that are free of races and of undefined behaviour.

mod arrays;
mod expressions;
mod rows;
mod statements;
mod waiting;

use std::collections::BTreeSet;

/// Blocks of all kinds: tiny, ragged, narrow, and the usual ones.
const FLAT_SHAPES: &[[u32; 3]] = &[
    [1, 1, 1],
    [5, 1, 1],
    [32, 1, 1],
    [33, 1, 1],
    [64, 1, 1],
    [96, 1, 1],
    [100, 1, 1],
    [256, 1, 1],
];
const SHAPES: &[[u32; 3]] = &[
    [16, 16, 1],
    [8, 8, 2],
    [32, 4, 1],
    [7, 5, 3],
    [16, 3, 1],
    [4, 4, 4],
    [1, 40, 1],
    [24, 4, 1],
    [64, 2, 2],
    [33, 3, 1],
];

/// One kernel, and the statements that launch it.
pub struct Kernel {
    pub definition: String,
    pub launches: String,
    /// Whether it has a loop that waits for another thread.
    pub waits: bool,
}

/// Seeds below this give long kernels. The rest give short ones, which compile several times sooner.
pub const LONG_KERNELS: u64 = 3000;

/// A `portable` kernel does nothing that OpenCL refuses. Intel's runtime does not optimise a program that has
/// memory enough for indices to wrap round, so of those kernels only the long ones have such indices.
pub fn kernel(seed: u64, portable: bool) -> Kernel {
    let is_long = seed < LONG_KERNELS;
    let mut writer =
        Writer { state: seed.wrapping_mul(0xd129_0d3b_53a5_71c9), portable, ..Writer::default() };
    (writer.flat, writer.warps, writer.barriers) =
        (writer.chance(50), writer.chance(30), writer.chance(50));
    (writer.budget, writer.deepest) =
        if is_long { (4 + writer.below(16), 2) } else { (3 + writer.below(4), 1) };
    writer.wraps = is_long || !portable;
    writer.has_long_arrays = seed % 3 == 1 && !portable;
    writer.signals = writer.chance(30);
    writer.far_element = writer.far_element();
    if !portable {
        writer.row_macro = writer.pick(&["ROW", "FIXED_ROW"]);
    }
    let waits = writer.chance(5) && !portable;

    let mut statements = if waits { writer.waiting_loop() } else { String::new() };
    while writer.budget > 0 {
        statements += &writer.statement(Scope::default());
    }

    let mut body = format!("const bool flat = {};\nPLACE\n", writer.flat);
    body += "unsigned v0 = g, v1 = p, v2 = in[t], v3 = x;\n";
    let mut result = "v0 + 3 * v1 + 5 * v2 + 7 * v3".to_owned();
    for &local in &writer.locals {
        let (declaration, term) = local.text();
        body += declaration;
        result += term;
    }
    body += &format!("{statements}out->planes[0][g] += {result};\n");

    let is_shape_known = seed.is_multiple_of(if is_long { 2 } else { 4 });
    let launch = |is_known: bool| {
        let [x, y, z] = if writer.flat || writer.chance(20) {
            writer.pick(FLAT_SHAPES)
        } else {
            writer.pick(SHAPES)
        };
        let grid = writer.pick(&["1, 1", "3, 1", "2, 2"]);
        let (n, p) = (writer.pick(&[1024, 1024, 1000, 77]), writer.below(40));
        let how = if is_known { "LAUNCH_KNOWN" } else { "LAUNCH" };
        format!("{how}(k{seed}, {grid}, {x}, {y}, {z}, {n}, {p});\n")
    };
    let launches = [is_shape_known, false, false].map(launch).concat();
    Kernel { definition: format!("KERNEL(k{seed}) {{\n{body}}}\n"), launches, waits }
}

/// A variable that a kernel has only if it uses it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Local {
    Array,
    Wide,
    Shared,
    Bins,
    Lanes,
    Totals,
}

impl Local {
    /// Its declaration, and what it adds to the thread's result.
    fn text(self) -> (&'static str, &'static str) {
        match self {
            Local::Array => ("unsigned a[6] = {1, 2, 3, t};\n", " + a[p % 6]"),
            Local::Wide => ("u64 w = p;\n", " + (unsigned)(w ^ w >> 32)"),
            Local::Shared => ("__shared__ unsigned s[256];\ns[t] = g;\n__syncthreads();\n", ""),
            Local::Bins => (
                "__shared__ unsigned bins[4];\nif (t == 0) bins[0] = bins[1] = bins[2] = bins[3] = 0;\n__syncthreads();\n",
                "",
            ),
            Local::Totals => (
                "__shared__ unsigned totals[8];\nif (lane == 0) totals[t / 32] = 0;\n__syncthreads();\n",
                "",
            ),
            Local::Lanes => (
                "const unsigned lane = t % 32;\nunsigned live = threads - t + lane >= 32 ? ~0u : (1u << threads % 32) - 1;\n",
                "",
            ),
        }
    }
}

#[derive(Default)]
struct Writer {
    state: u64,
    /// How many more statements to write.
    budget: u32,
    /// How deep expressions go.
    deepest: u32,
    names: u32,
    locals: BTreeSet<Local>,
    portable: bool,
    wraps: bool,
    has_long_arrays: bool,
    flat: bool,
    warps: bool,
    barriers: bool,
    /// Whether the results of atomics may be used, which keeps all others from being deferred.
    signals: bool,
    /// The one element of `far` that each thread writes.
    far_element: String,
    /// How a thread finds its rows.
    row_macro: &'static str,
    /// The counters of the loops around the statement being written, and whether each is uniform.
    counters: Vec<(String, bool)>,
}

#[derive(Clone, Copy, Default)]
struct Scope {
    depth: u32,
    /// Whether only some of the block's threads may be here.
    divergent: bool,
    /// Whether the innermost loop is one that threads may leave on their own.
    may_break: bool,
}

impl Writer {
    fn below(&mut self, bound: u32) -> u32 {
        self.state = self.state.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.state ^ self.state >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        ((mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb) >> 33) as u32 % bound
    }

    fn chance(&mut self, percent: u32) -> bool {
        self.below(100) < percent
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len() as u32) as usize].clone()
    }

    fn name(&mut self, stem: &str) -> String {
        self.names += 1;
        format!("{stem}{}", self.names)
    }

    fn variable(&mut self) -> String {
        format!("v{}", self.below(4))
    }
}
