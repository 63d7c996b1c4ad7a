//! The target that `FUZZ_TARGET` names, under libFuzzer. `scripts/fuzz` builds and starts this.
//!
//! A panic does not end the campaign: the shortest input for each site goes to `FUZZ_FOLDER/faults`.

#![cfg_attr(feature = "libfuzzer", no_main)]

use std::path::PathBuf;
use std::sync::{LazyLock, Mutex};
use std::{env, fs, panic};

use libfuzzer_sys::{Corpus, fuzz_mutator, fuzz_target, fuzzer_mutate};
use warploom_fuzz::{Random, TARGETS, Target, files_under};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

static TARGET: LazyLock<&Target> = LazyLock::new(|| {
    let name = env::var("FUZZ_TARGET").unwrap_or_default();
    let names = TARGETS.map(|target| target.name);
    let found = TARGETS.iter().find(|target| target.name == name);
    found.unwrap_or_else(|| panic!("FUZZ_TARGET must be one of {names:?}"))
});

/// The site and the message of the last panic.
static PANIC: Mutex<(String, String)> = Mutex::new((String::new(), String::new()));

fn folder(name: &str) -> PathBuf {
    let folder = PathBuf::from(env::var_os("FUZZ_FOLDER").unwrap_or_default()).join(name);
    fs::create_dir_all(&folder).unwrap();
    folder
}

fn start() {
    if let Some(sources) = env::var_os("FUZZ_SEEDS") {
        let (corpus, files) = (folder("corpus"), env::split_paths(&sources));
        for seed in files.flat_map(|it| files_under(&it)).flat_map(|it| (TARGET.seeds)(&it)) {
            let name = format!("{:016x}", xxhash_rust::xxh3::xxh3_64(&seed));
            fs::write(corpus.join(name), seed).unwrap();
        }
        let quote = |word: &String| {
            let bytes: String = word.bytes().map(|byte| format!("\\x{byte:02x}")).collect();
            format!("\"{bytes}\"\n")
        };
        let words: String = (TARGET.dictionary)().iter().map(quote).collect();
        fs::write(folder("").join("dictionary"), words).unwrap();
        std::process::exit(0);
    }
    panic::set_hook(Box::new(|panic| {
        let site = panic.location().map(ToString::to_string).unwrap_or_default();
        *PANIC.lock().unwrap() = (site.replace(['/', ':'], "-"), panic.to_string());
    }));
}

fn run(input: &[u8]) -> Corpus {
    if panic::catch_unwind(|| (TARGET.run)(input)).is_ok() {
        return Corpus::Keep;
    }
    let (site, message) = &*PANIC.lock().unwrap();
    let path = folder("faults").join(site);
    if fs::metadata(&path).map_or(true, |known| known.len() > input.len() as u64) {
        fs::write(path.with_added_extension("txt"), format!("{message}\n")).unwrap();
        fs::write(path, input).unwrap();
    }
    Corpus::Reject
}

fn mutate_bytes(input: &[u8], _: &mut Random) -> Vec<u8> {
    let mut bytes = [input, &[0; 64]].concat();
    let size = fuzzer_mutate(&mut bytes, input.len(), input.len() + 64);
    bytes.truncate(size);
    bytes
}

fuzz_target!(init: start(), |input: &[u8]| -> Corpus { run(input) });

fuzz_mutator!(|data: &mut [u8], size: usize, most: usize, seed: u32| {
    let changed = (TARGET.mutate)(&data[..size], &mut Random(seed.into()), &mutate_bytes);
    let size = changed.len().min(most);
    data[..size].copy_from_slice(&changed[..size]);
    size
});

/// Runs the target on each file named, and lets a panic show.
#[cfg(not(feature = "libfuzzer"))]
fn main() {
    for path in env::args_os().skip(1) {
        let accepted = (TARGET.run)(&fs::read(&path).unwrap());
        println!("{}: {}", path.display(), if accepted { "accepted" } else { "refused" });
    }
}
