//! `roirisk plan`

use super::settings::share;
use crate::input::CohortArgs;
use crate::output::{note, print_json, print_table, usage};
use anyhow::Result;
use rayon::prelude::*;
use roirisk::formats::destination::{self, Kind};
use roirisk::formats::report::chart::{Axis, Chart, GREY, Mark, PALETTE};
use roirisk::study::plan::{
    Clustering, Forecast, MAX_EFFECT_SIZE, MAX_PER_GROUP, Pilot, Plan, RiskPlan, as_parameters, check_margin,
};
use std::path::PathBuf;

#[derive(clap::Args)]
#[command(mut_arg("features", |features| features.long("pilot-features")))]
#[command(group(clap::ArgGroup::new("effect").required(true).args(["effect_size", "auc", "r_squared", "pilot"])))]
pub struct Args {
    /// The distance between the class means, in standard deviations, over all the features together
    #[arg(long, value_name = "D", allow_negative_numbers = true)]
    effect_size: Option<f64>,
    /// The AUC that the model is expected to reach
    #[arg(long, value_name = "A")]
    auc: Option<f64>,
    /// The Cox and Snell R² that it is expected to reach
    #[arg(long, value_name = "R2")]
    r_squared: Option<f64>,
    /// Estimate the effect size, the prevalence and the clustering from this labelled table
    #[arg(long, value_name = "TABLE")]
    pilot: Option<PathBuf>,
    /// The share of ROIs that are positive [default: 0.5, or the pilot's]
    #[arg(long, value_name = "P", value_parser = share)]
    prevalence: Option<f64>,
    /// The mean number of ROIs that a patient has [default: 1, or the pilot's]
    #[arg(long, value_name = "N")]
    rois_per_patient: Option<f64>,
    /// The correlation of two labels of one patient, from 0 to 1 [default: the pilot's]
    #[arg(long, value_name = "R")]
    label_correlation: Option<f64>,
    /// Give the errors to expect with this many subjects in each group
    #[arg(long, value_name = "N")]
    per_group: Option<usize>,
    /// The number of features that the rule is fitted on [default: 1, or the pilot's]
    #[arg(long = "features", value_name = "M")]
    feature_count: Option<usize>,
    /// Find the subjects needed to come this close to the Bayes error
    #[arg(long, value_name = "SHARE", default_value_t = 0.02)]
    margin: f64,
    /// Draw error against sample size
    #[arg(long, value_name = "FILE.svg")]
    figure: Option<PathBuf>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    table: CohortArgs,
}

/// A Bayes error this close to 0.5 makes a rule of little use, however large the study.
const NEAR_CHANCE: f64 = 0.1;

/// What a pilot table shows.
#[derive(Clone, Copy)]
struct Seen {
    pilot: Pilot,
    features: usize,
    prevalence: f64,
    clustering: Clustering,
}

/// (name, value, meaning)
type Quantity = (&'static str, f64, &'static str);

