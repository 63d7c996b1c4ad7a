//! Each target, on the same inputs every time.

use super::*;

fn mutate_bytes(input: &[u8], random: &mut Random) -> Vec<u8> {
    let mut bytes = input.to_vec();
    let at = random.below(bytes.len() + 1);
    match random.below(4) {
        0 => bytes.insert(at, random.below(256) as u8),
        1 => drop(bytes.drain(at..bytes.len().min(at + random.below(8)))),
        _ => nudge(&mut bytes, random),
    }
    bytes
}

fn check(target: &Target, rounds: u64) {
    let files = files_under(&in_repository("tests"));
    let seeds: Vec<_> = files.iter().flat_map(|path| (target.seeds)(path)).collect();
    let mut accepted = 0;
    for round in 0..rounds {
        let mut random = Random(round);
        let mut input = random.pick(&seeds).clone();
        for _ in 0..=random.below(2) {
            input = (target.mutate)(&input, &mut random, &mutate_bytes);
        }
        match std::panic::catch_unwind(|| (target.run)(&input)) {
            Ok(was_accepted) => accepted += u64::from(was_accepted),
            Err(_) => panic!("round {round} fails on:\n{}", String::from_utf8_lossy(&input)),
        }
    }
    assert!((rounds / 20..rounds).contains(&accepted), "{accepted} of {rounds} were accepted");
}

/// One test, since the targets share their scratch space.
#[test]
fn damaged_input_is_taken_or_refused() {
    std::thread::scope(|scope| {
        for (target, rounds) in TARGETS.iter().zip([1000, 5000, 1000, 5000]) {
            scope.spawn(move || check(target, rounds));
        }
    });
    fs::remove_dir_all(scratch("")).unwrap();
}
