"""The sampling errors of a fitted linear or logistic model, in the coordinates of its basis."""

from dataclasses import dataclass, field

import numpy as np
from scipy.special import log_softmax

from glasswood.data.dataset import Dataset
from glasswood.learners.cumulative import Likelihood

LEAST_CURVATURE = 1e-14


@dataclass(frozen=True)
class LikelihoodFit:
    """With several scores, the parameters run through one score's coordinates, then the next's."""

    inverse_information: np.ndarray
    gradients: np.ndarray
    """Each row's pull on each parameter."""
    deviance: float
    null_deviance: float
    aic: float
    dispersion: float = 1.0
    residuals: np.ndarray = field(default_factory=lambda: np.empty(0))

    @property
    def step(self) -> np.ndarray:
        """Newton's next move, which is nil at the best fit."""
        return self.inverse_information @ self.gradients.sum(axis=0)

    @property
    def possible_gain(self) -> float:
        """About how far that move would lower the deviance."""
        return float(self.step @ self.gradients.sum(axis=0))

    def covariance(self, groups: np.ndarray | None) -> np.ndarray:
        from statsmodels.stats.sandwich_covariance import cov_cluster

        if groups is None:
            return self.inverse_information * self.dispersion
        return cov_cluster((self.gradients, self.inverse_information), groups)


def least_squares(points: np.ndarray, scores: np.ndarray, data: Dataset) -> LikelihoodFit:
    from statsmodels.regression.linear_model import WLS

    result = WLS(data.y - data.prior, points, data.weights, hasconst=True).fit(method="qr")
    return LikelihoodFit(
        result.normalized_cov_params,
        points * (data.weights * (data.y - scores[:, 0]))[:, None],
        result.ssr,
        result.centered_tss,
        result.aic + 2,  # R counts the variance as a parameter.
        result.scale if result.df_resid else np.nan,
        result.wresid,
    )


def cumulative(points: np.ndarray, estimates: np.ndarray, ranked: Dataset) -> LikelihoodFit:
    """`estimates` are the weights of the points, then the cuts. statsmodels' ordered model takes no weights."""
    likelihood = Likelihood(points, ranked)
    (on_scores, on_cuts, information) = likelihood.slopes(estimates)
    deviance = 2 * likelihood.loss(estimates)
    return LikelihoodFit(
        _inverse(information, ranked),
        np.hstack([points * on_scores[:, None], on_cuts.toarray()]),
        deviance,
        -2 * float(ranked.class_weights @ np.log(ranked.prior)),
        deviance + 2 * len(estimates),
    )


def _inverse(information: np.ndarray, data: Dataset) -> np.ndarray:
    """Separation leaves directions with no curvature. They get a vast variance rather than none."""
    curvatures, directions = np.linalg.eigh(information)
    return (directions / np.maximum(curvatures, LEAST_CURVATURE * data.weights.sum())) @ directions.T


def logistic(points: np.ndarray, scores: np.ndarray, data: Dataset) -> LikelihoodFit:
    """`scores` are each class's log-odds against the first. statsmodels' multinomial model takes no weights."""
    logs = log_softmax(np.column_stack([np.zeros(len(data)), scores]), axis=1)
    chances = np.exp(logs[:, 1:])
    others = range(scores.shape[1])
    blocks = [
        [
            (points.T * (data.weights * chances[:, one] * ((one == other) - chances[:, other]))) @ points
            for other in others
        ]
        for one in others
    ]
    inverse = _inverse(np.block(blocks), data)
    errors = data.weights[:, None] * ((data.y[:, None] == np.add(others, 1)) - chances)
    deviance = -2 * float(data.weights @ logs[np.arange(len(data)), data.y])
    return LikelihoodFit(
        inverse,
        (errors[:, :, None] * points[:, None, :]).reshape(len(data), -1),
        deviance,
        -2 * float(data.class_weights @ np.log(data.prior)),
        deviance + 2 * len(inverse),
    )
