//! Limits on registers that suit a card better than those that `ptxas` chooses.
//!
//! It often ends just above the number with which all of a multiprocessor's threads can run. And in a kernel with very many
//! loads it saves registers by starting few at a time, unless it is told how many it may take. Only it can tell whether a
//! kernel fits a limit without spilling, so it is asked again with the limit written in.
//!
//! ```text
//! .entry scan(...) {       =>    .entry scan(...) .maxnreg 32 {
//! .entry stencil(...) {    =>    .entry stencil(...) .maxnreg 64 {
//! ```

use std::ops::Range;

use warploom_abi::architecture::Architecture;
use warploom_abi::nvidia::CRAMPED_SUFFIX;

use super::{roomy, widen};

/// The registers of a multiprocessor.
const REGISTER_FILE: u32 = 65536;

/// With so many registers, all 2,048 threads of a large card's multiprocessor can run.
const LEAN: u32 = 32;

/// A kernel that takes more would spill, or lose too much of its order.
const NEARLY_LEAN: u32 = 48;

/// With so many, a block of any size can still start.
const AMPLE: u32 = 64;

/// How many loads must follow each other, with no branch between, to be worth those.
const MANY_LOADS: usize = 32;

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

/// A limit to try for a kernel.
#[derive(Debug)]
pub struct Limit {
    kernel: String,
    registers: u32,
    /// Where it belongs in the PTX, and how it is written.
    place: usize,
    directive: String,
}

impl Limit {
    /// Whether the kernel met it without spilling, by the messages of `ptxas -v`.
    pub fn is_met(&self, messages: &str) -> bool {
        usages(messages).any(|it| {
            it.kernel == self.kernel && it.registers <= self.registers && it.spilled_bytes == 0
        })
    }
}

/// The limits to try, in the order of their places, given the messages of `ptxas -v`.
pub fn candidates(ptx: &str, messages: &str, architecture: Architecture) -> Vec<Limit> {
    if ![80, 90, 100, 103].contains(&architecture.number) {
        return Vec::new();
    }
    let mut limits: Vec<_> = usages(messages).filter_map(|usage| choose(ptx, &usage)).collect();
    limits.sort_by_key(|limit| limit.place);
    limits
}

/// The same PTX, with some of its [`candidates`].
pub fn limited(ptx: &str, limits: &[Limit]) -> String {
    let mut text = ptx.to_owned();
    for limit in limits.iter().rev() {
        text.insert_str(limit.place, &limit.directive);
    }
    text
}

/// Forms with fewer registers, to append to the PTX, for kernels that take a few too many for blocks of 1,024 or 512 threads.
/// Under nvcc such a kernel may just fit, and its program may rely on that. They spill if they must.
pub fn cramped_forms(ptx: &str, messages: &str) -> String {
    let form = |usage: Usage<'_>| {
        let is_near = |limit: &u32| (limit + 1..=limit * 3 / 2).contains(&usage.registers);
        let limit = [AMPLE, 2 * AMPLE].into_iter().find(is_near)?;
        let name = format!("{}{CRAMPED_SUFFIX}", usage.kernel);
        if is_other_form(usage.kernel) || directives(ptx, &name).is_some() {
            return None;
        }

        // A kernel with bounds of its own fits them already.
        let own = directives(ptx, usage.kernel).filter(|own| !ptx[own.clone()].contains(".max"))?;
        let parameters = &ptx[ptx[..own.start].rfind('(')?..own.end];
        let (body, directive) = (body(&ptx[own.end..])?, directive(&ptx[own], limit)?);
        Some(format!(".visible .entry {name}{parameters}{directive}{body}\n"))
    };
    usages(messages).filter_map(form).collect()
}

/// The text up to the brace that closes its first one. Inline PTX has braces of its own.
fn body(text: &str) -> Option<&str> {
    let mut depth = 0;
    let (end, _) = text.match_indices(['{', '}']).find(|&(_, brace)| {
        depth += if brace == "{" { 1 } else { -1 };
        depth == 0
    })?;
    Some(&text[..=end])
}

fn is_other_form(kernel: &str) -> bool {
    [roomy::SUFFIX, widen::SUFFIX, CRAMPED_SUFFIX].iter().any(|it| kernel.ends_with(it))
}

