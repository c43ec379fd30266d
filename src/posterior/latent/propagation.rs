//! Expectation propagation (Minka, 2001): a normal distribution that stands for u given the signs of its first entries.
//!
//! Each label is replaced by a normal factor, its site. Without its site an entry has its cavity distribution, and the
//! site is set so that it changes the mean and variance of that as the label does.

use super::pair::both_above;
use crate::Result;
use crate::numeric::lanes::dispatch;
use crate::numeric::linalg::add_scaled;
use crate::numeric::special::{logit, normal_cdf, normal_density, sigmoid};
use crate::numeric::{make_room, refill};
use crate::posterior::Request;
use fearless_simd::Level;

/// Ten sweeps are usual. The limit only makes sure that the work ends.
const MOST_SWEEPS: usize = 60;
/// A sweep that moves no mean by more than this has settled the risks.
const SETTLED: f64 = 1e-9;
/// The same, for a search that only compares labellings.
const ROUGHLY_SETTLED: f64 = 1e-2;
/// Below this many standard deviations Φ underflows, and its asymptotic series takes over.
const FAR_TAIL: f64 = -30.0;
/// The correction for one label is a difference, and has no digits left nearer to 0 or 1 than this.
const LEAST_RISK: f64 = 1e-12;
/// A sweep over fewer covariances than this ends too soon to be worth a call to the progress callback.
const LONG_SWEEP: usize = 1 << 12;

#[derive(Clone, Copy, Default)]
struct Normal {
    mean: f64,
    variance: f64,
}

impl Normal {
    /// The log of the integral of exp(u · mean/variance − u²/(2 · variance)), less a constant.
    fn log_mass(self) -> f64 {
        (self.mean * self.mean / self.variance + self.variance.ln()) / 2.0
    }

    fn deviations(self) -> f64 {
        self.mean / self.variance.sqrt()
    }
}

#[derive(Clone, Copy, Default)]
struct Site {
    precision: f64,
    /// The mean times the precision.
    pull: f64,
    /// 1 for a positive label, and −1 for a negative one.
    sign: f64,
}

#[derive(Default)]
pub struct Propagation {
    prior_means: Vec<f64>,
    /// The first rows of the correlation matrix.
    prior: Vec<f64>,
    /// The same rows, given the sites.
    covariances: Vec<f64>,
    marginals: Vec<Normal>,
    sites: Vec<Site>,
    /// The log of the prior's mean of the product of the sites.
    log_mass: f64,
    spare_row: Vec<f64>,
}

/// ln Φ(z) and φ(z)/Φ(z).
fn tail(z: f64) -> (f64, f64) {
    if z > FAR_TAIL {
        let chance = normal_cdf(z);
        return (chance.ln(), normal_density(z) / chance);
    }
    let ratio = -z - z.recip() + 2.0 / z.powi(3) - 10.0 / z.powi(5);
    (-z * z / 2.0 - (ratio * std::f64::consts::TAU.sqrt()).ln(), ratio)
}

impl Propagation {
    /// Only the first `rows` entries can then be given labels.
    pub fn load(
        &mut self,
        means: impl ExactSizeIterator<Item = f64>,
        rows: usize,
        correlation: impl Fn(usize, usize) -> f64,
    ) -> Result<()> {
        let size = means.len();
        make_room(&mut self.prior_means, size)?;
        self.prior_means.extend(means);
        make_room(&mut self.prior, rows * size)?;
        for i in 0..rows {
            (0..i).for_each(|j| self.prior.push(self.prior[j * size + i]));
            self.prior.push(1.0);
            self.prior.extend((i + 1..size).map(|j| correlation(i, j)));
        }
        Ok(())
    }

    fn restart(&mut self, labels: usize) -> Result<()> {
        make_room(&mut self.covariances, self.prior.len())?;
        self.covariances.extend_from_slice(&self.prior);
        make_room(&mut self.marginals, self.prior_means.len())?;
        self.marginals.extend(self.prior_means.iter().map(|&mean| Normal { mean, variance: 1.0 }));
        refill(&mut self.spare_row, self.prior_means.len(), 0.0)?;
        self.log_mass = 0.0;
        refill(&mut self.sites, labels, Site::default())
    }

    /// The log of the chance of the labels after one sweep, which is near enough to fit correlations by.
    pub fn glance(&mut self, labels: &[bool], level: Level) -> Result<f64> {
        self.restart(labels.len())?;
        let log_chance = |(at, &label): (usize, &bool)| self.visit(at, label, level).0;
        Ok(labels.iter().enumerate().map(log_chance).sum())
    }

    /// Conditions on the labels of the first entries, and gives the log of their chance.
    pub(super) fn settle(&mut self, labels: &[bool], request: &mut Request) -> Result<f64> {
        self.restart(labels.len())?;
        for _ in 0..MOST_SWEEPS {
            if self.sweep(labels, request)? < SETTLED {
                break;
            }
        }
        Ok(self.log_chance())
    }

