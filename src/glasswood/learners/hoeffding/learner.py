"""The estimators that learn a row at a time."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np
from msgspec.structs import replace
from sklearn.utils.validation import check_is_fitted

from glasswood.data.dataset import Dataset, checked_weights
from glasswood.data.inference import Kinds
from glasswood.data.intake import take_in
from glasswood.data.schema import Label
from glasswood.data.targets import stated_order
from glasswood.errors import GlasswoodError
from glasswood.learners.base import Classifier, default_decision, profiled
from glasswood.learners.hoeffding.coding import Coder
from glasswood.learners.hoeffding.state import ADAPTIVE_BAYES, BAYES, MAJORITY, PERCEPTRON, HoeffdingSettings
from glasswood.learners.hoeffding.stream import Answers, Stream
from glasswood.models.model import Model, settled
from glasswood.models.recording import recorded

LEAVES = {"adaptive_bayes": ADAPTIVE_BAYES, "naive_bayes": BAYES, "majority": MAJORITY, "perceptron": PERCEPTRON}
ROWS_AT_ONCE = 1 << 15
MOST_TREES = 1000
USUAL_TIE = 0.05
SHARE_BEFORE_A_TIE = 1 / 8
LEAST_BEFORE_A_TIE = 500


class HoeffdingClassifier(Classifier):
    """A tree that learns from each row once, in bounded memory.

    leaves: "adaptive_bayes" (naive Bayes or the majority, whichever has been right more often in the leaf),
        "naive_bayes", "majority" or "perceptron".
    adaptive: whether subtrees are replaced after drift.
    max_leaves: past this, leaves learn on but do not split.
    grace, delta: the weight between a leaf's checks, and the risk of a wrong split.
    tie: the gain, in bits, that is too small to wait for. By default 0.05, or in `fit` more for a short table.
    random_state: the order in which `fit` takes the rows. `partial_fit` takes them as they come.

    >>> tree = HoeffdingClassifier()
    >>> for amount in range(100):
    ...     tree.learn_one({"amount": amount % 10}, "large" if amount % 10 > 4 else "small")
    >>> tree.predict_one({"amount": 8})
    'large'
    """

    key = "hoeffding"

    def __init__(
        self,
        leaves: str = "adaptive_bayes",
        adaptive: bool = False,
        max_leaves: int = 1000,
        grace: int = 200,
        delta: float = 1e-7,
        tie: float | None = None,
        random_state: int | None = 0,
    ) -> None:
        self.leaves = leaves
        self.adaptive = adaptive
        self.max_leaves = max_leaves
        self.grace = grace
        self.delta = delta
        self.tie = tie
        self.random_state = random_state

    def check_parameters(self) -> None:
        self.require_choice("leaves", list(LEAVES))
        self.require_count("max_leaves", 1, 10**7)
        self.require_count("grace", 1)
        self.require_number("delta", 1e-300, 1)
        self.require_number("tie", 0, optional=True)
        self.require_seed()

    def new_stream(self, coder: Coder, target: str, data: Dataset | None = None) -> Stream:
        self.check_parameters()
        tie = USUAL_TIE
        if data is not None:  # A table ends, and a leaf that waited as in a stream would never split.
            patience = max(SHARE_BEFORE_A_TIE * data.weights.sum(), LEAST_BEFORE_A_TIE)
            tie = max(tie, np.log2(data.target.n_outputs) * np.sqrt(np.log(1 / self.delta) / (2 * patience)))
        tie = tie if self.tie is None else self.tie
        unused = frozenset() if data is None else data.hidden
        kind = LEAVES[self.leaves], bool(self.adaptive), int(getattr(self, "n_trees", 1)), 2 * int(self.max_leaves) - 1
        return Stream(
            HoeffdingSettings(*kind, float(self.grace), float(self.delta), float(tie), self.seed), coder, target, unused
        )

    def freeze(self, data: Dataset, limits: Sequence[int] = ()) -> list[Model]:
        data = data.without_absent_classes()
        return [self._model(self._through(data), data)] * (1 + len(limits))

    def fit_dataset(self, data: Dataset) -> Model:
        self.__dict__.pop("_reading", None)
        self.stream_ = self._through(data)
        return self._model(self.stream_, data)

    def _through(self, data: Dataset) -> Stream:
        """A table is often sorted by class, so its rows are shuffled unless they have times."""
        data = data.with_words()
        coder = Coder()
        coder.adopt(data.schema, data.target.classes)
        stream = self.new_stream(coder, data.target.name, data)
        stream.order = [data.target.classes[index] for index in data.target.order] or None
        order = np.random.default_rng(self.seed).permutation(len(data))
        if data.times is not None:
            order = order[np.argsort(data.times[order], kind="stable")]

        def feed() -> None:
            for rows in np.array_split(order, 1 + len(order) // ROWS_AT_ONCE):
                stream.learn(data.matrix.take(rows, axis=1), data.y[rows], data.weights[rows])

        feed()
        # A leaf has met only the rows that came after it was made, and a table can be read again.
        if not self.adaptive and stream.n_leaves > stream.settings.n_trees:
            with stream.recounting():
                feed()
        return stream

    def _model(self, stream: Stream, data: Dataset) -> Model:
        """`data` is the table that was learned, or the stream's sample."""
        return Model(self.key, stream.coder.schema, data.target, stream.form(), default_decision(data))

    def partial_fit(
        self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None, *, kinds: Kinds | None = None
    ) -> Self:
        """Learn from one more batch. New columns, levels and classes may come at any time, so `classes` is optional."""
        self.test_then_train(X, y, sample_weight, kinds=kinds)
        for label in () if classes is None else classes:
            self.stream_.coder.label(label)
        return self

    def test_then_train(self, X: Any, y: Any, sample_weight: Any = None, *, kinds: Kinds | None = None) -> Answers:
        """As `partial_fit`, with each row's answer from just before it was learned."""
        intake = take_in(X, kinds, earlier=vars(self).get("_reading"))
        frame = intake.frame
        named = intake.is_named
        outcomes = intake.beside(y, "y")
        weights = np.ones(len(frame))
        if sample_weight is not None:
            weights = checked_weights(intake.weights(sample_weight), len(frame))
        intake.warn()
        # As in a long file, later batches are held to the spellings of earlier ones.
        self._reading = intake.reading
        self._reading.rows_before += len(frame)
        if "stream_" not in vars(self):
            self.stream_ = self.new_stream(Coder(kinds), str(outcomes.name))
            self.stream_.coder.named = named
            self.stream_.order = stated_order(outcomes, (kinds or {}).get(str(outcomes.name)))
        stream = self.stream_
        coder = self.stream_.coder
        if not named and coder.places:
            names = [column.name for column in coder.schema.given]
            if frame.shape[1] != len(names):
                raise GlasswoodError(
                    f"X has {frame.shape[1]} features, but {self.key} is expecting {len(names)} features as input."
                )
            frame = frame.set_axis(names, axis=1)
        self.__dict__.pop("model_", None)
        matrix = coder.matrix(frame)
        labels = coder.labels(outcomes)
        self.n_features_in_ = len(coder.columns)
        return stream.learn(matrix, labels, weights)

    def learn_one(self, x: Mapping[Any, Any], y: Any, w: float = 1.0) -> None:
        """Learn from one case, given as a dict. A column that it lacks is blank."""
        own = self.__dict__
        if not 0 <= w < np.inf:
            raise GlasswoodError(f"The weight is {w!r}. Weights are numbers of zero or more.")
        if "stream_" not in own:
            self.stream_ = self.new_stream(Coder(), "y")
        own.pop("model_", None)
        self.stream_.learn_one(x, y, w)

    def predict_one(self, x: Mapping[Any, Any]) -> Label | None:
        """None until something has been learned."""
        return self.stream_.answer_one(x) if "stream_" in vars(self) else None

    def predict_proba_one(self, x: Mapping[Any, Any]) -> dict[Label, float]:
        if self.predict_one(x) is None:
            return {}
        votes = self.stream_.votes
        return dict(sorted(zip(self.stream_.labels, settled(votes / votes.sum(), len(votes)).tolist(), strict=True)))

    @cached_property
    def model_(self) -> Model:  # type: ignore[override]
        """A stream is frozen only when its model is asked for."""
        check_is_fitted(self)
        sample = self.stream_.sample()
        # Tallies of the sample would pass for those of the stream.
        model = replace(profiled(self._model(self.stream_, sample), sample), tallies={})
        model = recorded(model, sample, self)
        return replace(model, record=model.record and replace(model.record, n_rows=self.stream_.n_rows))

    def __sklearn_is_fitted__(self) -> bool:
        return "stream_" in vars(self) and self.stream_.n_rows > 0


class OnlineBaggingClassifier(HoeffdingClassifier):
    """The mean of `n_trees` Hoeffding trees, each of which takes every row a random number of times."""

    key = "online_bagging"

    def __init__(
        self,
        n_trees: int = 10,
        leaves: str = "adaptive_bayes",
        adaptive: bool = False,
        max_leaves: int = 1000,
        grace: int = 200,
        delta: float = 1e-7,
        tie: float | None = None,
        random_state: int | None = 0,
    ) -> None:
        super().__init__(leaves, adaptive, max_leaves, grace, delta, tie, random_state)
        self.n_trees = n_trees

    def check_parameters(self) -> None:
        super().check_parameters()
        self.require_count("n_trees", 2, MOST_TREES)
