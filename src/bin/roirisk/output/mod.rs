//! Results go to standard output; notes and progress go to standard error.

mod table;

pub use roirisk::formats::report::rounded;
pub use table::{Row, print_table, to_csv};

use anyhow::Result;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use std::fmt::Display;
use std::io::{self, Write};
use std::process::ExitCode;

/// Writes lines to standard error. A closed one is no reason to stop.
pub fn say(text: impl Display) {
    let lines: Vec<String> = text.to_string().lines().map(printable).collect();
    let _ = writeln!(io::stderr(), "{}", lines.join("\n"));
}

/// Something that the user should know.
pub fn note(text: impl Display) {
    say(format_args!("note: {text}"));
}

/// Writes lines to standard output. Unlike `println!`, it does not panic at a closed pipe.
pub fn print(text: impl Display) -> Result<()> {
    let lines: Vec<String> = text.to_string().lines().map(printable).collect();
    Ok(writeln!(io::stdout(), "{}", lines.join("\n"))?)
}

pub fn print_json(value: &serde_json::Value) -> Result<()> {
    Ok(writeln!(io::stdout(), "{value:#}")?)
}

/// Text with its control characters spelled out, so that a cell cannot steer the terminal.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    text.chars().for_each(|c| if c.is_control() { shown.extend(c.escape_default()) } else { shown.push(c) });
    shown
}

/// Lines whose tabs are widened so that the columns align.
pub fn aligned(lines: &str) -> String {
    let mut writer = tabwriter::TabWriter::new(Vec::new()).minwidth(1).padding(2);
    let bytes = writer.write_all(lines.as_bytes()).ok().and_then(|()| writer.into_inner().ok()).unwrap_or_default();
    String::from_utf8_lossy(&bytes).lines().map(|line| line.trim_end().to_owned() + "\n").collect()
}

/// A bar that shows only on a terminal, and goes when dropped.
pub struct Bar(ProgressBar);

impl Bar {
    const STEPS: u64 = 1_000;

    pub fn new(task: &'static str) -> Self {
        let style = ProgressStyle::with_template("{msg} {wide_bar} {percent}% {elapsed}").expect("a fixed template");
        let bar = ProgressBar::new(Self::STEPS).with_style(style).with_message(task);
        if !bar.is_hidden() {
            // The clock runs on through a long step.
            bar.enable_steady_tick(std::time::Duration::from_millis(250));
        }
        Self(bar.with_finish(ProgressFinish::AndClear))
    }

    /// Does library work under a bar.
    pub fn during<T>(task: &'static str, work: impl FnOnce(roirisk::Progress) -> T) -> T {
        let bar = Self::new(task);
        work(roirisk::Progress::new(&|done| {
            bar.set(done);
            true
        }))
    }

    /// `done` is a share from 0 to 1. Threads may report out of order, and the bar never goes back.
    pub fn set(&self, done: f64) {
        self.0.set_position(self.0.position().max((done * Self::STEPS as f64) as u64));
    }
}

/// An error for options that make no sense, which exits with 2.
pub fn usage(message: impl Into<String>) -> anyhow::Error {
    roirisk::Error::new(roirisk::ErrorKind::InvalidArgument, message).into()
}

/// Whether a reader such as `head` has all that it wants.
pub fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}

/// Reports a failure, and gives 1 for bad input or 2 for bad usage.
pub fn exit_code(outcome: Result<()>) -> ExitCode {
    let Err(error) = outcome else { return ExitCode::SUCCESS };
    if is_closed_pipe(&error) {
        return ExitCode::SUCCESS;
    }
    say(format_args!("error: {error:#}"));
    let kind = error.downcast_ref::<roirisk::Error>().map(roirisk::Error::kind);
    let would_destroy =
        error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::AlreadyExists);
    ExitCode::from(if would_destroy || kind == Some(roirisk::ErrorKind::InvalidArgument) { 2 } else { 1 })
}
