//! `roirisk extract` on generated files.

mod dicom;
mod dicom_files;
mod lists;
mod lossless_jpeg;
mod metaimage;
mod nifti;
mod nrrd;
mod pet;
mod values;

use crate::phantom::{Volume, assert_close, expected};
use std::path::PathBuf;

pub struct Folder(tempfile::TempDir);

pub struct Printed {
    pub header: Vec<String>,
    pub rows: Vec<Vec<String>>,
    pub notes: String,
}

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        let path = self.0.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        path
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), bytes).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    fn run(&self, arguments: &str) -> (Option<i32>, Vec<u8>, String) {
        let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_roirisk"));
        let output = command.args(arguments.split(' ')).current_dir(self.0.path()).output().unwrap();
        (output.status.code(), output.stdout, String::from_utf8(output.stderr).unwrap())
    }

    #[track_caller]
    pub fn extract(&self, arguments: &str) -> Printed {
        let (code, table, notes) = self.run(&format!("extract {arguments}"));
        assert_eq!(code, Some(0), "{notes}");
        let mut reader = csv::Reader::from_reader(&table[..]);
        let header = reader.headers().unwrap().iter().map(From::from).collect();
        let rows = reader.records().map(|row| row.unwrap().iter().map(From::from).collect()).collect();
        Printed { header, rows, notes }
    }

    #[track_caller]
    pub fn assert_refuses(&self, arguments: &str, cause: &str) {
        let (code, table, message) = self.run(&format!("extract {arguments}"));
        assert!(message.contains(cause) && !message.contains("panicked"), "{message:?} does not name {cause:?}");
        assert_eq!((code, table.len()), (Some(1), 0));
    }
}

impl Printed {
    pub fn column(&self, name: &str) -> Vec<&str> {
        let column = self.header.iter().position(|other| other == name).unwrap();
        self.rows.iter().map(|row| row[column].as_str()).collect()
    }

    pub fn number(&self, name: &str, row: usize) -> f64 {
        self.column(name)[row].parse().unwrap()
    }

    #[track_caller]
    pub fn assert_row(&self, row: usize, labels: &Volume, label: u32, map: &Volume) {
        let found = ["x", "y", "z", "volume_mm3", "adc_mean"].map(|name| self.number(name, row));
        assert_close(&found, &expected(labels, label, map), 1e-4);
    }

    /// For the two segments of `Volume::labels`.
    #[track_caller]
    pub fn assert_measured(&self, labels: &Volume, map: &Volume) {
        assert_eq!(self.rows.len(), 2);
        self.assert_row(0, labels, 1, map);
        self.assert_row(1, labels, 2, map);
    }
}

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut packed = Vec::new();
    std::io::copy(&mut flate2::read::GzEncoder::new(bytes, flate2::Compression::fast()), &mut packed).unwrap();
    packed
}

pub fn shorts(volume: &Volume, bytes: fn(i16) -> [u8; 2]) -> Vec<u8> {
    volume.values.iter().flat_map(|&value| bytes(value as i16)).collect()
}