pub fn run(args: Args) -> Result<()> {
    if let Some(figure) = &args.figure {
        destination::check(figure, Kind::Figure)?;
    }
    let seen = args.pilot.as_ref().map(|path| read_pilot(&args.table, path)).transpose()?;
    let pilot = seen.map(|seen| seen.pilot);
    let estimated = pilot.map_or(0.0, |pilot| pilot.effect_size.min(MAX_EFFECT_SIZE));
    let features = args.feature_count.or(seen.map(|seen| seen.features)).unwrap_or(1);
    let prevalence = args.prevalence.or(seen.map(|seen| seen.prevalence)).unwrap_or(0.5);
    let plan = match (args.auc, args.r_squared) {
        (Some(auc), _) => Plan::with_auc(auc, features)?,
        (_, Some(r_squared)) => Plan::with_r_squared(r_squared, prevalence, features)?,
        _ => Plan::new(args.effect_size.unwrap_or(estimated), features)?,
    };
    let r_squared = args.r_squared.unwrap_or_else(|| plan.r_squared(prevalence));
    let risks = RiskPlan { parameters: features, prevalence, r_squared, clustering: clustering(&args, seen)? };
    check_margin(args.margin)?;
    // A pilot's `effect_size` is often above 0 for pure noise, so its unbiased square must clear the margin too.
    let unbiased = pilot.map(|pilot| pilot.squared_effect_size.max(0.0).sqrt().min(MAX_EFFECT_SIZE));
    let is_noise = Plan::new(unbiased.unwrap_or(plan.effect_size()), features)?.chance_is_within(args.margin);
    let (needed, meaning) = match plan.per_group_within(args.margin) {
        Err(reason) if plan.chance_is_within(args.margin) => {
            note(reason);
            (None, "none: guessing is already within the margin")
        }
        _ if is_noise => {
            note("no size can be recommended: the pilot's groups differ about as chance would make them; enlarge it");
            (None, "none: the pilot shows no effect beyond chance")
        }
        Ok(needed) if plan.chance_is_within(NEAR_CHANCE.max(2.0 * args.margin)) => {
            let (error, least) = (plan.forecast(needed)?.expected_error, plan.bayes_error());
            note(format_args!(
                "{needed} a group give an error of {error:.3}, which is near chance; no study gets below {least:.3}"
            ));
            (Some(needed), "subjects in each group that bring expected_error within it; that error is near chance")
        }
        needed => (Some(needed?), "subjects in each group that bring expected_error within it"),
    };

    let mut quantities = vec![
        ("effect_size", plan.effect_size(), "distance between the class means in standard deviations"),
        ("features", features as f64, "features that the rule is fitted on"),
    ];
    quantities.extend(pilot.iter().flat_map(of_pilot));
    let per_group = args.per_group.or(needed);
    let count = |size: Option<usize>| size.map_or(f64::NAN, |size| size as f64);
    quantities.push(("per_group", count(per_group), "subjects in each group for the errors below"));
    match per_group {
        Some(per_group) => quantities.extend(of_forecast(&plan.forecast(per_group)?)),
        None => quantities.push(bayes_error(plan.bayes_error())),
    }
    quantities.push(("margin", args.margin, "error allowed above the Bayes error"));
    quantities.push(("per_group_needed", count(needed), meaning));
    quantities.extend(of_risks(&plan, &risks, needed)?);

    if let Some(figure) = &args.figure {
        destination::write(figure, Kind::Figure, chart(&plan, per_group, needed)?.svg()?.as_bytes())?;
    }
    if args.json {
        let counts = ["features", "per_group", "pilot_subjects", "rois_for", "rois_needed", "positives", "patients"];
        let is_count = |name: &str| counts.iter().any(|count| name.starts_with(count));
        let json = |&(name, value, _): &Quantity| {
            (
                name,
                if is_count(name) && !value.is_nan() { (value as u64).into() } else { serde_json::Value::from(value) },
            )
        };
        return print_json(&quantities.iter().map(json).collect());
    }
    print_table(&["quantity", "value", "meaning"], quantities.len(), |index, row| {
        let (name, value, meaning) = quantities[index];
        row.text(name).number(value).text(meaning);
    })
}

fn clustering(args: &Args, seen: Option<Seen>) -> Result<Clustering> {
    let seen = seen.map(|seen| seen.clustering).filter(|seen| seen.rois_per_patient > 1.0);
    let rois_per_patient = args.rois_per_patient.or(seen.map(|seen| seen.rois_per_patient)).unwrap_or(1.0);
    let unevenness = seen.map_or(1.0, |seen| seen.rois_around / seen.rois_per_patient);
    let correlation = args.label_correlation.or(seen.map(|seen| seen.label_correlation));
    let label_correlation = correlation.or((rois_per_patient == 1.0).then_some(0.0)).ok_or_else(|| {
        usage("with several ROIs a patient, say how alike their labels are with --label-correlation, or give a --pilot")
    })?;
    let rois_around = if rois_per_patient == 1.0 { 1.0 } else { unevenness * rois_per_patient };
    Ok(Clustering { rois_per_patient, rois_around, label_correlation })
}

/// `per_group` is the size that a rule needs, if any will do.
fn of_risks(plan: &Plan, risks: &RiskPlan, per_group: Option<usize>) -> Result<Vec<Quantity>> {
    let mut quantities = vec![
        ("auc", plan.auc(), "of the true risks"),
        ("r_squared", risks.r_squared, "Cox and Snell's, of the true risks"),
        ("prevalence", risks.prevalence, "share of ROIs that are positive"),
        ("rois_per_patient", risks.clustering.rois_per_patient, "on average"),
        ("label_correlation", risks.clustering.label_correlation, "of two labels of one patient"),
        ("design_effect", risks.clustering.design_effect(), "ROIs that tell as much as one independent ROI"),
    ];
    let Some(per_group) = per_group else {
        quantities.push(("patients_needed", f64::NAN, "none: there is too little effect for a risk model"));
        return Ok(quantities);
    };
    let size = risks.size()?;
    if size.rois > 2 * per_group {
        let (patients, rois) = (size.patients, size.rois);
        note(format_args!(
            "{per_group} independent subjects a group give good labels; good risks take {patients} patients, with {rois} ROIs"
        ));
    }
    let counts = [
        ("rois_for_shrinkage", size.for_shrinkage, "independent ROIs for a calibration slope of 0.9"),
        ("rois_for_optimism", size.for_optimism, "independent ROIs for an apparent R² within 0.05 of the true one"),
        ("rois_for_mean_risk", size.for_mean_risk, "independent ROIs to know the mean risk within 0.05"),
        ("rois_needed", size.rois, "the most of those three times the design effect"),
        ("positives_needed", size.positives, "positive ROIs among them"),
        ("patients_needed", size.patients, "patients for a risk model: the figure to plan on"),
    ];
    quantities.extend(counts.map(|(name, count, meaning)| (name, count as f64, meaning)));
    Ok(quantities)
}

