use crate::{assert_close, mean, normals, rng};
use nalgebra::{DMatrix, DVector};
use rand_chacha::ChaCha8Rng;
use roirisk::numeric::special::normal_cdf;
use roirisk::study::plan::{MAX_PER_GROUP, Pilot, Plan};

/// Features × subjects with unit noise. The first `per_group` are negative, and the rest lie `effect_size` away.
fn study(rng: &mut ChaCha8Rng, effect_size: f64, per_group: usize, features: usize) -> DMatrix<f64> {
    let mut subjects = DMatrix::from_vec(features, 2 * per_group, normals(rng, 2 * per_group * features));
    subjects.view_mut((0, per_group), (1, per_group)).add_scalar_mut(effect_size);
    subjects
}

struct Fit {
    midpoint: DVector<f64>,
    difference: DVector<f64>,
    /// Features × subjects, less their class means.
    residuals: DMatrix<f64>,
}

impl Fit {
    fn of(mut residuals: DMatrix<f64>) -> Self {
        let per_group = residuals.ncols() / 2;
        let means = [0, per_group].map(|start| residuals.columns(start, per_group).column_mean());
        residuals.column_iter_mut().enumerate().for_each(|(index, mut subject)| subject -= &means[index / per_group]);
        Self { midpoint: (&means[0] + &means[1]) / 2.0, difference: &means[1] - &means[0], residuals }
    }

    /// S⁺d, as the limit of (S + ε)⁻¹ S (S + ε)⁻¹ d.
    fn fisher_direction(&self) -> DVector<f64> {
        let scatter = &self.residuals * self.residuals.transpose();
        let ridged = (&scatter + DMatrix::identity(scatter.nrows(), scatter.nrows()) * 1e-6).cholesky().unwrap();
        ridged.solve(&ridged.solve(&(scatter * &self.difference)))
    }

    /// The true error of cutting `direction` at the midpoint.
    fn error(&self, direction: &DVector<f64>, effect_size: f64) -> f64 {
        let (cut, length) = (direction.dot(&self.midpoint), direction.norm());
        (normal_cdf(-cut / length) + normal_cdf((cut - effect_size * direction[0]) / length)) / 2.0
    }
}

#[track_caller]
fn assert_mean(draws: impl Iterator<Item = f64>, expected: f64) {
    let draws: Vec<f64> = draws.collect();
    let found = mean(draws.iter().copied());
    let error = (mean(draws.iter().map(|draw| (draw - found).powi(2))) / draws.len() as f64).sqrt();
    assert_close(found, expected, 4.0 * error);
}

#[test]
fn the_closed_forms_have_their_known_values() {
    let forecast = Plan::new(2.0, 1).unwrap().forecast(4).unwrap();
    assert_close(forecast.bayes_error, 0.15866, 6e-6);
    assert_close(forecast.expected_error_known_order, 0.17289, 6e-6);
    assert_close(forecast.expected_error_known_direction, 0.17442, 6e-6);
    assert_close(forecast.bhattacharyya_bound, 0.30327, 6e-6);
    assert_close(forecast.expected_bhattacharyya, 0.30226, 6e-6);
    assert_eq!(forecast.expected_error, forecast.expected_error_known_direction);
}

#[test]
fn the_formulas_for_one_feature_match_simulation() {
    let (mut rng, one) = (rng(1), DVector::from_element(1, 1.0));
    for (size, per_group) in [(2.0, 4), (0.7, 3), (3.0, 2)] {
        let forecast = Plan::new(size, 1).unwrap().forecast(per_group).unwrap();
        let fits: Vec<_> = (0..20_000).map(|_| Fit::of(study(&mut rng, size, per_group, 1))).collect();
        assert_mean(normals(&mut rng, 20_000).iter().map(|x| f64::from(*x > size / 2.0)), forecast.bayes_error);
        assert_mean(fits.iter().map(|fit| fit.error(&one, size)), forecast.expected_error_known_order);
        assert_mean(fits.iter().map(|fit| fit.error(&fit.difference, size)), forecast.expected_error_known_direction);
        let plug_in = |fit: &Fit| 0.5 * (-fit.difference[0].powi(2) / 8.0).exp();
        assert_mean(fits.iter().map(plug_in), forecast.expected_bhattacharyya);
        // ½ E√(p₁/p₀) under p₀.
        let root_ratio = |x: &f64| 0.5 * (size * (x - size / 2.0) / 2.0).exp();
        assert_mean(normals(&mut rng, 20_000).iter().map(root_ratio), forecast.bhattacharyya_bound);
    }
}

#[test]
fn the_cost_of_estimating_the_direction_matches_simulation() {
    let mut rng = rng(2);
    let designs =
        [(2.0, 10, 6), (2.0, 10, 15), (1.0, 5, 2), (3.0, 4, 3), (3.0, 4, 6), (3.0, 4, 7), (4.0, 3, 16), (2.0, 2, 3)];
    for (size, per_group, features) in designs {
        let forecast = Plan::new(size, features).unwrap().forecast(per_group).unwrap();
        let fits: Vec<_> = (0..4_000).map(|_| Fit::of(study(&mut rng, size, per_group, features))).collect();
        assert_mean(fits.iter().map(|fit| fit.error(&fit.fisher_direction(), size)), forecast.expected_error);
        assert_mean(fits.iter().map(|fit| fit.error(&fit.difference, size)), forecast.expected_error_known_covariance);
    }
}

