"""A frozen model: a form, the columns that it reads, and its decision rule."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from msgspec import Struct, to_builtins
from msgspec.structs import replace

from glasswood.data.codes import Codes, decoded
from glasswood.data.dataset import Dataset
from glasswood.data.encoding import level_text
from glasswood.data.frames import as_frame, require_columns
from glasswood.data.history import History, history_of, with_history
from glasswood.data.panel import Panel
from glasswood.data.schema import Column, Kind, Schema, Target
from glasswood.errors import GlasswoodError
from glasswood.models.additive import Additive
from glasswood.models.base import require
from glasswood.models.black_boxes import Network
from glasswood.models.blocks import Card, direction
from glasswood.models.card_frame import card_frame
from glasswood.models.cells import CaseReader, CellRule, cell_rule
from glasswood.models.decision import Decision
from glasswood.models.inputs import Inputs, batch_size
from glasswood.models.overridden import LearnedForm, Overridden, Override
from glasswood.models.profile import Limits, Profile
from glasswood.models.record import Record
from glasswood.models.tallies import Tally
from glasswood.models.tree import Tree

AnyForm = LearnedForm | Overridden

SMALLEST_PROBABILITY = 1e-9


class Model(Struct, frozen=True, eq=False, dict=True, forbid_unknown_fields=True):
    """What `glasswood.load` returns and `compare` recommends. It predicts without scikit-learn."""

    learner: str
    schema: Schema
    target: Target
    form: AnyForm
    decision: Decision = Decision()
    profiles: dict[int, Profile] = {}
    """For each column in use. The models made within cross-validation have none."""
    limits: Limits = Limits()
    panel: Panel | None = None
    """For a model that looks some periods ahead."""
    record: Record | None = None
    tallies: dict[int, Tally] = {}
    """The training cases behind the rows of the sum, as node 0, or of each leaf's sum. Formats 1 and 2 have none."""
    ranker: Model | None = None
    """For a model whose own chances tie, the one that orders its watchlist. It decides nothing."""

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
        return {column.name: column.kind for column in self.schema.given}

    @property
    def columns_(self) -> list[str]:
        """The columns that new rows must have."""
        return [self.schema.columns[index].name for index in self.inputs.given]

    @property
    def codes(self) -> Codes:
        """What words and codes among numbers stood for in training."""
        return self.record.as_number if self.record else {}

    @property
    def coded_columns(self) -> list[Column]:
        """The columns in which a code may stand. A change of 999 is no code."""
        used = [self.schema.columns[index] for index in self.inputs.given]
        if not self.panel:
            return used
        return [each for each in (*self.panel.lagged, *used) if each.name not in self.panel.changes]

    @cached_property
    def inputs(self) -> Inputs:
        return Inputs(self.schema, self.form.columns)

    @cached_property
    def laid_out(self) -> dict[Additive, Card]:
        """What `card_of` has made, since reasons and advice ask for it with every case."""
        return {}

    @cached_property
    def cell_rules(self) -> dict[int, CellRule]:
        """For each of the user's columns in use, except free text."""
        coded = {column.name for column in self.coded_columns}
        columns = {index: self.schema.columns[index] for index in self.inputs.given}
        return {
            index: cell_rule(column, self.codes if column.name in coded else {})
            for index, column in columns.items()
            if column.kind != "text"
        }

    @cached_property
    def _case_reader(self) -> CaseReader | None:
        if self.panel or self.inputs.from_text or not self.schema.named:
            return None
        return CaseReader(self.cell_rules, len(self.schema.columns))

    @property
    def overrides(self) -> tuple[Override, ...]:
        return self.form.overrides if isinstance(self.form, Overridden) else ()

    @property
    def learned(self) -> LearnedForm:
        """The form behind any policy rules."""
        return self.form.inner if isinstance(self.form, Overridden) else self.form

    @property
    def without_rules(self) -> Model:
        """The model as it was learned, whose probabilities are all estimates."""
        if not self.overrides:
            return self
        used = Inputs(self.schema, self.learned.columns).encoded
        profiles = {at: own for at, own in self.profiles.items() if at in used}
        record = self.record and self.record.before_rules
        ranker = self.ranker and self.ranker.without_rules
        return replace(self, form=self.learned, profiles=profiles, record=record, ranker=ranker)

    def part(self, schema: Schema, target: Target, form: AnyForm, decision: Decision) -> Model:
        """A form within this model as a model of its own, so that it can be printed."""
        return Model(self.learner, schema, target, form, decision)

    def deciding_rules(self, matrix: np.ndarray) -> np.ndarray:
        """For encoded rows, the number of the policy rule that decides each, from 1, or else 0."""
        return self.form.matches(matrix) if isinstance(self.form, Overridden) else np.zeros(matrix.shape[1], np.intp)

    def predict(self, X: Any) -> np.ndarray:
        """The decision, or the number, for each row."""
        return self.answers(self.outputs(X))

    def predict_proba(self, X: Any) -> np.ndarray:
        """A probability for each row and each of `classes_`."""
        if self.target.is_numeric:
            raise GlasswoodError(f"The model predicts the number {self.target.name!r}, not classes. Use predict.")
        return self.outputs(X)

    def points(self, X: Any) -> np.ndarray:
        """Each row's total on the card, whatever a policy rule decides. Several scores give a column each."""
        additive = self._sum("points")
        n_rows, batches = self._batches(X)
        totals = np.empty((n_rows, len(additive.intercept)))
        for rows, matrix in batches:
            totals[rows] = additive.totals(matrix) * direction(self, additive) + 0.0
        return totals[:, 0] if totals.shape[1] == 1 else totals

    def card(self) -> pd.DataFrame:
        """A row for each band of the card, with its points and the training cases behind it."""
        return card_frame(self, self._sum("card"))

    def _sum(self, wanted: str) -> Additive:
        if not isinstance(self.learned, Additive):
            raise GlasswoodError(
                f"This {self.learner} model is not one sum, so it has no {wanted}. "
                "Use a scorecard, linear or naive_bayes model, or read this one with describe()."
            )
        return self.learned

    def describe(self) -> str:
        """The model as text. For a readable model, this is all that it does."""
        from glasswood.models.text import describe

        return describe(self)

    def to_dict(self) -> dict[str, Any]:
        """A summary in JSON's types."""
        return {
            "learner": self.learner,
            "target": self.target.name,
            "classes": list(self.target.classes),
            "order": [self.target.classes[index] for index in self.target.order],
            "readable": self.form.readable,
            "size": self.size_,
            "kinds": self.kinds_,
            "columns": self.columns_,
            "decision": to_builtins(self.decision),
            "text": self.describe(),
        }

    @property
    def probability_names(self) -> list[str]:
        """A column heading for each class."""
        return [f"probability_{level_text(label)}" for label in self.target.classes]

    def answers(self, outputs: np.ndarray) -> np.ndarray:
        return outputs[:, 0] if self.target.is_numeric else self.classes_.take(self.decision.decide(outputs))

    def outputs(self, table: Any) -> np.ndarray:
        """For each row, the class probabilities or the one number."""
        n_rows, batches = self._batches(table)
        outputs = np.empty((n_rows, self.target.n_outputs))
        for rows, matrix in batches:
            outputs[rows] = self.encoded_outputs(matrix)
        return outputs

    def _batches(self, table: Any) -> tuple[int, Iterable[tuple[slice, np.ndarray]]]:
        """How many rows there are, and runs of them with their matrices."""
        if type(table) is dict and self._case_reader and (matrix := self._case_reader.matrix(table)) is not None:
            return 1, [(slice(1), self.inputs.transform(matrix))]
        frame = self.aligned(table)
        return len(frame), self.inputs.batches(frame)

    def text_columns(self, table: Any) -> pd.DataFrame:
        """What the model takes from each row's free text: 1 or 0 for each word, and any sentiment score."""
        frame, places = self.aligned(table), self.inputs.from_text
        cells = np.hstack([matrix[places] for _, matrix in self.inputs.batches(frame)] or [np.empty((len(places), 0))])
        columns = [self.schema.columns[index] for index in places]
        found = pd.DataFrame(cells.T, frame.index, [column.name for column in columns])
        return found.astype({column.name: np.int8 for column in columns if column.word})

    def dataset_outputs(self, data: Dataset, rows: np.ndarray) -> np.ndarray:
        """For rows of the table from which the model's training rows were taken."""
        batches = np.array_split(rows, 1 + len(rows) // (4 * batch_size(self.schema)))
        return np.vstack([self.encoded_outputs(data.matrix_for(self.schema, batch)) for batch in batches])

    def encoded_outputs(self, matrix: np.ndarray) -> np.ndarray:
        return self.settled(self.form.outputs(matrix))

    def settled(self, outputs: np.ndarray) -> np.ndarray:
        return settled(outputs, len(self.target.classes))

    def check(self) -> None:
        """Raise ValueError unless the parts fit together, so that predicting and printing are safe."""
        require(len(set(self.schema.names)) == len(self.schema.names), "two columns have one name")
        require(len(set(self.target.classes)) == len(self.target.classes), "two classes have one label")
        self.form.check(self.schema, self.target.n_outputs)
        self.decision.check(len(self.target.classes))
        self.inputs.check()
        if self.ranker:
            require(self.ranker.target == self.target and not self.ranker.ranker, "the ranker does not suit the model")
            self.ranker.check()
        require(self.panel is None or self.panel.is_sound, "malformed panel")
        for column in (self.schema.columns[index] for index in self.form.columns):
            require(column.has_levels == bool(column.levels), "a column's levels do not suit its kind")
            require(len(set(column.levels)) == len(column.levels), "two levels have one name")
            require(list(column.codes) == sorted(set(column.codes)), "a column's codes are out of order")
            require(column.kind == "number" or not column.codes, "only a number has codes")
        for tally in self.tallies.values():
            tally.check(self.target.n_outputs)
        require(self.profiles.keys() == self.inputs.encoded, "profiles and columns do not match")
        for index, profile in self.profiles.items():
            profile.check(self.schema.columns[index])
        require(sorted(self.target.ranked) == list(range(len(self.target.classes))), "malformed order")
        answering = self.learned.leaf_models.values() if isinstance(self.learned, Tree) else [self.learned]
        scales = [part.scale for part in answering if isinstance(part, Additive) and part.scale]
        require(all(each.order == self.target.order for each in scales), "cut points do not suit the target")
        require(not scales or isinstance(self.learned, Additive), "a leaf has cut points")
        links = [part.link for part in answering if isinstance(part, Additive | Network)]
        require(
            all((link == "identity") == self.target.is_numeric for link in links), "a link does not suit the target"
        )

    def aligned(self, table: Any) -> pd.DataFrame:
        frame, named = as_frame(table)
        names = [column.name for column in self.schema.given]
        if not named or not (self.schema.named or set(frame.columns) >= set(names)):
            if frame.shape[1] != len(names):
                raise GlasswoodError(
                    f"X has {frame.shape[1]} features, but {self.learner} is expecting {len(names)} features as input. "
                    "Without column names, give the columns of training in their order."
                )
            return self._decoded(frame.set_axis(names, axis=1))
        frame = self._decoded(frame)
        if self.panel and self.columns_:
            frame = self.panel.with_history(frame, self.columns_)
        require_columns(frame, self.columns_, "which the model uses")
        return frame

    def _decoded(self, frame: pd.DataFrame) -> pd.DataFrame:
        if not self.codes:
            return frame
        # Marked, so that aligning it again takes no code's meaning for another code.
        history = History(as_number={**self.codes, **history_of(frame).as_number})
        return with_history(decoded(frame, self.coded_columns, self.codes), history)

    def __repr__(self) -> str:
        return f"<glasswood.Model {self.learner} of {self.target.name!r}, size {self.size_:,}>"

    def __str__(self) -> str:
        return self.describe()

    def _repr_html_(self) -> str:
        from glasswood.report.model import model_fragment

        return model_fragment(self)


def settled(outputs: np.ndarray, n_classes: int) -> np.ndarray:
    """A form's outputs, with probabilities moved off exactly 0 and 1."""
    return outputs * (1 - n_classes * SMALLEST_PROBABILITY) + SMALLEST_PROBABILITY if n_classes > 1 else outputs


def frozen(model: Any) -> Model:
    found = getattr(model, "model_", model)
    if not isinstance(found, Model):
        raise GlasswoodError(f"This {type(model).__name__} is not a fitted Glasswood learner or a loaded model.")
    return found
