//! Times the separable model's engines on simulated patients: `cargo bench --bench engines`.

mod patients;

use fearless_simd::Level;
use patients::{Design, Kernel, direct_log_weight, levels};
use roirisk::Progress;
use roirisk::posterior::separable::{Weights, Workspace};
use roirisk::posterior::{Engine, Posterior, Request};
use std::hint::black_box;
use std::time::Instant;

const PATIENTS: u64 = 5;

#[derive(Default)]
struct Bench {
    workspace: Workspace,
    out: Posterior,
}

impl Bench {
    fn score(&mut self, weights: &Weights, engine: Engine, level: Level, progress: Progress) {
        let mut request = Request { engine, seed: 0, whole: false, level, progress };
        self.workspace.posterior(black_box(weights), &[], &mut request, &mut self.out).expect("a sound patient");
    }
}

/// Seconds a call, in the quickest of several passes of `calls` each.
fn quickest(calls: usize, mut call: impl FnMut()) -> f64 {
    let (start, mut best, mut passes) = (Instant::now(), f64::INFINITY, 0);
    while passes < 2 || start.elapsed().as_secs_f64() < 0.02 {
        let pass = Instant::now();
        (0..calls).for_each(|_| call());
        (best, passes) = (best.min(pass.elapsed().as_secs_f64() / calls as f64), passes + 1);
    }
    best
}

fn patients_of(design: Design) -> Vec<Weights> {
    (0..PATIENTS).map(|seed| Design { seed, ..design }.weights()).collect()
}

/// The direct formula's seconds a labelling, from a sample of the labellings.
fn direct(weights: &Weights) -> f64 {
    let labelling = |index: u64| {
        let bits = index.wrapping_mul(0x9e37_79b9_7f4a_7c15);
        (0..weights.roi_count).map(|roi| bits >> (63 - roi) & 1 == 1).collect::<Vec<_>>()
    };
    let labellings: Vec<_> = (0..64).map(labelling).collect();
    quickest(1, || _ = black_box(labellings.iter().map(|one| direct_log_weight(weights, one)).sum::<f64>())) / 64.0
}

fn exact(title: &str, design: Design) {
    println!("\nExact engine, {title}: ns a labelling and node, mean of {PATIENTS} patients");
    let names: String = levels().iter().map(|(name, _)| format!("{name:>10}")).collect();
    println!("ROIs nodes{names}    direct  µs a patient (widest)");
    for (rois, nodes) in [(1, 8), (4, 1), (4, 8), (8, 1), (8, 8), (12, 1), (16, 1), (16, 16), (20, 1)] {
        let (patients, terms) = (patients_of(Design { rois, nodes, ..design }), nodes << rois);
        let mut bench = Bench::default();
        let mut mean_seconds = |level| {
            let time = |one| quickest(1 + 4096 / terms, || bench.score(one, Engine::Exact, level, Progress::NONE));
            patients.iter().map(time).sum::<f64>() / PATIENTS as f64
        };
        let seconds: Vec<_> = levels().into_iter().map(|(_, level)| mean_seconds(level)).collect();
        let columns: String = seconds.iter().map(|time| format!("{:10.2}", time * 1e9 / terms as f64)).collect();
        let direct = direct(&patients[0]) * 1e9 / nodes as f64;
        println!("{rois:4} {nodes:5}{columns}{direct:10.0}{:14.2}", seconds[0] * 1e6);
    }
}

fn memory() {
    println!("\nExact engine: scratch memory at 26 ROIs");
    for nodes in [1, 16, 21, 32] {
        let weights = Design { rois: 26, nodes, separation: 6.0, ..Design::default() }.weights();
        let score = || Bench::default().score(&weights, Engine::Exact, Level::new(), Progress::NONE);
        println!("{nodes:4} nodes {:8.2} MB", allocation_counter::measure(score).bytes_max as f64 / 1e6);
    }
}

fn particles() {
    println!("\nApproximate engine, classes that overlap, {PATIENTS} patients");
    println!(
        "ROIs nodes features  kernel               median ms  longest ms  worst error  peak MB  longest silence ms"
    );
    let (compound, spatial) = (Kernel::Compound(0.5), Kernel::Exponential(0.5));
    let cases = [
        (30, 6, 5, compound),
        (30, 6, 5, spatial),
        (60, 6, 5, compound),
        (60, 6, 24, compound),
        (60, 6, 5, spatial),
        (100, 1, 5, spatial),
        (200, 1, 5, compound),
        (500, 6, 5, compound),
    ];
    for (rois, nodes, features, kernel) in cases {
        let (mut times, mut error, mut bytes, mut silence) = (Vec::new(), 0f64, 0, 0f64);
        for weights in patients_of(Design { rois, nodes, features, kernel, ..Design::default() }) {
            let (mut bench, start) = (Bench::default(), Instant::now());
            let calls = std::sync::Mutex::new((start, &mut silence));
            let callback = |_| {
                let (last, silence) = &mut *calls.lock().expect("no call panics");
                **silence = silence.max(std::mem::replace(last, Instant::now()).elapsed().as_secs_f64());
                true
            };
            let score = || bench.score(&weights, Engine::Approximate, Level::new(), Progress::new(&callback));
            bytes = bytes.max(allocation_counter::measure(score).bytes_max);
            times.push(start.elapsed().as_secs_f64() * 1e3);
            error = bench.out.errors.iter().copied().fold(error, f64::max);
        }
        times.sort_by(f64::total_cmp);
        let (kernel, median, longest) = (format!("{kernel:?}"), times[times.len() / 2], times[times.len() - 1]);
        let (megabytes, silence) = (bytes as f64 / 1e6, silence * 1e3);
        println!(
            "{rois:4} {nodes:5} {features:8}  {kernel:20}{median:10.1}{longest:12.1}{error:13.4}{megabytes:9.1}{silence:20.2}"
        );
    }
}

fn main() {
    let distinct = Design { separation: 2.4, kernel: Kernel::Exponential(2.0), ..Design::default() };
    exact("classes 2.4 standard deviations apart", distinct);
    exact("no labelling negligible", Design { power: 0.05, ..distinct });
    memory();
    particles();
}
