//! A folder to run the command in, and a small simulated table.

use rand::{RngExt, SeedableRng};
use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Output, Stdio};

/// A quick method whose risks depend on the patient's other ROIs.
pub const QUICK: &str = "--method separable --plain --rho 0.5";

/// Rows of cells; the first is the header.
#[derive(Clone, Debug, PartialEq)]
pub struct Grid(pub Vec<Vec<String>>);

impl Grid {
    /// 24 simulated patients of 3 ROIs each.
    pub fn cohort() -> Self {
        let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(1);
        let mut noise = move || (0..4).map(|_| random.random::<f64>()).sum::<f64>() - 2.0;
        let mut text = "patient,roi,x,y,z,label,flow,volume\n".to_owned();
        for patient in 0..24 {
            let own = noise();
            for roi in 0..3 {
                let label = f64::from((patient * 5 + roi * roi) % 3 == 0 || patient % 7 == 0);
                let [x, y, z] = [0; 3].map(|_| 40.0 * noise());
                let (flow, volume) = (own + noise() + label, 3000.0 + 400.0 * (noise() + label));
                text += &format!("p{patient},r{roi},{x:.1},{y:.1},{z:.1},{label},{flow:.4},{volume:.2}\n");
            }
        }
        Self::parse(&text)
    }

    pub fn parse(text: &str) -> Self {
        let mut reader = csv::ReaderBuilder::new().has_headers(false).from_reader(text.as_bytes());
        Self(reader.records().map(|record| record.unwrap().iter().map(str::to_owned).collect()).collect())
    }

    pub fn joined(&self, separator: char) -> String {
        let quoted = |cell: &String| match cell.contains([separator, '"', '\n']) {
            true => format!("\"{}\"", cell.replace('"', "\"\"")),
            false => cell.clone(),
        };
        self.0
            .iter()
            .map(|row| row.iter().map(quoted).collect::<Vec<_>>().join(&separator.to_string()) + "\n")
            .collect()
    }

    pub fn csv(&self) -> String {
        self.joined(',')
    }

    fn index(&self, name: &str) -> usize {
        self.0[0].iter().position(|own| own == name).unwrap_or_else(|| panic!("no {name} in {:?}", self.0[0]))
    }

    pub fn column(&self, name: &str) -> Vec<String> {
        self.0[1..].iter().map(|row| row[self.index(name)].clone()).collect()
    }

    pub fn numbers(&self, name: &str) -> Vec<f64> {
        self.column(name).iter().map(|cell| cell.parse().unwrap()).collect()
    }

    /// Rewrites a column. `change` is given each row's index from 0 and its cell.
    pub fn map(mut self, name: &str, change: impl Fn(usize, &str) -> String) -> Self {
        let column = self.index(name);
        self.0[1..].iter_mut().enumerate().for_each(|(index, row)| row[column] = change(index, &row[column]));
        self
    }

    pub fn set(self, name: &str, index: usize, value: &str) -> Self {
        self.map(name, |row, cell| if row == index { value } else { cell }.to_owned())
    }

    /// Adds a first column.
    pub fn with(mut self, name: &str, cell: impl Fn(usize) -> String) -> Self {
        self.0[0].insert(0, name.to_owned());
        self.0[1..].iter_mut().enumerate().for_each(|(index, row)| row.insert(0, cell(index)));
        self
    }

    pub fn without(mut self, names: &[&str]) -> Self {
        for name in names {
            let column = self.index(name);
            self.0.iter_mut().for_each(|row| _ = row.remove(column));
        }
        self
    }

    pub fn rename(mut self, old: &str, new: &str) -> Self {
        let column = self.index(old);
        self.0[0][column] = new.to_owned();
        self
    }

    pub fn rows(&self, indices: impl IntoIterator<Item = usize>) -> Self {
        Self([0].into_iter().chain(indices.into_iter().map(|index| index + 1)).map(|row| self.0[row].clone()).collect())
    }
}

