//! Control flow, stores, and the operations of a warp or a block.

use super::{Local, Scope, Writer};

impl Writer {
    fn block(&mut self, scope: Scope) -> String {
        let statements = (0..1 + self.below(3))
            .map(|_| self.statement(Scope { depth: scope.depth + 1, ..scope }));
        format!("{{\n{}}}\n", statements.collect::<String>())
    }

    fn loop_body(&mut self, counter: &str, uniform: bool, scope: Scope) -> String {
        self.counters.push((format!("(unsigned){counter}"), uniform));
        let body = self.block(scope);
        self.counters.pop();
        body
    }

    pub(super) fn statement(&mut self, scope: Scope) -> String {
        self.budget = self.budget.saturating_sub(1);
        let apart = Scope { divergent: true, ..scope };
        let leavable = Scope { may_break: true, ..apart };
        let may_nest = self.budget > 0 && scope.depth < 4;
        if self.has_long_arrays && self.chance(20) {
            return self.long_arrays();
        }
        // The last six try what only the CPU's back end does.
        match self.below(if self.portable { 30 } else { 36 }) {
            0..=2 if may_nest => format!("if {} {}", self.condition(0), self.block(apart)),
            3 | 4 if may_nest => {
                format!("if {} {}else {}", self.condition(0), self.block(apart), self.block(apart))
            }
            5 if may_nest => format!(
                "if {} {}else {}",
                self.uniform_condition(),
                self.block(scope),
                self.block(scope)
            ),
            6 | 7 if may_nest => {
                let (i, bound, uniform) = (self.name("i"), self.uniform(), self.chance(60));
                let leave = if self.chance(30) {
                    format!("if {} break;\n", self.uniform_condition())
                } else {
                    String::new()
                };
                let inner = if uniform { Scope { may_break: false, ..scope } } else { leavable };
                format!(
                    "for (int {i} = 0; {i} < (int)({bound} % 5); {i}++) {{\n{}{leave}}}\n",
                    self.loop_body(&i, !inner.divergent, inner)
                )
            }
            8 if may_nest => {
                let (i, bound) = (self.name("i"), self.value(1));
                format!(
                    "for (unsigned {i} = {bound} % 5; {i} > 0; {i}--) {}",
                    self.loop_body(&i, false, leavable)
                )
            }
            9 if may_nest && scope.depth < 2 => {
                let (i, ty, v) =
                    (self.name("i"), self.pick(&["int", "unsigned", "size_t"]), self.variable());
                let body = self.loop_body(&i, false, leavable);
                format!(
                    "for ({ty} {i} = g; {i} < n; {i} += total) {{\nout->strided[{i}] += {v} += in[{i}];\n{body}}}\n"
                )
            }
            10 if may_nest => {
                let (selector, cases) = (self.value(1), Scope { may_break: false, ..apart });
                let [first, second, third] = [(); 3].map(|()| self.block(cases));
                format!(
                    "switch ({selector} % 5) {{\ncase 0: {first}case 1: {second}break;\ncase 3: {third}}}\n"
                )
            }
            11 if may_nest => {
                let (past, condition) = (self.name("past"), self.condition(1));
                let [first, second] = [(); 2].map(|()| self.block(apart));
                format!(
                    "if {} {{\n{first}if {condition} goto {past};\n}}\n{second}{past}:;\n",
                    self.condition(1)
                )
            }
            12..=14 if scope.may_break => {
                format!("if {} {};\n", self.condition(0), self.pick(&["break", "continue"]))
            }
            15 if !self.warps => format!(
                "if {} {{\nout->planes[0][g] = {};\nreturn;\n}}\n",
                self.condition(0),
                self.value(1)
            ),
            16..=19 if self.barriers && !scope.divergent => self.block_operation(scope),
            20..=22 if self.warps && !scope.divergent => self.warp_operation(),
            23 | 27 => self.atomic(),
            24 | 25 => {
                format!("{} {} {};\n", self.own_place(), self.pick(&["=", "^="]), self.value(0))
            }
            26 => self.rarity(),
            30 | 31 => self.row_loop(),
            32 => self.record(),
            33 => self.flat_index(),
            34 => self.real_arithmetic(),
            // A walk down a column, with enough work in each step for the block to take them together.
            35 if scope.depth < 2 => {
                let (k, v) = (self.name("k"), self.variable());
                let work = format!("{v} = {v} * 5 ^ {v} >> 3 ^ j;\n").repeat(8);
                let body =
                    self.loop_body(&k, !scope.divergent, Scope { may_break: false, ..scope });
                format!(
                    "for (int {k} = 0; {k} < p % 5; {k}++) {{\n{v} += out->planes[{k}][g];\n\
                     for (int j = 0; j < p % 7; j++) {{\n{work}}}\nout->planes[{k}][g] = {v};\n{body}}}\n"
                )
            }
            _ => format!(
                "{} {} {};\n",
                self.variable(),
                self.pick(&["=", "+=", "^="]),
                self.value(0)
            ),
        }
    }

    fn rarity(&mut self) -> String {
        let (v, value) = (self.variable(), self.value(1));
        match self.below(7) {
            0 => format!("out->triples[g] = Triple{{{v}, {value}, v0}};\n"),
            1 => format!(
                "{{\nQuad q = out->quads[g];\n{v} += q.x + q.w;\nq.y += 1;\nq.z = {value};\nout->quads[g] = q;\n}}\n"
            ),
            2 => format!(
                "{{\nunsigned first = {value};\nout->pairs[2 * g + 1] = first;\nout->pairs[2 * g] = {v};\n}}\n"
            ),
            3 if !self.portable => format!("{v} = recurse({value}, v1 % 3);\n"),
            4 => format!("if (t == 0) out->perBlock[b] += {value};\n"),
            _ => {
                self.locals.insert(Local::Wide);
                format!("w = w * {value} + (u64){};\n", self.regular())
            }
        }
    }

