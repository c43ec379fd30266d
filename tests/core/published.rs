//! The plain estimators against their definitions, and against R and scikit-learn.

use crate::support::*;
use nalgebra::{DMatrix, DVector};
use roirisk::cohort::{Cohort, distance};
use roirisk::method::{Inference, Kernel, Method};
use roirisk::numeric::special::{log_sum_exp, logit, sigmoid};
use roirisk::score::Detail;
use roirisk::train::Settings;

/// Σ [1 Y]ᵀ Ψ⁻¹ [1 Y] and Σ ln|Ψ| over blocks of rows, and how many rows they have.
#[derive(Clone)]
struct Sums(DMatrix<f64>, f64, f64);

impl Sums {
    fn with(mut self, cohort: &Cohort, rows: &[usize], kernel: Kernel, rho: f64) -> Self {
        let apart = |i: usize, j: usize| distance(cohort.xyz_mm().unwrap(), rows[i], rows[j]);
        let psi =
            DMatrix::from_fn(
                rows.len(),
                rows.len(),
                |i, j| if i == j { 1.0 } else { kernel.correlation(apart(i, j), rho) },
            );
        let design =
            DMatrix::from_fn(
                rows.len(),
                cohort.width() + 1,
                |i, f| if f == 0 { 1.0 } else { cohort.row(rows[i])[f - 1] },
            );
        self.0 += design.transpose() * psi.clone().try_inverse().unwrap() * design;
        Self(self.0, self.1 + psi.determinant().ln(), self.2 + rows.len() as f64)
    }

    fn of_class(cohort: &Cohort, class: bool, kernel: Kernel, rho: f64) -> Self {
        let empty = Self(DMatrix::zeros(cohort.width() + 1, cohort.width() + 1), 0.0, 0.0);
        cohort.exams().iter().fold(empty, |sums, exam| {
            sums.with(
                cohort,
                &exam.rows.clone().filter(|&row| cohort.labels()[row] == class).collect::<Vec<_>>(),
                kernel,
                rho,
            )
        })
    }

    fn scatter(&self) -> DMatrix<f64> {
        let width = self.0.nrows() - 1;
        let total = self.0.column(0).rows(1, width).into_owned();
        self.0.view((1, 1), (width, width)) - &total * total.transpose() / self.0[(0, 0)]
    }

    /// The paper's marginal likelihood of these rows, under an inverse Wishart(m + 2, `omega`) prior.
    fn log_marginal(&self, omega: &DMatrix<f64>) -> f64 {
        let m = omega.nrows() as f64;
        let freedom = self.2 - 1.0 + m + 2.0;
        let gamma: f64 = (0..omega.nrows()).map(|i| libm::lgamma((freedom - i as f64) / 2.0)).sum();
        gamma - m / 2.0 * (self.1 + self.0[(0, 0)].ln()) - freedom / 2.0 * (omega + self.scatter()).determinant().ln()
    }
}

/// The risks of `new`'s first patient: each labelling's rows are added to the training set, at each (ρ, log prior).
fn direct_risks(old: &Cohort, new: &Cohort, kernel: Kernel, rhos: &[(f64, f64)], prevalence: f64) -> Vec<f64> {
    let (count, m) = (new.exams()[0].rows.len(), old.width() as f64);
    let mut logs = vec![Vec::new(); 1 << count];
    for &(rho, log_prior) in rhos {
        let trained = [false, true].map(|class| Sums::of_class(old, class, kernel, rho));
        for (labelling, logs) in logs.iter_mut().enumerate() {
            let of_class = |class: usize| {
                let (sums, rows) =
                    (&trained[class], (0..count).filter(|roi| labelling >> roi & 1 == class).collect::<Vec<_>>());
                let omega = sums.scatter() * (m + 2.0) / (sums.2 - 1.0);
                let evidence = -m / 2.0 * (sums.1 + sums.0[(0, 0)].ln())
                    - (sums.2 - 1.0) / 2.0 * sums.scatter().determinant().ln();
                evidence + sums.clone().with(new, &rows, kernel, rho).log_marginal(&omega) - sums.log_marginal(&omega)
            };
            logs.push(log_prior + of_class(0) + of_class(1) + f64::from(labelling.count_ones()) * logit(prevalence));
        }
    }
    let logs: Vec<f64> = logs.iter().map(|by_rho| log_sum_exp(by_rho)).collect();
    let chance = |labelling: usize| (logs[labelling] - log_sum_exp(&logs)).exp();
    (0..count).map(|roi| (0..logs.len()).filter(|labelling| labelling >> roi & 1 == 1).map(chance).sum()).collect()
}

