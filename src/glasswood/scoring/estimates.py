"""The one interval of a held-out score, and that of a gain. `benchmarks/interval_coverage.py` measures how they hold.

`Folds.margin` gives the width. Here it is laid on the scale that suits the score: Wilson's for a share, and the
logarithm for a loss, which can be far worse than it looked but never much better.
"""

from dataclasses import replace

import numpy as np

from glasswood.scoring.intervals import Estimate, Folds, Z, departures, known_mean
from glasswood.scoring.metrics import Metric, Tested

ROUNDING = 1e-9
"""Scores that differ by this share differ by arithmetic alone."""
TAIL_ROWS = 10
TAIL_SHARE = 1 / 6
"""The worst rows, but no more than this share of all, tell how fast errors grow."""
TAIL_REACH = 3
"""Set by simulation: with it, intervals hold for log-normal targets, and normal errors pay little."""
HEAVIEST_TAIL = 1.5
"""From this index on, errors that no sample shows make most of the score."""
ROWS_TO_SHOW_A_TAIL = 100
"""Fewer often show a long tail in their outcomes before any error does."""
MOST_DRIFT = 0.5
"""Where periods' levels make more of the variance than this, the next period may lie anywhere, as in a random walk."""
GROUPS_FOR_BALANCE = 20
"""With fewer, holding out a group rich in one class leaves training poor in it, which biases balanced accuracy."""
DECISIVE_SHARE = 0.5
"""A model that surely leaves less than this share of its rival's mean loss is judged by that share.

Near 1, a single far outcome that both miss alike would make the share look certain.
"""


def score_estimate(metric: Metric, tested: Tested, folds: Folds) -> Estimate:
    """The ends are NaN where no interval would hold."""
    values = metric.row_values(tested)
    mean = known_mean(values)
    if np.isnan(mean):
        return Estimate(np.nan, np.nan, np.nan)
    # R² is a share of the outcome's variance, and the next rows will not vary as much as a long drift did.
    if has_drifting_errors(tested, folds) or (metric.key == "r2" and _drifts(tested.y[:, None], folds)):
        return Estimate(float(metric.score(mean)), np.nan, np.nan)
    swing = _swing(metric, tested, values, folds)
    margin = folds.margin(values, swing)
    if metric.is_proportion:
        ends = _share_ends(metric, tested, folds, mean, margin, swing)
    elif metric.higher_is_better:
        best, worst = _loss_ends(1 - mean, margin, _unseen(metric, tested, -values, folds))
        # Each fold's model saw fewer rows than the saved one, which costs a few rows' worth of the score.
        ends = (1 - worst, min(1 - best + swing, 1.0))
    else:
        ends = _loss_ends(mean, margin, _unseen(metric, tested, values, folds))
    return Estimate(*metric.score(np.array([mean, *ends])).tolist())


def gain_estimate(metric: Metric, own: Tested, rival: Tested, folds: Folds, n_intervals: int = 1) -> Estimate:
    """How much better `own` is than `rival` on the same rows, in the metric's units."""
    own_values = metric.row_values(own)
    rival_values = metric.row_values(rival)
    own_loss = float(metric.loss(known_mean(own_values)))
    rival_loss = float(metric.loss(known_mean(rival_values)))
    swing = _swing(metric, own, own_values, folds) if metric.is_proportion else 0.0
    margin = folds.margin(own_values - rival_values, swing, n_intervals)
    if metric.is_root:
        margin /= (own_loss + rival_loss) or 1.0  # A difference of roots is that of squares over the sum of roots.
    gain = rival_loss - own_loss
    if abs(gain) <= ROUNDING * rival_loss:
        gain = 0.0
    if metric.is_proportion:
        return Estimate(*np.clip(Estimate.around(gain, margin), -1, 1).tolist())
    estimate = Estimate.around(gain, margin)
    if own.decided is None and gain > 0:
        low = _least_gain_by_share(metric, own_values, rival_values, folds, n_intervals)
        return estimate._replace(low=low) if low > estimate.low else estimate
    return estimate


