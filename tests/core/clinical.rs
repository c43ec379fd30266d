//! Categories, and values that belong to the patient.

use crate::support::*;
use roirisk::ErrorKind;
use roirisk::cohort::{Patient, level};
use roirisk::method::Method;
use roirisk::metrics::log_loss;
use roirisk::score::{Detail, Flags};

#[test]
fn a_category_helps_every_method_and_a_random_age_harms_none() {
    let (old, new) = (simulated(200, (2, 6), 1), simulated(400, (2, 6), 2));
    let (clinical, new_clinical) = (with_clinical_columns(&old), with_clinical_columns(&new));
    for &method in Method::ALL {
        let loss = |features: &[usize]| {
            log_loss(&risks(&fit(&clinical.with_features(features), &quick(method)), &new_clinical), new.labels())
        };
        let [bare, aged, zoned] = [&[0, 1, 2, 3, 4][..], &[0, 1, 2, 3, 4, 5], &[0, 1, 2, 3, 4, 5, 6]].map(loss);
        assert!(aged < 1.04 * bare && zoned < 0.9 * bare, "{method}: {bare}, {aged}, {zoned}");
    }
}

#[test]
fn the_card_lists_the_levels_that_were_seen_and_what_belongs_to_the_patient() {
    let cohort = with_category(&simulated(50, (2, 5), 1), "side", &["left", "both", "right"], |row| 2 * (row % 2));
    let cohort = with_category(&cohort, "one", &["only"], |_| 0);
    let aged = with_clinical_columns(&simulated(50, (2, 5), 1));
    let card = fit(&cohort, &quick(Method::Lda)).card().clone();
    assert_eq!((card.features.len(), &card.features[5].levels), (6, &vec!["left".to_string(), "right".into()]));
    let card = fit(&aged, &quick(Method::Lda)).card().clone();
    assert_eq!(card.features.iter().filter(|f| f.is_per_patient).map(|f| &*f.name).collect::<Vec<_>>(), ["age"]);
    assert!(fit(&aged, &plain(Method::Lda)).card().notes[0].contains("takes only numbers: \"zone\""));
}

#[test]
fn a_level_goes_by_its_name_and_an_unseen_one_is_missing() {
    let new = with_clinical_columns(&simulated(1, (3, 3), 2));
    for &method in Method::ALL {
        let mut scorer = scorer(&fit(&with_clinical_columns(&simulated(60, (2, 5), 1)), &quick(method)));
        let mut with = |zone: f64| {
            let mut features = new.values().to_vec();
            features[6] = zone;
            scorer
                .score(Patient { features: &features, ..first(&new) }, Detail::Flags)
                .map(|got| (got.risks()[0], got.flags()[0]))
        };
        let [central, spelled, peripheral, unseen] =
            ["central", " Central ", "peripheral", "apex"].map(|name| with(level(name)).unwrap());
        let missing = with(f64::NAN).unwrap();
        assert!(central == spelled && central.0 < missing.0 && missing.0 < peripheral.0, "{method}");
        assert!(
            unseen.0 == missing.0 && unseen.1.contains(Flags::UNSEEN_LEVEL) && !missing.1.contains(Flags::UNSEEN_LEVEL)
        );
        let error = with(1.0).unwrap_err();
        assert_eq!((error.kind(), error.roi(), error.feature()), (ErrorKind::InvalidData, Some(0), Some("zone")));
    }
}

#[test]
fn categories_alone_make_a_model() {
    let zones =
        |patients: usize, seed: u64| with_clinical_columns(&simulated(patients, (2, 5), seed)).with_features(&[6]);
    let (old, new) = (zones(100, 1), zones(200, 2));
    for &method in Method::ALL {
        assert!(log_loss(&risks(&fit(&old, &quick(method)), &new), new.labels()) < 0.5, "{method}");
    }
}
