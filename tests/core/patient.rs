//! The decision, known labels, the patient's figures, explanations and the value of a biopsy, for every method.

use crate::support::*;
use roirisk::ErrorKind;
use roirisk::cohort::Patient;
use roirisk::method::Method;
use roirisk::numeric::special::logit;
use roirisk::numeric::summary::arg_max;
use roirisk::score::{Detail, Flags, Scorer};

/// The probability of each labelling, as a product of risks conditioned on the labels before.
fn joint(scorer: &mut Scorer, patient: Patient, count: usize) -> Vec<f64> {
    let chance = |labelling: usize| {
        let mut known = vec![None; count];
        let step = |roi: usize| {
            let risk = scorer.score(Patient { known: &known, ..patient }, Detail::Risks).unwrap().risks()[roi];
            known[roi] = Some(labelling >> roi & 1 == 1);
            if known[roi] == Some(true) { risk } else { 1.0 - risk }
        };
        (0..count).map(step).product()
    };
    (0..1 << count).map(chance).collect()
}

#[test]
fn every_output_comes_from_one_joint_posterior() {
    // The engine of `field` is not exact, and has tests of its own.
    for (model, seed) in MODELS
        .iter()
        .filter(|model| model.agreement().is_none())
        .flat_map(|model| (0..6).map(move |seed| (model, seed)))
    {
        let new = changed(&simulated(1, (5, 5), seed), |row, feature, value| {
            if (row, feature) == (seed as usize, 1) && seed < 2 { f64::NAN } else { value }
        });
        let mut scorer = scorer(model);
        let joint = joint(&mut scorer, first(&new), 5);
        let chance = |holds: &dyn Fn(usize) -> bool| (0..32).filter(|&z| holds(z)).map(|z| joint[z]).sum::<f64>();
        let got = scorer.score(first(&new), Detail::Whole).unwrap();
        assert_close(got.risks(), &(0..5).map(|roi| chance(&|z| z >> roi & 1 == 1)).collect::<Vec<_>>(), 1e-9);
        assert_close(
            got.count_distribution(),
            &(0..=5).map(|k| chance(&|z| z.count_ones() == k)).collect::<Vec<_>>(),
            1e-9,
        );
        assert_close(&[got.any_positive()], &[1.0 - joint[0]], 1e-9);
        let best = arg_max(joint.iter().copied());
        assert!(got.most_probable().eq((0..5).map(|roi| Some(best >> roi & 1 == 1))), "{}", model.card().method);
    }
}

#[test]
fn a_patient_whose_labels_are_all_known_has_one_count() {
    for (model, seed) in MODELS.iter().flat_map(|model| (0..10).map(move |seed| (model, seed))) {
        let (new, mut scorer) = (simulated(1, (2, 2), seed), scorer(model));
        let got = scorer.score(Patient { known: &[Some(false), Some(true)], ..first(&new) }, Detail::Whole).unwrap();
        assert_close(got.count_distribution(), &[0.0, 1.0, 0.0], 1e-15);
        assert!(got.count_distribution()[1] <= 1.0 && got.risks() == [0.0, 1.0]);
    }
}

#[test]
fn the_label_is_the_one_of_least_loss() {
    let (new, mut scorer) = (simulated(1, (12, 12), 3), scorer(&MODELS[0]));
    for alpha in [0.02, 0.5, 0.98] {
        scorer.set_alpha(alpha).unwrap();
        let got = scorer.score(first(&new), Detail::Risks).unwrap();
        for ((&risk, label), loss) in got.risks().iter().zip(got.labels()).zip(got.expected_losses()) {
            let (miss, alarm) = (alpha * risk, (1.0 - alpha) * (1.0 - risk));
            assert_eq!((label, loss), (Some(alarm < miss), miss.min(alarm)));
        }
    }
    assert!(
        [0.0, 1.0, f64::NAN]
            .iter()
            .all(|&share| scorer.set_alpha(share).is_err() && scorer.set_prevalence(share).is_err())
    );
}

#[test]
fn a_biopsy_is_worth_the_fall_in_expected_loss() {
    let new = simulated(1, (5, 5), 4);
    for model in MODELS.iter() {
        let mut scorer = scorer(model);
        scorer.set_alpha(0.7).unwrap();
        let known = [None, Some(true), None, None, None];
        let values = scorer.biopsy_values(Patient { known: &known, ..first(&new) }, &[0, 1, 2, 3, 4]).unwrap();
        let mut given = |roi: usize, label: Option<bool>| {
            let mut known = known;
            known[roi] = label;
            let got = scorer.score(Patient { known: &known, ..first(&new) }, Detail::Risks).unwrap();
            (got.risks()[roi], got.expected_losses().sum::<f64>())
        };
        assert_eq!(values[1], 0.0);
        for roi in [0, 2, 3, 4] {
            let (risk, before) = given(roi, None);
            let after = risk * given(roi, Some(true)).1 + (1.0 - risk) * given(roi, Some(false)).1;
            assert_close(&[values[roi]], &[before - after], if model.agreement().is_some() { 1e-3 } else { 1e-9 });
        }
    }
}

