//! A table file, through the decoder to a cohort and to patients for scoring.
#![no_main]

use roirisk_fuzz::threads;

use roirisk::formats::spreadsheet::{Options, decode};
use roirisk::table::{Exams, Roles, Sheets};

libfuzzer_sys::fuzz_target!(init: threads::use_one(), |bytes: &[u8]| {
    let roles = Roles::default();
    let options = Options { keeps_text: &|name| roles.keeps_text(name), ..Options::new("table") };
    let Ok(table) = decode(bytes.to_vec(), options) else { return };
    let _ = table.clone().into_cohort(Sheets { labels: Some(table.clone()), joined: vec![table.clone()] }, &roles, None);
    let Ok(labelled) = table.clone().into_cohort(Sheets::default(), &roles, None) else { return };
    let cohort = &labelled.cohort;
    assert!(!labelled.summary.to_string().is_empty());
    assert_eq!(cohort.values().len(), cohort.len() * cohort.width());
    assert!(cohort.values().iter().all(|value| !value.is_infinite()));

    // Scoring must read the numbers that training read.
    let Ok(exams) = Exams::new(&table, &roles, cohort.schema(), false) else { return };
    for exam in (0..exams.len()).filter(|&exam| !exams.is_refused(exam)) {
        for (source, scored) in exams.scored_rows(exam).iter().zip(exams.patient(exam).features.chunks(cohort.width())) {
            let Some(row) = cohort.source_rows().iter().position(|row| row == source) else { continue };
            assert!(cohort.row(row).iter().zip(scored).all(|(a, b)| a == b || a.is_nan() && b.is_nan()));
        }
    }
});