def _least_gain_by_share(metric: Metric, own: np.ndarray, rival: np.ndarray, folds: Folds, n_intervals: int) -> float:
    """From row values: the least share of the rival's loss that is saved, times the least that this loss may be.

    With a skewed outcome, a few large cases make the size of a gain uncertain even at an R² of 0.99. The share of the
    loss that is left varies far less, and has its margin by the delta method. NaN unless that share is decisive.
    """
    if metric.higher_is_better:
        own = 1 - own
        rival = 1 - rival
    rival_mean = known_mean(rival)
    share = known_mean(own) / rival_mean
    most_share = share + folds.margin(own - share * rival, 0.0, n_intervals) / rival_mean
    if not 0 <= most_share < DECISIVE_SHARE:
        return np.nan
    least_mean = rival_mean * np.exp(-folds.margin(rival, 0.0, n_intervals) / rival_mean)
    power = 0.5 if metric.is_root else 1.0
    return float(least_mean**power * (1 - most_share**power))


def least_gain(metric: Metric, own: Tested, rival: Tested, folds: Folds, n_intervals: int = 1) -> float:
    """The gain that the test vouches for, which is as a rule the low end of its interval.

    One later period is a valid test, so two or three must not count for less. Where each shows a gain, their rows
    are the evidence, though so few periods leave the size of the next one's gain wide open.
    """
    if folds.periods is not None and not folds.has_many_periods:
        gains = metric.row_values(own) - metric.row_values(rival)
        by_period = np.bincount(folds.periods, np.nan_to_num(gains if metric.higher_is_better else -gains))
        if (by_period > 0).all():
            folds = Folds(folds.rows, np.zeros_like(folds.folds), folds.groups)
    return gain_estimate(metric, own, rival, folds, n_intervals).low


def widened(metric: Metric, estimate: Estimate, by: float) -> Estimate:
    """With its worse end moved out."""
    if not metric.higher_is_better:
        return estimate._replace(high=estimate.high + by)
    return estimate._replace(low=float(metric.score(estimate.low - by)))


def has_drifting_errors(tested: Tested, folds: Folds) -> bool:
    """Whether its errors depend more on the period than on the row."""
    if not folds.has_many_periods:
        return False
    actual = tested.y[:, None]
    if tested.decided is not None:
        actual = actual == np.arange(tested.outputs.shape[1])
    return _drifts(actual - tested.outputs, folds)


def _drifts(values: np.ndarray, folds: Folds) -> bool:
    """`values` is (rows, outputs). What chance alone would put between the periods is allowed for."""
    if folds.periods is None or not folds.has_many_periods:
        return False
    sizes = np.bincount(folds.periods)
    centred = values - values.mean(axis=0)
    total = np.sum(centred**2)
    within = total - sum(np.bincount(folds.periods, column) ** 2 @ (1 / sizes) for column in centred.T)
    return bool(within * (len(values) - 1) < (1 - MOST_DRIFT) * total * (len(values) - len(sizes)))


def _swing(metric: Metric, tested: Tested, values: np.ndarray, folds: Folds) -> float:
    """How far one more case could move the score. Where each class counts alike, it is a case of the rarest."""
    known = ~np.isnan(values)
    n_rows = known.sum() / folds.tests_per_row
    if tested.decided is None:
        mean = known_mean(values)
        return float((1 - mean if metric.higher_is_better else mean) / n_rows)
    if metric.weighs_classes_alike:
        counts = np.bincount(tested.y[known]) / folds.tests_per_row
        n_rows = counts[counts > 0].min() * np.count_nonzero(counts)
    return float(metric.scale * _rows_per_case(tested, folds) / n_rows)


def _rows_per_case(tested: Tested, folds: Folds) -> float:
    """Kish's design effect: rows of a group or period that share their class tell no more than fewer would."""
    if folds.groups is None and folds.times is None:
        return 1.0
    is_commonest = 1.0 * (tested.y == np.bincount(tested.y).argmax())
    variances = [np.sum(departures(is_commonest, parts) ** 2) for parts in (folds.rows, *folds.partitions)]
    return float(max(variances) / variances[0]) if variances[0] else 1.0


