//! Runs the C and C++ tests on the kept model of each method.

use std::path::PathBuf;
use std::process::Command;
use std::sync::Arc;

use roirisk::cohort::Patient;
use roirisk::score::{Detail, Scorer};

use crate::compile::{compile, compile_and_link, files_in, output_of, promises};
use crate::in_project;

fn kept_models() -> Vec<PathBuf> {
    // Damaging every bit of a file costs the square of its size, so format 2 gives only two, which have its new parts.
    let names = ["format1-", "format2-exponential.", "format2-field."];
    let mut models = files_in("tests/kept", "model");
    models.retain(|path| names.iter().any(|name| path.file_name().unwrap().to_str().unwrap().starts_with(name)));
    models
}

/// The library never prints, and nor do the tests unless they fail.
fn passes(command: &mut Command) {
    assert_eq!(output_of(command), "");
}

#[test]
fn bad_arguments_are_refused() {
    passes(promises("arguments").args(kept_models()));
}

#[test]
fn damaged_model_files_are_refused() {
    passes(promises("model-file").args(kept_models()));
}

#[test]
fn results_hold_together() {
    passes(promises("results").args(kept_models()));
}

#[test]
fn the_library_is_a_good_guest() {
    passes(promises(if cfg!(feature = "test-panic") { "guest,panic" } else { "guest" }).args(kept_models()));
}

#[test]
fn measuring_connectivity_and_planning_work() {
    passes(promises("imaging,study").args(kept_models()));
}

#[test]
fn the_cpp_wrapper_works() {
    let model = kept_models().into_iter().find(|path| !roirisk::file::read(path).unwrap().needs_coordinates()).unwrap();
    passes(Command::new(compile_and_link("wrapper", &[in_project("tests/c/wrapper.cpp")])).arg(model));
}

#[test]
#[cfg(feature = "images")]
fn dicom_becomes_a_report_on_a_small_stack() {
    let program = compile_and_link("dicom", &[in_project("tests/c/dicom.cpp")]);
    passes(Command::new(program).arg(in_project("tests/measure/samples")).arg(&kept_models()[0]));
}

#[test]
#[cfg(all(target_os = "linux", target_env = "gnu"))]
fn the_library_allocates_sparingly_and_leaves_nothing() {
    let sources = ["probes/footprint.c", "probes/heap.c", "support/support.c"];
    let program = compile_and_link("footprint", &sources.map(|source| in_project("tests/c").join(source)));
    passes(Command::new(program).arg("1000").args(kept_models()));
}

#[test]
#[cfg(all(target_os = "linux", target_env = "gnu"))]
fn the_library_unloads() {
    let sources = ["tests/c/probes/unload.c", "tests/c/probes/heap.c"].map(in_project);
    let program = compile("unload", &sources, &["-ldl".as_ref()]);
    passes(Command::new(program).arg("20").arg(crate::compile::library()).arg(&kept_models()[0]));
}

#[test]
fn a_host_built_on_the_first_header_gets_the_same_risks() {
    let expected = kept_models().into_iter().map(|path| {
        let model = Arc::new(roirisk::file::read(&path).unwrap());
        let (names, medians): (Vec<_>, Vec<_>) = model.card().features.iter().map(|f| (&f.name, f.median)).unzip();
        let patient = Patient { features: &medians, xyz_mm: Some(&[0.0; 3]), known: &[] };
        let risk = Scorer::new(model.clone(), &names).unwrap().score(patient, Detail::Risks).unwrap().risks()[0];
        format!("{risk:.9} {risk:.9}\n")
    });
    let host = compile_and_link("first_host", &[in_project("tests/c/baseline/first_host.c")]);
    assert_eq!(output_of(Command::new(host).args(kept_models())), expected.collect::<String>());
}

#[test]
fn the_header_keeps_every_first_declaration() {
    compile("both_headers", &[in_project("tests/c/baseline/both_headers.c")], &[]);
    let names = |header: &str| -> Vec<String> {
        let text = std::fs::read_to_string(in_project(header)).unwrap();
        let code = text.lines().filter(|line| !line.starts_with("//"));
        let words = code.flat_map(|line| line.split(|c: char| !c.is_ascii_alphanumeric() && c != '_'));
        words.filter(|word| word.to_lowercase().starts_with("roirisk_")).map(String::from).collect()
    };
    let (mut lost, kept) = (names("tests/c/baseline/roirisk.h"), names("include/roirisk.h"));
    lost.retain(|name| !kept.contains(name));
    assert_eq!(lost, [""; 0]);
}
