import pickle

import numpy as np
import pandas as pd
import pytest
import roirisk
from numpy.testing import assert_allclose, assert_array_equal
from roirisk.estimator import RoiClassifier
from sklearn.base import clone, is_classifier
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_val_predict


@pytest.fixture
def data(nodules):
    nodules = nodules.dropna(subset="label")
    return nodules.drop(columns="label"), nodules.label.astype(int)


def test_cross_validation_scores_each_patient_jointly(data):
    X, y = data
    folds = GroupKFold(3)
    found = cross_val_predict(RoiClassifier("shared"), X, y, groups=X.patient, cv=folds, method="predict_proba")
    for training, held_out in folds.split(X, y, X.patient):
        model = roirisk.train(X.assign(label=y).iloc[training], method="shared", validate=False)
        assert_array_equal(found[held_out, 1], model.score(X.iloc[held_out]).risk)
    assert_allclose(found.sum(1), 1)


def test_patients_may_be_a_column_or_groups(data):
    X, y = data
    fitted = RoiClassifier("shared").fit(X, y, groups=X.patient)
    expected, matrix = fitted.predict_proba(X), X[fitted.model_.features].to_numpy()
    by_groups = RoiClassifier("shared").fit(matrix, y, groups=X.patient)
    assert_allclose(by_groups.predict_proba(matrix, groups=X.patient), expected)
    numbered = np.column_stack([pd.factorize(X.patient)[0], matrix])
    assert_allclose(RoiClassifier("shared", patient="x0").fit(numbered, y).predict_proba(numbered), expected)
    with pytest.raises(roirisk.ColumnError, match="12 columns"):
        by_groups.predict(numbered, groups=X.patient)


def test_patients_are_never_guessed_or_ignored(data):
    X, y = data
    bare = X.drop(columns=["patient", "roi"])
    with pytest.raises(roirisk.ColumnError, match="patients are unknown"):
        RoiClassifier("lda").fit(bare, y, groups=X.patient).predict(bare)
    with pytest.raises(roirisk.ColumnError, match="keep the patient as a column"):
        cross_val_predict(RoiClassifier("lda"), bare, y, groups=X.patient, cv=GroupKFold(2))
    with pytest.raises(roirisk.Error, match="differs from the column"):
        RoiClassifier("lda").fit(X, y).predict(X, groups=np.zeros(len(X)))
    with pytest.raises(roirisk.Error, match="would ignore"):
        RoiClassifier("lda", row_per_patient=True).fit(bare, y, groups=X.patient)
    assert RoiClassifier("lda", row_per_patient=True).fit(bare, y).score(bare, y) > 0.75


def test_it_clones_pickles_and_is_searched(data):
    X, y = data
    estimator = RoiClassifier("lda", features=["diameter_mm", "margin"], alpha=0.8)
    assert is_classifier(estimator) and clone(estimator).get_params() == estimator.get_params()
    with pytest.raises(NotFittedError):
        estimator.predict(X)
    search = GridSearchCV(estimator, {"method": ["lda", "shared"]}, scoring="roc_auc", cv=GroupKFold(2))
    assert search.fit(X, y, groups=X.patient).best_score_ > 0.8
    best = pickle.loads(pickle.dumps(search.best_estimator_))
    assert best.model_.features == ["diameter_mm", "margin"]
    assert_array_equal(best.predict(X), search.predict_proba(X)[:, 1] > 0.2)


@pytest.mark.parametrize(
    ("classes", "positive"), [(["normal", "cancer"], "cancer"), ([False, True], None), ([2, 1], 1)]
)
def test_the_columns_follow_the_sorted_classes(data, classes, positive):
    X, y = data
    expected, classes = RoiClassifier("lda", alpha=0.7).fit(X, y), np.array(classes)
    fitted = RoiClassifier("lda", alpha=0.7, positive=positive).fit(X, classes[y])
    assert_array_equal(fitted.predict(X), classes[expected.predict(X)])
    assert_allclose(
        fitted.predict_proba(X)[:, list(fitted.classes_).index(classes[1])], expected.predict_proba(X)[:, 1]
    )


def test_an_unmeasured_row_gets_no_class(data):
    X, y = data
    fitted = RoiClassifier("lda").fit(X, y)
    X.loc[X.index[4], fitted.model_.features] = np.nan
    assert np.isnan(fitted.predict_proba(X)[4]).all()
    with pytest.raises(roirisk.Error, match="row 4"):
        fitted.predict(X)
