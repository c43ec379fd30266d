import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import roirisk
from numpy.testing import assert_allclose, assert_array_equal


def test_each_patient_is_scored_jointly_and_apart_from_the_others(model, nodules):
    shuffled = nodules.sample(frac=1, random_state=0)
    frame = model.score(shuffled).to_pandas()
    apart = pd.concat(model.score(rows).to_pandas() for _, rows in nodules.groupby("patient"))
    pd.testing.assert_frame_equal(frame.sort_index(), apart.sort_index())
    alone = model.score(shuffled.drop(columns="patient"), row_per_patient=True).risk
    assert np.abs(alone - frame.risk).max() > 0.05


def test_a_table_without_patients_is_refused(model, nodules):
    with pytest.raises(roirisk.ColumnError, match="`row_per_patient`.*`one_patient`"):
        model.score(nodules.drop(columns="patient"))
    with pytest.raises(roirisk.Error, match=r"row 3.*patient is missing"):
        model.score(nodules.assign(patient=nodules.patient.mask(nodules.index == 3)))


@pytest.mark.parametrize("holder", [np.array, list, lambda ids: pd.array(ids, "Int64"), pd.Categorical])
def test_long_identifiers_stay_apart(model, patient, holder):
    table = {**patient.head(2).to_dict("list"), "patient": holder([2**60, 2**60 + 1])}
    for form in table, pd.DataFrame(table):
        assert [own.patient for own in model.score(form, per_patient=True).patients] == [str(2**60), str(2**60 + 1)]


def test_columns_are_bound_by_name(model, patient):
    expected = model.score(patient).risk
    assert_array_equal(model.score(patient.iloc[:, ::-1].rename(columns=str.upper)).risk, expected)
    names = model.features[::-1]
    for matrix in patient[names].to_numpy(), np.ascontiguousarray(patient[names]), patient[names].values.tolist():
        assert_array_equal(model.score(matrix, columns=names, one_patient=True).risk, expected)
        assert_array_equal(model.scorer(names).risks(matrix), expected)
    with pytest.raises(roirisk.ColumnError, match="margin"):
        model.score(patient.drop(columns="margin"))
    with pytest.raises(roirisk.ColumnError, match="column names"):
        model.score(patient[names].to_numpy(), one_patient=True)
    with pytest.raises(roirisk.ColumnError, match="in order"):
        model.scorer(names).risks(patient[model.features])
    with pytest.raises(roirisk.ColumnError, match="not 11"):
        model.scorer(names).risks(patient[names].to_numpy()[:2].reshape(1, -1))


def test_coordinates_reach_a_spatial_model(nodules, patient):
    model = roirisk.train(nodules, method="separable", correlation="exponential", validate=False)
    scorer, expected = model.scorer(model.features), model.score(patient).risk
    assert_array_equal(scorer.risks(patient[model.features], xyz=patient[["x", "y", "z"]]), expected)
    assert_array_equal(model.score(patient.rename(columns={"x": "left"}), xyz=["left", "y", "z"]).risk, expected)
    with pytest.raises(roirisk.Error, match="needs coordinates"):
        scorer.risks(patient[model.features])


def test_alpha_and_prevalence(model, nodules):
    scores = model.score(nodules, alpha=0.8)
    assert_array_equal(scores.positive, scores.risk > 0.2)
    assert scores.label == [model.classes[int(value)] for value in scores.positive]
    assert model.score(nodules, prevalence=0.05).risk.mean() < scores.risk.mean() - 0.05


def test_known_labels_obey_total_probability(model, patient):
    risks, scorer = model.score(patient).risk, model.scorer(model.features)
    given = []
    for label in False, True:
        known = [label] + [None] * (len(patient) - 1)
        scores = model.score(patient.assign(known=known))
        assert scores.risk[0] == label and "known" in scores.flags[0]
        assert_array_equal(scorer.risks(patient[model.features], known=known), scores.risk)
        given.append(scores.risk)
    assert_allclose((1 - risks[0]) * given[0] + risks[0] * given[1], risks)
    with pytest.raises(roirisk.Error, match="no known label"):
        scorer.risks(patient[model.features], known=[-1] * len(patient))


def test_patient_results_explanations_and_biopsy_values(model, nodules):
    scores = model.score(nodules, per_patient=True, explain=True, biopsy_value=True)
    assert [own.patient for own in scores.patients] == list(nodules.patient.unique())
    for own in scores.patients:
        assert own.any_positive == pytest.approx(1 - own.count_distribution[0])
        assert np.dot(own.count_distribution, range(len(own.rows) + 1)) == pytest.approx(scores.risk[own.rows].sum())
    assert_allclose(scores.risk_alone, model.score(nodules.drop(columns="patient"), row_per_patient=True).risk)
    assert scores.contributions.shape == (len(nodules), len(model.features))
    assert np.corrcoef(scores.contributions.sum(1), scores.risk_alone)[0, 1] > 0.8
    single = ~nodules.patient.duplicated(keep=False)
    assert_allclose(scores.biopsy_value[single], scores.expected_loss[single])
    assert_array_equal(scores.most_probable[single], scores.positive[single])
    with pytest.raises(AttributeError, match="explain=True"):
        _ = model.score(nodules).risk_alone


def test_missing_values_are_flagged_and_never_look_healthy(model, patient):
    values = np.ma.masked_array(patient[model.features].to_numpy(), mask=False)
    values[0, 2] = values[1] = np.ma.masked
    scores = model.score(values, columns=model.features, one_patient=True, per_patient=True)
    assert "missing-values" in scores.flags[0] and "unmeasured" in scores.flags[1]
    assert scores.label[1] is None and np.isnan([scores.risk[1], scores.positive[1]]).all()
    assert np.isnan([scores.patients[0].any_positive, *scores.patients[0].count_distribution]).all()
    assert_array_equal(model.scorer(model.features).risks(values), scores.risk)


