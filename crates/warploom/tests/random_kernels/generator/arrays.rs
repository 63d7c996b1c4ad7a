//! Local arrays that are too long for registers: filled, copied, and reached through pointers that change.

use super::Writer;

impl Writer {
    pub(super) fn long_arrays(&mut self) -> String {
        let (ty, length) =
            self.pick(&[("unsigned", 70), ("unsigned", 70), ("u64", 40), ("unsigned short", 140)]);
        let mut body = format!(
            "{ty} first[{length}] = {{}}, second[{length}] = {{1, 2}}, *one = first, *other = second;\n"
        );
        for _ in 0..2 + self.below(3) {
            body += &self.array_step(ty, length);
        }

        let (v, place) = (self.variable(), self.index(length));
        format!("{{\n{body}{v} += one[{place}] + 3 * other[p % 4] + 5 * first[1];\n}}\n")
    }

    /// A number below `bound`, which may or may not be the same for all threads.
    fn index(&mut self, bound: u32) -> String {
        let value = if self.chance(50) { self.uniform() } else { self.value(1) };
        format!("(unsigned)({value}) % {bound}")
    }

    fn array_step(&mut self, ty: &str, length: u32) -> String {
        let (v, count, few) = (self.variable(), self.index(length), self.index(4));
        let swap = format!("{ty} *kept = one;\none = other;\nother = kept;\n");
        match self.below(9) {
            0 => format!("memset(first, {v}, {count} * sizeof({ty}));\n"),
            1 => format!("memset((char *)second + {}, 7, {count});\n", self.below(2)),
            2 => "memcpy(second, first, sizeof first);\n".to_owned(),
            3 => format!("memcpy(first + 1, in + t, {count} * sizeof({ty}));\n"),
            4 => format!("one[{count}] += {v};\n"),
            5 => format!("if {} {{\n{swap}}}\n", self.condition(1)),
            6 => format!(
                "for (int r = {few}; r > 0; r--) {{\n\
                 for (int j = 1; j < 2 + p % 9; j++) other[j] = one[j - 1] * 3 + one[j] + {v};\n{swap}}}\n"
            ),
            7 => {
                format!("for ({ty} *at = one + {few}; at < one + {count}; at++) {v} += *at += 5;\n")
            }
            _ => format!(
                "{{\nfloat sum = 0;\n\
                 for (int j = 0; j < {count}; j++) sum += expf(real(one[j] + in[j] * 77777)) / 3;\n\
                 {v} += __float_as_uint(sum);\n}}\n"
            ),
        }
    }
}
