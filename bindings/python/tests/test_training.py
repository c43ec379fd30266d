import copy
import pickle

import numpy as np
import pandas as pd
import pytest
import roirisk
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.metrics import log_loss, roc_auc_score

QUICK = {"method": "lda", "validate": False}


@pytest.mark.filterwarnings("ignore:.*suspect-units")
def test_the_default_model_ranks_held_out_nodules(all_nodules, nodules):
    trained = roirisk.train(nodules, validate=False)
    others = all_nodules[~all_nodules.patient.isin(nodules.patient)].dropna(subset="label")
    assert trained.card["method"] == "auto"
    assert roc_auc_score(others.label, trained.score(others).risk) > 0.88


def test_plain_lda_is_scikit_learns(nodules):
    nodules, names = nodules.dropna(subset="label"), ["diameter_mm", "margin", "spiculation"]
    with pytest.warns(roirisk.Note, match="published estimator"):
        trained = roirisk.train(nodules, features=names, plain=True, **QUICK)
    peer = LinearDiscriminantAnalysis().fit(nodules[names], nodules.label)
    # The two may divide the scatter by n or by n - 2.
    assert_allclose(trained.score(nodules).risk, peer.predict_proba(nodules[names])[:, 1], atol=3e-3)


def test_every_form_of_a_table_gives_one_model(nodules):
    numeric = nodules.drop(columns="roi").assign(patient=pd.factorize(nodules.patient)[0])
    forms = [
        (nodules.to_dict("list"), None),
        (nodules.to_records(index=False), None),
        (nodules.set_index(["patient", "roi"]), None),
        (nodules.convert_dtypes(), None),
        (nodules.astype({"patient": "category", "label": "boolean", "margin": object}), None),
        (nodules.to_numpy(), nodules.columns),
        (numeric.to_numpy(), numeric.columns),
        (np.ascontiguousarray(numeric), numeric.columns),
    ]
    expected = roirisk.train(nodules, **QUICK).fingerprint
    assert [roirisk.train(table, columns=names, **QUICK).fingerprint for table, names in forms] == [expected] * 8


def test_dates_and_an_index_are_no_features(nodules):
    times = pd.to_datetime(nodules.label * 1e17 + nodules.index**2 * 1e12).astype("datetime64[ns]")
    table = nodules.assign(seen=times.mask(nodules.index == 3), waited=times - times[0])
    with pytest.warns(roirisk.Note, match="seen.*waited"):
        trained = roirisk.train(table.set_index(pd.Index(nodules.label + 0.5, name="order")), **QUICK)
    assert trained.features == list(nodules.columns[6:])


def test_labels_may_come_from_another_table(nodules):
    labels = nodules[["patient", "roi", "label"]].sample(frac=1, random_state=0)
    joined = roirisk.train(nodules.drop(columns="label"), labels=labels, **QUICK)
    assert joined.fingerprint == roirisk.train(nodules, **QUICK).fingerprint


def test_the_card(model):
    card = model.card
    assert card.keys() == roirisk.Card.__annotations__.keys()
    assert (card["name"], card["fingerprint"], card["alpha"]) == ("Lung", model.fingerprint, model.alpha)
    assert [(feature["name"], feature["unit"]) for feature in card["features"][:2]] == [
        ("diameter_mm", "mm"),
        ("volume_mm3", ""),
    ]
    assert card["validation"]["auc"] > 0.85


def test_the_settings_reach_the_model(nodules):
    subsets = {"size": ["diameter_mm", "vol*"], "shape": "sphericity"}
    options = {"correlation": "exponential", "rho": 20, "alpha": 0.7, "seed": 3, "validate": False}
    card = roirisk.train(nodules, method="separable", subsets=subsets, **options).card
    assert (card["posterior"]["kernel"], card["posterior"]["rho"]["value"]) == ("exponential", pytest.approx(20))
    assert (card["alpha"], card["seed"], card["validation"]) == (0.7, 3, None)
    assert [subset["name"] for subset in card["subsets"] if subset["chosen"]] == ["size"]


def test_a_leak_and_an_unused_column_are_warned_of(nodules):
    with pytest.warns(roirisk.Note) as notes:
        roirisk.train(nodules.assign(grade=nodules.label * 2.5, lesion_id=7), **QUICK)
    text = " ".join(str(note.message) for note in notes)
    assert "leak" in text and "grade" in text and "lesion_id" in text
    assert notes[0].filename == __file__