def test_errors_name_the_row_and_the_feature(model, nodules, patient):
    nodules.loc[7, "margin"] = np.inf
    with pytest.raises(roirisk.Error, match="row 7") as caught:
        model.score(nodules)
    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.row, error.feature) == (7, "margin")
    with pytest.raises(roirisk.UnitsError, match="diameter_mm"):
        model.score(patient.assign(diameter_mm=patient.diameter_mm * 1000))


def test_an_empty_table_has_no_results(model, nodules):
    scores = model.score(nodules.head(0), per_patient=True)
    assert (len(scores), scores.patients, len(scores.to_pandas())) == (0, [], 0)


def test_a_refused_exam_raises_unless_it_is_to_be_flagged(model, nodules):
    table = nodules.head(40).copy()
    expected, is_bad = model.score(table).risk, (table.patient == table.patient[2]).to_numpy()
    table.loc[2, "diameter_mm"] = np.inf
    with pytest.raises(roirisk.Error, match=r'row 2.*infinite.*refused="flag"'):
        model.score(table)
    with pytest.warns(roirisk.Note, match="refused 1 of"):
        scores = model.score(table, refused="flag", per_patient=True, explain=True)
    np.testing.assert_array_equal(scores.risk, np.where(is_bad, np.nan, expected))
    assert [flags == ("refused",) for flags in scores.flags] == is_bad.tolist()
    assert [(error.row, error.feature) for error in scores.refusals] == [(2, "diameter_mm")]
    assert [np.isnan(exam.any_positive) for exam in scores.patients] == [2 in exam.rows for exam in scores.patients]
    with pytest.warns(roirisk.Note, match="refused 1 of 1"):
        assert np.isnan(model.score(table[is_bad], refused="flag").risk).all()


@pytest.mark.parametrize(
    ("cell", "missing"), [(-999.0, -999), (np.finfo(np.float32).max, [-1, 3.4e38]), ("N/A", "n/a")]
)
def test_a_declared_code_is_a_missing_value(nodules, cell, missing):
    coded, empty = (
        nodules.assign(diameter_mm=[gap if row % 9 == 0 else value for row, value in enumerate(nodules.diameter_mm)])
        for gap in (cell, np.nan)
    )
    model = roirisk.train(empty, method="lda", validate=False)
    assert roirisk.train(coded, method="lda", validate=False, missing=missing).to_bytes() == model.to_bytes()
    np.testing.assert_array_equal(model.score(coded, missing=missing).risk, model.score(empty).risk)


def test_an_enclosing_roi_gets_no_risk(model, nodules):
    exam = nodules[nodules.patient == "LIDC-IDRI-0003"]
    with pytest.warns(roirisk.Note, match="enclose another"):
        scores = model.score(exam.assign(roi_flags=["encloses", "", "", ""]), per_patient=True)
    rest = model.score(exam[1:], per_patient=True)
    np.testing.assert_array_equal(scores.risk, [np.nan, *rest.risk])
    assert (scores.flags[0], scores.label[0]) == (("encloses",), None)
    assert scores.patients[0].any_positive == rest.patients[0].any_positive


def test_intervals_narrow_with_more_patients(all_nodules, model, patient):
    few = roirisk.train(all_nodules.tail(150), method="shared", validate=False)
    wide, narrow = (own.score(patient, intervals=True) for own in (few, model))
    assert np.all((narrow.risk_low < narrow.risk) & (narrow.risk < narrow.risk_high))
    assert np.mean(narrow.risk_high - narrow.risk_low) < np.mean(wide.risk_high - wide.risk_low)
    assert_array_equal(narrow.to_pandas().risk_high, narrow.risk_high)
    with pytest.raises(AttributeError, match="intervals=True"):
        _ = model.score(patient).risk_low


def test_an_explanation_adds_up(nodules, patient):
    model = roirisk.train(nodules, method="field", validate=False)
    scores = model.score(patient, explain=True)
    log_odds = scores.baseline + scores.contributions.sum(axis=1) + scores.from_others
    assert_allclose(1 / (1 + np.exp(-log_odds)), scores.risk)
    assert_array_equal(pd.DataFrame(scores.values), patient[model.features])
    assert f"{model.card['agreement']['patient']:.2f}" in model.agreement[0]


def test_risks_and_flags_have_words():
    assert [roirisk.risk_text(risk) for risk in (0, 0.374, 1, np.nan)] == ["<1%", "37%", ">99%", "not scored"]
    assert roirisk.risk_text(1, known=True) == "100%"
    assert "biopsy" in roirisk.FLAG_TEXTS["known"] and "organ" in roirisk.FLAG_TEXTS["encloses"]


def test_a_scorer_takes_levels_by_name():
    model = roirisk.load(Path(__file__).parents[3] / "tests/kept/format2-field.model")
    assert model.levels == {"zone": ["central", "transition", "peripheral"]}
    scorer, medians = model.scorer(model.features), [feature["median"] for feature in model.card["features"][:-1]]
    zones = "central", " Central", None, "apex", "peripheral"
    central, spelled, missing, unseen, peripheral = (scorer.risks([[*medians, zone]])[0] for zone in zones)
    assert central == spelled < missing == unseen < peripheral
    frame = pd.DataFrame([[*medians, "central"]], columns=model.features).astype({"zone": "category"})
    assert scorer.risks(frame)[0] == central
    with pytest.raises(roirisk.Error, match="by name"):
        scorer.risks([[*medians, 1]])
