//! Fits how a patient's labels agree, by the chance of whole labellings given their held-out risks.

use super::design::Basis;
use crate::Result;
use crate::cohort::{Cohort, spread_evenly};
use crate::method::field::Dependence;
use crate::metrics::surprise;
use crate::numeric::optimise::summit;
use crate::numeric::special::sigmoid;
use crate::numeric::summary::greatest;
use crate::posterior::latent::{LOOKS, Place, Propagation, Shares, latent_mean};
use crate::train::prepared::Prepared;
use crate::train::trial::{Outcome, whole_exams};
use fearless_simd::Level;

/// A labelling's chance costs the cube of its ROIs, so larger exams are judged as neighbourhoods of at most so many.
const MOST_TIED: usize = 32;
/// More ROIs than this add little to so few numbers.
const MOST_ROIS: f64 = 6_000.0;
/// Some of each label is always its own, so that one biopsy never settles another.
const MOST_TOTAL: f64 = 0.97;
/// The nats that it costs for the shares to total 1. It shrinks them in a small cohort.
const TOTAL_PENALTY: f64 = 0.5;
/// The likeliest ranges: in spacings, and in standard deviations of the features. Each is known to a factor e.
const USUAL_SPACINGS: f64 = 3.0;
const USUAL_DEVIATIONS: f64 = 2.0;
/// The search ends when it gains less than this.
const SETTLED_NATS: f64 = 0.05;
/// A feature makes ROIs alike if it does so by more than this many standard errors...
const LEAST_ERRORS: f64 = 1.0;
/// ...and those features are used if they gain this many nats, since they were picked on these same patients.
const ALIKE_NATS: f64 = 0.5;

/// ROIs that are judged together.
struct Neighbourhood {
    /// Among the whole exams.
    exam: usize,
    rows: Vec<usize>,
    labels: Vec<bool>,
    risks: Vec<f64>,
    means: Vec<f64>,
}

struct Labellings<'a> {
    neighbourhoods: Vec<Neighbourhood>,
    /// The share of them that the fit sees, and how much each counts.
    share: f64,
    weight: f64,
    encoded: Vec<f64>,
    stride: usize,
    xyz_mm: &'a [f64],
    spacing_mm: Option<f64>,
}

/// The dependence, and −ln of the chance that it gives to each whole exam's labelling.
pub fn fit(
    whole: &Prepared,
    cohort: &Cohort,
    (outcomes, log_odds): (&[Outcome], &[f64]),
    spacing_mm: Option<f64>,
) -> Result<(Dependence, Vec<f64>)> {
    let xyz_mm = cohort.xyz_mm().filter(|_| spacing_mm.is_some()).unwrap_or_default();
    let (mut neighbourhoods, mut surprises) = (Vec::new(), Vec::new());
    for exam in whole_exams(outcomes) {
        let first = outcomes[exam.start].row;
        for rows in cohort
            .neighbourhoods((first..first + exam.len()).collect(), MOST_TIED)
            .into_iter()
            .filter(|rows| rows.len() > 1)
        {
            let own = || rows.iter().map(|row| exam.start + row - first);
            let (labels, risks) = own().map(|at| (outcomes[at].label, sigmoid(log_odds[at]))).unzip();
            let means = own().map(|at| latent_mean(log_odds[at])).collect();
            neighbourhoods.push(Neighbourhood { exam: surprises.len(), rows, labels, risks, means });
        }
        surprises.push(if exam.len() > 1 {
            0.0
        } else {
            surprise(sigmoid(log_odds[exam.start]), outcomes[exam.start].label)
        });
    }
    if neighbourhoods.is_empty() {
        return Ok((Dependence { range_mm: 1.0, ..Dependence::default() }, surprises));
    }

    let basis = Basis::without_context(whole);
    let labellings = Labellings {
        share: MOST_ROIS / neighbourhoods.iter().map(|own| own.rows.len()).sum::<usize>() as f64,
        weight: cohort.len() as f64 / outcomes.iter().filter(|roi| roi.whole).count() as f64,
        neighbourhoods,
        encoded: basis.describe(whole, cohort)?,
        stride: basis.description_len(),
        xyz_mm,
        spacing_mm,
    };
    let (mut dependence, merit) = labellings.best(&[]);
    let looks = labellings.looks(&basis.varying());
    if !looks.is_empty() {
        let (alike, own_merit) = labellings.best(&looks);
        if own_merit > merit + ALIKE_NATS {
            dependence = alike;
        }
    }
    let mut propagation = Propagation::default();
    for own in &labellings.neighbourhoods {
        surprises[own.exam] -= labellings.log_chance(own, &dependence, &mut propagation)?;
    }
    Ok((dependence, surprises))
}

