//! A file of time series, through the decoder to correlations.
#![no_main]

use roirisk_fuzz::threads;

use roirisk::connectivity::{Connectivity, SeriesOrder, Transform};
use roirisk::formats::series::Recording;
use roirisk::formats::spreadsheet::Options;

libfuzzer_sys::fuzz_target!(init: threads::use_one(), |bytes: &[u8]| {
    for (order, transform) in [(None, Transform::Pearson), (Some(SeriesOrder::RoiByTime), Transform::FisherZ)] {
        let Ok(recording) = Recording::decode(bytes.to_vec(), order, Options::new("series")) else { continue };
        let Ok(mut connectivity) = Connectivity::new(&recording.rois, transform) else { continue };
        let Ok(values) = connectivity.correlate(&recording.series, recording.order) else { continue };
        let most = if transform == Transform::Pearson { 1.0 } else { f64::MAX };
        assert!(values.iter().all(|value| value.is_nan() || value.abs() <= most));
        let has_gaps = values.iter().any(|value| value.is_nan());
        assert!(!has_gaps || !connectivity.notes().is_empty(), "a missing value has no note");
    }
});
