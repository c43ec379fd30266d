//! A model's card and posterior, for reading.

use crate::output::{aligned, printable, rounded};
use roirisk::measure::Recipe;
use roirisk::method::{Estimate, SeparablePosterior};
use roirisk::model::{Adaptation, Card, FeatureCard, Model, Validation};

/// Longer lists are cut, and `--json` has the rest.
const MOST_LINES: usize = 60;

/// A title over aligned rows. No rows give nothing.
fn section<const N: usize>(
    title: &str,
    header: Option<[&str; N]>,
    rows: impl IntoIterator<Item = [String; N]>,
) -> String {
    let mut rows = rows.into_iter();
    let shown: Vec<[String; N]> = rows.by_ref().take(MOST_LINES).collect();
    if shown.is_empty() {
        return String::new();
    }
    let line = |row: [String; N]| format!("  {}\n", row.map(|cell| printable(&cell)).join("\t"));
    let lines: String = header.map(|names| names.map(str::to_owned)).into_iter().chain(shown).map(line).collect();
    let more = match rows.count() {
        0 => String::new(),
        count => format!("  and {count} more, which `roirisk inspect --json` lists\n"),
    };
    format!("\n{title}\n{}{more}", aligned(&lines))
}

/// Rows of a name and a value, without those that have no value.
fn facts<const N: usize>(title: &str, facts: [(&str, String); N]) -> String {
    let given = facts.into_iter().filter(|(_, value)| !value.is_empty());
    section(title, None, given.map(|(name, value)| [name.to_owned(), value]))
}

pub fn describe(model: &Model) -> String {
    let card = model.card();
    let form = if card.plain { ", plain (as published, not calibrated)" } else { "" };
    let mut text = facts(
        "Model",
        [
            ("name", card.name.clone()),
            ("version", card.version.clone()),
            ("intended use", card.intended_use.clone()),
            ("fingerprint", model.fingerprint().to_owned()),
            ("trained with", format!("roirisk {}, seed {}", card.trained_with, card.seed)),
            ("method", format!("{}{form}", card.method)),
            ("prevalence", rounded(model.prevalence())),
            ("coordinates", if model.needs_coordinates() { "needed, in mm" } else { "not needed" }.to_owned()),
            ("most ROIs an exam", model.max_rois().to_string()),
        ],
    );
    let name = |feature: &FeatureCard| {
        format!("{}{}", feature.name, if feature.is_per_patient { " (of the patient)" } else { "" })
    };
    let (numbers, categories): (Vec<_>, Vec<_>) = card.features.iter().partition(|feature| feature.levels.is_empty());
    let numbers = numbers.into_iter().map(|feature| {
        let [lowest, median, highest] = [feature.lowest, feature.median, feature.highest].map(rounded);
        [name(feature), lowest, median, highest, feature.unit.clone()]
    });
    text += &section("Features in training", Some(["name", "lowest", "median", "highest", "unit"]), numbers);
    let categories = categories.into_iter().map(|feature| [name(feature), feature.levels.join(" | ")]);
    text += &section("Categories", Some(["name", "levels"]), categories);
    text += &describe_recipe(card);
    text += &section("Extractor settings", None, card.extractor_settings.iter().cloned().map(<[String; 2]>::from));
    let sentences = model.agreement().into_iter().flat_map(|agreement| agreement.in_words()).map(|line| [line]);
    text += &section("How a patient's labels agree, beyond what the features say", None, sentences);
    if let Some(posterior) = model.separable_posterior() {
        text += &describe_posterior(&posterior, &card.classes);
    }
    (text + &describe_training(card)).trim_start().to_owned()
}

/// Nothing for a model with no map.
fn describe_recipe(card: &Card) -> String {
    let recipe = Recipe::of(card);
    let maps = recipe.maps.iter().map(|map| [&map.name, &map.modality, &map.unit].map(String::clone));
    let title = if recipe.guesses_maps { "Maps, by the features' names" } else { "Maps" };
    let supplied = recipe.supplied(card).filter(|_| !recipe.maps.is_empty()).map(|feature| [feature.name.clone()]);
    section(title, Some(["name", "modality", "unit"]), maps) + &section("Values that the host supplies", None, supplied)
}