@pytest.mark.parametrize(
    ("options", "kind", "message"),
    [
        ({"metod": "lda"}, TypeError, "metod"),
        ({"seed": "one"}, TypeError, "seed"),
        ({"method": "svm"}, roirisk.Error, "choose from auto"),
        ({"alpha": 0.3, "sensitivity": 0.9}, roirisk.Error, "only one of `alpha`, `threshold` and"),
        ({"patient": "who"}, roirisk.ColumnError, "`patient` names"),
        ({"features": []}, roirisk.Error, "`features` is empty"),
        ({"label": "margin"}, roirisk.Error, "third class"),
    ],
)
def test_bad_options_are_named(nodules, options, kind, message):
    with pytest.raises(kind, match=message):
        roirisk.train(nodules, **{**QUICK, **options})


def test_a_model_survives_a_file_and_a_pickle(model, nodules, tmp_path):
    model.save(tmp_path / "лёгкое.model")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [model.to_bytes()]
    for other in roirisk.load(tmp_path / "лёгкое.model"), pickle.loads(pickle.dumps(model)), copy.deepcopy(model):
        assert_array_equal(other.score(nodules).risk, model.score(nodules).risk)


def test_bad_files_are_refused_and_a_failed_save_leaves_nothing(model, tmp_path):
    with pytest.raises(roirisk.ModelFileError):
        roirisk.Model.from_bytes(model.to_bytes()[:-1])
    with pytest.raises(FileNotFoundError):
        roirisk.load(tmp_path / "absent")
    (tmp_path / "folder").mkdir()
    with pytest.raises(IsADirectoryError):
        model.save(tmp_path / "folder")
    assert [path.name for path in tmp_path.iterdir()] == ["folder"]


def test_saving_replaces_only_a_writable_model(model, tmp_path):
    table, saved = tmp_path / "site.csv", tmp_path / "kept.model"
    table.write_text("patient,label\n")
    with pytest.raises(FileExistsError, match="not a model"):
        model.save(table)
    assert table.read_text() == "patient,label\n"
    model.save(saved)
    model.save(saved)
    saved.chmod(0o444)
    with pytest.raises(PermissionError, match="read-only"):
        model.save(saved)


def test_evaluation_gives_each_row_its_held_out_risk(nodules):
    nodules = nodules.sample(frac=1, random_state=0)
    nodules.loc[nodules.index[:5], "label"] = np.nan
    result = roirisk.evaluate(nodules, method="lda", folds=4, alphas=[0.9], resamples=50)
    labelled = nodules.label.notna().to_numpy()
    assert_array_equal(np.isnan(result.risk), ~labelled)
    loss = result.figure("log_loss")
    assert loss.low < loss.value < loss.high
    assert loss.value == pytest.approx(log_loss(nodules.label[labelled], result.risk[labelled]))
    assert result.figure("sensitivity", alpha=0.9).value > result.figure("sensitivity").value
    assert (result.folds, set(result.to_pandas().of)) == (4, {"rois", "exams", "alone", "after_biopsies"})


def test_groups_can_be_left_out_one_at_a_time(nodules):
    nodules["site"] = pd.factorize(nodules.patient)[0] % 3
    assert roirisk.evaluate(nodules, method="lda", group="site", folds="loo", resamples=0).folds == 3


def test_a_trained_model_is_tested_on_a_new_table(model, nodules):
    nodules = nodules.dropna(subset="label")
    with pytest.warns(roirisk.Note, match="drifted"), pytest.warns(roirisk.Note, match="flagged"):
        result = model.evaluate(nodules.assign(margin=nodules.margin.mask(nodules.index == 0)), resamples=0)
    assert result.figure("auc").value == pytest.approx(roc_auc_score(nodules.label, result.risk))
    assert_allclose(result.risk[1:], model.score(nodules).risk[1:])


def test_a_clinical_sheet_is_joined_and_a_grade_is_cut_in_two():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"patient": np.repeat(np.arange(40), 3), "grade": rng.integers(0, 4, 120)})
    table["size"] = rng.normal(table.grade, 1)
    clinical = pd.DataFrame({"MRN": np.arange(40)[::-1], "age": rng.normal(60, 8, 40)})
    joined = {"join": clinical, "on": {"patient": "MRN"}}
    with pytest.warns(roirisk.Note, match="positive labels are 2, 3"):
        model = roirisk.train(table, label="grade", positive=[2, 3], method="lda", **joined)
    merged = table.merge(clinical, left_on="patient", right_on="MRN", how="left")
    by_hand = roirisk.train(merged.assign(label=merged.grade > 1), features=["size", "age"], method="lda")
    assert (model.features, model.classes) == (["size", "age"], ("0|1", "2|3"))
    np.testing.assert_array_equal(model.score(table, **joined).risk, by_hand.score(merged).risk)


def test_a_value_that_looks_like_a_code_can_be_declared_real(nodules):
    nodules.loc[:5, "margin"] = 999
    with pytest.raises(roirisk.Error, match="`real_value`"):
        roirisk.train(nodules, method="lda", validate=False)
    model = roirisk.train(nodules, method="lda", validate=False, real_value=999)
    assert model.card["features"][model.features.index("margin")]["highest"] == 999