#[test]
fn every_kernel_follows_the_papers_formula() {
    let old = simulated(16, (2, 5), 1);
    for &kernel in Kernel::ALL {
        let rho = if kernel.is_spatial() { 8.0 } else { 0.6 };
        let model = fit(&old, &published(kernel, Inference::Empirical, Some(rho)));
        for count in [1, 2, 7] {
            let new = simulated(1, (count, count), 2);
            assert_close(
                &risks(&model, &new),
                &direct_risks(&old, &new, kernel, &[(rho, 0.0)], old.prevalence()),
                1e-9,
            );
            let mut scorer = scorer(&model);
            scorer.set_prevalence(0.1).unwrap();
            let got = scorer.score(first(&new), Detail::Risks).unwrap().risks();
            assert_close(got, &direct_risks(&old, &new, kernel, &[(rho, 0.0)], 0.1), 1e-9);
        }
    }
}

#[test]
fn kernels_have_the_published_values() {
    // Appendix B of the 2015 paper prints 0.834, which is the circular kernel's value.
    let got = [Kernel::Circular, Kernel::Spherical, Kernel::Exponential].map(|kernel| kernel.correlation(0.39, 2.99));
    assert_close(&got, &[0.834, 0.805, 0.878], 6e-4);
    assert_close(&[Kernel::Circular, Kernel::Spherical].map(|kernel| kernel.correlation(3.0, 2.99)), &[0.0; 2], 0.0);
}

#[test]
fn full_bayes_averages_the_weights_under_the_chosen_prior() {
    let (old, new) = (simulated(12, (2, 4), 1), simulated(1, (4, 4), 2));
    for (a, b) in [(1.0, 1.0), (10.0, 10.0), (0.2, 0.2)] {
        let model = fit(&old, &Settings { rho_prior: (a, b), ..published(Kernel::Compound, Inference::Full, None) });
        let grid = (-60..40).map(|step| sigmoid(f64::from(step) / 10.0));
        let rhos: Vec<(f64, f64)> = grid.map(|u| (u, a * u.ln() + b * (1.0 - u).ln())).collect();
        assert_close(&risks(&model, &new), &direct_risks(&old, &new, Kernel::Compound, &rhos, old.prevalence()), 1e-6);
    }
}

/// From nlme 3.1: gls(sphericity ~ 0 + class, correlation = cor*(form = ~ . | patient and class),
/// weights = varIdent(form = ~ 1 | class), method = "REML"), on lung patients 1 to 150.
#[test]
fn rho_and_the_means_match_nlme() {
    let cohort = lung(|id| id <= 150).with_features(&[6]);
    for (kernel, rho, means) in [
        (Kernel::Compound, 0.222_393_164_7, [3.964_762_389, 3.862_325_830]),
        (Kernel::Exponential, 36.229_030_84, [3.976_159_439, 3.860_522_389]),
        (Kernel::Spherical, 54.985_024_34, [3.996_910_118, 3.851_837_832]),
    ] {
        let posterior = fit(&cohort, &published(kernel, Inference::Empirical, None)).separable_posterior().unwrap();
        let got = posterior.rho.rho;
        assert!((got.value / rho - 1.0).abs() < 1e-4 && got.low < rho && rho < got.high, "{kernel}: {got:?}");
        assert_close(&posterior.classes.map(|class| class.means[0].value), &means, 1e-5);
    }
}

#[test]
fn intervals_cover_the_simulated_truth() {
    let design = roirisk::study::simulate::Design { patients: 30, between_features: 0.5, ..Default::default() };
    let (mut rho, mut means, mut covariances) = (0, 0, 0);
    for seed in 0..20 {
        let model = fit(&design.cohort(seed).unwrap(), &published(Kernel::Compound, Inference::Full, None));
        let posterior = model.separable_posterior().unwrap();
        let covers = |estimate: roirisk::method::Estimate, truth: f64| {
            usize::from((estimate.low..estimate.high).contains(&truth))
        };
        rho += covers(posterior.rho.rho, design.rho);
        for (class, truth) in posterior.classes.iter().zip(&design.means) {
            means += (0..5).map(|f| covers(class.means[f], truth[f])).sum::<usize>();
            covariances += (0..5)
                .map(|f| covers(class.covariances[f], design.spread.powi(2) * 0.5f64.powi(f as i32)))
                .sum::<usize>();
        }
    }
    assert!(
        rho >= 17 && (180..200).contains(&means) && (176..200).contains(&covariances),
        "{rho} {means} {covariances}"
    );
}

