//! Random kernels give the same results on the SIMD path as on the scalar executor.
//!
//! `RANDOM_KERNELS=FIRST..END` chooses the seeds, and `RANDOM_KERNEL_FLAGS` adds flags to the build.
//! A seed always gives the same kernel, so a range of one reproduces a failure.

mod generator;

use std::ops::Range;
use std::path::Path;
use std::process::Command;

use generator::LONG_KERNELS;

const SEEDS_BY_DEFAULT: Range<u64> = LONG_KERNELS - 50..LONG_KERNELS + 400;

#[test]
fn simd_agrees_with_scalar() {
    let seeds = std::env::var("RANDOM_KERNELS").map_or(SEEDS_BY_DEFAULT, |range| {
        let (first, end) = range.split_once("..").expect("a range is FIRST..END");
        first.parse().unwrap()..end.parse().unwrap()
    });
    let (mut compared, mut vectorized, mut failures) = (0, 0, Vec::new());
    let seeds: Vec<_> = seeds.collect();
    for batch in seeds.chunk_by(|&one, &next| program_of(one) == program_of(next)) {
        let folder = tempfile::tempdir().unwrap();
        match check(batch, folder.path()) {
            Ok(count) => (compared, vectorized) = (compared + batch.len(), vectorized + count),
            Err(failure) => {
                println!("{failure}\nthe program is in {}", folder.keep().display());
                failures.push(batch[0]);
            }
        }
        println!("{compared} kernels agree, of which {vectorized} are vectorised");
    }
    assert!(failures.is_empty(), "the programs that start at these seeds failed: {failures:?}");
    assert!(10 * vectorized >= 9 * compared, "too few kernels take the SIMD path");
}

/// The number of the program that a kernel goes in.
fn program_of(seed: u64) -> u64 {
    seed / if seed < LONG_KERNELS { 25 } else { 100 }
}

/// Builds one program and runs it both ways. Gives the number of its kernels that were vectorised.
fn check(seeds: &[u64], folder: &Path) -> Result<usize, String> {
    let (definitions, launches): (String, String) = seeds
        .iter()
        .map(|&seed| generator::kernel(seed))
        .map(|kernel| (kernel.definition, kernel.launches))
        .unzip();
    let source =
        format!("{}\n{definitions}\nint main() {{\n{launches}}}\n", include_str!("harness.cuh"));
    std::fs::write(folder.join("kernels.cu"), source).unwrap();

    let flags = std::env::var("RANDOM_KERNEL_FLAGS").unwrap_or_default();
    let mut build = Command::new(env!("CARGO_BIN_EXE_warploom"));
    build
        .args(["build", "kernels.cu", "-o", "kernels", "-O0", "-w", "-Minfo", "--devices", "cpu"])
        .args(flags.split_whitespace());
    // Every other program takes the vectoriser's paths for AVX-512, on whatever processor this is.
    if program_of(seeds[0]) % 2 == 1 {
        build.env("WARPLOOM_TEST_AS_IF_AVX512", "1");
    }
    // Nine tenths of the time go on LLVM's optimisation, which also hides some faults of masked-off lanes.
    if seeds[0] >= LONG_KERNELS && program_of(seeds[0]) % 20 > 1 {
        build.env("WARPLOOM_TEST_HASTY", "1");
    }
    let built = build.current_dir(folder).output().unwrap();
    let remarks = String::from_utf8_lossy(&built.stderr);
    if !built.status.success() {
        return Err(format!("the build failed:\n{remarks}"));
    }
    let run = |executor: Option<&str>| {
        let mut program = Command::new(folder.join("kernels"));
        program.env("WARPLOOM_DEVICE", "cpu").env_remove("WARPLOOM_CPU_EXECUTOR");
        let ran =
            program.envs(executor.map(|name| ("WARPLOOM_CPU_EXECUTOR", name))).output().unwrap();
        let lines = String::from_utf8_lossy(&ran.stdout).into_owned();
        match ran.status.success() {
            true => Ok(lines),
            false => Err(format!(
                "{executor:?} failed at {:?}: {}",
                lines.lines().last(),
                String::from_utf8_lossy(&ran.stderr)
            )),
        }
    };
    let (expected, found) = (run(Some("scalar"))?, run(None)?);
    let different: Vec<_> =
        expected.lines().zip(found.lines()).filter(|(one, other)| one != other).collect();
    if !different.is_empty() {
        return Err(format!(
            "these launches differ: {:?}",
            different.iter().map(|pair| pair.0).collect::<Vec<_>>()
        ));
    }
    Ok(remarks.lines().filter(|line| line.contains("threads at a time")).count())
}
