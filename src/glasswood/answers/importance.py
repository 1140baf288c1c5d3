"""How much a model leans on each column (Breiman 2001)."""

from typing import Any

import numpy as np
import pandas as pd

from glasswood.data.encoding import level_text
from glasswood.data.frames import as_frame, require_columns
from glasswood.data.targets import blank_cells
from glasswood.errors import GlasswoodError
from glasswood.models.model import SMALLEST_PROBABILITY, Model


def importance(
    model: Any, held_out: Any, target: str | None = None, *, repeats: int = 5, seed: int = 0
) -> pd.DataFrame:
    """The rise in log loss or RMSE when each column is shuffled, as a mean and deviation over `repeats`, largest first.

    Give rows that the model was not trained on, with their `target`. Any fitted estimator that takes the frame will do.
    """
    own = getattr(model, "model_", model)
    frame, target = as_frame(held_out)[0], target or (own.target.name if isinstance(own, Model) else None)
    if target is None or repeats < 1:
        raise GlasswoodError("Give the target's column name, and 1 or more repeats.")
    require_columns(frame, [target], "the target")
    frame = frame[~blank_cells(frame[target])]
    inputs, random = frame.drop(columns=target), np.random.default_rng(seed)
    if not len(frame):
        raise GlasswoodError(f"No row has a value for the target {target!r}.")
    if hasattr(own, "classes_"):
        truth = frame[target].map(level_text).to_numpy(object)[:, None] == np.array(
            [*map(level_text, own.classes_)], object
        )
        if not truth.any(axis=1).all():
            odd = frame[target].iloc[int(truth.any(axis=1).argmin())]
            raise GlasswoodError(
                f"{target!r} holds {str(odd)!r}, a class that the model does not know. Drop such rows."
            )

    def loss(table: pd.DataFrame) -> float:
        if hasattr(own, "classes_"):
            return float(-np.log(np.maximum(own.predict_proba(table)[truth], SMALLEST_PROBABILITY)).mean())
        return float(np.sqrt(np.mean((own.predict(table) - frame[target].to_numpy(float)) ** 2)))

    usual, rises = loss(inputs), pd.DataFrame(0.0, pd.Index(inputs.columns, name="column"), range(repeats))
    for name in own.columns_ if isinstance(own, Model) else inputs.columns:
        shuffles = (inputs[name].array.take(random.permutation(len(inputs))) for _ in range(repeats))
        rises.loc[name] = [loss(inputs.assign(**{name: cells})) - usual for cells in shuffles]
    table = pd.DataFrame({"importance": rises.mean(axis=1), "deviation": rises.std(axis=1, ddof=0)})
    return table.sort_values("importance", ascending=False, kind="stable")