fn choose(ptx: &str, usage: &Usage<'_>) -> Option<Limit> {
    if is_other_form(usage.kernel) || !(LEAN + 1..=AMPLE).contains(&usage.registers) {
        return None;
    }

    let own = directives(ptx, usage.kernel)?;
    let body = ptx[own.end..].split("\n}").next()?;
    let has_many_loads =
        body.split("bra").any(|run| run.matches("ld.global").count() >= MANY_LOADS);
    let registers = if has_many_loads {
        AMPLE
    } else if usage.registers <= NEARLY_LEAN && usage.shared_bytes <= MOST_SHARED_BYTES {
        LEAN
    } else {
        return None;
    };

    let directive = directive(&ptx[own.clone()], registers)?;
    Some(Limit { kernel: usage.kernel.to_owned(), registers, place: own.end, directive })
}

/// How a limit is written beside a kernel's `own` directives, unless those set one.
fn directive(own: &str, registers: u32) -> Option<String> {
    if [".maxnreg", ".minnctapersm", ".reqntid"].iter().any(|it| own.contains(it)) {
        return None;
    }
    let Some((_, sizes)) = own.split_once(".maxntid ") else {
        return Some(format!(".maxnreg {registers}\n"));
    };

    // Beside a bound on a block's threads, the limit must be given as a number of blocks.
    let sizes = sizes.lines().next()?.split(',').map(|size| size.trim().parse::<u32>().ok());
    let (threads, resident) = (sizes.product::<Option<u32>>()?, REGISTER_FILE / registers);
    let fills = threads >= 64 && resident.is_multiple_of(threads);
    fills.then(|| format!(".minnctapersm {}\n", resident / threads))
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
        let limits = candidates(PTX, &messages, Architecture::parse("90").unwrap());
        assert!(candidates(PTX, &messages, Architecture::parse("86").unwrap()).is_empty());

        let expected = PTX
            .replace("free()\n", "free()\n.maxnreg 32\n")
            .replace("16, 16\n", "16, 16\n.minnctapersm 8\n");
        assert_eq!(limited(PTX, &limits), expected);
    }

    #[test]
    fn a_long_run_of_loads_gets_more_registers() {
        let half = "ld.global.b32 %r1, [%rd1];\n".repeat(MANY_LOADS / 2);
        let ptx =
            format!(".entry a()\n{{\n{half}bra L;\n{half}}}\n.entry b()\n{{\n{half}{half}}}\n");
        let messages = said("a", 56, 0) + &said("b", 56, 0);
        let limits = candidates(&ptx, &messages, Architecture::parse("90").unwrap());
        assert_eq!(limited(&ptx, &limits), ptx.replace("b()\n", "b()\n.maxnreg 64\n"));
    }

    #[test]
    fn a_kernel_just_too_large_for_a_full_block_gets_a_form_that_fits() {
        let used = [("bounded", 80), ("free", 96), ("own", 80), ("large", 97), ("free__roomy", 80)];
        let messages = used.map(|(kernel, registers)| said(kernel, registers, 0)).concat();
        let forms = cramped_forms(PTX, &messages);
        assert_eq!(forms, ".visible .entry free__cramped()\n.maxnreg 64\n{\n}\n");
        assert_eq!(cramped_forms(&format!("{PTX}{forms}"), &messages), "");

        let forms =
            cramped_forms(".entry k(\n.param .u32 n\n)\n{\n{\n}\nret;\n}\n", &said("k", 129, 0));
        assert_eq!(
            forms,
            ".visible .entry k__cramped(\n.param .u32 n\n)\n.maxnreg 128\n{\n{\n}\nret;\n}\n"
        );
    }

    #[test]
    fn a_kernel_that_spills_misses_its_limit() {
        let limits = candidates(PTX, &said("free", 40, 0), Architecture::parse("90").unwrap());
        assert!(limits[0].is_met(&said("free", 32, 0)));
        assert!(!limits[0].is_met(&(said("free", 32, 16) + &said("bounded", 32, 0))));
        assert!(!limits[0].is_met("ptxas error   : Entry function 'free' with max regcount of 32"));
    }
}
