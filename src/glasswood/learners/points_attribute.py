"""`points` is both a scorecard's setting and every fitted learner's method. This lets one attribute be both."""

from collections.abc import Callable
from typing import Any

import numpy as np


class CallableSetting:
    """Called, it gives totals. Tested or compared, it is the setting."""

    def __init__(self, method: Callable[[Any], np.ndarray], setting: Any) -> None:
        self._method = method
        self._setting = setting

    def __call__(self, X: Any) -> np.ndarray:
        """Each row's total on the card."""
        return self._method(X)

    def __bool__(self) -> bool:
        return bool(self._setting)

    def __eq__(self, other: object) -> bool:
        return bool(self._setting == other)

    def __hash__(self) -> int:
        return hash(self._setting)

    def __repr__(self) -> str:
        return repr(self._setting)


class PointsAttribute:
    """scikit-learn keeps each setting under its own name, where it would hide a plain method."""

    def __get__(self, learner: Any, owner: type | None = None) -> CallableSetting:
        return CallableSetting(lambda X: learner._fitted.points(X), getattr(learner, "__dict__", {}).get("points"))

    def __set__(self, learner: Any, setting: Any) -> None:
        vars(learner)["points"] = setting