/// Raudys' limit, for many features and subjects.
#[test]
fn large_studies_approach_the_asymptotic_error() {
    for (size, per_group, features) in
        [(2.0, 100_000, 76_000), (1.0, 5_000, 1_000), (20.0, 600_000, 100_000), (3.0, MAX_PER_GROUP, 50)]
    {
        let (ratio, squared): (f64, f64) = (features as f64 / (2.0 * per_group as f64), size * size);
        let limit = normal_cdf(-squared / 2.0 * ((1.0 - ratio) / (squared + 4.0 * ratio)).sqrt());
        let found = Plan::new(size, features).unwrap().forecast(per_group).unwrap().expected_error;
        assert_close(found / limit, 1.0, 2e-3);
    }
}

#[test]
fn no_effect_is_a_coin_toss() {
    for (per_group, features) in [(2, 1), (2, 2), (10, 6), (3, 100_000)] {
        assert_close(Plan::new(0.0, features).unwrap().forecast(per_group).unwrap().expected_error, 0.5, 1e-12);
    }
}

#[test]
fn the_size_for_a_margin_is_the_least_that_meets_it() {
    for (size, features, margin) in [(2.0, 1, 0.01), (2.0, 6, 0.02), (0.5, 40, 0.001)] {
        let plan = Plan::new(size, features).unwrap();
        let excess = |per_group| plan.forecast(per_group).unwrap().expected_error - plan.bayes_error();
        let needed = plan.per_group_within(margin).unwrap();
        assert!(excess(needed) <= margin && excess(needed - 1) > margin, "{needed} a group");
    }
}

#[test]
fn there_is_no_size_where_guessing_meets_the_margin() {
    for size in [0.0, 0.1] {
        let error = Plan::new(size, 6).unwrap().per_group_within(0.02).unwrap_err();
        assert!(error.kind() == roirisk::ErrorKind::InvalidArgument && error.to_string().contains("guessing"));
    }
    assert!(Plan::new(0.1, 6).unwrap().per_group_within(0.002).unwrap() > 1_000);
}

#[test]
fn a_pilot_loses_its_bias_and_its_interval_covers() {
    let mut rng = rng(3);
    for (size, per_group, features) in [(1.0, 20, 1), (2.0, 10, 6), (1.5, 30, 10)] {
        let labels: Vec<bool> = (0..2 * per_group).map(|subject| subject >= per_group).collect();
        let mut pilot = || Pilot::estimate(study(&mut rng, size, per_group, features).as_slice(), features, &labels);
        let pilots: Vec<Pilot> = (0..3_000).map(|_| pilot().unwrap()).collect();
        assert_mean(pilots.iter().map(|pilot| pilot.squared_effect_size), size * size);
        assert_close(mean(pilots.iter().map(|pilot| pilot.effect_size)) / size, 1.0, 0.04);
        assert!(features == 1 || mean(pilots.iter().map(|pilot| pilot.observed_effect_size)) > 1.2 * size);
        let covers = |pilot: &Pilot| f64::from(pilot.interval.0 <= size && size <= pilot.interval.1);
        assert_close(mean(pilots.iter().map(covers)), 0.95, 0.015);
    }
}

#[test]
fn bad_input_is_refused() {
    assert!([-1.0, f64::NAN, 21.0].iter().all(|&size| Plan::new(size, 1).is_err()));
    assert!(Plan::new(1.0, 0).is_err());
    let plan = Plan::new(1.0, 3).unwrap();
    assert!(plan.forecast(1).is_err() && plan.forecast(usize::MAX).is_err());
    assert!([0.0, 0.5, f64::NAN].iter().all(|&margin| plan.per_group_within(margin).is_err()));

    let labels: Vec<bool> = (0..10).map(|subject| subject >= 5).collect();
    let refusal = |values: &[f64]| Pilot::estimate(values, values.len() / 10, &labels).unwrap_err().to_string();
    assert!(refusal(&normals(&mut rng(4), 70)).contains("fewer features"));
    for second in [|first: f64| 3.0 * first, |_| 0.1] {
        let values: Vec<f64> = normals(&mut rng(4), 10).into_iter().flat_map(|first| [first, second(first)]).collect();
        assert!(refusal(&values).contains("leave it out"));
    }
}

#[test]
fn the_design_effect_is_how_much_more_the_prevalence_varies() {
    use rand::RngExt;
    use roirisk::cohort::{Cohort, Rows, Schema};
    let mut rng = rng(9);
    let mut study = || {
        let mut rows = Rows::default();
        for patient in 0..200 {
            // Two labels of a patient then have a correlation of 0.36.
            let chance = if rng.random() { 0.8 } else { 0.2 };
            for _ in 0..[1, 2, 9][patient % 3] {
                rows.values.push(0.0);
                rows.labels.push(Some(rng.random_bool(chance)));
                rows.patients.push(patient);
            }
        }
        let cohort = Cohort::new(Schema::new(vec!["f".into()]), rows).unwrap();
        let clustering = roirisk::study::plan::Clustering::of(&cohort);
        [
            clustering.label_correlation,
            clustering.design_effect(),
            cohort.len() as f64 * (cohort.prevalence() - 0.5).powi(2) / 0.25,
        ]
    };
    let studies: Vec<[f64; 3]> = (0..2_000).map(|_| study()).collect();
    let [correlation, stated, seen] = [0, 1, 2].map(|at| studies.iter().map(|own| own[at]).sum::<f64>() / 2_000.0);
    assert_close(correlation, 0.36, 0.01);
    assert_close(stated / seen, 1.0, 0.1);
}
