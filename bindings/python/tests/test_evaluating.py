import numpy as np
import pytest
import roirisk
from scipy.optimize import brentq
from scipy.special import expit, logit
from sklearn import metrics
from sklearn.linear_model import LogisticRegression

QUICK = {"method": "lda", "resamples": 20, "drop": "site"}


@pytest.fixture
def sites(nodules):
    return nodules.assign(site=np.where(nodules.patient.str[-1] < "5", "east", "west"))


def independent_figures(labels, risks, threshold):
    odds, calls = logit(risks), risks > threshold
    (cleared, false_alarms), (missed, found) = metrics.confusion_matrix(labels, calls)
    line = LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-12).fit(odds[:, None], labels)
    return {
        "auc": metrics.roc_auc_score(labels, risks),
        "log_loss": metrics.log_loss(labels, risks),
        "brier": metrics.brier_score_loss(labels, risks),
        "calibration_slope": line.coef_[0, 0],
        "calibration_intercept": brentq(lambda shift: (expit(odds + shift) - labels).sum(), -9, 9),
        "observed_over_expected": labels.sum() / risks.sum(),
        "sensitivity": found / (found + missed),
        "ppv": found / (found + false_alarms),
        "npv": cleared / (cleared + missed),
    }


@pytest.mark.parametrize("options", [{}, {"repeats": 3}, {"group": "site", "folds": "loo"}])
def test_the_figures_are_scikit_learns_on_the_held_out_risks(sites, options):
    evaluation = roirisk.evaluate(sites, by="site", threshold=0.3, **QUICK, **options)
    for of, rows in [("rois", sites.site != ""), ("site=west", sites.site == "west")]:
        risks = evaluation.repeated_risks[:, rows]
        labels = np.tile(sites.label[rows], len(risks))
        for name, value in independent_figures(labels, risks.ravel(), 0.3).items():
            assert evaluation.figure(name, of=of).value == pytest.approx(value, abs=1e-7), name
        assert evaluation.figure("count", of=of).value == rows.sum()


def test_rivals_are_paired_with_the_model_and_reported(sites, tmp_path):
    sizes = ["diameter_mm", "volume_mm3"]
    small = roirisk.train(sites, features=sizes, method="lda", validate=False)
    against = ["spiculation", {"old": small, "sizes": sizes}]
    evaluation = roirisk.evaluate(sites, against=against, report=tmp_path / "report.html", **QUICK)
    subset = roirisk.evaluate(sites, features=sizes, **QUICK)
    for name, scores in [("spiculation", sites.spiculation), ("old", small.score(sites).risk), ("sizes", subset.risk)]:
        gap = metrics.roc_auc_score(sites.label, scores) - metrics.roc_auc_score(sites.label, evaluation.risk)
        assert evaluation.figure("extra_auc", of=name).value == pytest.approx(gap, abs=1e-12)
    assert evaluation.figure("positive_median", of="feature margin").value == sites.margin[sites.label == 1].median()
    assert "Against the alternatives" in (tmp_path / "report.html").read_text()


def test_a_model_is_adapted_to_a_site_with_fewer_cancers(nodules):
    first, second = (nodules[(nodules.patient.str[-1] < "5") == side] for side in (True, False))
    model = roirisk.train(first, method="lda", validate=False)
    rare = second[(second.label == 0) | (second.index % 5 == 0)].assign(diameter_mm=lambda own: 1.5 * own.diameter_mm)
    with pytest.warns(roirisk.Note, match="flagged|drifted") as notes:
        before = model.evaluate(rare, resamples=0)
    assert any("drifted" in str(note.message) and "diameter_mm" in str(note.message) for note in notes)
    adapted = model.adapt(rare, version="2")
    assert (adapted.card["adaptations"][0]["parent"], adapted.card["version"]) == (model.fingerprint, "2")
    assert adapted.card["validation"]["log_loss"] < 0.8 * before.figure("log_loss").value
