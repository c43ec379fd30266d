//! A file of time series, through the command's reader to correlations.
#![no_main]

#[path = "../../src/bin/roirisk/tables/decode/mod.rs"]
mod decode;
#[allow(dead_code)]
#[path = "../../src/bin/roirisk/commands/connectivity/recording.rs"]
mod recording;
#[path = "common/threads.rs"]
mod threads;

use recording::{Recording, Time};
use roirisk::connectivity::{Connectivity, Transform};

/// Stands in for the command's module of this name, to read from memory and not from a file.
mod tables {
    pub use crate::decode::labels::{Start, judge_start, loose_number};
    use crate::decode::{Options, decode};
    use roirisk::table::Table;

    pub struct FormatArgs(pub Vec<u8>);

    pub fn read_matrix(_: &std::path::Path, file: &FormatArgs, keeps_text: bool) -> anyhow::Result<Table> {
        decode(file.0.clone(), Options { is_matrix: true, keeps_text: &|_| keeps_text, ..Options::new("series") })
    }
}

libfuzzer_sys::fuzz_target!(init: threads::use_one(), |bytes: &[u8]| {
    let file = tables::FormatArgs(bytes.to_vec());
    for (time, transform) in [(None, Transform::Pearson), (Some(Time::Across), Transform::FisherZ)] {
        let Ok(recording) = Recording::read("".as_ref(), time, &file) else { continue };
        let Ok(mut connectivity) = Connectivity::new(&recording.rois, transform) else { continue };
        let Ok(values) = connectivity.correlate(&recording.series, recording.layout) else { continue };
        let most = if transform == Transform::Pearson { 1.0 } else { f64::MAX };
        assert!(values.iter().all(|value| value.is_nan() || value.abs() <= most));
        let has_gaps = values.iter().any(|value| value.is_nan());
        assert!(!has_gaps || !connectivity.notes().is_empty(), "a missing value has no note");
    }
});
