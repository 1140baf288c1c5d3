"""Multilayer perceptrons, stopped early on held-out rows."""

from collections.abc import Sequence
from typing import get_args

import numpy as np
from sklearn import neural_network

from glasswood.data.dataset import Dataset
from glasswood.data.folds import inner_splits, subsample
from glasswood.errors import GlasswoodError
from glasswood.learners.base import Classifier, Learner, Regressor, subsample_remark
from glasswood.learners.calibration import calibrate
from glasswood.learners.design import learn_features
from glasswood.learners.screening import screening_remark, strongest_columns
from glasswood.models.black_boxes import Activation, Network
from glasswood.models.features import Features, Layer
from glasswood.models.model import AnyForm

MOST_ROUNDS = 120
PATIENCE = 8
STEPS_PER_ROUND = 12
LEAST_GAIN = 1e-3


class _MLP(Learner):
    key = "mlp"

    def __init__(
        self,
        hidden: Sequence[int] = (64,),
        activation: Activation = "relu",
        penalty: float = 0.01,
        max_rows: int = 30_000,
        random_state: int | None = 0,
    ) -> None:
        self.hidden = hidden
        self.activation = activation
        self.penalty = penalty
        self.max_rows = max_rows
        self.random_state = random_state

    def check_parameters(self) -> None:
        self.require_choice("activation", get_args(Activation))
        if not all(isinstance(width, int) and width > 0 for width in np.ravel(self.hidden).tolist()):
            raise GlasswoodError(f"mlp's hidden is {self.hidden!r}. Give each layer's width, such as (64, 32).")
        self.require_number("penalty", 0)
        self.require_count("max_rows", 2)

    def remark(self, data: Dataset) -> str | None:
        return "; ".join(filter(None, [subsample_remark(data, self.max_rows), screening_remark(data)])) or None

    def search(self, data: Dataset) -> AnyForm:
        data = subsample(data, self.max_rows, self.seed)
        splits = inner_splits(data, 6, self.seed)
        # With nothing to hold out, it runs until the training loss stalls.
        train_rows, test_rows = splits[0] if splits else (np.arange(len(data)),) * 2
        train = data.take(train_rows)
        test = data.take(test_rows)
        features = learn_features(train, strongest_columns(train), reference_level=False)
        if not len(features):
            train = data
            features = learn_features(data, reference_level=False)
        solver = (neural_network.MLPRegressor if data.target.is_numeric else neural_network.MLPClassifier)(
            hidden_layer_sizes=self.hidden,
            activation="logistic" if self.activation == "sigmoid" else self.activation,
            alpha=self.penalty,
            batch_size=int(np.clip(len(train) // STEPS_PER_ROUND, min(16, len(train)), 256)),
            learning_rate_init=0.02 if self.activation == "sigmoid" else 0.005,
            random_state=np.random.RandomState(self.seed),
        )
        inputs = features.squashed(train.matrix).astype(np.float32, order="C")
        outcome = train.standard_y.astype(np.float32) if data.target.is_numeric else train.y
        classes = {} if data.target.is_numeric else {"classes": np.arange(data.target.n_outputs)}
        passes = -(-STEPS_PER_ROUND * solver.batch_size // len(train))
        best_loss = np.inf
        waited = 0
        for index in range(MOST_ROUNDS * passes):
            solver.partial_fit(inputs, outcome, sample_weight=train.uneven_weights, **classes)
            if len(solver.loss_curve_) <= index:
                raise KeyboardInterrupt  # scikit-learn swallows Ctrl-C and returns a half-made pass.
            network = self._network(solver, features, train)
            outputs = network.outputs(test.matrix)
            loss = _loss(outputs, test)
            waited = 0 if loss < best_loss * (1 - LEAST_GAIN) else waited + 1
            if loss < best_loss:
                best = network
                best_outputs = outputs
                best_loss = loss
            if waited >= PATIENCE * passes:
                break
        n_held_out = len(test_rows) if splits else 0
        return calibrate(best, data, test_rows[:n_held_out], best_outputs[:n_held_out])[0]

    def _network(self, solver: neural_network.MLPRegressor, features: Features, data: Dataset) -> Network:
        *hidden, last = map(Layer, solver.coefs_, solver.intercepts_, strict=True)
        if data.target.is_numeric:
            last = Layer(last.weights * data.spread, last.biases * data.spread + data.prior)
            return Network(features, (*hidden, last), self.activation, "identity")
        return Network(features, (*hidden, last), self.activation, "logit" if len(last.biases) == 1 else "softmax")


def _loss(outputs: np.ndarray, data: Dataset) -> float:
    if data.target.is_numeric:
        return float(data.weights @ (outputs[:, 0] - data.y) ** 2)
    return float(-data.weights @ np.log(outputs[np.arange(len(data)), data.y] + 1e-3) + 1e-3 * data.weights.sum())


class MLPClassifier(_MLP, Classifier):
    """A neural network on standardised columns, trained by Adam.

    `hidden` gives the layers' widths; `activation` is "relu", "tanh" or "sigmoid"; `penalty` is the weight decay.
    A table of more than `max_rows` is subsampled.
    """


class MLPRegressor(_MLP, Regressor):
    """As `MLPClassifier`, for a numeric target."""
