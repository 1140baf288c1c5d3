"""The classical table of a linear or logistic model: estimates, standard errors, tests and intervals."""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, Literal

import numpy as np
import pandas as pd
from scipy import stats
from scipy.special import logit

from glasswood.common.plain import plain
from glasswood.data.dataset import Dataset
from glasswood.data.schema import Label, Target
from glasswood.errors import GlasswoodError
from glasswood.learners.classical import Basis, unpenalised
from glasswood.learners.cumulative import within_order
from glasswood.learners.design import learn_features
from glasswood.models.additive import Additive
from glasswood.models.model import Model
from glasswood.models.phrases import counted, label, named
from glasswood.regression.sampling_errors import LikelihoodFit, cumulative, least_squares, logistic
from glasswood.regression.terms import design_notes, row_names, uncentred
from glasswood.scoring.intervals import CONFIDENCE

MOST_ESTIMATES = 3000
FEW_GROUPS = 30
SEPARATING_STEP = 0.1
"""At a true maximum Newton's next step moves no row's log-odds. Under separation it always moves some by about 1."""
FLAT_VARIANCE = 1e12
"""Past this, separated rows are fitted so closely that rounding hides that step."""
RUNAWAY_VARIANCE = 1e4
"""Under separation, an estimate with this many times the variance that its design implies has no finite value."""
EXACT_FIT = 1e-20
SAME_CHANCE = 1e-5


@dataclass(frozen=True, eq=False, repr=False)
class Summary:
    """Figures that do not apply to the family, or that the rows cannot give, are None."""

    family: Literal["least squares", "logistic", "multinomial", "ordered"]
    target: str
    classes: tuple[Label, ...]
    """Each later class's log-odds are against the first. For an ordered target, the levels from the lowest."""
    table: pd.DataFrame
    """Indexed by term, or by class and term: estimate, std_error, statistic, p_value, and low and high, the ends of the
    95% interval. For classes also odds_ratio, odds_low and odds_high. An aliased term's row is blank."""
    n_rows: int
    n_groups: int | None
    """The number of groups by which the errors are clustered."""
    df_model: int
    df_residual: int
    deviance: float
    null_deviance: float
    aic: float | None
    aliased: tuple[str, ...]
    separated: tuple[str, ...]
    """The terms that have no finite estimate."""
    notes: tuple[str, ...]
    r_squared: float | None = None
    adjusted_r_squared: float | None = None
    residual_error: float | None = None
    residual_quartiles: tuple[float, ...] | None = None
    f_statistic: float | None = None
    f_df: tuple[int, int] | None = None
    f_p_value: float | None = None

    def to_dict(self) -> dict[str, Any]:
        """In JSON's types."""
        return plain(vars(self))

    def __repr__(self) -> str:
        from glasswood.report.summary import summary_text

        return summary_text(self)


def summarise(model: Model, data: Dataset) -> Summary:
    """The table of a `linear` model that was fitted to these rows without a penalty."""
    model = model.without_rules
    if model.learner != "linear" or not isinstance(model.form, Additive):
        raise GlasswoodError(f"Only linear has a classical table, and this model is {model.learner}. Use describe().")
    data = data.without_absent_classes().with_words()
    if data.y.min() == data.y.max():
        raise GlasswoodError(f"{data.target.name!r} is the same in every row, so there is nothing to estimate.")
    rows = within_order(data) if data.target.is_ordinal else data
    basis = Basis.of(rows, learn_features(data, classical=True))
    n_scores = 1 if data.target.is_ordinal else max(data.target.n_outputs - 1, 1)
    n_kept = len(basis.kept)
    if n_scores * n_kept > MOST_ESTIMATES:
        raise GlasswoodError(
            f"The table would have {n_scores * n_kept:,} estimates; the limit is {MOST_ESTIMATES:,}. Use fewer terms."
        )
    with np.errstate(all="ignore"):  # An exact fit has no error to divide by.
        fit, coordinates = _fitted(model, model.form, data, rows, basis)
        if data.target.is_ordinal:
            return _ordered_summary(fit, coordinates, uncentred(basis, rows), rows, data)
        return _summary(fit, coordinates, uncentred(basis, data), data)


