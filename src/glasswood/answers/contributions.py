"""Sharing out a score among the columns, against a typical case."""

from collections.abc import Iterable, Sequence

import numpy as np

from glasswood.answers.paths import Ending
from glasswood.errors import GlasswoodError
from glasswood.models.additive import Additive
from glasswood.models.model import Model
from glasswood.models.terms import TermTable

MOST_COALITIONS = 2046
"""With up to 11 columns that is all of them, and the Shapley values are exact."""


def typical_case(model: Model) -> np.ndarray:
    """As a matrix of one row: each column's median or commonest level."""
    case = np.full((len(model.schema.columns), 1), np.nan)
    for index, profile in model.profiles.items():
        case[index] = profile.typical
    return model.inputs.transform(case)


def typical_factors(model: Model, total: Additive) -> list[list[float]]:
    values = iter(
        TermTable([(each,) for term in total.terms for each in term]).values(typical_case(model))[:, 0].tolist()
    )
    return [[next(values) for _ in term] for term in total.terms]


def speakers(model: Model, columns: Iterable[int]) -> list[int]:
    return sorted({*map(model.inputs.speaker, columns)})


def contributions(model: Model, total: Additive, matrix: np.ndarray) -> dict[int, np.ndarray]:
    """For each column, a row for each case and a column for each score. They add up to the score less the typical one.

    A product's change is shared between its two columns as their Shapley values. A card in points stays in points.
    """
    speaker = model.inputs.speaker
    shares = {index: np.zeros((matrix.shape[1], len(total.intercept))) for index in speakers(model, total.columns)}
    for term, weights, usual in zip(total.terms, total.weights, typical_factors(model, total), strict=True):
        own = TermTable([(factor,) for factor in term]).values(matrix)
        for side, factor in enumerate(term):
            partner = (own[1 - side] + usual[1 - side]) / 2 if len(term) == 2 else 1
            shares[speaker(factor.column)] += ((own[side] - usual[side]) * partner)[:, None] * weights
    return shares


def pointers(model: Model, own: Ending) -> np.ndarray:
    """For each class that might be decided, the blend of the explaining sum's scores that speaks for it."""
    n_outputs = model.target.n_outputs
    if own.sum is None:
        return np.full((n_outputs, 1), 1.0 if own.tests[-1].above else -1.0)
    if own.sum.scale:
        return _ordered_pointers(model, own.sum)
    if own.sum.link == "softmax":
        return np.eye(n_outputs) - 1 / n_outputs
    return np.array([[-1.0], [1.0]]) if own.sum.link == "logit" else np.ones((1, 1))


def _ordered_pointers(model: Model, total: Additive) -> np.ndarray:
    """A rise in the score speaks for the top level and any above the typical case's; a fall, for the rest."""
    target, blends = model.target, np.zeros((model.target.n_outputs, len(total.intercept)))
    usual = min(int(total.outputs(typical_case(model))[0, target.order].argmax()), len(target.order) - 2)
    blends[target.order, 0] = np.where(np.arange(len(target.order)) > usual, 1, -1)
    blends[target.outside, 1:] = np.eye(len(target.outside))
    return blends


def shapley_values(model: Model, case: np.ndarray, output: int) -> tuple[dict[int, float], bool]:
    """A black box's output for one case, less that for the typical case, by column; and whether they are estimates."""
    try:
        import shap
    except ImportError:
        raise GlasswoodError(
            'Reasons for a black box need the shap library: pip install "glasswood[shapley]"'
        ) from None
    typical = typical_case(model)
    differing = [index for index in speakers(model, model.form.columns) if case[index, 0] != typical[index, 0]]
    if not differing:
        return {}, False

    def worth(coalitions: Sequence[Sequence[float]]) -> np.ndarray:
        matrix = np.repeat(typical, len(coalitions), axis=1)
        matrix[differing] = np.where(np.transpose(coalitions), case[differing], typical[differing])
        for index in model.inputs.transformed:
            if (source := model.inputs.speaker(index)) != index:
                matrix[index] = np.where(matrix[source] == typical[source], typical[index], case[index])
        return model.encoded_outputs(matrix)[:, output]

    n_samples = max(MOST_COALITIONS, 3 * len(differing))
    explainer, state = shap.KernelExplainer(worth, np.zeros((1, len(differing)))), np.random.get_state()
    np.random.seed(0)  # shap draws from NumPy's global generator.
    try:
        values = explainer.shap_values(np.ones(len(differing)), nsamples=n_samples, l1_reg=False, silent=True)
    finally:
        np.random.set_state(state)
    return dict(zip(differing, values.tolist(), strict=True)), 2 ** len(differing) - 2 > n_samples
