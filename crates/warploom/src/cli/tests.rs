use super::*;

fn parsed(line: &str) -> Result<Request> {
    parse(&shlex::split(line).unwrap().into_iter().map(OsString::from).collect::<Vec<_>>())
}

fn request(line: &str) -> Request {
    parsed(line).unwrap()
}

fn error(line: &str) -> String {
    parsed(line).unwrap_err().diagnostics.remove(0).message
}

#[test]
fn retired_architectures_mean_the_oldest() {
    for line in [
        "-Mcuda=cc3x",
        "-gencode arch=compute_20,code=sm_20",
        "-arch=sm_35",
        "-arch sm_60",
        "-Mcuda=kepler,cuda7.0",
    ] {
        assert_eq!(request(line).device.architectures, [75], "{line}");
    }
    let line = r#"--generate-code=arch=compute_90,code=[compute_90,sm_90a] -gpu=cc80,lineinfo -gencode 'arch=compute_86,code=\"sm_86\"'"#;
    assert_eq!(request(line).device.architectures, [80, 86, 90]);
}

#[test]
fn the_longest_flag_wins() {
    let request =
        request("-lineinfo -lib -lm -MD -Minfo=all -module m -mp -march=native -fast -fbacktrace");
    assert_eq!(request.inputs, [Input::Library("m".into())]);
    assert_eq!(request.goal, Goal::StaticLibrary);
    assert!(request.dependencies.wanted && request.remarks && request.openmp);
    assert_eq!(request.host_flags, ["-march=native"]);
    assert_eq!(request.fortran.flags, ["-fbacktrace"]);
}

#[test]
fn values_may_be_attached_or_apart() {
    let request = request("-Ia -I b --include-path=c -DX -D Y=a=b -oout");
    assert_eq!(request.preprocessor.include_dirs, ["a", "b", "c"].map(PathBuf::from));
    assert_eq!(
        request.preprocessor.macros,
        [("X".into(), Some("1".into())), ("Y".into(), Some("a=b".into()))]
    );
    assert_eq!(request.output, Some("out".into()));
}

#[test]
fn host_compiler_options_are_parsed_too() {
    let request = request("-Xcompiler -fopenmp,-fPIC -Xcompiler '-O1 -Wl,-z,now'");
    assert!(request.openmp);
    assert_eq!(
        (request.optimization_flag().as_str(), &request.host_flags[..]),
        ("-O1", &["-fPIC".into()][..])
    );
    assert_eq!(request.inputs, [Input::LinkerFlag("-Wl,-z,now".into())]);
}

#[test]
fn mistakes_are_named() {
    assert_eq!(error("--bogus"), "unknown flag `--bogus`");
    assert_eq!(error("a.cu -o"), "`-o` needs a value");
    assert_eq!(error("-arch=sm_99"), "`sm_99` is not a value of this flag");
    assert_eq!(error("-acc"), "warploom does not support OpenACC");
}

#[test]
fn a_response_file_that_names_itself_ends() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let line = format!("@{}", file.path().display());
    std::fs::write(file.path(), &line).unwrap();
    assert_eq!(error(&line), "more than 1000 response files");
}

#[test]
fn a_response_file_may_come_from_windows() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let line = format!("@{}", file.path().display());
    std::fs::write(file.path(), "\u{feff}-c\r\n-I \"a b\" \\\r\n-Ic\r\n").unwrap();
    assert_eq!(request(&line).goal, Goal::Objects);
    assert_eq!(request(&line).preprocessor.include_dirs, ["a b", "c"].map(PathBuf::from));
    std::fs::write(file.path(), b"\xff\xfe-\0c\0").unwrap();
    assert!(error(&line).ends_with("is not a text file"));
}
