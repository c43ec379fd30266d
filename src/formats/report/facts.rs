//! What was evaluated, on what and how, in words.

use super::Report;
use crate::model::Model;
use crate::table::listed;
use crate::train::{OperatingPoint, Selection, Settings};

pub struct Subject<'a> {
    /// The saved model, or one trained on every row.
    pub model: &'a Model,
    /// `None` for a saved model.
    pub settings: Option<&'a Settings>,
}

impl Subject<'_> {
    pub(super) fn method(&self) -> String {
        let card = self.model.card();
        format!("{}{}", card.method, if card.plain { " (plain)" } else { "" })
    }

    pub(super) fn title(&self) -> String {
        let card = self.model.card();
        match self.settings {
            Some(_) => format!("Cross-validation of the {} method", self.method()),
            None if card.name.is_empty() => "Test of a saved model".into(),
            None => format!("Test of {} {}", card.name, card.version),
        }
    }
}

impl Report<'_> {
    /// (heading, text), with none that is empty.
    pub(super) fn facts(&self) -> Vec<(&'static str, String)> {
        let (counts, schema, card) = (self.evaluation.counts, self.cohort.schema(), self.subject.model.card());
        // A folder's name can identify a person or a machine.
        let tables = self.tables.iter().map(|path| path.file_name().unwrap_or_default().display());
        let left_out = [(counts.unlabelled, "with no label"), (counts.unmeasured, "with no measurement")];
        let left_out = left_out.iter().filter(|left| left.0 > 0).map(|(count, why)| format!("{count} rows {why}"));
        let mut facts = vec![
            ("Tables", listed(tables, 10)),
            (
                "Cohort",
                format!(
                    "{} patients, {} exams and {} ROIs, with at most {} in an exam",
                    counts.patients, counts.exams, counts.rois, counts.most_rois
                ),
            ),
            (
                "Classes",
                format!(
                    "{} positive ROIs (“{}”) and {} negative (“{}”)",
                    counts.positives,
                    schema.classes[1],
                    counts.rois - counts.positives,
                    schema.classes[0]
                ),
            ),
            ("Left out", listed(left_out, 2)),
            ("Features", format!("{}: {}", schema.features.len(), listed(&schema.features, 16))),
            (
                "Extractor",
                listed(schema.extractor_settings.iter().map(|(name, value)| format!("{name} = {value}")), 25),
            ),
            ("Method", format!("{}. {}", self.subject.method(), super::words::method(card.method.name()))),
        ];
        match self.subject.settings {
            Some(settings) => facts.extend([("Settings", describe(settings)), ("Held out", self.folds())]),
            None => facts.extend([
                ("Intended use", card.intended_use.clone()),
                ("Trained on", format!("{} patients and {} ROIs", card.counts.patients, card.counts.rois)),
                (
                    "Adapted on",
                    listed(card.adaptations.iter().map(|own| format!("{} patients", own.counts.patients)), 10),
                ),
                ("Fingerprint", self.subject.model.fingerprint().into()),
            ]),
        }
        facts.push((
            "Intervals",
            format!("95%, from {} resamples of the patients; seed {}", self.evaluation.resamples, self.seed),
        ));
        facts.retain(|fact| !fact.1.is_empty());
        facts
    }

    fn folds(&self) -> String {
        let (count, patients) = (self.evaluation.folds.unwrap_or(0), self.evaluation.counts.patients);
        let groups: std::collections::HashSet<_> = self.cohort.exams().iter().map(|exam| exam.group).collect();
        let folds = match groups.len() {
            _ if count == patients => "One patient at a time".into(),
            groups if groups == patients => format!("{count} folds that split no patient"),
            groups => format!("{count} folds that split none of {groups} groups of patients"),
        };
        let repeats = self.evaluation.repeats;
        let folds = if repeats > 1 { format!("{folds}, dealt {repeats} times") } else { folds };
        format!("{folds}; every choice was made again inside each fold")
    }
}

/// The settings that differ from the defaults.
fn describe(settings: &Settings) -> String {
    let defaults = Settings::default();
    let (a, b) = settings.rho_prior;
    let parts = [
        settings.correlation.map(|kernel| format!("{kernel} kernel")),
        settings.rho.map(|rho| format!("ρ fixed at {rho}")),
        (settings.inference != defaults.inference).then(|| format!("{} Bayes", settings.inference)),
        (settings.rho_prior != defaults.rho_prior).then(|| format!("a Beta({a}, {b}) prior on ρ")),
        match settings.operating_point {
            OperatingPoint::Alpha(_) => None,
            OperatingPoint::Sensitivity(share) => Some(format!("α chosen in each fold for a sensitivity of {share}")),
        },
        match &settings.selection {
            Selection::All => None,
            Selection::Subsets(subsets) => {
                Some(format!("the best of the subsets {}", listed(subsets.iter().map(|s| &s.0), 10)))
            }
            Selection::Forward { most } => Some(format!("a forward search for at most {most} features")),
        },
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join("; ")
}