#[test]
fn an_explanation_gives_the_lone_risk_and_the_feature_behind_it() {
    let new = simulated(1, (4, 4), 5);
    let lone = new.gather((0..4).map(|row| (row, row, [row])));
    for model in MODELS.iter() {
        assert_close(&scorer(model).explain(first(&new)).unwrap().alone_risks, &risks(model, &lone), 1e-11);
    }
    let old = simulated(60, (2, 6), 1);
    let means: Vec<f64> = (0..5).map(|f| old.rows().map(|row| row[f]).sum::<f64>() / old.len() as f64).collect();
    // In these, no two features act together.
    for method in [Method::Shared, Method::Additive, Method::Lda, Method::NaiveBayes, Method::LdaBayes] {
        let model = fit(&old, &plain(method));
        let contributions = scorer(&model).explain(first(&new)).unwrap().contributions;
        for feature in 0..5 {
            let average = risks(&model, &changed(&lone, |_, f, value| if f == feature { means[f] } else { value }));
            let want: Vec<f64> =
                risks(&model, &lone).iter().zip(average).map(|(&risk, without)| logit(risk) - logit(without)).collect();
            assert_close(&contributions[feature..].iter().step_by(5).copied().collect::<Vec<_>>(), &want, 1e-8);
        }
    }
}

#[test]
fn an_explanation_adds_up_from_its_baseline() {
    let clinical = |patients: usize, seed: u64| with_clinical_columns(&simulated(patients, (4, 4), seed));
    let (old, new) = (clinical(60, 1), clinical(1, 5));
    let mut gappy = new.values().to_vec();
    gappy[1] = f64::NAN;
    let patient = Patient { features: &gappy, known: &[None, None, None, Some(true)], ..first(&new) };
    for &method in Method::ALL {
        let mut scorer = scorer(&fit(&old, &quick(method)));
        let (got, risks) =
            (scorer.explain(patient).unwrap(), scorer.score(patient, Detail::Risks).unwrap().risks().to_vec());
        for (roi, shares) in got.contributions.chunks(7).enumerate().take(3) {
            let alone = got.baselines[roi] + shares.iter().sum::<f64>();
            assert_close(
                &[alone, alone + got.from_others[roi]],
                &[logit(got.alone_risks[roi]), logit(risks[roi])],
                1e-8,
            );
        }
        assert!(got.contributions[1] == 0.0 && got.contributions[6] != 0.0 && got.from_others[3].is_nan(), "{method}");
    }
}

#[test]
fn no_rois_is_no_error_and_too_many_is() {
    for model in MODELS.iter() {
        let mut scorer = scorer(model);
        let got = scorer.score(Patient::default(), Detail::Whole).unwrap();
        assert_eq!((got.roi_count(), got.count_distribution()), (0, &[1.0][..]));
        assert!(got.any_positive().is_nan());
        let many = Patient { features: &vec![1.0; 5 * (model.max_rois() + 1)], ..Patient::default() };
        assert_eq!(scorer.score(many, Detail::Risks).unwrap_err().kind(), ErrorKind::LimitExceeded);
    }
}

#[test]
fn long_work_reports_rising_progress_and_can_be_cancelled() {
    for (method, count) in [(Method::Shared, 600), (Method::Separable, 40)] {
        let (new, mut scorer) =
            (simulated(1, (count, count), 6), scorer(&MODELS[Method::ALL.iter().position(|m| *m == method).unwrap()]));
        let (sender, shares) = std::sync::mpsc::channel();
        scorer.set_progress(Some(Box::new(move |share| sender.send(share).is_ok())));
        let got = scorer.score(first(&new), Detail::Flags).unwrap();
        assert_eq!(got.is_approximate(), method == Method::Separable);
        assert!(got.flags().iter().all(|flags| flags.contains(Flags::MANY_ROIS)));
        let seen: Vec<f64> = shares.try_iter().collect();
        assert!(
            !seen.is_empty() && seen.is_sorted() && seen.iter().all(|share| (0.0..=1.0).contains(share)),
            "{seen:?}"
        );
        drop(shares);
        assert_eq!(scorer.score(first(&new), Detail::Risks).unwrap_err().kind(), ErrorKind::Cancelled);
    }
}