impl Labellings<'_> {
    fn sampled(&self) -> impl Iterator<Item = &Neighbourhood> {
        self.neighbourhoods.iter().enumerate().filter(|(at, _)| spread_evenly(*at) < self.share).map(|(_, own)| own)
    }

    fn row(&self, row: usize) -> &[f64] {
        &self.encoded[row * self.stride..][..self.stride]
    }

    fn log_chance(&self, own: &Neighbourhood, dependence: &Dependence, propagation: &mut Propagation) -> Result<f64> {
        let place = |&row: &usize| dependence.place(self.row(row), self.xyz_mm.get(3 * row..3 * row + 3));
        let places: Vec<Place> = own.rows.iter().map(place).collect();
        propagation
            .load(own.means.iter().copied(), places.len(), |i, j| dependence.shares.between(&places[i], &places[j]))?;
        propagation.glance(&own.labels, Level::new())
    }

    /// The likeliest dependence in which ROIs are alike by these `looks`, and its log posterior.
    fn best(&self, looks: &[(usize, f64)]) -> (Dependence, f64) {
        // The log odds of each share in use against the ROI's own, with the log of its range over the usual one.
        let dependence = |point: &[f64]| {
            let mut fading = point[1..].chunks_exact(2).map(|pair| (pair[0].exp(), pair[1].exp()));
            let mut next = |is_used: bool| is_used.then(|| fading.next()).flatten().unwrap_or((0.0, 1.0));
            let (patient, (spatial, reach), (alike, breadth)) =
                (point[0].exp(), next(self.spacing_mm.is_some()), next(!looks.is_empty()));
            let scale = MOST_TOTAL / (1.0 + patient + spatial + alike);
            Dependence {
                shares: Shares { patient: patient * scale, spatial: spatial * scale, alike: alike * scale },
                range_mm: reach * self.spacing_mm.map_or(1.0, |spacing| USUAL_SPACINGS * spacing),
                looks: looks.iter().map(|&(column, scale)| (column, scale / (breadth * USUAL_DEVIATIONS))).collect(),
            }
        };
        let mut propagation = Propagation::default();
        let merit = |point: &[f64]| {
            let own = dependence(point);
            let chances = self.sampled().map(|each| self.log_chance(each, &own, &mut propagation).unwrap_or(f64::NAN));
            let ranges: f64 = point[1..].chunks_exact(2).map(|pair| pair[1] * pair[1] / 2.0).sum();
            let merit = self.weight * chances.sum::<f64>() - TOTAL_PENALTY * own.shares.total().powi(2) - ranges;
            if merit.is_nan() { f64::NEG_INFINITY } else { merit }
        };
        let fading = usize::from(self.spacing_mm.is_some()) + usize::from(!looks.is_empty());
        let (point, merit) = summit(&[&[-1.5][..], &[-1.0, -0.5].repeat(fading)].concat(), SETTLED_NATS, merit);
        (dependence(&point), merit)
    }

    /// The (column, scale) of those in which the ROIs of a patient that lie closer miss their risks more alike.
    fn looks(&self, columns: &[usize]) -> Vec<(usize, f64)> {
        // For each column: the sum of the neighbourhoods' agreements, that of their squares, and that of its own squares.
        let (mut sums, mut rois) = (vec![[0.0; 3]; columns.len()], 0.0);
        for own in self.sampled() {
            let misses: Vec<f64> =
                own.labels.iter().zip(&own.risks).map(|(&label, risk)| f64::from(label) - risk).collect();
            let pairs: Vec<(usize, usize)> = (0..misses.len()).flat_map(|i| (0..i).map(move |j| (i, j))).collect();
            let usual = pairs.iter().map(|&(i, j)| misses[i] * misses[j]).sum::<f64>() / pairs.len() as f64;
            for (sums, &column) in sums.iter_mut().zip(columns) {
                let value = |roi: usize| self.row(own.rows[roi])[column];
                let products =
                    pairs.iter().map(|&(i, j)| (usual - misses[i] * misses[j]) * (value(i) - value(j)).abs());
                let agreement = products.sum::<f64>() / (misses.len() - 1) as f64;
                let squares: f64 = (0..misses.len()).map(|roi| value(roi).powi(2)).sum();
                *sums = [sums[0] + agreement, sums[1] + agreement * agreement, sums[2] + squares];
            }
            rois += misses.len() as f64;
        }
        let errors = |sums: &[f64; 3]| sums[0] * (self.weight / sums[1].max(f64::MIN_POSITIVE)).sqrt();
        let excess: Vec<f64> = sums.iter().map(|sums| errors(sums) - LEAST_ERRORS).collect();
        let chosen: Vec<usize> = greatest(&excess, LOOKS).into_iter().filter(|&at| excess[at] > 0.0).collect();
        let total: f64 = chosen.iter().map(|&at| excess[at]).sum();
        chosen.into_iter().map(|at| (columns[at], (excess[at] / total * rois / sums[at][2]).sqrt())).collect()
    }
}
