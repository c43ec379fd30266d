//! A saved model on a new cohort.

use super::figures::Run;
use super::{Evaluation, Options, Rival};
use crate::cohort::{Cohort, Counts, Exam};
use crate::model::{Card, Model};
use crate::score::{Detail, Flags, Scorer};
use crate::setting::AGAINST;
use crate::table::{Labelled, Roles, Sheets, Table, listed};
use crate::train::{Gain, HeldOut, gains};
use crate::{Error, ErrorKind, Progress, Result, require};
use rayon::prelude::*;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

/// Exams that one scorer takes in a run.
const RUN: usize = 64;

struct Scored {
    risks: Vec<f64>,
    any_positive: f64,
    flags: Vec<Flags>,
    alpha: f64,
    gains: Vec<Gain>,
}

/// Scores `cohort` as a workstation would, and gives no figures if any exam is refused: those of the rest
/// would flatter the model. `alpha` replaces the model's own.
pub fn of_model(
    model: &Arc<Model>,
    cohort: &Cohort,
    alpha: Option<f64>,
    options: &Options,
    progress: Progress,
) -> Result<Evaluation> {
    options.check()?;
    require!(
        !options.against.iter().any(|rival| matches!(rival, Rival::Features { .. })),
        InvalidArgument,
        "a saved model is not trained again, so {AGAINST} cannot be a subset of features; give a model of that subset"
    );
    let card = model.card();
    let (own, flags) = score_cohort(model, cohort, alpha, options, true, progress)?;
    let mut evaluation = Evaluation::new(cohort, &[Run { own, ..Run::default() }], None, options);
    let count = |&(flag, name): &(Flags, &'static str)| (name, flags.iter().filter(|own| own.contains(flag)).count());
    evaluation.flags = Flags::NAMES.iter().map(count).filter(|flag| flag.1 > 0).collect();
    let flagged = flags.iter().filter(|flags| !flags.is_empty()).count();
    if flagged > 0 {
        let kinds = listed(evaluation.flags.iter().map(|(name, count)| format!("{count} {name}")), Flags::NAMES.len());
        let note =
            format!("The model flagged {flagged} of the {} ROIs ({kinds}). They count in the figures.", cohort.len());
        evaluation.notes.push(note);
    }
    evaluation.notes.extend(overlap(card, cohort));
    Ok(evaluation)
}

/// A note, if the cohort seems to hold patients whom the model was trained or adapted on.
pub(in crate::study) fn overlap(card: &Card, cohort: &Cohort) -> Option<String> {
    let size = |counts: Counts| (counts.patients, counts.rois, counts.positives);
    let mut earlier = card.adaptations.iter().map(|own| own.counts).chain([card.counts]);
    let finding = match card.sketch.share_of(cohort, &card.features) {
        Some(share) => format!(
            "About {:.0}% of this table's exams have the very measurements of exams that the model learnt from",
            100.0 * share
        ),
        None if earlier.any(|counts| size(counts) == size(cohort.counts())) => {
            "This table has as many patients, ROIs and positives as one that the model learnt from".into()
        }
        None => return None,
    };
    Some(format!("{finding}. Patients who were not held out flatter the model; leave them out."))
}

impl Rival {
    /// A second model's risks for the table, which it reads by its own features.
    pub fn of_model(name: String, model: &Arc<Model>, table: &Table, sheets: &Sheets, roles: &Roles) -> Result<Self> {
        let mut values = vec![f64::NAN; table.len()];
        let mut score = || {
            let Labelled { cohort, places, .. } =
                table.clone().into_cohort(sheets.clone(), roles, Some(&model.card().schema()))?;
            let scored = score_cohort(model, &cohort, None, &Options::default(), false, Progress::NONE);
            let risks = scored.map_err(|error| places.locate(error))?.0.risks;
            cohort.source_rows().iter().zip(risks).for_each(|(&row, risk)| values[row] = risk);
            Ok(())
        };
        score().map_err(|error: Error| error.within(&name))?;
        Ok(Self::Risks { name, values })
    }
}

/// Also gives each ROI's flags.
pub(in crate::study) fn score_cohort(
    model: &Arc<Model>,
    cohort: &Cohort,
    alpha: Option<f64>,
    options: &Options,
    with_gains: bool,
    progress: Progress,
) -> Result<(HeldOut, Vec<Flags>)> {
    check_schema(model.card(), cohort)?;
    let done = AtomicUsize::new(0);
    let score_run = |exams: &[Exam]| -> Result<Vec<Result<Scored>>> {
        let mut scorer = Scorer::new(model.clone(), &cohort.schema().features)?;
        alpha.map(|alpha| scorer.set_alpha(alpha)).transpose()?;
        options.prevalence.map(|prevalence| scorer.set_prevalence(prevalence)).transpose()?;
        scorer.set_seed(options.seed);
        progress.report(done.fetch_add(exams.len(), Ordering::Relaxed) as f64 / cohort.exams().len() as f64)?;
        Ok(exams.iter().map(|exam| score(&mut scorer, cohort, exam, with_gains)).collect())
    };
    let run = RUN.min(cohort.exams().len().div_ceil(rayon::current_num_threads()));
    let runs: Vec<_> = cohort.exams().par_chunks(run).map(score_run).collect::<Result<_>>()?;
    let refused = runs.iter().flatten().filter(|exam| exam.is_err()).count();
    let scored: Vec<Scored> = runs.into_iter().flatten().collect::<Result<_>>().map_err(|first| {
        let count = cohort.exams().len();
        first.followed_by(format_args!(
            "The model refuses {refused} of {count} exams, so there are no figures; scoring the table names each"
        ))
    })?;
    let held_out = HeldOut {
        risks: scored.iter().flat_map(|exam| &exam.risks).copied().collect(),
        alphas: vec![scored[0].alpha; cohort.len()],
        prevalences: vec![options.prevalence.unwrap_or(model.prevalence()); cohort.len()],
        any_positive: scored.iter().map(|exam| exam.any_positive).collect(),
        gains: scored.iter().flat_map(|exam| &exam.gains).copied().collect(),
        ..HeldOut::default()
    };
    Ok((held_out, scored.into_iter().flat_map(|exam| exam.flags).collect()))
}

fn check_schema(card: &Card, cohort: &Cohort) -> Result<()> {
    let schema = cohort.schema();
    require!(
        schema.classes == card.classes,
        InvalidData,
        "the model's negative and positive classes are {:?}, and the cohort's are {:?}; spell them as in training",
        card.classes,
        schema.classes
    );
    for (name, trained) in &card.extractor_settings {
        let found = schema.extractor_settings.iter().find(|setting| setting.0 == *name).map_or(trained, |own| &own.1);
        require!(
            found == trained,
            InvalidData,
            "the extractor's {name} was {trained} in training and is {found} here; extract again as in training"
        );
    }
    Ok(())
}

fn score(scorer: &mut Scorer, cohort: &Cohort, exam: &Exam, with_gains: bool) -> Result<Scored> {
    let in_table = |error: Error| {
        let row = cohort.source_rows()[exam.rows.start + error.roi().unwrap_or(0)];
        error.at_roi(row)
    };
    let assessment = scorer.score(cohort.patient(exam), Detail::Whole).map_err(in_table)?;
    if let Some(roi) = assessment.risks().iter().position(|risk| risk.is_nan()) {
        let message = "the ROI has none of the model's features, so it has no risk; leave it out";
        return Err(in_table(Error::new(ErrorKind::InvalidData, message).at_roi(roi)));
    }
    let (risks, flags, seed) = (assessment.risks().to_vec(), assessment.flags().to_vec(), assessment.seed());
    let scored =
        Scored { risks, flags, any_positive: assessment.any_positive(), alpha: assessment.alpha(), gains: Vec::new() };
    if !with_gains {
        return Ok(scored);
    }
    // The guard may refuse by itself an ROI that it takes among the others. That exam then has no gains.
    let gains = gains(cohort, exam, seed, |patient| Ok(scorer.score(patient, Detail::Risks)?.risks().to_vec()));
    Ok(Scored { gains: gains.unwrap_or_else(|_| vec![Gain::NONE; exam.rows.len()]), ..scored })
}
