//! Recalibrates a model on a site's own labelled patients. It needs none of the data that the model was trained on.

mod line;

use super::evaluate::{Options, overlap, score_cohort};
use crate::cohort::Cohort;
use crate::metrics::{log_loss, log_odds};
use crate::model::{Adaptation, Model};
use crate::numeric::special::{logit, sigmoid};
use crate::numeric::summary::mean;
use crate::train::{FOLDS, Folds, HeldOut};
use crate::{Progress, Result, require};
use line::{Case, Line};
use std::sync::Arc;

/// Joint methods and blends answer to a shift by a little more or less than it, which so many corrections take out.
const CORRECTIONS: usize = 3;
/// The site's own threshold replaces the model's where the sensitivity is this many standard errors off: one time in
/// twenty by chance, either way.
const CLEARLY_OFF: f64 = 1.645;

/// The new model, and what the user should know. `version` replaces the model's own.
pub fn adapt(
    parent: &Arc<Model>,
    site: &Cohort,
    version: Option<&str>,
    seed: u64,
    progress: Progress,
) -> Result<(Model, Vec<String>)> {
    let counts = site.counts();
    require!(
        counts.positives > 0 && counts.positives < counts.rois && counts.patients > 1,
        InvalidData,
        "adapting needs several patients and both classes; give consecutive patients, as the site sees them"
    );
    // The site is often the only group.
    let site = &*site.with_enough_groups();
    let options = &Options { seed, ..Options::default() };
    let parent_log_loss = log_loss(&score(parent, site, options)?.risks, site.labels());
    let folds = Folds::grouped(site, FOLDS, seed)?;
    let blank = vec![f64::NAN; site.len()];
    let mut held_out =
        HeldOut { risks: blank.clone(), alphas: blank.clone(), prevalences: blank, ..HeldOut::default() };
    for fold in 0..folds.count() {
        progress.report(fold as f64 / (folds.count() + 1) as f64)?;
        let (training, tested) = (folds.training(site, fold), folds.held_out(site, fold));
        let scored = score(&recalibrated(parent, &training, options)?.0, &tested, options)?;
        let exams = site.exams().iter().filter(|exam| folds.of_group(exam.group) == Some(fold));
        for (place, row) in exams.flat_map(|exam| exam.rows.clone()).enumerate() {
            (held_out.risks[row], held_out.alphas[row]) = (scored.risks[place], scored.alphas[place]);
            held_out.prevalences[row] = smoothed_prevalence(&training);
        }
    }
    let (model, Line { shift, slope, belief }) = recalibrated(parent, site, options)?;
    let mut model = Arc::unwrap_or_clone(model);
    let (card, (validation, bounds)) = (&mut model.card, held_out.validation(site, folds.count(), seed));
    (card.validation, card.validation_bounds) = (Some(validation), Some(bounds));
    card.adaptations.push(Adaptation { parent: parent.fingerprint().into(), counts, shift, slope, parent_log_loss });
    card.sketch = card.sketch.clone().with(site, &card.features);
    card.version = version.unwrap_or(&card.version).into();
    let unmoved = (belief < 0.5)
        .then(|| "These patients give little sign that the model is off here, so it has hardly moved.".into());
    progress.report(1.0)?;
    Ok((crate::file::seal(model)?, overlap(parent.card(), site).into_iter().chain(unmoved).collect()))
}

fn score(model: &Arc<Model>, cohort: &Cohort, options: &Options) -> Result<HeldOut> {
    Ok(score_cohort(model, cohort, None, options, false, Progress::NONE)?.0)
}

fn smoothed_prevalence(cohort: &Cohort) -> f64 {
    (cohort.positives() as f64 + 0.5) / (cohort.len() as f64 + 1.0)
}

/// It is not yet sealed.
fn recalibrated(parent: &Arc<Model>, site: &Cohort, options: &Options) -> Result<(Arc<Model>, Line)> {
    let (before, prior) = (score(parent, site, options)?.risks, parent.predictor.log_odds());
    let rows = site.exams().iter().flat_map(|exam| exam.rows.clone().map(|row| (row, exam.patient)));
    let case = |(row, patient): (usize, usize)| Case {
        evidence: log_odds(before[row]) - prior,
        label: site.labels()[row],
        patient,
    };
    let cases: Vec<Case> = rows.map(case).collect();
    // No method may count its evidence more than once.
    let steepest = parent.predictor.components.iter().map(|component| component.power).fold(0.5, f64::max).recip();
    let line = Line::fit(&cases, prior, steepest);

    let mut model = Model::clone(parent);
    let new_prior = prior + line.belief * (logit(smoothed_prevalence(site)) - prior);
    model.predictor.prevalence = sigmoid(new_prior);
    for component in &mut model.predictor.components {
        component.power = (line.slope * component.power).min(1.0);
        component.prior =
            component.prior.take().map(|weights| weights.iter().map(|weight| line.slope * weight).collect());
        component.offset = prior + line.apply(component.offset) - new_prior;
    }
    let wanted: Vec<f64> = cases.iter().map(|case| sigmoid(prior + line.apply(case.evidence))).collect();
    let mut model = Arc::new(model);
    let mut risks = score(&model, site, options)?.risks;
    for _ in 0..CORRECTIONS {
        let response = risks.iter().map(|risk| risk * (1.0 - risk)).sum::<f64>() / risks.len() as f64;
        let step = ((mean(&wanted) - mean(&risks)) / response.max(f64::EPSILON)).clamp(-0.5, 0.5);
        Arc::make_mut(&mut model).predictor.components.iter_mut().for_each(|component| component.offset += step);
        risks = score(&model, site, options)?.risks;
    }
    if let Some(sensitivity) = parent.card.sensitivity {
        let carried = sigmoid(prior + line.apply(log_odds(1.0 - parent.card.alpha) - prior));
        let positives = risks.iter().zip(site.labels()).filter(|own| *own.1).map(|own| *own.0).collect();
        Arc::make_mut(&mut model).card.alpha =
            (1.0 - threshold(carried, positives, sensitivity)).clamp(1e-12, 1.0 - 1e-12);
    }
    Ok((model, line))
}

/// The threshold that was `carried` over gives the labels that the parent gave. It stays unless the risks of the site's
/// `positives` show that it clearly misses the sensitivity.
fn threshold(carried: f64, mut positives: Vec<f64>, sensitivity: f64) -> f64 {
    positives.sort_by(f64::total_cmp);
    let (count, missed) = (positives.len() as f64, positives.partition_point(|&risk| risk <= carried) as f64);
    let (due, spread) = (count * (1.0 - sensitivity), (count * sensitivity * (1.0 - sensitivity)).sqrt());
    if (missed - due).abs() <= CLEARLY_OFF * spread + 0.5 {
        return carried;
    }
    // A new positive falls under the kth of n with the chance k / (n + 1).
    let rank = ((count + 1.0) * (1.0 - sensitivity)) as usize;
    positives[rank.clamp(1, positives.len()) - 1] - 1e-12
}
