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

/// Makes the vectoriser take its paths for AVX-512, on whatever processor this is.
const AS_IF_AVX512: &str = "WARPLOOM_TEST_AS_IF_AVX512";

/// Leaves the vectoriser's code nearly as it was written.
const HASTY: &str = "WARPLOOM_TEST_HASTY";

#[test]
fn simd_agrees_with_scalar() {
    let (mut compared, mut vectorized, mut failures) = (0, 0, Vec::new());
    for program in programs() {
        let folder = tempfile::tempdir().unwrap();
        match program.check(folder.path()) {
            Ok(count) => {
                (compared, vectorized) = (compared + program.seeds.len(), vectorized + count)
            }
            Err(failure) => {
                println!("{failure}\nthe program is in {}", folder.keep().display());
                failures.push(program.seeds[0]);
            }
        }
        println!("{compared} kernels agree, of which {vectorized} are vectorised");
    }
    assert!(failures.is_empty(), "the programs that start at these seeds failed: {failures:?}");
    assert!(10 * vectorized >= 9 * compared, "too few kernels take the SIMD path");
}

#[test]
#[ignore = "installs an emulator, and takes minutes"]
fn emulated_avx512_agrees_with_scalar() {
    let (native, emulated) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let mut expected = Vec::new();
    for program in programs() {
        let (name, twin) = (program.seeds[0].to_string(), native.path().join("kernels"));
        program.build(&twin, &["--no-simd"], &[HASTY]).unwrap();
        program.build(&emulated.path().join(&name), &["--cpu", "x86-64-v4"], &[]).unwrap();
        expected.push((name, run(&twin, None).unwrap()));
    }
    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../scripts/emulate-avx512");
    assert!(Command::new(script).arg(emulated.path()).status().unwrap().success());
    for (name, expected) in expected {
        let found =
            std::fs::read_to_string(emulated.path().join(name).with_extension("out")).unwrap();
        compare(&expected, &found).unwrap();
    }
}

struct Program {
    number: u64,
    seeds: Vec<u64>,
}

fn programs() -> Vec<Program> {
    let seeds = std::env::var("RANDOM_KERNELS").map_or(SEEDS_BY_DEFAULT, |range| {
        let (first, end) = range.split_once("..").expect("a range is FIRST..END");
        first.parse().unwrap()..end.parse().unwrap()
    });
    let number = |seed: u64| seed / if seed < LONG_KERNELS { 25 } else { 100 };
    let seeds: Vec<_> = seeds.collect();
    let batches = seeds.chunk_by(|&one, &next| number(one) == number(next));
    batches.map(|seeds| Program { number: number(seeds[0]), seeds: seeds.to_vec() }).collect()
}

impl Program {
    /// Builds it and runs it both ways. Gives the number of its kernels that were vectorised.
    fn check(&self, folder: &Path) -> Result<usize, String> {
        // Most of the time goes on LLVM's optimisation, which also hides some faults of masked-off lanes.
        let is_hasty = self.seeds[0] >= LONG_KERNELS;
        let switches = [(self.number % 2 == 1).then_some(AS_IF_AVX512), is_hasty.then_some(HASTY)];
        let executable = folder.join("kernels");
        let remarks =
            self.build(&executable, &[], &switches.into_iter().flatten().collect::<Vec<_>>())?;
        compare(&run(&executable, Some("scalar"))?, &run(&executable, None)?)?;
        Ok(remarks.lines().filter(|line| line.contains("threads at a time")).count())
    }

    /// Gives the compiler's remarks.
    fn build(
        &self,
        executable: &Path,
        flags: &[&str],
        switches: &[&str],
    ) -> Result<String, String> {
        let kernels = self.seeds.iter().map(|&seed| generator::kernel(seed));
        let (definitions, launches): (String, String) =
            kernels.map(|kernel| (kernel.definition, kernel.launches)).unzip();
        let (source, harness) = (executable.with_extension("cu"), include_str!("harness.cuh"));
        std::fs::write(&source, format!("{harness}\n{definitions}\nint main() {{\n{launches}}}\n"))
            .unwrap();

        let built = Command::new(env!("CARGO_BIN_EXE_warploom"))
            .args(["build", "-O0", "-w", "-Minfo", "--devices", "cpu", "-o"])
            .args([executable, &source])
            .args(flags)
            .args(std::env::var("RANDOM_KERNEL_FLAGS").unwrap_or_default().split_whitespace())
            .envs(switches.iter().map(|name| (name, "1")))
            .output()
            .unwrap();
        let remarks = String::from_utf8_lossy(&built.stderr).into_owned();
        if built.status.success() {
            Ok(remarks)
        } else {
            Err(format!("the build failed:\n{remarks}"))
        }
    }
}

/// Gives a line for each launch.
fn run(executable: &Path, executor: Option<&str>) -> Result<String, String> {
    let mut program = Command::new(executable);
    program.env("WARPLOOM_DEVICE", "cpu").env_remove("WARPLOOM_CPU_EXECUTOR");
    let ran = program.envs(executor.map(|name| ("WARPLOOM_CPU_EXECUTOR", name))).output().unwrap();
    let [lines, complaint] =
        [ran.stdout, ran.stderr].map(|text| String::from_utf8_lossy(&text).into_owned());
    match ran.status.success() {
        true => Ok(lines),
        false => Err(format!("{executor:?} failed at {:?}: {complaint}", lines.lines().last())),
    }
}

fn compare(expected: &str, found: &str) -> Result<(), String> {
    let pairs = expected.lines().zip(found.lines().chain(std::iter::repeat("")));
    let different: Vec<_> = pairs.filter(|(one, other)| one != other).map(|pair| pair.0).collect();
    if different.is_empty() { Ok(()) } else { Err(format!("these launches differ: {different:?}")) }
}