/// What `train` reports too: the cohort, the choices made, the held-out figures and the notes.
pub fn describe_training(card: &Card) -> String {
    let (counts, [negative, positive]) = (card.counts, &card.classes);
    let unless_zero = |count: usize| if count == 0 { String::new() } else { count.to_string() };
    let mut text = facts(
        "Cohort",
        [
            ("patients", counts.patients.to_string()),
            ("exams", if counts.exams == counts.patients { String::new() } else { counts.exams.to_string() }),
            ("ROIs", format!("{}, up to {} in an exam", counts.rois, counts.most_rois)),
            ("positive", format!("{} labelled {positive:?}", counts.positives)),
            ("negative", format!("{} labelled {negative:?}", counts.rois.saturating_sub(counts.positives))),
            ("left out, no label", unless_zero(counts.unlabelled)),
            ("left out, nothing measured", unless_zero(counts.unmeasured)),
        ],
    );
    let subsets = card.subsets.iter().map(|subset| {
        [subset.name.clone(), rounded(subset.log_loss), if subset.chosen { "chosen" } else { "" }.to_owned()]
    });
    text += &section("Features compared, out of fold", Some(["subset", "log loss", ""]), subsets);
    let methods =
        card.candidates.iter().map(|own| [own.name.clone(), rounded(own.log_loss), format!("{:.2}", own.weight)]);
    text += &section("Methods compared, out of fold", Some(["method", "log loss", "weight"]), methods);
    text + &describe_figures(card) + &section("Notes", None, card.notes.iter().map(|note| [note.clone()]))
}

/// The adaptations, the threshold and the held-out figures.
pub fn describe_figures(card: &Card) -> String {
    let adaptation = |own: &Adaptation| {
        facts(
            "Adapted to a site",
            [
                ("parent", own.parent.clone()),
                (
                    "patients",
                    format!(
                        "{}, with {} positives among {} ROIs",
                        own.counts.patients, own.counts.positives, own.counts.rois
                    ),
                ),
                ("log odds", format!("shifted by {:.2}, with a slope of {:.2}", own.shift, own.slope)),
                ("parent's log loss", rounded(own.parent_log_loss)),
            ],
        )
    };
    let text: String = card.adaptations.iter().map(adaptation).collect();
    let aim = card.sensitivity.map_or(String::new(), |share| format!(", chosen for a sensitivity of {share}"));
    let threshold = format!("{} (positive above a risk of {}){aim}", rounded(card.alpha), rounded(1.0 - card.alpha));
    let Some(figures) = card.validation else {
        return text + &facts("Not validated on held-out patients", [("α", threshold)]);
    };
    let shown = |figure: fn(Validation) -> f64| {
        let [low, high] =
            card.validation_bounds.map(|ends| ends.map(figure)).filter(|ends| !ends[0].is_nan()).unwrap_or([0.0; 2]);
        interval(&Estimate { value: figure(figures), low, high })
    };
    let whose = if card.adaptations.is_empty() { "patients" } else { "patients of that site" };
    text + &facts(
        &format!("On held-out {whose} ({} folds, with every choice remade in each)", figures.folds),
        [
            ("α", threshold),
            ("sensitivity", shown(|own| own.sensitivity)),
            ("specificity", shown(|own| own.specificity)),
            ("AUC", shown(|own| own.auc)),
            (
                "log loss",
                format!(
                    "{}; the prevalence alone gives {}",
                    shown(|own| own.log_loss),
                    rounded(figures.prevalence_log_loss)
                ),
            ),
            ("Brier score", shown(|own| own.brier)),
            ("calibration slope", shown(|own| own.calibration_slope)),
        ],
    )
}

fn interval(estimate: &Estimate) -> String {
    let [value, low, high] = [estimate.value, estimate.low, estimate.high].map(rounded);
    if estimate.low == estimate.high { value } else { format!("{value} ({low} to {high})") }
}

fn describe_posterior(posterior: &SeparablePosterior, classes: &[String; 2]) -> String {
    let (rho, names) = (&posterior.rho, &posterior.features);
    let distance = rho.median_distance_mm.map(|mm| format!(" at the median distance, {} mm", rounded(mm)));
    let rho_name = if posterior.kernel.is_spatial() { "ρ, in mm" } else { "ρ" };
    let mut text = facts(
        "Posterior of the separable model, with 95% intervals",
        [
            ("kernel", posterior.kernel.to_string()),
            (rho_name, interval(&rho.rho) + if rho.fixed { ", fixed" } else { "" }),
            ("correlation", interval(&rho.correlation) + &distance.unwrap_or_default()),
            ("nugget", if posterior.nugget > 0.0 { rounded(posterior.nugget) } else { String::new() }),
        ],
    );
    let scale = if posterior.original_units { "" } else { ", of the transformed and standardised features" };
    let [negative, positive] = &posterior.classes;
    let [no, yes] = classes.each_ref().map(|class| format!("class {class}"));
    let means = names
        .iter()
        .enumerate()
        .map(|(at, name)| [name.clone(), interval(&negative.means[at]), interval(&positive.means[at])]);
    text += &section(&format!("Means{scale}"), Some(["feature", &no, &yes]), means);
    // The variances come first, so that a long list keeps them.
    let width = names.len();
    let pairs = (0..width).map(|a| (a, a)).chain((0..width).flat_map(|a| (a + 1..width).map(move |b| (a, b))));
    let covariances = pairs.map(|(a, b)| {
        let [no, yes] = [negative, positive].map(|class| interval(&class.covariances[a * width + b]));
        [names[a].clone(), names[b].clone(), no, yes]
    });
    text + &section(&format!("Covariances{scale}"), Some(["feature", "with", &no, &yes]), covariances)
}