pub struct Folder(tempfile::TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// A folder with the cohort as `clean.csv`, and a model of it as `clean.model`.
    pub fn trained() -> Self {
        let folder = Self::new();
        folder.write("clean.csv", Grid::cohort().csv());
        folder.run(&format!("train clean.csv -o clean.model --no-validation {QUICK}")).succeeds();
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), bytes).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    /// The arguments are split at blanks.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_roirisk"));
        command.current_dir(self.0.path()).args(arguments.split_whitespace());
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn run(&self, arguments: &str) -> Run {
        self.command(arguments).output().unwrap().into()
    }

    pub fn pipe(&self, arguments: &str, input: &[u8]) -> Run {
        let mut child = self.command(arguments).spawn().unwrap();
        child.stdin.take().unwrap().write_all(input).unwrap();
        child.wait_with_output().unwrap().into()
    }

    /// Trains `new.model` on a table, which is saved as `new.csv`.
    pub fn train(&self, table: impl AsRef<[u8]>, options: &str) -> Run {
        self.write("new.csv", table);
        self.run(&format!("train new.csv -o new.model --no-validation {QUICK} {options}"))
    }

    /// Scores a table, saved as `new.csv`, with `clean.model`.
    pub fn score(&self, table: impl AsRef<[u8]>, options: &str) -> Run {
        self.write("new.csv", table);
        self.run(&format!("score clean.model new.csv {options}"))
    }

    /// Trains on a table, and asserts that the model is the clean table's, byte for byte.
    #[track_caller]
    pub fn trains_as_clean(&self, table: impl AsRef<[u8]>, options: &str) -> Run {
        let run = self.train(table, options).succeeds();
        assert!(self.read("new.model") == self.read("clean.model"), "another model from\n{}", run.err);
        run
    }

    pub fn card(&self, model: &str) -> serde_json::Value {
        serde_json::from_str(&self.run(&format!("inspect {model} --json")).succeeds().out).unwrap()
    }
}

pub struct Run {
    pub code: Option<i32>,
    pub out: String,
    pub err: String,
}

impl From<Output> for Run {
    fn from(output: Output) -> Self {
        let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Self { code: output.status.code(), out, err }
    }
}

impl Run {
    #[track_caller]
    pub fn succeeds(self) -> Self {
        assert_eq!(self.code, Some(0), "{}", self.err);
        self
    }

    #[track_caller]
    pub fn says(self, words: &[&str]) -> Self {
        for word in words {
            assert!(self.err.contains(word), "no {word:?} in\n{}", self.err);
        }
        self
    }

    /// Exit status 1, these words in the error, and nothing on standard output.
    #[track_caller]
    pub fn refuses(self, words: &[&str]) {
        self.fails(1, words);
    }

    #[track_caller]
    pub fn fails(mut self, code: i32, words: &[&str]) {
        assert_eq!((self.code, self.out.as_str()), (Some(code), ""), "{}", self.err);
        self.err.drain(..self.err.find("error:").unwrap());
        self.says(words);
    }

    /// Exit status 1 and these words, for the whole table or for an exam that is printed as refused.
    #[track_caller]
    pub fn objects(self, words: &[&str]) {
        if self.out.is_empty() {
            return self.refuses(words);
        }
        let scored = self.partly(words);
        let refused = scored.column("flags").into_iter().zip(scored.column("risk")).filter(|row| row.0 == "refused");
        assert_eq!(refused.map(|(_, risk)| risk).max(), Some(String::new()));
    }

    /// Exit status 1 and these words, with rows printed all the same.
    #[track_caller]
    pub fn partly(self, words: &[&str]) -> Grid {
        assert!(self.code == Some(1) && !self.out.is_empty(), "{:?}: {}", self.code, self.err);
        Grid::parse(&self.says(words).out)
    }

    #[track_caller]
    pub fn grid(self) -> Grid {
        Grid::parse(&self.succeeds().out)
    }
}
