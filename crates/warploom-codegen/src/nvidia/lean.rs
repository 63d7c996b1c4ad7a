//! Kernels that need only a few registers too many for all of a multiprocessor's threads to run.
//!
//! `ptxas` weighs registers against a good order of instructions, and often ends just above the limit. Only it can
//! tell whether such a kernel fits without spilling, so it is asked again with the limit written in.
//!
//! ```text
//! .entry scan(...) {    =>    .entry scan(...) .maxnreg 32 {
//! ```

use std::ops::Range;

use warploom_abi::architecture::Architecture;

use super::{roomy, widen};

/// A multiprocessor of the large cards has 65,536 registers for this many threads.
const THREADS: u32 = 2048;
const REGISTERS: u32 = 32;

/// A kernel that takes more would spill, or lose too much of its order.
const MOST_REGISTERS: u32 = 48;

/// With more shared memory, fewer registers would not let more blocks of a usual size run.
const MOST_SHARED_BYTES: u32 = 28 << 10;

/// What `ptxas -v` says of a kernel.
#[derive(Debug, PartialEq, Eq)]
struct Usage<'a> {
    kernel: &'a str,
    registers: u32,
    shared_bytes: u32,
    spilled_bytes: u32,
}

/// The kernels to try again, given the messages of `ptxas -v`.
pub fn candidates(ptx: &str, messages: &str, architecture: Architecture) -> Vec<String> {
    if ![80, 90, 100, 103].contains(&architecture.number) {
        return Vec::new();
    }
    let is_near = |usage: &Usage<'_>| {
        (REGISTERS + 1..=MOST_REGISTERS).contains(&usage.registers)
            && usage.shared_bytes <= MOST_SHARED_BYTES
            && ![roomy::SUFFIX, widen::SUFFIX].iter().any(|it| usage.kernel.ends_with(it))
            && limit(ptx, usage.kernel).is_some()
    };
    usages(messages).filter(is_near).map(|usage| usage.kernel.to_owned()).collect()
}

/// Whether a kernel met the limit without spilling.
pub fn fits(kernel: &str, messages: &str) -> bool {
    usages(messages)
        .any(|it| it.kernel == kernel && it.registers <= REGISTERS && it.spilled_bytes == 0)
}

/// The same PTX, with the limit on each of some [`candidates`].
pub fn limited(ptx: &str, kernels: &[String]) -> String {
    let mut limits: Vec<_> = kernels.iter().filter_map(|kernel| limit(ptx, kernel)).collect();
    limits.sort();

    let mut text = ptx.to_owned();
    for (place, directive) in limits.into_iter().rev() {
        text.insert_str(place, &directive);
    }
    text
}

/// Where a kernel's limit belongs and how it is written, unless the kernel has one of its own.
fn limit(ptx: &str, kernel: &str) -> Option<(usize, String)> {
    let place = directives(ptx, kernel)?;
    let own = &ptx[place.clone()];
    if [".maxnreg", ".minnctapersm", ".reqntid"].iter().any(|it| own.contains(it)) {
        return None;
    }
    let Some((_, sizes)) = own.split_once(".maxntid ") else {
        return Some((place.end, format!(".maxnreg {REGISTERS}\n")));
    };

    // Beside a bound on a block's threads, the limit must be given as a number of blocks.
    let sizes = sizes.lines().next()?.split(',').map(|size| size.trim().parse::<u32>().ok());
    let threads: u32 = sizes.product::<Option<_>>()?;
    let fills = threads >= 64 && THREADS.is_multiple_of(threads);
    fills.then(|| (place.end, format!(".minnctapersm {}\n", THREADS / threads)))
}

/// The text between a kernel's parameters and its body.
fn directives(ptx: &str, kernel: &str) -> Option<Range<usize>> {
    let entry = ptx.rfind(&format!(".entry {kernel}("))?;
    let start = entry + ptx[entry..].find(')')?;
    Some(start..start + ptx[start..].find('{')?)
}

/// Reads paragraphs of this form:
///
/// ```text
/// ptxas info    : Compiling entry function 'scan' for 'sm_90'
///     0 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads
/// ptxas info    : Used 34 registers, used 1 barriers, 1024 bytes smem
/// ```
fn usages(messages: &str) -> impl Iterator<Item = Usage<'_>> {
    messages.split("Compiling entry function '").skip(1).filter_map(|said| {
        let before = |unit| said.split_once(unit)?.0.rsplit(' ').next()?.parse().ok();
        Some(Usage {
            kernel: said.split_once('\'')?.0,
            registers: before(" registers")?,
            shared_bytes: before(" bytes smem").unwrap_or(0),
            spilled_bytes: before(" bytes spill stores")?,
        })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    const PTX: &str = ".entry free()\n{\n}\n.entry bounded(\n.param .u32 n\n)\n.maxntid 16, 16\n{\n}\n\
        .entry own()\n.maxnreg 40\n{\n}\n.entry large()\n{\n}\n.entry free__roomy()\n{\n}\n";

    fn said(kernel: &str, registers: u32, spilled: u32) -> String {
        format!(
            "ptxas info    : Compiling entry function '{kernel}' for 'sm_90'\n\
             ptxas info    : Function properties for {kernel}\n    \
             8 bytes stack frame, {spilled} bytes spill stores, 4 bytes spill loads\n\
             ptxas info    : Used {registers} registers, used 1 barriers, 1024 bytes smem\n"
        )
    }

    #[test]
    fn kernels_just_above_the_limit_are_given_it() {
        let used = [("bounded", 33), ("free", 48), ("own", 40), ("large", 49), ("free__roomy", 40)];
        let messages = used.map(|(kernel, registers)| said(kernel, registers, 0)).concat();
        let kernels = candidates(PTX, &messages, Architecture::parse("90").unwrap());
        assert_eq!(kernels, ["bounded", "free"]);
        assert!(candidates(PTX, &messages, Architecture::parse("86").unwrap()).is_empty());

        let expected = PTX
            .replace("free()\n", "free()\n.maxnreg 32\n")
            .replace("16, 16\n", "16, 16\n.minnctapersm 8\n");
        assert_eq!(limited(PTX, &kernels), expected);
    }

    #[test]
    fn a_kernel_that_spills_does_not_fit() {
        let messages = said("free", 32, 0) + &said("bounded", 32, 16);
        assert!(fits("free", &messages));
        assert!(!fits("bounded", &messages));
        assert!(!fits(
            "free",
            "ptxas error   : Entry function 'free' with max regcount of 32 calls"
        ));
    }
}
