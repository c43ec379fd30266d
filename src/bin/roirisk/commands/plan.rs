//! `roirisk plan`

use crate::input::CohortArgs;
use crate::output::{note, print_json, print_table};
use anyhow::Result;
use rayon::prelude::*;
use roirisk::formats::destination::{self, Kind};
use roirisk::formats::report::chart::{Axis, Chart, GREY, Mark, PALETTE};
use roirisk::study::plan::{Forecast, MAX_EFFECT_SIZE, MAX_PER_GROUP, Pilot, Plan, check_margin};
use roirisk::study::require_one_row_each;
use std::path::PathBuf;

#[derive(clap::Args)]
#[command(mut_arg("features", |features| features.long("pilot-features")))]
#[command(group(clap::ArgGroup::new("effect").required(true).args(["effect_size", "pilot"])))]
pub struct Args {
    /// The distance between the class means, in standard deviations, over all the features together
    #[arg(long, value_name = "D", allow_negative_numbers = true)]
    effect_size: Option<f64>,
    /// Estimate the effect size from this labelled table, with a row for each subject
    #[arg(long, value_name = "TABLE")]
    pilot: Option<PathBuf>,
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

/// (name, value, meaning)
type Quantity = (&'static str, f64, &'static str);

pub fn run(args: Args) -> Result<()> {
    if let Some(figure) = &args.figure {
        destination::check(figure, Kind::Figure)?;
    }
    let pilot = args.pilot.as_ref().map(|path| pilot(&args.table, path)).transpose()?;
    let estimated = pilot.map_or(0.0, |(pilot, _)| pilot.effect_size.min(MAX_EFFECT_SIZE));
    let features = args.feature_count.or(pilot.map(|(_, features)| features)).unwrap_or(1);
    let plan = Plan::new(args.effect_size.unwrap_or(estimated), features)?;
    check_margin(args.margin)?;
    // A pilot's `effect_size` is often above 0 for pure noise, so its unbiased square must clear the margin too.
    let unbiased = pilot.map(|(pilot, _)| pilot.squared_effect_size.max(0.0).sqrt().min(MAX_EFFECT_SIZE));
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
    quantities.extend(pilot.iter().flat_map(|(pilot, _)| of_pilot(pilot)));
    let per_group = args.per_group.or(needed);
    let count = |size: Option<usize>| size.map_or(f64::NAN, |size| size as f64);
    quantities.push(("per_group", count(per_group), "subjects in each group for the errors below"));
    match per_group {
        Some(per_group) => quantities.extend(of_forecast(&plan.forecast(per_group)?)),
        None => quantities.push(bayes_error(plan.bayes_error())),
    }
    quantities.push(("margin", args.margin, "error allowed above the Bayes error"));
    quantities.push(("per_group_needed", count(needed), meaning));

    if let Some(figure) = &args.figure {
        destination::write(figure, Kind::Figure, chart(&plan, per_group, needed)?.svg()?.as_bytes())?;
    }
    if args.json {
        let is_count =
            |name: &str| ["features", "per_group", "pilot_subjects"].iter().any(|count| name.starts_with(count));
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

/// Also gives its number of features.
fn pilot(table: &CohortArgs, path: &PathBuf) -> Result<(Pilot, usize)> {
    let cohort = table.cohort(std::slice::from_ref(path))?.cohort;
    require_one_row_each(&cohort, "a pilot")?;
    let pilot = Pilot::estimate(cohort.values(), cohort.width(), cohort.labels())?;
    let incomplete = cohort.len() - pilot.subjects.iter().sum::<usize>();
    if incomplete > 0 {
        note(format_args!("left out {incomplete} subjects with a missing value"));
    }
    if pilot.interval.0 == 0.0 {
        note("the pilot does not rule out an effect size of 0, at which no study does better than chance");
    }
    Ok((pilot, cohort.width()))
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
        ("expected_error", forecast.expected_error, "everything estimated: the figure to plan on"),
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
