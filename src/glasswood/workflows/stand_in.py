"""What a result that holds one model answers in its place."""

import os
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from glasswood.data.schema import Kind
from glasswood.models.file import save
from glasswood.models.model import Model
from glasswood.models.record import Record


class StandsForModel:
    model_: Model

    @property
    def record(self) -> Record | None:
        return self.model_.record

    @property
    def classes_(self) -> np.ndarray:
        return self.model_.classes_

    @property
    def size_(self) -> int:
        return self.model_.size_

    @property
    def kinds_(self) -> dict[str, Kind]:
        return self.model_.kinds_

    @property
    def columns_(self) -> list[str]:
        return self.model_.columns_

    def predict(self, X: Any) -> np.ndarray:
        return self.model_.predict(X)

    def predict_proba(self, X: Any) -> np.ndarray:
        return self.model_.predict_proba(X)

    def points(self, X: Any) -> np.ndarray:
        return self.model_.points(X)

    def card(self) -> pd.DataFrame:
        return self.model_.card()

    def describe(self) -> str:
        return self.model_.describe()

    def save(self, path: str | os.PathLike[str]) -> Path:
        """Write the model's file."""
        return save(self.model_, path)
