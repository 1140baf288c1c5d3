"""A frozen model: a form, the columns that it reads, and its decision rule."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from msgspec import Struct

from glasswood.data.encoding import encode
from glasswood.data.frames import as_frame, require_columns
from glasswood.data.schema import Kind, Schema, Target
from glasswood.errors import GlasswoodError
from glasswood.models.additive import Additive
from glasswood.models.black_boxes import Calibrated, Ensemble, KernelExpansion, Network
from glasswood.models.decision import Decision
from glasswood.models.neighbours import Neighbours
from glasswood.models.rules import RuleList
from glasswood.models.tree import Tree

AnyForm = Additive | Tree | RuleList | Ensemble | Network | KernelExpansion | Neighbours | Calibrated

SMALLEST_PROBABILITY = 1e-9
_CELLS_PER_BATCH = 1 << 19


class Model(Struct, frozen=True, eq=False, dict=True, forbid_unknown_fields=True):
    """What `glasswood.load` returns and `compare` recommends. It predicts without scikit-learn."""

    learner: str
    schema: Schema
    target: Target
    form: AnyForm
    decision: Decision = Decision()

    @cached_property
    def classes_(self) -> np.ndarray:
        if self.target.is_numeric:
            raise AttributeError("A model of a numeric target has no classes.")
        return np.array(self.target.classes, dtype=object if isinstance(self.target.classes[0], str) else None)

    @property
    def size_(self) -> int:
        return self.form.size

    @property
    def kinds_(self) -> dict[str, Kind]:
        return {column.name: column.kind for column in self.schema.columns}

    @property
    def columns_(self) -> list[str]:
        """The columns that new rows must have."""
        return [self.schema.columns[index].name for index in sorted(self.form.columns)]

    def predict(self, X: Any) -> np.ndarray:
        """The decision, or the number, for each row."""
        return self.answers(self.outputs(X))

    def predict_proba(self, X: Any) -> np.ndarray:
        """A probability for each row and each of `classes_`."""
        if self.target.is_numeric:
            raise GlasswoodError(f"The model predicts the number {self.target.name!r}, not classes. Use predict.")
        return self.outputs(X)

    def describe(self) -> str:
        """The model as text. For a readable model, this is all that it does."""
        from glasswood.models.text import describe

        return describe(self)

    def answers(self, outputs: np.ndarray) -> np.ndarray:
        return outputs[:, 0] if self.target.is_numeric else self.classes_.take(self.decision.decide(outputs))

    def outputs(self, table: Any) -> np.ndarray:
        """For each row, the class probabilities or the one number."""
        frame = self._aligned(table)
        columns = self.schema.columns
        encoded = {index: encode(frame[columns[index].name], columns[index]) for index in sorted(self.form.columns)}
        # Batches stay in the processor's cache, and a large table is never copied whole.
        batch = max(_CELLS_PER_BATCH // max(len(columns), 32), 512)
        matrix = np.zeros((len(columns), min(batch, len(frame))))
        outputs = np.empty((len(frame), self.target.n_outputs))
        for start in range(0, len(frame), batch):
            if len(frame) - start < matrix.shape[1]:
                matrix = np.zeros((len(columns), len(frame) - start))
            for index, cells in encoded.items():
                matrix[index] = cells[start : start + batch]
            outputs[start : start + batch] = self.encoded_outputs(matrix)
        return outputs

    def encoded_outputs(self, matrix: np.ndarray) -> np.ndarray:
        return self.settled(self.form.outputs(matrix))

    def settled(self, outputs: np.ndarray) -> np.ndarray:
        """A form's outputs, with probabilities moved off exactly 0 and 1."""
        n_classes = len(self.target.classes)
        return outputs * (1 - n_classes * SMALLEST_PROBABILITY) + SMALLEST_PROBABILITY if n_classes > 1 else outputs

    def _aligned(self, table: Any) -> pd.DataFrame:
        frame, named = as_frame(table)
        names = self.schema.names
        if not named or not (self.schema.named or set(frame.columns) >= set(names)):
            if frame.shape[1] != len(names):
                raise GlasswoodError(
                    f"X has {frame.shape[1]} features, but {self.learner} is expecting {len(names)} features as input. "
                    "Without column names, give the columns of training in their order."
                )
            return frame.set_axis(names, axis=1)
        require_columns(frame, self.columns_, "which the model uses")
        return frame

    def __repr__(self) -> str:
        return f"<glasswood.Model {self.learner} of {self.target.name!r}, size {self.size_:,}>"

    def __str__(self) -> str:
        return self.describe()