def _fitted(
    model: Model, form: Additive, data: Dataset, rows: Dataset, basis: Basis
) -> tuple[LikelihoodFit, np.ndarray]:
    """The estimates are the model's own weights, so the table cannot describe another model."""
    if model.schema.names[: len(data.matrix)] == data.schema.names and model.target == data.target:
        fit, coordinates, is_maximum = _fit_at(form, rows, basis, data.target)
        if is_maximum:
            return fit, coordinates
        # Under separation the model stops short of the likelihood's limit, from which the errors come.
        if not data.target.is_numeric and _answer_alike(form, unpenalised(data), data):
            return _fit_at(unpenalised(data, is_finite=False), rows, basis, data.target)[0], coordinates
    raise GlasswoodError(
        "The classical table holds only for a model fitted to these same rows and terms without a penalty. "
        "Fit linear with penalty=0."
    )


def _answer_alike(one: Additive, other: Additive, data: Dataset) -> bool:
    return np.allclose(one.outputs(data.matrix), other.outputs(data.matrix), rtol=0, atol=SAME_CHANCE)


def _fit_at(form: Additive, data: Dataset, basis: Basis, target: Target) -> tuple[LikelihoodFit, np.ndarray, bool]:
    """Also the form's coordinates, and whether no other weights are more likely."""
    scores = form.scores(data.matrix)
    scores = scores[:, 1:] - scores[:, :1] if form.link == "softmax" else scores
    if target.is_ordinal:  # A model without terms has no scale, only the classes' shares.
        scores = scores[:, :1] * bool(form.scale)
    coordinates = basis.coordinates(scores, data.weights)
    outside = data.weights @ np.square(scores - basis.points @ coordinates).sum(axis=1)
    if target.is_ordinal:
        cuts = form.scale.cuts if form.scale else logit(np.cumsum(data.prior)[:-1])
        coordinates = np.append(coordinates[1:], cuts - coordinates[0])
        fit = cumulative(basis.points[:, 1:], coordinates, data)
    else:
        fit = (least_squares if data.target.is_numeric else logistic)(basis.points, scores, data)
    return fit, coordinates, bool(outside + fit.possible_gain <= 1e-6 * fit.null_deviance)


def _summary(fit: LikelihoodFit, coordinates: np.ndarray, basis: Basis, data: Dataset) -> Summary:
    n_kept, n_scores = coordinates.shape
    is_numeric = data.target.is_numeric
    df_residual = n_scores * (len(data) - n_kept)
    n_groups, covariance = _groups_and_covariance(fit, data, df_residual)
    to_weights = basis.weights(np.eye(n_kept))
    errors = _standard_errors(covariance, to_weights)
    moves = basis.points @ fit.step.reshape(-1, n_kept).T
    runaway = np.zeros(errors.shape, bool) if is_numeric else _runaway(fit, moves, to_weights, data)
    errors[runaway] = np.nan
    df_tests = n_groups - 1 if n_groups else df_residual
    distribution = stats.t(df_tests) if is_numeric else stats.norm()
    names = row_names(basis.terms, data.schema)
    summary = Summary(
        family="least squares" if is_numeric else "logistic" if n_scores == 1 else "multinomial",
        target=data.target.name,
        classes=data.target.classes,
        table=_table(basis.weights(coordinates).T, errors, distribution, names, basis.kept, data.target.classes),
        n_rows=len(data),
        n_groups=n_groups,
        df_model=n_scores * (n_kept - 1),
        df_residual=df_residual,
        deviance=float(fit.deviance),
        null_deviance=float(fit.null_deviance),
        aic=_finite(fit.aic) if df_residual or not is_numeric else None,
        aliased=tuple(np.delete(np.array(names, object), basis.kept)),
        separated=tuple(names[position] for position in basis.kept[runaway.any(axis=0)]),
        notes=(),
    )
    if is_numeric:
        summary = _with_variance_explained(summary, fit, coordinates[1:, 0], covariance[1:, 1:], df_tests)
    return replace(summary, notes=(*design_notes(basis.terms, data), *_fit_notes(summary, data)))