def _share_ends(
    metric: Metric, tested: Tested, folds: Folds, share: float, margin: float, swing: float
) -> tuple[float, float]:
    """Wilson's, for as many independent rows as would give this margin."""
    if metric.key == "balanced_accuracy" and folds.groups is not None and folds.units.max() + 1 < GROUPS_FOR_BALANCE:
        return np.nan, np.nan
    shares = np.array([share])
    if metric.key == "auc" and (folds.groups is not None or folds.times is not None):
        # AUC pairs rows within a fold, and so mostly within a group or period. New rows are paired across them too.
        shares = np.array([share, metric.overall(replace(tested, folds=np.zeros_like(tested.folds)))])
    shares = np.clip(shares, 0, 1)
    slack = margin**2 / (shares[0] * (1 - shares[0]) + swing)
    reach = np.sqrt(slack * shares * (1 - shares) + slack**2 / 4)
    centres = shares + slack / 2
    return (centres - reach).min() / (1 + slack), (centres + reach).max() / (1 + slack)


def _loss_ends(loss: float, margin: float, unseen: float) -> tuple[float, float]:
    """The worse end allows for one more bad unit, as Fay and Feuer's (1997) does."""
    if np.isnan(margin + unseen):
        return np.nan, np.nan
    best = loss * np.exp(-margin / loss) if loss > 0 else 0.0
    return best, loss + unseen + np.hypot(margin, Z * unseen)


def _unseen(metric: Metric, tested: Tested, losses: np.ndarray, folds: Folds) -> float:
    """What one more row, group or period could add to the mean loss: as much as the worst, or more in a long tail."""
    worst = max(departures(losses, parts).max() for parts in folds.partitions)
    if tested.decided is not None:
        return float(worst)
    errors = tested.outputs[:, 0] - tested.y
    if folds.periods is not None:
        # A shock to a whole period may be larger next time, however alike the few that were seen.
        sizes = np.bincount(folds.periods)
        shocks = np.bincount(folds.periods, errors) / sizes
        calm = replace(tested, outputs=tested.outputs - shocks[folds.periods, None])
        n_others = max(len(sizes) - 1, 1)
        worst = max(worst, abs(known_mean(metric.row_values(tested) - metric.row_values(calm))) / np.sqrt(n_others))
    errors = np.abs(errors[folds.is_first_test])
    outcomes = tested.y[folds.is_first_test]
    tail = _tail_index(errors)
    if len(errors) < ROWS_TO_SHOW_A_TAIL:
        tail = max(tail, _tail_index(np.abs(outcomes - np.median(outcomes))))
    if metric.key != "mae":
        tail *= 2  # Squaring doubles the index.
    if tail >= HEAVIEST_TAIL:
        return np.nan
    unseen = worst * np.exp(TAIL_REACH * tail**2)
    if metric.key == "r2":
        # A far outcome adds to the variation too, so such rows bring R² down to their own and no further.
        room = _unexplained_in_tail(errors, outcomes) - (1 + known_mean(losses))
        unseen = min(unseen, max(worst, room / (1 + Z)))
    return float(unseen)


def _unexplained_in_tail(errors: np.ndarray, outcomes: np.ndarray) -> float:
    """The largest errors' squares over those rows' variation. It is taken as 1 at least, which is an R² of 0."""
    rows = np.argpartition(errors, max(len(errors) - TAIL_ROWS, 0))[-TAIL_ROWS:]
    variation = np.sum((outcomes[rows] - outcomes.mean()) ** 2)
    return max(np.sum(errors[rows] ** 2) / variation, 1.0) if variation else np.inf


def _tail_index(errors: np.ndarray) -> float:
    """Hill's (1975): the mean logarithm of how far the largest errors exceed the next."""
    n_largest = min(TAIL_ROWS, int(len(errors) * TAIL_SHARE))
    largest = np.sort(np.partition(errors, -n_largest - 1)[-n_largest - 1 :])
    return float(np.log(largest[1:] / largest[0]).mean()) if n_largest and largest[0] > 0 else 0.0