/// From MASS 7.3's lda and qda, and scikit-learn's GaussianNB(var_smoothing=0), on lung patients 1 to 150.
#[test]
fn textbook_classifiers_match_mass_and_scikit_learn() {
    let cohort = lung(|id| id <= 150).with_features(&[0, 3, 6, 7]);
    for (method, want) in [
        (Method::Lda, [0.996_212_933_942_55, 0.861_917_065_127_64, 0.825_565_311_383_62, 0.995_135_002_739_41]),
        (Method::Qda, [0.999_985_883_419_35, 0.002_439_155_937_52, 0.000_036_200_522_99, 0.999_931_183_615_86]),
        (Method::NaiveBayes, [0.999_995_820_482_72, 0.519_718_367_436_99, 0.033_921_880_986_04, 0.999_981_487_889_61]),
    ] {
        assert_close(&risks(&fit(&cohort, &plain(method)), &cohort)[..4], &want, 1e-10);
    }
}

#[test]
fn plain_lda_bayes_cuts_at_the_midpoint_of_fishers_projection() {
    // With 6 subjects the scatter of 5 features is singular; with 30 it is not.
    for subjects in [6, 30] {
        let cohort = edited(&simulated(subjects, (1, 1), 1), |rows| {
            rows.labels = (0..subjects).map(|row| Some(row % 3 == 0)).collect()
        });
        let cohort = changed(&cohort, |_, feature, value| value * (1.0 + feature as f64));
        let rows: Vec<DVector<f64>> = cohort.rows().map(DVector::from_column_slice).collect();
        let mean = |class: bool| {
            let own: Vec<_> = rows.iter().zip(cohort.labels()).filter(|row| *row.1 == class).map(|row| row.0).collect();
            own.iter().copied().sum::<DVector<f64>>() / own.len() as f64
        };
        let residuals = DMatrix::from_columns(
            &rows.iter().zip(cohort.labels()).map(|(row, &label)| row - mean(label)).collect::<Vec<_>>(),
        );
        let (values, vectors) = roirisk::numeric::linalg::eigen(&residuals * residuals.transpose()).unwrap();
        let inverse = DVector::from_vec(values).map(|value| if value > 1e-9 { 1.0 / value } else { 0.0 });
        let direction = &vectors * DMatrix::from_diagonal(&inverse) * vectors.transpose() * (mean(true) - mean(false));
        let variance = residuals.tr_mul(&direction).norm_squared() / (subjects - 2) as f64;
        let (low, high) = (mean(false).dot(&direction), mean(true).dot(&direction));
        let want: Vec<f64> = rows
            .iter()
            .map(|row| sigmoid((high - low) / variance * (row.dot(&direction) - (low + high) / 2.0)))
            .collect();
        assert_close(&risks(&fit(&cohort, &plain(Method::LdaBayes)), &cohort), &want, 1e-9);
    }
}

#[test]
fn plain_refuses_what_it_cannot_fit_and_says_why() {
    let cohort = simulated(20, (2, 5), 1);
    let twin = with_column(&cohort, "twin", |row| 2.0 * cohort.row(row)[1] + 1.0);
    let constant = with_column(&cohort, "flat", |_| 0.1);
    for method in [Method::Separable, Method::Lda, Method::Qda] {
        assert!(refusal(&twin, &plain(method)).contains("\"twin\" is constant there, or a combination"), "{method}");
        assert!(refusal(&constant, &plain(method)).contains("\"flat\""), "{method}");
        assert!(refusal(&simulated(2, (3, 3), 5), &plain(method)).contains("too few"), "{method}");
    }
    let spatial = |kernel| published(kernel, Inference::Full, None);
    let stacked = edited(&cohort, |rows| rows.xyz_mm.as_mut().unwrap().copy_within(..3, 3));
    assert!(refusal(&stacked, &spatial(Kernel::Exponential)).contains("same position"));
    let solid = edited(&cohort, |rows| {
        rows.xyz_mm.as_mut().unwrap().iter_mut().enumerate().for_each(|(at, x)| *x += (at * at % 7) as f64)
    });
    assert!(refusal(&solid, &spatial(Kernel::Circular)).contains("not in one plane"));
    assert!(
        refusal(&edited(&cohort, |rows| rows.xyz_mm = None), &spatial(Kernel::Spherical)).contains("needs coordinates")
    );
    assert!(
        refusal(&edited(&cohort, |rows| rows.labels.fill(Some(true))), &plain(Method::Lda)).contains("of class \"1\"")
    );
    assert!(
        refusal(&edited(&cohort, |rows| rows.values[2] = f64::NAN), &plain(Method::Lda))
            .contains("\"mtt\" has a missing")
    );
}
