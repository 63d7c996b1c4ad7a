//! What must hold for any input. A target panics where it does not.
//!
//! `scripts/fuzz` runs a target under libFuzzer, and the tests run each on a fixed series of inputs.

mod flags;
mod fortran;
mod modules;
mod objects;
mod random;
#[cfg(test)]
mod tests;
mod text;

use std::fs;
use std::path::{Path, PathBuf};

use warploom_diagnostics::{Category, Diagnostic, SourceMap, Style};

pub use random::Random;

pub struct Target {
    pub name: &'static str,
    /// The inputs to start from that a file gives, if it is of a kind that the target knows.
    pub seeds: fn(&Path) -> Vec<Vec<u8>>,
    /// Words that mean something in an input.
    pub dictionary: fn() -> Vec<String>,
    /// Changes an input, with the help of a mutator that knows only bytes.
    pub mutate: fn(&[u8], &mut Random, ByteMutator<'_>) -> Vec<u8>,
    /// Whether the input was accepted.
    pub run: fn(&[u8]) -> bool,
}

pub type ByteMutator<'a> = &'a dyn Fn(&[u8], &mut Random) -> Vec<u8>;

pub const TARGETS: [Target; 4] = [fortran::TARGET, flags::TARGET, modules::TARGET, objects::TARGET];

/// A path from the root of the repository.
pub fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

/// A file, or all the files under a folder, in a fixed order.
pub fn files_under(path: &Path) -> Vec<PathBuf> {
    let Ok(entries) = fs::read_dir(path) else { return vec![path.to_owned()] };
    let mut entries: Vec<_> = entries.flatten().map(|entry| entry.path()).collect();
    entries.sort();
    entries.iter().flat_map(|entry| files_under(entry)).collect()
}

/// Where this process keeps the files that a target needs. They are made anew for each process.
fn scratch(name: &str) -> PathBuf {
    let root = std::env::temp_dir().join(format!("warploom-fuzz-{}", std::process::id()));
    fs::create_dir_all(root.join(name)).unwrap();
    root.join(name)
}

/// Whether the command accepted something. A refusal must say why, and not blame warploom.
fn is_accepted<T>(outcome: Result<T, warploom::Failure>) -> bool {
    let Err(failure) = outcome else { return true };
    assert!(failure.diagnostics.iter().any(Diagnostic::is_error));
    for message in &failure.diagnostics {
        assert_ne!(message.category, Category::Internal, "{}", message.message);
        assert!(!message.render(&SourceMap::new(), Style::Plain).is_empty());
    }
    false
}

/// Changes one byte. In serialised data, most bytes are small numbers.
fn nudge(bytes: &mut [u8], random: &mut Random) {
    if !bytes.is_empty() {
        let at = random.below(bytes.len());
        bytes[at] = match random.below(5) {
            0 => bytes[at].wrapping_add(1),
            1 => bytes[at].wrapping_sub(1),
            2 => bytes[at] ^ 1 << random.below(8),
            3 => random.below(12) as u8,
            _ => *random.pick(bytes),
        };
    }
}