fn read_pilot(table: &CohortArgs, path: &PathBuf) -> Result<Seen> {
    let cohort = as_parameters(&table.cohort(std::slice::from_ref(path), None)?.cohort);
    let clustering = Clustering::of(&cohort);
    let pilot = Pilot::clustered(cohort.values(), cohort.width(), cohort.labels(), clustering.design_effect())?;
    let incomplete = cohort.len() - pilot.subjects.iter().sum::<usize>();
    if incomplete > 0 {
        note(format_args!("left out {incomplete} rows with a missing value"));
    }
    if pilot.interval.0 == 0.0 {
        note("the pilot does not rule out an effect size of 0, at which no study does better than chance");
    }
    Ok(Seen { pilot, features: cohort.width(), prevalence: cohort.prevalence(), clustering })
}

fn of_pilot(pilot: &Pilot) -> [Quantity; 5] {
    [
        ("effect_size_low", pilot.interval.0, "lower end of its 95% interval"),
        ("effect_size_high", pilot.interval.1, "upper end of its 95% interval"),
        ("squared_effect_size", pilot.squared_effect_size, "unbiased estimate of its square"),
        ("observed_effect_size", pilot.observed_effect_size, "the pilot's own distance; too large on average"),
        ("pilot_subjects", pilot.subjects.iter().sum::<usize>() as f64, "subjects of the pilot with no missing value"),
    ]
}

fn bayes_error(value: f64) -> Quantity {
    ("bayes_error", value, "the least that any rule can reach")
}

fn of_forecast(forecast: &Forecast) -> [Quantity; 7] {
    [
        ("expected_error", forecast.expected_error, "everything estimated: the error to plan on"),
        ("expected_error_known_covariance", forecast.expected_error_known_covariance, "only the means estimated"),
        (
            "expected_error_known_direction",
            forecast.expected_error_known_direction,
            "only the cut and the order of the means estimated",
        ),
        ("expected_error_known_order", forecast.expected_error_known_order, "only the cut estimated"),
        bayes_error(forecast.bayes_error),
        ("bhattacharyya_bound", forecast.bhattacharyya_bound, "an upper bound on the Bayes error"),
        ("expected_bhattacharyya", forecast.expected_bhattacharyya, "the mean of that bound's plug-in estimate"),
    ]
}

fn chart(plan: &Plan, per_group: Option<usize>, needed: Option<usize>) -> Result<Chart> {
    const STEPS: i32 = 100;
    let most = (2 * per_group.max(needed).unwrap_or(500)).clamp(20, MAX_PER_GROUP) as f64;
    let mut sizes: Vec<usize> = (0..=STEPS)
        .map(|step| (2.0 * (most / 2.0).powf(f64::from(step) / f64::from(STEPS))).round() as usize)
        .collect();
    // The error peaks where the scatter has just become invertible.
    sizes.push(plan.features().div_ceil(2) + 1);
    sizes.sort_unstable();
    sizes.dedup();
    let forecasts: Vec<Forecast> = sizes.par_iter().map(|&size| plan.forecast(size)).collect::<Result<_, _>>()?;
    let curve =
        |error: fn(&Forecast) -> f64| sizes.iter().zip(&forecasts).map(move |(&size, at)| (size as f64, error(at)));

    let title = format!("Expected error at D = {:.2}, M = {}", plan.effect_size(), plan.features());
    let mut chart =
        Chart::new(title, Axis::new("Subjects in each group", 2.0, most).logarithmic(), Axis::new("Error", 0.0, 0.5))
            .with("Everything estimated", Mark::Line, PALETTE[0], curve(|at| at.expected_error));
    if plan.features() > 1 {
        chart = chart
            .with("Covariance known", Mark::Line, PALETTE[2], curve(|at| at.expected_error_known_covariance))
            .with("Direction known", Mark::Line, PALETTE[4], curve(|at| at.expected_error_known_direction));
    }
    chart = chart
        .with("Expected Bhattacharyya estimate", Mark::Dashed, PALETTE[3], curve(|at| at.expected_bhattacharyya))
        .with("Bayes error", Mark::Dashed, GREY, curve(|at| at.bayes_error));
    let Some(per_group) = per_group else { return Ok(chart) };
    let error = plan.forecast(per_group)?.expected_error;
    Ok(chart.with(
        format!("{per_group} in each group: {error:.3}"),
        Mark::Dots,
        PALETTE[1],
        [(per_group as f64, error)],
    ))
}
