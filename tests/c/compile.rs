//! Builds C and C++ programs against the shared library that Cargo has just made, and runs them.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::{env, fs};

use crate::in_project;

/// Where programs are built and run.
pub static WORK: LazyLock<PathBuf> = LazyLock::new(|| {
    // Test runners may start a process for each test, and each compiles for itself.
    let runner = env::var("NEXTEST_TEST_NAME").unwrap_or_default().replace("::", "-");
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("c{runner}"));
    fs::create_dir_all(&folder).unwrap();
    folder
});

/// The library lies beside the test's own program.
pub fn library() -> PathBuf {
    env::current_exe().unwrap().with_file_name(format!("libroirisk{}", env::consts::DLL_SUFFIX))
}

pub fn files_in(folder: &str, extension: &str) -> Vec<PathBuf> {
    let paths = fs::read_dir(in_project(folder)).unwrap().map(|entry| entry.unwrap().path());
    let mut paths: Vec<_> = paths.filter(|path| path.extension().is_some_and(|found| found == extension)).collect();
    assert!(!paths.is_empty(), "no .{extension} file in {folder}");
    paths.sort();
    paths
}

/// Compiles without the library, for a program that loads it itself.
pub fn compile(name: &str, sources: &[PathBuf], options: &[&OsStr]) -> PathBuf {
    let is_cpp = sources[0].extension().is_some_and(|extension| extension == "cpp");
    let (variable, usual, standard) = if is_cpp { ("CXX", "c++", "-std=c++17") } else { ("CC", "cc", "-std=c11") };
    let program = WORK.join(name);
    let mut command = Command::new(env::var_os(variable).unwrap_or(usual.into()));
    command.args([standard, "-Wall", "-Wextra", "-Werror", "-pthread", "-I"]).arg(in_project("include"));
    command.args(cfg!(feature = "test-panic").then_some("-DROIRISK_TEST_PANIC"));
    output_of(command.args(sources).arg("-o").arg(&program).args(options).arg("-lm"));
    program
}

pub fn compile_and_link(name: &str, sources: &[PathBuf]) -> PathBuf {
    // By its full path, so that no search can find an older one.
    compile(name, sources, &[library().as_os_str()])
}

/// The command must succeed, with nothing on standard error.
pub fn output_of(command: &mut Command) -> String {
    let output = command.current_dir(&*WORK).output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    let complaint = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success() && complaint.is_empty(), "{command:?}: {}\n{complaint}", output.status);
    String::from_utf8(output.stdout).unwrap()
}

/// The program of tests/c/promises, about to run the given groups of tests.
pub fn promises(groups: &str) -> Command {
    static PROGRAM: LazyLock<PathBuf> = LazyLock::new(|| {
        compile_and_link("promises", &[files_in("tests/c/promises", "c"), files_in("tests/c/support", "c")].concat())
    });
    let mut command = Command::new(&*PROGRAM);
    command.arg(groups);
    command
}
