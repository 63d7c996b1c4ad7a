//! Source files as people save them give the same program as clean ones.

use crate::Project;

const FILES: [(&str, &str); 5] = [
    ("main.cuf", include_str!("saved/main.cuf")),
    ("kernels.CUF", include_str!("saved/kernels.CUF")),
    ("legacy.f", include_str!("saved/legacy.f")),
    ("launch.cu", include_str!("saved/launch.cu")),
    ("sizes.inc", include_str!("saved/sizes.inc")),
];

/// Builds the program from a folder, with each file as `save` leaves it.
#[track_caller]
fn check(folder: &str, save: impl Fn(&str, &str) -> Vec<u8>) {
    let project = Project::with(&[]);
    let path = |name| format!("{folder}/{name}");
    FILES.iter().for_each(|(name, text)| project.write(&path(name), save(name, text)));
    let mut command = project.command("warploom run -cuda -g --devices cpu");
    let output = command.args(FILES[..4].iter().map(|(name, _)| path(name))).output().unwrap();
    let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
    assert_eq!((text(&output.stdout), text(&output.stderr)), ("-90\n".into(), String::new()));
}

#[test]
fn from_windows() {
    check("Mes \"codes\" (l'été)", |_, text| {
        let (comment, rest) = text.trim_end().split_once('\n').unwrap();
        let rest = rest.replace('\n', "\r\n");
        [b"\xEF\xBB\xBF", comment.as_bytes(), b" caf\xE9\r\n", rest.as_bytes()].concat()
    });
}

#[test]
fn with_tabs_capitals_and_loose_chevrons() {
    check("a\\b $c", |name, text| {
        let text = text.replace("<<<", " << < ").replace(">>>", " >> > ");
        let keeps_case = |line: &str| {
            name.ends_with(".cu") || line.starts_with('#') || line.contains(['\'', '\\'])
        };
        let line = |line: &str| match (name, keeps_case(line)) {
            ("legacy.f", _) => {
                line.replacen("      ", "\t", 1).replace("     &", "\t1").to_uppercase()
            }
            (_, true) => line.replace("  ", "\t"),
            (_, false) => line.replace(' ', "\t").to_uppercase().replace("(X)", "(x)"),
        };
        text.lines()
            .flat_map(|text| (line(text) + " \n").replace("\\ ", "\\").into_bytes())
            .collect()
    });
}

#[test]
fn an_empty_file_is_no_program() {
    let project = Project::with(&[("a.cuf", ""), ("b.cu", "")]);
    project.run("warploom build -c a.cuf b.cu");
    for file in ["a.cuf", "b.o"] {
        project
            .refuses(&format!("warploom build {file}"), &["none of the files has a main program"]);
    }
}
