//! Changes to Fortran text that mostly keep its syntax whole, and so reach the later phases.

use std::sync::LazyLock;

use crate::Random;

pub static WORDS: LazyLock<Vec<&str>> = LazyLock::new(|| {
    let lines = include_str!("fortran.words").lines();
    lines.flat_map(|line| line.split("  ")).filter(|word| !word.is_empty()).collect()
});

const OPERATORS: [&str; 12] = ["+", "-", "*", "/", "**", "//", "==", "<", ".and.", "%", ":", ", "];

pub fn mutate(text: &[u8], random: &mut Random) -> Vec<u8> {
    let text = String::from_utf8_lossy(text);
    let mut lines: Vec<_> = text.split('\n').map(str::to_owned).collect();
    let at = random.below(lines.len());
    let near = (at + random.below(16)).saturating_sub(10).min(lines.len() - 1);
    let any = random.below(lines.len());
    match random.below(16) {
        0 => drop(lines.remove(at)),
        1 => lines.insert(at, lines[near].clone()),
        2 => lines.insert(at, lines[any].clone()),
        3 => lines.swap(at, near),
        4 => lines[at] = change(&lines[at], &lines[any], random),
        _ => lines[at] = change(&lines[at], &lines[near], random),
    }
    lines.join("\n").into_bytes()
}

fn change(line: &str, donor: &str, random: &mut Random) -> String {
    let (own, others) = (operands(line), operands(donor));
    if own.is_empty() || others.is_empty() {
        return format!("{line} {}", random.pick(&WORDS));
    }
    let (place, word) = (random.pick(&own).clone(), *random.pick(&WORDS));
    let (old, other) = (&line[place.clone()], &donor[random.pick(&others).clone()]);
    let second = if random.below(2) == 0 { other } else { *random.pick(&WORDS) };
    let new = match random.below(13) {
        0 | 1 => word.to_owned(),
        2 | 3 => format!("{word}({old})"),
        4 => format!("{word}({old}, {second})"),
        5 => format!("{word}({second}, {old}, {other})"),
        6 => format!("{old}({second})"),
        7 => format!("{old}, {word}"),
        8 => format!("{old}{}{second}", random.pick(&OPERATORS)),
        9 => format!("[{old}, {second}]"),
        _ => other.to_owned(),
    };
    format!("{}{new}{}", &line[..place.start], &line[place.end..])
}

/// Where each word is, both alone and with the parentheses that follow it.
fn operands(line: &str) -> Vec<std::ops::Range<usize>> {
    let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
    let (mut found, mut open, mut end) = (Vec::<std::ops::Range<usize>>::new(), Vec::new(), 0);
    for run in line.as_bytes().chunk_by(|a, b| is_word(a) && is_word(b)) {
        let start = end;
        end += run.len();
        match run[0] {
            b'(' => {
                open.push(found.last().filter(|it| it.end == start).map_or(start, |it| it.start))
            }
            b')' => found.extend(open.pop().map(|start| start..end)),
            first if is_word(&first) => found.push(start..end),
            _ => {}
        }
    }
    found
}
