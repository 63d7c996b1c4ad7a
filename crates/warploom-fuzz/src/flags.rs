//! The command line. An input is arguments, each ended by a NUL, and then the text of the response
//! file that `$` stands for.

use std::ffi::OsString;
use std::fs;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use crate::{ByteMutator, Random, Target, is_accepted, scratch};

pub const TARGET: Target = Target { name: "flags", seeds, dictionary, mutate, run };

const VALUES: &str = "@$ $ = , : \" ' \\ -Wl, -O -f -W a.cu b.cuf c.F90 d.o libe.a sm_90a compute_80 cc3x \
    arch=compute_80,code=[sm_80] all true 0 4294967296 none managed mem:separate maxregcount:64 cuda12.4 \
    c++17 cpu per-thread fp all-warnings é";

static WORDS: LazyLock<Vec<String>> = LazyLock::new(dictionary);
static RESPONSE_FILE: LazyLock<PathBuf> = LazyLock::new(|| scratch("flags").join("response"));

/// The flags of a test, and the lines of a makefile that set some.
fn seeds(path: &Path) -> Vec<Vec<u8>> {
    if !path.ends_with("flags") && !path.ends_with("Makefile") {
        return Vec::new();
    }
    let text = fs::read_to_string(path).unwrap_or_default();
    let lines = text.lines().filter_map(|line| Some(&line[line.find('-')?..]));
    let both_ways = |line: &str| [line.replace(' ', "\0") + "\0", format!("@$\0{line}")];
    lines.flat_map(both_ways).map(String::into_bytes).collect()
}

fn dictionary() -> Vec<String> {
    warploom::flag_names().chain(VALUES.split(' ')).map(str::to_owned).collect()
}

fn mutate(input: &[u8], random: &mut Random, bytes: ByteMutator<'_>) -> Vec<u8> {
    let values: Vec<_> = VALUES.split(' ').collect();
    let (word, value) = (random.pick(&WORDS), random.pick(&values));
    let joint = random.pick(&["", "=", "\0", ","]);
    match random.below(8) {
        0 => [format!("{word}{joint}{value}\0").as_bytes(), input].concat(),
        1 => [input, format!(" {word}{joint}{value}").as_bytes()].concat(),
        _ => bytes(input, random),
    }
}

fn run(input: &[u8]) -> bool {
    let expand = |byte: &'_ u8| match byte {
        b'$' => RESPONSE_FILE.as_os_str().as_bytes().to_vec(),
        // No other file is to be read.
        b'/' => Vec::new(),
        _ => vec![*byte],
    };
    let input: Vec<u8> = input.iter().flat_map(expand).collect();
    let mut arguments: Vec<_> =
        input.split(|&byte| byte == 0).map(|word| OsString::from_vec(word.to_vec())).collect();
    fs::write(&*RESPONSE_FILE, arguments.pop().unwrap_or_default().as_bytes()).unwrap();
    is_accepted(warploom::parse_flags(&arguments))
}
