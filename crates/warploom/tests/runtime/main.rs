//! What built programs do with their environment, with modules in files, and over a long run.

use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

fn build(folder: &TempDir, source: &str, flags: &[&str]) -> PathBuf {
    let output = folder.path().join(source).with_extension("out");
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/runtime").join(source);
    let mut command = Command::new(env!("CARGO_BIN_EXE_warploom"));
    command.args(["build", "--devices", "cpu"]).args(flags).arg(source).arg("-o").arg(&output);
    assert!(command.status().unwrap().success());
    output
}

/// The exit status, standard output and standard error.
fn run(
    program: &Path,
    argument: &str,
    variables: &[(&str, &str)],
) -> (Option<i32>, String, String) {
    let mut command = Command::new("timeout");
    command.arg("120").arg(program).arg(argument).current_dir(program.parent().unwrap());
    let output =
        command.env("WARPLOOM_DEVICE", "cpu").envs(variables.iter().copied()).output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    (output.status.code(), text(output.stdout), text(output.stderr))
}

#[test]
fn the_driver_api_loads_modules() {
    let folder = TempDir::new().unwrap();
    build(&folder, "module.cu", &["-fatbin"]);
    let loader = build(&folder, "loader.c", &["-lcuda"]);
    assert_eq!(run(&loader, "module.out", &[]), (Some(0), "137 13\n71 7\n".into(), String::new()));
}

#[test]
fn a_million_launches_leave_memory_flat() {
    let folder = TempDir::new().unwrap();
    let program = build(&folder, "launches.cu", &[]);
    assert_eq!(
        run(&program, "1000000", &[]),
        (Some(0), "1000000 launches, flat\n".into(), String::new())
    );
}

#[test]
fn a_bad_choice_of_device_ends_the_program() {
    let folder = TempDir::new().unwrap();
    let program = build(&folder, "launches.cu", &[]);
    for variable in
        [("WARPLOOM_DEVICE", "cuda"), ("WARPLOOM_DEVICE", "abacus"), ("WARPLOOM_CPU_DEVICES", "0")]
    {
        let (status, printed, said) = run(&program, "1", &[variable]);
        assert_eq!((status, &*printed), (Some(1), ""));
        assert!(said.contains(variable.0) && said.contains(&format!("`{}`", variable.1)), "{said}");
    }
}

#[test]
fn a_profile_counts_kernels_copies_and_ranges() {
    let folder = TempDir::new().unwrap();
    let program = build(&folder, "launches.cu", &[]);
    let variables = [("WARPLOOM_PROFILE", "trace.json"), ("OMPI_COMM_WORLD_RANK", "3")];
    let (status, _, table) = run(&program, "25", &variables);
    assert_eq!(status, Some(0));
    let calls = |name| table.lines().find(|row| row.ends_with(name))?.split_whitespace().nth(2);
    assert_eq!(
        ["count", "copy device to host", "all \"launches\""].map(calls),
        ["25", "1", "1"].map(Some),
        "{table}"
    );

    let trace = std::fs::read_to_string(folder.path().join("trace.3.json")).unwrap();
    assert_eq!(trace.matches(r#""name":"count","cat":"kernel""#).count(), 25);
    assert!(
        trace.contains(r#""name":"all \"launches\"","cat":"range""#) && trace.ends_with("]}\n")
    );
}

#[test]
fn a_program_may_run_out_of_memory_or_end_with_work_in_hand() {
    let folder = TempDir::new().unwrap();
    let program = build(&folder, "hardship.cu", &[]);
    let recovered = "cudaErrorMemoryAllocation 1 1 128\n".repeat(4) + "leaving\n";
    assert_eq!(run(&program, "exhausted", &[]), (Some(7), recovered, String::new()));
    for hardship in ["queued", "endless", "threads"].repeat(3) {
        let outcome = run(&program, hardship, &[]);
        assert_eq!(outcome, (Some(7), "leaving\n".into(), String::new()), "{hardship}");
    }
}
