"""Sharing out a black box's answer among its columns, against a typical case."""

from collections.abc import Sequence

import numpy as np

from glasswood.answers.contributions import typical_case
from glasswood.errors import GlasswoodError
from glasswood.models.model import Model

MOST_COALITIONS = 2046
"""With up to 11 columns that is all of them, and the Shapley values are exact."""
MOST_BLACK_BOX_ROWS = 1000
MOST_BLACK_BOX_COLUMNS = 500


def require_affordable(model: Model, n_rows: int) -> None:
    if n_rows > MOST_BLACK_BOX_ROWS or len(model.form.columns) > MOST_BLACK_BOX_COLUMNS:
        raise GlasswoodError(
            f"A black box's reasons are limited to {MOST_BLACK_BOX_ROWS:,} rows and {MOST_BLACK_BOX_COLUMNS} columns; "
            f"this is {n_rows:,} by {len(model.form.columns):,}. Use fewer rows, or a readable model."
        )


def speakers(model: Model) -> list[int]:
    """The columns in whose names the reasons are given."""
    return sorted({*map(model.inputs.speaker, model.form.columns)})


def shapley_values(model: Model, case: np.ndarray, output: int) -> tuple[dict[int, float], bool]:
    """A black box's output for one case, less that for the typical case, by column; and whether they are estimates."""
    try:
        import shap
    except ImportError:
        raise GlasswoodError("Reasons for a black box need the shap library: pip install shap") from None
    typical = typical_case(model)
    differing = [index for index in speakers(model) if case[index, 0] != typical[index, 0]]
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
    explainer = shap.KernelExplainer(worth, np.zeros((1, len(differing))))
    state = np.random.get_state()
    np.random.seed(0)  # shap draws from NumPy's global generator.
    try:
        values = explainer.shap_values(np.ones(len(differing)), nsamples=n_samples, l1_reg=False, silent=True)
    finally:
        np.random.set_state(state)
    return dict(zip(differing, values.tolist(), strict=True)), 2 ** len(differing) - 2 > n_samples
