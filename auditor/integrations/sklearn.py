"""The correction as a scikit-learn meta-estimator. Needs the `sklearn` extra."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np

from auditor.api.arrays import Values, feature_columns, read_arrays
from auditor.api.correction import Correction
from auditor.arrays import Floats, Ints
from auditor.correction.rows import rows_by_group
from auditor.errors import InputError
from auditor.settings import Ties, Unseen

try:
    from sklearn.base import BaseEstimator, MetaEstimatorMixin, RegressorMixin, clone, is_classifier
    from sklearn.frozen import FrozenEstimator
    from sklearn.metrics import r2_score
    from sklearn.utils import _safe_indexing, check_random_state, indexable
    from sklearn.utils.validation import check_is_fitted
except ImportError as error:
    raise ImportError(
        "FairRegressor needs scikit-learn 1.6 or later: pip install 'fairness-auditor[sklearn]'"
    ) from error


class FairRegressor(MetaEstimatorMixin, RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """A regressor whose predictions have the same distribution in every group.

    `fit` holds back `calibration_size` of each group, trains `estimator` on the rest, and fits a
    `Correction` on its predictions for the rows held back. With a `FrozenEstimator`, all rows
    calibrate. The groups come from `sensitive_features`, or else from X's `sensitive_columns`.
    """

    __metadata_request__fit: ClassVar = {"sensitive_features": True}
    __metadata_request__predict: ClassVar = {"sensitive_features": True, "ids": True}
    __metadata_request__score: ClassVar = {"sensitive_features": True, "ids": True}

    def __init__(
        self,
        estimator: Any,
        *,
        alpha: float = 1.0,
        calibration_size: float = 0.3,
        sensitive_columns: str | int | Sequence[str] | Sequence[int] | None = None,
        ties: Ties = "draw",
        unseen: Unseen = "error",
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.estimator = estimator
        self.alpha = alpha
        self.calibration_size = calibration_size
        self.sensitive_columns = sensitive_columns
        self.ties = ties
        self.unseen = unseen
        self.random_state = random_state

    def fit(
        self, X: Any, y: Any, sensitive_features: Values = None, sample_weight: Values = None
    ) -> FairRegressor:
        if is_classifier(self.estimator):
            raise InputError("The correction needs scores, so the estimator must be a regressor.")
        if not 0 < self.calibration_size < 1:
            raise InputError(f"calibration_size must be in (0, 1), not {self.calibration_size}.")
        seed = int(check_random_state(self.random_state).randint(2**31 - 1))
        correction = Correction(alpha=self.alpha, ties=self.ties, seed=seed, unseen=self.unseen)
        # It runs on from call to call, so that calls of one row do not all get the same draw.
        self._rng = np.random.default_rng(seed)
        features = self._features(X, sensitive_features)
        estimator = clone(self.estimator)
        if not isinstance(estimator, FrozenEstimator):
            X, y, sample_weight = indexable(X, y, sample_weight)
            train, calibrate = self._split(len(y), features)
            weights = {} if sample_weight is None else {"sample_weight": _at(sample_weight, train)}
            estimator.fit(_at(X, train), _at(y, train), **weights)
            X, features, sample_weight = (_at(v, calibrate) for v in (X, features, sample_weight))
        correction.fit(estimator.predict(X), features, sample_weight=sample_weight)
        self.estimator_, self.correction_ = estimator, correction
        return self

    def predict(self, X: Any, sensitive_features: Values = None, ids: Values = None) -> Floats:
        """Corrected predictions. With `ids`, a tied prediction gets the same draw every time."""
        check_is_fitted(self)
        features = self._features(X, sensitive_features)
        return self.correction_.apply(self.estimator_.predict(X), features, ids=ids, rng=self._rng)

    def score(
        self,
        X: Any,
        y: Any,
        sample_weight: Values = None,
        sensitive_features: Values = None,
        ids: Values = None,
    ) -> float:
        """R² of the corrected predictions."""
        predicted = self.predict(X, sensitive_features, ids)
        return float(r2_score(y, predicted, sample_weight=sample_weight))

    @property
    def n_features_in_(self) -> int:
        return int(self.estimator_.n_features_in_)

    @property
    def feature_names_in_(self) -> Any:
        return self.estimator_.feature_names_in_

    def _features(self, X: Any, given: Values) -> Values:
        if given is not None:
            return given
        if self.sensitive_columns is None:
            raise InputError(
                "FairRegressor needs each row's group. Pass sensitive_features (in a Pipeline or a "
                "search, after sklearn.set_config(enable_metadata_routing=True)), or name columns "
                "of X with sensitive_columns, which scorers other than the default need."
            )
        table = np.array(X, dtype=object) if isinstance(X, list) else X
        return _safe_indexing(table, self.sensitive_columns, axis=1)

    def _split(self, rows: int, features: Values) -> tuple[Ints, Ints]:
        """Rows to train on, and rows to calibrate on: a share of each group, and never none."""
        columns = read_arrays(np.zeros(rows), feature_columns(features)[0])
        calibrates = np.zeros(rows, np.bool_)
        for members in rows_by_group(columns, columns.usable).values():
            size = math.ceil(len(members) * self.calibration_size)
            calibrates[self._rng.choice(members, size, replace=False)] = True
        return np.flatnonzero(~calibrates), np.flatnonzero(calibrates)


def _at(values: Any, rows: Ints) -> Any:
    if isinstance(values, dict):
        return {name: _at(column, rows) for name, column in values.items()}
    return None if values is None else _safe_indexing(values, rows)