def _ordered_summary(
    fit: LikelihoodFit, estimates: np.ndarray, basis: Basis, ranked: Dataset, data: Dataset
) -> Summary:
    """As MASS::polr: the terms, then the cut points, which take the intercept's place."""
    levels = tuple(data.target.classes[index] for index in data.target.order)
    n_terms = len(basis.kept) - 1
    to_weights = basis.weights(np.eye(n_terms + 1))[:, 1:]
    to_shown = np.eye(len(estimates))
    to_shown[:n_terms, :n_terms] = to_weights[1:]
    to_shown[n_terms:, :n_terms] = -to_weights[0]
    df_residual = max(len(ranked) - len(estimates), 0)
    n_groups, covariance = _groups_and_covariance(fit, ranked, df_residual)
    errors = _standard_errors(covariance, to_shown)
    runaway = _runaway(fit, np.append(basis.points[:, 1:] @ fit.step[:n_terms], fit.step[n_terms:]), to_shown, ranked)
    errors[runaway] = np.nan
    names = [*row_names(basis.terms, data.schema)[1:], *(f"{low}|{high}" for low, high in pairwise(levels))]
    kept = np.append(basis.kept[1:] - 1, np.arange(len(basis.terms), len(names)))
    table = _table((to_shown @ estimates)[None], errors, stats.norm(), names, kept, levels[:2])
    table.iloc[len(basis.terms) :, -3:] = np.nan
    summary = Summary(
        family="ordered",
        target=data.target.name,
        classes=levels,
        table=table,
        n_rows=len(ranked),
        n_groups=n_groups,
        df_model=n_terms,
        df_residual=df_residual,
        deviance=fit.deviance,
        null_deviance=fit.null_deviance,
        aic=_finite(fit.aic),
        aliased=tuple(np.delete(np.array(names, object), kept)),
        separated=tuple(names[position] for position in kept[runaway[0]]),
        notes=(),
    )
    notes = [
        "The log-odds of a level above a cut point are the terms' sum less that cut point, as in R's polr. Numbers "
        "count from zero here, so the cut points differ from those of a printed model that centres them."
    ]
    if outside := [label(data.target.classes[index]) for index in data.target.outside]:
        notes.append(
            f"The table does not cover {named(outside)}, in {counted(len(data) - len(ranked), 'row')}. "
            "The printed model gives those weights."
        )
    return replace(summary, notes=(*notes, *design_notes(basis.terms, ranked), *_fit_notes(summary, ranked)))


def _groups_and_covariance(fit: LikelihoodFit, data: Dataset, df_residual: int) -> tuple[int | None, np.ndarray]:
    n_groups = None if data.groups is None else len(np.unique(data.groups))
    has_errors = df_residual > 0 and n_groups != 1
    # Under sampling weights only the sandwich holds, with each row a cluster of its own.
    clusters = np.arange(len(data)) if data.groups is None and _is_weighted_sample(data) else data.groups
    return n_groups, fit.covariance(clusters) if has_errors else np.full_like(fit.inverse_information, np.nan)


def _is_weighted_sample(data: Dataset) -> bool:
    return data.is_sampled and data.uneven_weights is not None


def _standard_errors(covariance: np.ndarray, to_weights: np.ndarray) -> np.ndarray:
    """A row for each score."""
    size = len(to_weights)
    lengths = np.abs(to_weights).max(axis=1)  # Taken out, so that tiny or vast units can be squared.
    unit = to_weights / lengths[:, None]
    blocks = (covariance[start : start + size, start : start + size] for start in range(0, len(covariance), size))
    return lengths * np.sqrt([np.maximum((unit @ block * unit).sum(axis=1), 0) for block in blocks])


def _runaway(fit: LikelihoodFit, moves: np.ndarray, to_weights: np.ndarray, data: Dataset) -> np.ndarray:
    """For each score and term, whether separation leaves it without a finite estimate. `moves` are Newton's next."""
    is_flat = fit.inverse_information.trace() * data.weights.sum() > FLAT_VARIANCE
    is_separated = is_flat or np.abs(moves).max() > SEPARATING_STEP
    by_design = _standard_errors(np.eye(len(to_weights)) / data.class_weights.min(), to_weights)
    return is_separated & (_standard_errors(fit.inverse_information, to_weights) > by_design * RUNAWAY_VARIANCE**0.5)


