//! What a reader is told of each method and each flag.

/// By the start of a candidate's name, the longer names first.
const METHODS: [(&str, &str); 10] = [
    ("auto", "A blend of the other methods, weighted by how each did on training patients that it had not seen."),
    (
        "field",
        "Smooth curves and boosted trees on an ROI and on the patient's other ROIs, with labels that agree within a patient.",
    ),
    ("separable", "The joint model of Wang et al. (2015): a patient's ROIs of one class resemble each other."),
    ("shared", "Each patient has a baseline of their own, and an ROI is judged by how it departs from it."),
    ("additive", "A logistic regression with a smooth curve for each feature, on each ROI alone."),
    ("lda-bayes", "One linear score of all the features, after Wang et al. (2016), on each ROI alone."),
    ("lda", "Linear discriminant analysis: the classes differ in their means. Each ROI is judged alone."),
    ("qda", "Quadratic discriminant analysis: the classes differ in their spread too. Each ROI is judged alone."),
    ("naive-bayes", "Each feature is taken as separate evidence, on each ROI alone."),
    ("prevalence", "Every ROI gets the share of positives in training."),
];

const FLAGS: [(&str, &str); 8] = [
    ("missing-values", "Some features were missing, so the risk rests on the others."),
    ("unmeasured", "Every feature was missing."),
    ("outlier", "The ROI is unlike any in training, or unlike the patient's other ROIs."),
    ("suspect-units", "A feature looks to be in other units than in training."),
    ("suspect-distances", "The positions look like centimetres or voxels, not millimetres."),
    ("many-rois", "The patient has more ROIs than any in training."),
    ("uncertain-label", "The risk lies so near the threshold that the error of computing it could turn the label."),
    ("unseen-level", "A category has a level that training never saw, which was taken as missing."),
];

pub fn method(name: &str) -> &'static str {
    METHODS.iter().find(|own| name.starts_with(own.0)).map_or("", |own| own.1)
}

pub fn flag(name: &str) -> &'static str {
    FLAGS.iter().find(|own| own.0 == name).map_or("", |own| own.1)
}

#[test]
fn every_method_and_every_flag_of_a_tested_roi_has_its_sentence() {
    assert!(crate::method::Method::ALL.iter().all(|own| !method(own.name()).is_empty()));
    let unexplained = crate::score::Flags::NAMES.iter().map(|own| own.1).filter(|name| flag(name).is_empty());
    assert!(unexplained.eq(["known", "refused"]));
}
