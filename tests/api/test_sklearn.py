import pickle

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeRegressor

from auditor import InputError, dp_distance
from auditor.integrations.sklearn import FairRegressor


def people(seed, rows=4000):
    rng = np.random.default_rng(seed)
    sex = rng.choice(["f", "m"], rows)
    X = rng.normal(size=(rows, 2)) + (sex == "m")[:, None]
    return X, X.sum(axis=1) + rng.normal(size=rows) * np.where(sex == "m", 3, 0.2), sex


def test_calibrates_on_rows_that_the_model_has_not_seen():
    """A full tree repeats its training labels, which are not what it predicts for new rows."""
    (X, y, sex), (new_X, _, new_sex) = people(0, 12_000), people(1, 12_000)
    model = FairRegressor(DecisionTreeRegressor(random_state=0), random_state=0).fit(X, y, sex)
    assert dp_distance(model.estimator_.predict(new_X), new_sex) > 0.3
    assert dp_distance(model.predict(new_X, new_sex), new_sex) < 0.055
    trained_on = model.estimator_.tree_.n_node_samples[0]
    assert trained_on + sum(model.correction_.groups.values()) == 12_000
    assert trained_on == pytest.approx(8400, abs=2)


def test_routing_through_pipeline_and_search():
    X, y, sex = people(0)
    with sklearn.config_context(enable_metadata_routing=True):
        model = make_pipeline(StandardScaler(), FairRegressor(LinearRegression(), random_state=0))
        search = GridSearchCV(model, {"fairregressor__alpha": [1, 0]}, error_score="raise")
        search.fit(X, y, sensitive_features=sex)
        assert search.best_params_ == {"fairregressor__alpha": 0}
        fair = clone(model).fit(X, y, sensitive_features=sex).predict(X, sensitive_features=sex)
    assert dp_distance(fair, sex) < 0.07


def test_sensitive_columns_serve_any_scorer():
    X, y, sex = people(0)
    frame = pd.DataFrame(X, columns=["a", "b"]).assign(sex=sex)
    encode = make_column_transformer((OneHotEncoder(), ["sex"]), remainder="passthrough")
    model = FairRegressor(
        make_pipeline(encode, LinearRegression()), sensitive_columns=["sex"], random_state=0
    )
    errors = -cross_val_score(model, frame, y, scoring="neg_mean_squared_error")
    # The noise, plus the square of half the gap between the means.
    assert errors.mean() == pytest.approx((9 + 0.04) / 2 + 1, abs=0.4)


def test_frozen_model_calibrates_on_every_row():
    X, y, sex = people(0)
    frozen = FrozenEstimator(LinearRegression().fit(*people(1)[:2]))
    model = FairRegressor(frozen).fit(X, y, sex, sample_weight=np.ones(len(y)))
    assert model.correction_.groups == pd.Series(sex).value_counts().to_dict()


def test_single_rows_get_different_draws_and_a_pickle_the_same():
    X, y, sex = people(0)
    model = FairRegressor(DecisionTreeRegressor(max_depth=2), random_state=0).fit(X, y, sex)
    copy = pickle.loads(pickle.dumps(model))
    draws = [[each.predict([[0, 0]], ["f"])[0] for _ in range(60)] for each in (model, copy)]
    assert draws[0] == draws[1]
    assert len(set(draws[0])) > 1


def test_misuse_is_explained():
    X, y, sex = people(0, 100)
    with pytest.raises(InputError, match="enable_metadata_routing"):
        FairRegressor(LinearRegression()).fit(X, y)
    with pytest.raises(InputError, match="must be a regressor"):
        FairRegressor(LogisticRegression()).fit(X, y > 0, sex)
    with pytest.raises(NotFittedError):
        FairRegressor(LinearRegression()).predict(X, sex)