def _table(
    estimates: np.ndarray,
    errors: np.ndarray,
    distribution: Any,
    names: list[str],
    kept: np.ndarray,
    classes: tuple[Label, ...],
) -> pd.DataFrame:
    rows = np.full((2, len(estimates), len(names)), np.nan)
    rows[:, :, kept] = estimates, errors
    estimate, error = rows.reshape(2, -1)
    margin = distribution.ppf((1 + CONFIDENCE) / 2) * error
    table = pd.DataFrame(
        {
            "estimate": estimate,
            "std_error": error,
            "statistic": estimate / error,
            "p_value": 2 * distribution.sf(np.abs(estimate / error)),
            "low": estimate - margin,
            "high": estimate + margin,
        },
        pd.MultiIndex.from_product([classes[1:], names], names=["class", "term"])
        if len(classes) > 2
        else pd.Index(names, name="term"),
    )
    if classes:
        table[["odds_ratio", "odds_low", "odds_high"]] = np.exp(table[["estimate", "low", "high"]].to_numpy())
    return table


def _with_variance_explained(
    summary: Summary, fit: LikelihoodFit, slopes: np.ndarray, covariance: np.ndarray, df_tests: int
) -> Summary:
    unexplained = fit.deviance / fit.null_deviance if len(slopes) else 1.0
    summary = replace(
        summary,
        r_squared=_finite(1 - unexplained),
        residual_quartiles=tuple(np.quantile(fit.residuals, [0, 0.25, 0.5, 0.75, 1]).tolist()),
    )
    if not summary.df_residual:
        return summary
    summary = replace(
        summary,
        adjusted_r_squared=_finite(1 - unexplained * (summary.n_rows - 1) / summary.df_residual),
        residual_error=_finite(np.sqrt(fit.dispersion)),
    )
    # Wald's test is the usual F test, and holds for clustered errors too, if the groups outnumber the slopes.
    if not (len(slopes) and np.isfinite(covariance).all() and np.linalg.matrix_rank(covariance) == len(slopes)):
        return summary
    statistic = float(slopes @ np.linalg.solve(covariance, slopes) / len(slopes))
    p_value = float(stats.f.sf(statistic, len(slopes), df_tests))
    return replace(summary, f_statistic=statistic, f_df=(len(slopes), df_tests), f_p_value=p_value)


def _fit_notes(summary: Summary, data: Dataset) -> list[str]:
    notes = []
    if _is_weighted_sample(data):
        notes.append("The weights are sampling weights, so the errors are sandwich estimates.")
    elif data.uneven_weights is not None:
        notes.append(
            "As in R's lm, weights give the rows' relative precision, and the degrees of freedom count rows."
            if data.target.is_numeric
            else "As in R's glm, a weight counts as that many copies of its row."
        )
    if summary.n_groups == 1:
        notes.append("Every row is in one group, so clustered errors cannot be estimated.")
    elif summary.n_groups:
        caution = (
            f" With fewer than {FEW_GROUPS} groups they tend to be too small." if summary.n_groups < FEW_GROUPS else ""
        )
        notes.append(f"Standard errors are clustered by {counted(summary.n_groups, 'group')}.{caution}")
        if data.target.is_numeric and summary.n_groups <= summary.df_model:
            notes.append("There is no F test, because it needs more groups than terms.")
    if summary.aliased:
        notes.append(f"Left out because the terms before them determine them in these rows: {named(summary.aliased)}.")
    if not summary.df_residual:
        notes.append(
            f"With as many estimates as the {counted(summary.n_rows, 'row')}, the model fits any outcome exactly and "
            "no error can be estimated. Use fewer terms, or a penalty."
        )
    elif data.target.is_numeric and summary.deviance < EXACT_FIT * summary.null_deviance:
        notes.append("The fit is exact, so the errors and tests reflect only rounding.")
    if summary.separated:
        notes.append(
            f"Separation: some rows' classes are predicted perfectly, so no finite estimate or error exists for "
            f"{named(summary.separated)}. The figures shown come from a weak prior, and the model uses them."
        )
    return notes


def _finite(value: float) -> float | None:
    return float(value) if np.isfinite(value) else None