    /// Changes each label after the first `fixed` while the other is likelier given the rest, and gives the log of the
    /// chance of the labelling at which that ends.
    pub(super) fn climb(&mut self, labels: &mut [bool], fixed: usize, request: &mut Request) -> Result<f64> {
        self.restart(labels.len())?;
        for _ in 0..MOST_SWEEPS {
            if self.sweep(labels, request)? > ROUGHLY_SETTLED {
                continue;
            }
            let mut is_changed = false;
            for (at, label) in labels.iter_mut().enumerate().skip(fixed) {
                if self.cavity(at).mean * self.sites[at].sign < 0.0 {
                    (*label, is_changed) = (!*label, true);
                    self.visit(at, *label, request.level);
                }
            }
            if !is_changed {
                break;
            }
        }
        Ok(self.log_chance())
    }

    /// Gives the most that a mean moved.
    fn sweep(&mut self, labels: &[bool], request: &mut Request) -> Result<f64> {
        if self.covariances.len() > LONG_SWEEP {
            request.watch(0.0)?;
        }
        Ok(labels.iter().enumerate().map(|(at, &label)| self.visit(at, label, request.level).1).fold(0.0, f64::max))
    }

    fn cavity(&self, at: usize) -> Normal {
        let (Normal { mean, variance }, site) = (self.marginals[at], self.sites[at]);
        let without = (variance.recip() - site.precision).recip();
        Normal { mean: without * (mean / variance - site.pull), variance: without }
    }

    /// Renews one site. Gives the log of the label's chance under its cavity, and how far its mean moved.
    fn visit(&mut self, at: usize, label: bool, level: Level) -> (f64, f64) {
        let (before, cavity, sign) = (self.marginals[at], self.cavity(at), if label { 1.0 } else { -1.0 });
        let z = sign * cavity.deviations();
        let (log_chance, ratio) = tail(z);
        let after = Normal {
            mean: cavity.mean + sign * cavity.variance.sqrt() * ratio,
            variance: cavity.variance * (1.0 - ratio * (ratio + z)),
        };
        let pull = after.mean / after.variance - cavity.mean / cavity.variance;
        self.sites[at] = Site { precision: after.variance.recip() - cavity.variance.recip(), pull, sign };
        self.log_mass += after.log_mass() - before.log_mass();

        let Self { covariances, marginals, spare_row: row, .. } = self;
        let size = row.len();
        row.copy_from_slice(&covariances[at * size..][..size]);
        let shift = (after.mean - before.mean) / before.variance;
        let narrowing = (1.0 - after.variance / before.variance) / before.variance;
        dispatch!(level, _simd => {
            for (marginal, covariance) in marginals.iter_mut().zip(&*row) {
                marginal.mean += shift * covariance;
                marginal.variance -= narrowing * covariance * covariance;
            }
            for (other, covariance) in covariances.chunks_exact_mut(size).zip(&*row) {
                add_scaled(other, -narrowing * covariance, row);
            }
        });
        (log_chance, (after.mean - before.mean).abs())
    }

    fn log_chance(&self) -> f64 {
        let of_site = |at: usize| {
            let cavity = self.cavity(at);
            tail(self.sites[at].sign * cavity.deviations()).0 + cavity.log_mass() - self.marginals[at].log_mass()
        };
        self.log_mass + (0..self.sites.len()).map(of_site).sum::<f64>()
    }

    /// The chance that an entry with no label is above 0: under the sites, and then corrected by putting each true
    /// label in the place of its site in turn (Opper, Paquet and Winther, 2009). With one label that is exact.
    pub(super) fn risks(&self, at: usize, level: Level) -> (f64, f64) {
        let own = self.marginals[at];
        let log_odds = |risk: f64| logit(risk.clamp(LEAST_RISK, 1.0 - LEAST_RISK));
        let rough = normal_cdf(own.deviations());
        let (rough_log_odds, mut correction) = (log_odds(rough), 0.0);
        for (labelled, site) in self.sites.iter().enumerate() {
            let (with, without) = (self.marginals[labelled], self.cavity(labelled));
            let slope = self.covariances[labelled * self.marginals.len() + at] / with.variance;
            let freed = Normal {
                mean: own.mean + slope * (without.mean - with.mean),
                variance: own.variance + slope * slope * (without.variance - with.variance),
            };
            let correlation = site.sign * slope * (without.variance / freed.variance).sqrt();
            let z = site.sign * without.deviations();
            // So surprising a label leaves its entry hard against 0, where the site is as good.
            if z > FAR_TAIL / 4.0 {
                let both = dispatch!(level, simd => both_above(simd, freed.deviations(), z, correlation));
                correction += log_odds(both / normal_cdf(z)) - rough_log_odds;
            }
        }
        (rough, sigmoid(log_odds(sigmoid(rough_log_odds + correction))))
    }

    /// Of two entries whose rows were loaded, given the sites.
    pub(super) fn correlation(&self, i: usize, j: usize) -> f64 {
        self.covariances[i * self.marginals.len() + j]
            / (self.marginals[i].variance * self.marginals[j].variance).sqrt()
    }
}