    fn atomic(&mut self) -> String {
        if self.chance(40) {
            return self.update_of_own_element();
        }
        let kind = self.below(if self.signals { 7 } else { 4 }) as usize;
        let slot = if self.chance(50) {
            format!("{} % 8", self.value(1))
        } else {
            self.below(8).to_string()
        };
        let (place, value) = (format!("&out->counters[{kind}][{slot}]"), self.value(1));
        match kind {
            4 => format!(
                "{{\nunsigned *at = {place}, more = {value}, old = 0, seen;\nwhile ((seen = atomicCAS(at, old, old + more)) != old) old = seen;\n}}\n"
            ),
            6 => self.retried_maximum(&place, &value),
            // Tickets go to threads in any order, but each goes to one.
            5 => format!("atomicXor(&out->counters[1][0], 77 * atomicAdd({place}, 1u));\n"),
            _ => format!(
                "{}({place}, {value});\n",
                ["atomicAdd", "atomicXor", "atomicMax", "atomicOr"][kind]
            ),
        }
    }

    /// The thread may read the element again, and a sum of floats has just one order.
    fn update_of_own_element(&mut self) -> String {
        let (value, operation) = (self.value(1), self.pick(&["Add", "Max", "Xor"]));
        match self.below(4) {
            0 => format!("atomic{operation}(&out->mixed[g * 37 % MostThreads], {value});\n"),
            1 => format!("atomic{operation}(&out->triples[g].x, {value});\n"),
            2 => format!("if (t == 0) atomic{operation}(&out->perBlock[b], {value});\n"),
            _ => format!(
                "atomicAdd(&out->reals[g * 37 % MostThreads], 1.0f / ({value} % 99 + 1));\n"
            ),
        }
    }

    fn block_operation(&mut self, scope: Scope) -> String {
        let (v, value, choice) = (self.variable(), self.value(1), self.below(9));
        self.locals.extend(match choice {
            ..3 => None,
            3 => Some(Local::Bins),
            _ => Some(Local::Shared),
        });
        match choice {
            0 => "__syncthreads();\n".into(),
            1 => format!("{v} += __syncthreads_count({});\n", self.condition(1)),
            2 => format!(
                "{v} += !!__syncthreads_{}({});\n",
                self.pick(&["and", "or"]),
                self.condition(1)
            ),
            3 => format!(
                "atomicAdd(&bins[{} % 4], {value});\n__syncthreads();\n{v} ^= bins[p % 4];\n__syncthreads();\n",
                self.value(2)
            ),
            4 | 5 => {
                let guard = format!(
                    "{}x {} {}",
                    self.pick(&["", "(int)"]),
                    self.comparison(),
                    self.uniform()
                );
                let more = if self.chance(30) {
                    self.block(Scope { divergent: true, may_break: false, ..scope })
                } else {
                    String::new()
                };
                format!(
                    "__syncthreads();\nif ({guard}) {{\ns[t] += {value};\n{more}}}\n__syncthreads();\n{v} += s[t];\n"
                )
            }
            6 | 7 => {
                let distance = self.pick(&[0, 1, 2, 5, 8, 32, 33, 64]);
                let (guard, from) = if self.chance(60) {
                    (format!("t >= {distance}"), format!("t - {distance}"))
                } else {
                    (format!("t + {distance} < threads"), format!("t + {distance}"))
                };
                format!(
                    "{{\nunsigned other = {guard} ? s[{from}] : {v};\n__syncthreads();\ns[t] += other;\n{v} ^= s[t];\n__syncthreads();\n}}\n"
                )
            }
            _ => format!(
                "s[t] = {value};\n__syncthreads();\n{v} += s[{} % threads];\n__syncthreads();\n",
                self.value(2)
            ),
        }
    }

    fn warp_operation(&mut self) -> String {
        self.locals.insert(Local::Lanes);
        let (v, value, condition) = (self.variable(), self.value(1), self.condition(1));
        let (distance, width) = (1 + self.below(17), self.pick(&[32, 32, 16, 8]));
        match self.below(if self.barriers { 8 } else { 7 }) {
            7 => {
                self.locals.insert(Local::Totals);
                format!(
                    "if (lane == 0) totals[t / 32] = {value};\n__syncthreads();\n\
                     if (t < {} && 32 * t < threads) {v} += totals[t];\n__syncthreads();\n",
                    self.pick(&[2, 4, 8])
                )
            }
            0 => format!("{v} += __ballot_sync(live, {condition});\n"),
            1 => format!(
                "{{\nbool stop = {condition} && v2 % 4 == 0;\nlive = __ballot_sync(live, !stop);\nif (stop) return;\n}}\n"
            ),
            2 => format!(
                "{{\nunsigned some = __ballot_sync(live, {condition});\nif (some >> lane & 1) {{\n\
                 {v} += __shfl_sync(some, {value}, __ffs(some) - 1);\n{v} ^= __match_any_sync(some, v1 % 3);\n}}\n}}\n"
            ),
            3 => format!(
                "{{\nunsigned from = {} % 32, got = __shfl_sync(live, {value}, from);\nif (live >> from & 1) {v} += got;\n}}\n",
                self.value(2)
            ),
            _ => {
                let (kind, ty) =
                    (self.pick(&["up", "down", "xor"]), self.pick(&["unsigned", "u64"]));
                format!(
                    "{{\nunsigned got = __shfl_{kind}_sync(live, ({ty}){value}, {distance}, {width});\nif (live == ~0u) {v} += got;\n}}\n"
                )
            }
        }
    }
}
