//! `roirisk simulate`

mod studies;

use super::settings::{one_of, share};
use crate::output::{print_table, usage};
use anyhow::Result;
use roirisk::limits::MAX_WIDE_FEATURES;
use roirisk::method::Kernel;
use roirisk::study::simulate::{Design, Effect};

#[derive(clap::Args)]
pub struct Args {
    /// The seed of all sampling
    #[arg(long, value_name = "S", default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    design: DesignArgs,
    #[command(flatten)]
    studies: studies::StudyArgs,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Cohort")]
#[group(id = "design")]
struct DesignArgs {
    /// The number of patients
    #[arg(long, value_name = "N", default_value_t = Design::default().patients)]
    patients: usize,
    /// The ROIs of a patient: a number, or the fewest and the most
    #[arg(long, value_name = "N[,N]", default_value = "2,8", value_parser = count_range)]
    rois: (usize, usize),
    /// How the correlation of two ROIs falls with distance
    #[arg(long, value_name = "KERNEL", default_value = "compound", value_parser = one_of(Kernel::ALL, Kernel::name))]
    correlation: Kernel,
    /// The kernel's ρ [default: 0.734, or the side of the box for a spatial kernel]
    #[arg(long, value_name = "R")]
    rho: Option<f64>,
    /// Correlate all of a patient's ROIs, and not only those of one class
    #[arg(long)]
    shared: bool,
    /// The share of ROIs that are positive [default: 25/52]
    #[arg(long, value_name = "P", value_parser = share)]
    prevalence: Option<f64>,
    /// Each feature's standard deviation in the negative class
    #[arg(long, value_name = "SD", default_value_t = Design::default().spread)]
    spread: f64,
    /// The positive class's standard deviation over the negative's
    #[arg(long, value_name = "RATIO", default_value_t = 1.0)]
    spread_ratio: f64,
    /// The correlation of neighbouring features
    #[arg(long, value_name = "R", default_value_t = 0.0, allow_negative_numbers = true)]
    between_features: f64,
    /// The side of the cube in which ROIs lie
    #[arg(long = "box", value_name = "MM", default_value_t = Design::default().box_mm)]
    box_mm: f64,
    /// Put the ROIs in one plane
    #[arg(long)]
    flat: bool,
    /// Draw this many nameless features in place of the five of CT perfusion
    #[arg(long, value_name = "M", requires = "effect_size")]
    features: Option<usize>,
    /// The distance between the class means of those features, in standard deviations; 0 gives no signal
    #[arg(long, value_name = "D", requires = "features")]
    effect_size: Option<f64>,
}

fn count_range(text: &str) -> Result<(usize, usize), &'static str> {
    let (fewest, most) = text.split_once([',', '-']).unwrap_or((text, text));
    fewest.trim().parse().ok().zip(most.trim().parse().ok()).ok_or("give one whole number, or two such as 2,8")
}

impl DesignArgs {
    fn design(&self) -> Result<Design> {
        let defaults = Design::default();
        let design = Design {
            patients: self.patients,
            rois: self.rois,
            kernel: self.correlation,
            rho: self.rho.unwrap_or(if self.correlation.is_spatial() { self.box_mm } else { defaults.rho }),
            effect: if self.shared { Effect::Shared } else { Effect::PerClass },
            spread: self.spread,
            spread_ratio: self.spread_ratio,
            between_features: self.between_features,
            prevalence: self.prevalence.unwrap_or(defaults.prevalence),
            box_mm: self.box_mm,
            flat: self.flat,
            ..defaults
        };
        match self.features.zip(self.effect_size) {
            Some((count, _)) if count > MAX_WIDE_FEATURES => {
                Err(usage(format!("the limit is {MAX_WIDE_FEATURES} features")))
            }
            Some((count, effect_size)) => Ok(design.with_generic_features(count, effect_size)),
            None => Ok(design),
        }
    }
}

pub fn run(args: Args) -> Result<()> {
    if args.studies.are_wanted() {
        return args.studies.run(args.seed);
    }
    let cohort = args.design.design()?.cohort(args.seed)?;
    let places: Vec<_> =
        cohort.exams().iter().flat_map(|exam| (1..=exam.rows.len()).map(|roi| (exam.patient + 1, roi))).collect();
    let roles = ["patient", "roi", "x", "y", "z", "label"].map(String::from);
    let xyz_mm = cohort.xyz_mm().unwrap_or_default();
    print_table(&[&roles[..], &cohort.schema().features].concat(), cohort.len(), |index, row| {
        let (patient, roi) = places[index];
        row.text(&format!("simulated-{patient}")).count(roi);
        let label = f64::from(cohort.labels()[index]);
        xyz_mm[3 * index..][..3]
            .iter()
            .chain([&label])
            .chain(cohort.row(index))
            .for_each(|&value| _ = row.number(value));
    })
}
