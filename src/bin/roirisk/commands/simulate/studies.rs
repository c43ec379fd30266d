//! `roirisk simulate --study`

use crate::output::{Bar, note, print_table};
use anyhow::Result;
use roirisk::formats::destination::{self, Kind};
use roirisk::formats::report::chart::{Axis, Chart, Mark, PALETTE, grid};
use roirisk::method::Kernel;
use roirisk::study::simulate::{Classifier, Finding, Scenario, Shift, Study};
use std::path::PathBuf;

const CLASSIFIERS: [Classifier; 4] =
    [Classifier::Joint(Kernel::Compound), Classifier::Joint(Kernel::Exponential), Classifier::Lda, Classifier::Qda];

#[derive(Clone, Copy, clap::ValueEnum)]
enum Choice {
    All,
    /// Nested sets of features
    Features,
    /// Priors on ρ
    Priors,
    /// The wrong kernel
    Kernel,
}

#[derive(clap::Args)]
#[command(next_help_heading = "The 2015 paper's studies")]
pub struct StudyArgs {
    /// Print a study's error rates on simulated cohorts, in place of a cohort
    #[arg(long, conflicts_with = "design")]
    study: Option<Choice>,
    /// Cohorts for each scenario
    #[arg(long, value_name = "N", default_value_t = 200, requires = "study")]
    replicates: usize,
    /// Draw the results
    #[arg(long, value_name = "FILE.svg", requires = "study")]
    figure: Option<PathBuf>,
}

impl StudyArgs {
    pub fn are_wanted(&self) -> bool {
        self.study.is_some()
    }

    pub fn run(&self, seed: u64) -> Result<()> {
        self.figure.iter().try_for_each(|figure| destination::check(figure, Kind::Figure))?;
        let studies: &[Study] = match self.study {
            Some(Choice::Features) => &[Study::Features],
            Some(Choice::Priors) => &[Study::Priors],
            Some(Choice::Kernel) => &[Study::Kernel],
            _ => &Study::ALL,
        };
        let (mut findings, mut charts) = (Vec::new(), Vec::new());
        let share = |index: usize| index as f64 / studies.len() as f64;
        for (index, &study) in studies.iter().enumerate() {
            let own = Bar::during("Simulating", |progress| {
                study.run(self.replicates, seed, progress.part(share(index)..share(index + 1)))
            })?;
            charts.extend(draw(study, &own));
            findings.extend(own);
        }
        if let Some(figure) = &self.figure {
            destination::write(figure, Kind::Figure, grid(&charts, charts.len().min(3))?.as_bytes())?;
        }
        note("the cohorts are simulated; the published rates are the paper's, on its own patients");
        print(&findings)
    }
}

fn print(findings: &[Finding]) -> Result<()> {
    let header = "scenario method alpha tpr tpr_se fpr fpr_se error error_se extra_error extra_error_se published_tpr \
                  published_fpr";
    print_table(&header.split(' ').collect::<Vec<_>>(), findings.len(), |index, row| {
        let finding = &findings[index];
        row.text(&finding.scenario.to_string()).text(&finding.classifier.to_string()).number(finding.alpha);
        for mean in [finding.true_positive_rate, finding.false_positive_rate, finding.error, finding.extra_error] {
            row.number(mean.value).number(mean.standard_error);
        }
        let (true_positive, false_positive) = finding.published.unwrap_or((f64::NAN, f64::NAN));
        row.number(true_positive).number(false_positive);
    })
}

fn draw(study: Study, findings: &[Finding]) -> Vec<Chart> {
    match study {
        Study::Features => {
            vec![errors("Simulated: nested sets of features", Axis::new("Features", 0.5, 5.5), findings, |at| {
                if let Scenario::Features(names) = at { Some(names.len() as f64) } else { None }
            })]
        }
        Study::Priors => vec![priors(findings)],
        Study::Kernel => [Shift::Factor(0.0), Shift::Percent(1.0), Shift::Factor(0.5), Shift::Factor(1.0)]
            .into_iter()
            .map(|wanted| {
                let axis = Axis::new("ρ of the true, exponential kernel", 0.0, 1.6);
                errors(&format!("Simulated: {wanted}"), axis, findings, |at| match at {
                    Scenario::Kernel { rho, shift } if shift == wanted => Some(rho),
                    _ => None,
                })
            })
            .collect(),
    }
}

/// Each classifier's error at α = 0.5, with two standard errors each way, in the scenarios that `place` puts on the axis.
fn errors(title: &str, axis: Axis, findings: &[Finding], place: impl Fn(Scenario) -> Option<f64>) -> Chart {
    let shown = findings.iter().filter(|finding| finding.alpha == 0.5 && place(finding.scenario).is_some());
    let top = 1.15 * shown.clone().map(|finding| finding.error.value).fold(0.01, f64::max);
    let mut chart = Chart::new(title, axis, Axis::new("Error at α = 0.5", 0.0, top));
    for (classifier, colour) in CLASSIFIERS.into_iter().zip(PALETTE) {
        let own = shown.clone().filter(|finding| finding.classifier == classifier);
        let points: Vec<_> = own.filter_map(|finding| Some((place(finding.scenario)?, finding.error))).collect();
        chart = chart
            .with(classifier.to_string(), Mark::Joined, colour, points.iter().map(|(x, error)| (*x, error.value)))
            .with_ranges(
                points.iter().map(|(_, e)| (e.value - 2.0 * e.standard_error, e.value + 2.0 * e.standard_error)),
            );
    }
    chart
}

fn priors(findings: &[Finding]) -> Chart {
    let axes = (
        Axis::new("False positive rate, at α = 0.2, 0.5 and 0.8", 0.0, 0.4),
        Axis::new("True positive rate", 0.6, 1.0),
    );
    let mut chart = Chart::new("Simulated: priors on ρ", axes.0, axes.1);
    for (own, colour) in findings.chunk_by(|a, b| a.scenario == b.scenario).zip(PALETTE) {
        let points = own.iter().map(|finding| (finding.false_positive_rate.value, finding.true_positive_rate.value));
        chart = chart.with(own[0].scenario.to_string(), Mark::Joined, colour, points);
    }
    chart
}
