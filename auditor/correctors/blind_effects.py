"""Fitting each feature's effect on the score, and the effect that would close the gap."""

from typing import NamedTuple

import numpy as np

from auditor.core.basis import CategoryTerm, NumberTerm, basis_of, people_by_code, people_by_group
from auditor.core.errors import InputError
from auditor.core.factor import Factor
from auditor.core.group_spec import GroupSpec
from auditor.core.rows import MIN_DESCRIBED_ROWS, Rows, Variable
from auditor.results.blind import BeforeAndAfter, FeatureEffect
from auditor.stats.additive import Design, LeastSquares
from auditor.stats.additive_parity import Members, parity_multipliers
from auditor.stats.arrays import Floats, Ints, Mask
from auditor.stats.moments import moments

# Of the scores' standard deviation. A smaller step is rounding error.
_LEAST_STEP = 1e-6
# The scores hold little noise, and more steps give the correction cheaper ways to close the gap.
_PEOPLE_PER_STEP = 4
# Without a limit, the noise in an unused feature's effect could become a guess at the group.
_MAX_MULTIPLIER = 10.0


class _Feature(NamedTuple):
    name: str
    column: NumberTerm | CategoryTerm
    described: Mask  # for each basis function, whether enough people have it
    before: Floats
    covariance: Floats
    steps: Floats  # basis functions by steps

    def spread(self, coefficients: Floats) -> float:
        return float(np.sqrt(np.maximum(coefficients @ self.covariance @ coefficients, 0)))


def fit_effects(rows: Rows, target: Floats, stakes: Floats) -> list[FeatureEffect]:
    """For the features that the correction changes, the most changed first.

    `stakes` is how much a change in each row's `target` changes its score.
    """
    from scipy.linalg import block_diag

    weights = rows.weights_or_ones() / rows.weights_or_ones().sum()
    attributes = _groups_to_match(rows, weights)
    _, mean, variance = moments(target, weights)
    if not variance:
        raise InputError("Every prediction is the same, so there is nothing to correct.")
    scale = float(np.sqrt(variance))
    standard = (target - mean) / scale

    basis = basis_of(rows.features, rows, _PEOPLE_PER_STEP, published=True)
    design = Design([column.term for column in basis.values()])
    fit = LeastSquares(design.gram(weights), design.spans, ridge=1 / rows.people())
    coefficients = fit.coefficients(design.sums(weights * standard))
    features = []
    for (name, column), span in zip(basis.items(), design.spans, strict=True):
        described = _described(column, rows)
        steps = _steps(column, described, coefficients[span], fit.means[span])
        covariance = fit.covariance[span, span]
        feature = _Feature(name, column, described, coefficients[span], covariance, steps)
        real = np.array([feature.spread(step) > _LEAST_STEP for step in steps.T], dtype=bool)
        features.append(feature._replace(steps=steps[:, real]))
    spreads = np.array([own.spread(step) for own in features for step in own.steps.T])
    if not len(spreads):
        raise InputError(
            "No feature has an effect on the predictions that could be re-weighted. A feature "
            f"needs at least two values that {MIN_DESCRIBED_ROWS} or more people have."
        )

    steps = block_diag(*(own.steps for own in features))
    # Turning up a step that runs against the rest of its feature could reverse the whole effect.
    agreement = np.concatenate([own.before @ own.covariance @ own.steps for own in features])
    most = np.where(agreement > 0, _MAX_MULTIPLIER, 1.0)
    multipliers = parity_multipliers(
        design, steps, spreads, most, standard, weights, weights * stakes, attributes
    )
    after = coefficients + steps @ (multipliers - 1)
    effects = [
        _effect(own, rows.features[own.name], after[span], scale)
        for own, span in zip(features, design.spans, strict=True)
        if own.steps.size
    ]
    return sorted(effects, key=lambda effect: (-effect.moved, effect.name))


def _groups_to_match(rows: Rows, weights: Floats) -> list[list[Members]]:
    attributes = []
    for attribute in rows.all_attributes:
        large = np.flatnonzero(people_by_group(rows, attribute) >= MIN_DESCRIBED_ROWS)
        shares = (weights * attribute.probability_of(code) for code in large.tolist())
        if len(large) > 1:
            attributes.append([Members(np.flatnonzero(own), own[own > 0]) for own in shares])
    if not attributes:
        raise InputError(
            f"The group-blind correction needs two groups of {MIN_DESCRIBED_ROWS} or more people "
            "to be fitted on."
        )
    return attributes


def _described(column: NumberTerm | CategoryTerm, rows: Rows) -> Mask:
    described = people_by_code(rows, column.term.codes, column.term.size) >= MIN_DESCRIBED_ROWS
    if isinstance(column, NumberTerm):
        # Every knot has enough people beside it, unless nearly everybody is blank.
        described[:-1] = described[:-1].any()
    return described


def _steps(
    column: NumberTerm | CategoryTerm, described: Mask, effect: Floats, shares: Floats
) -> Floats:
    """The effect as steps that average 0: from knot to knot, or level to level in order of effect.

    A number's blanks are one more step, away from the average of the rest.
    """
    chain: Ints = np.flatnonzero(described[:-1])
    if isinstance(column, CategoryTerm):
        chain = np.flatnonzero(described)
        chain = chain[np.argsort(effect[chain], kind="stable")]
    steps = np.zeros((len(effect), len(chain)))
    if not shares[chain].any():
        return steps
    steps[chain, 1:] = np.tri(len(chain), len(chain) - 1, -1) * np.diff(effect[chain])
    steps[chain] -= np.average(steps[chain], axis=0, weights=shares[chain])
    if isinstance(column, NumberTerm) and described[-1]:
        rise = effect[-1] - np.average(effect[chain], weights=shares[chain])
        steps[-1, 0], steps[chain, 0] = rise * (1 - shares[-1]), -rise * shares[-1]
    return steps


def _effect(feature: _Feature, values: Variable, after: Floats, scale: float) -> FeatureEffect:
    column, before = feature.column, feature.before

    def change(code: int) -> BeforeAndAfter | None:
        if not feature.described[code]:
            return None
        return BeforeAndAfter(before=float(scale * before[code]), after=float(scale * after[code]))

    if isinstance(column, NumberTerm):
        points, knots, levels = np.arange(len(column.knots)), column.knots.tolist(), []
    else:
        points = np.argsort(before[:-2], kind="stable")
        knots, levels = [], [column.levels[code] for code in points]
    return FeatureEffect(
        name=feature.name,
        kind="number" if isinstance(column, NumberTerm) else "category",
        knots=knots,
        levels=levels,
        cuts=[*GroupSpec.parse(values.specs[0]).cuts] if isinstance(values, Factor) else [],
        before=(scale * before[points]).tolist(),
        after=(scale * after[points]).tolist(),
        other=change(-2) if isinstance(column, CategoryTerm) else None,
        blank=change(-1),
        spread=BeforeAndAfter(
            before=scale * feature.spread(before), after=scale * feature.spread(after)
        ),
        moved=feature.spread(after - before),
    )
