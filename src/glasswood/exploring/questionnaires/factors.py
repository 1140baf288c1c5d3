"""Exploratory factor analysis, with parallel analysis to choose the number of factors."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import wishart
from statsmodels.stats.correlation_tools import corr_clipped
from statsmodels.stats.moment_helpers import cov2corr

from glasswood.common.arguments import require_choice, require_count
from glasswood.common.plain import plain
from glasswood.data.intake import take_in
from glasswood.errors import GlasswoodError
from glasswood.exploring.questionnaires.extraction import (
    ROTATIONS,
    SINGULAR,
    explained,
    has_settled,
    principal_axes,
    rotated,
)
from glasswood.exploring.questionnaires.items import (
    BLANK_RULE,
    Answering,
    centred,
    choose_items,
    correlation_matrix,
    correlations,
    pair_sums,
)
from glasswood.exploring.questionnaires.polychoric import Polychoric, are_piled, graded
from glasswood.models.phrases import counted, named, printable

DRAWS = 200
MOST_SHUFFLED_CELLS = 200_000
SALIENT = 0.3
ROWS_PER_ITEM = 5


@dataclass(frozen=True, repr=False, eq=False)
class Factors:
    loadings: pd.DataFrame
    """The pattern: a row for each item, and a column for each factor."""
    communalities: pd.Series
    correlations: pd.DataFrame
    """Between the factors."""
    variance: pd.Series
    """Each factor's share of the items' variance."""
    parallel: pd.DataFrame
    """Each eigenvalue, and the 95th percentile of those of unrelated items."""
    suggested: int
    rotation: str
    n_rows: int
    correlation: str
    """Of the items: "pearson", or "polychoric" where their answers pile up at one end, as yes and no do."""
    kmo: float
    """Kaiser, Meyer and Olkin's measure of sampling adequacy, from Pearson's correlations."""
    isolated: list[str]
    """The items that load on no factor."""
    warnings: list[str]
    notes: list[str]

    @property
    def n_factors(self) -> int:
        return self.loadings.shape[1]

    def to_dict(self) -> dict[str, Any]:
        return plain({"n_factors": self.n_factors, **vars(self)})

    def __repr__(self) -> str:
        from glasswood.report.scales import factors_text

        return factors_text(self)


def factors(
    data: Any,
    items: str | Sequence[str] | None = None,
    *,
    n_factors: int | None = None,
    rotation: str = "oblimin",
    exclude: str | Sequence[str] = (),
    response_range: tuple[float, float] | None = None,
    levels: Sequence[Any] | None = None,
    blank: Any = (),
    seed: int = 0,
) -> Factors:
    """The common factors behind a set of items.

    items: columns, or spans such as "A1:O5". By default, all that look like items.
    n_factors: by default, as many as parallel analysis finds, which may be none.
    rotation: "oblimin", which lets factors correlate, "varimax" or "none".
    response_range, levels, blank: as for `scales`.
    """
    require_choice("rotation", rotation, ROTATIONS)
    seed = require_count("seed", seed, 0)
    intake = take_in(data)
    values, notes, _ = choose_items(intake.frame, items, exclude, Answering(levels, blank, response_range))
    n_rows, n_items = values.shape
    names = values.columns.rename("item")
    warnings = []
    if n_items < 3:
        raise GlasswoodError(" ".join([f"Factor analysis needs 3 items or more, and there are {n_items}.", *notes]))
    if n_rows <= n_items:
        raise GlasswoodError(f"{counted(n_rows, 'row')} cannot show the factors of {n_items} items. Use fewer items.")
    if n_rows < max(ROWS_PER_ITEM * n_items, 50):
        warnings.append(f"{n_rows} rows are few for {n_items} items. Expect other loadings in another sample.")
    is_polychoric = are_piled(values)
    if is_polychoric:
        values = graded(values)
    pearson, counts = (each.to_numpy() for each in correlation_matrix(values))
    corrected = Polychoric(values, counts).of if is_polychoric else np.asarray
    matrix = corrected(pearson)
    if counts.min() < n_rows:
        notes.append(f"{BLANK_RULE} The fewest are {counts.min():,}.")
    eigenvalues = np.linalg.eigvalsh(matrix)[::-1]
    by_draw = [np.linalg.eigvalsh(corrected(each))[::-1] for each in _unrelated(values, counts, seed)]
    chance = np.quantile(by_draw, 0.95, axis=0)
    suggested = int(np.argmin([*(eigenvalues[:-1] > chance[:-1]), False]))
    wanted = suggested if n_factors is None else require_count("n_factors", n_factors, 1, n_items - 1)
    # Polychoric correlations are found a pair at a time, so they often need smoothing where nothing is amiss.
    if eigenvalues[-1] < SINGULAR:
        matrix = corr_clipped(matrix, 1e-6)
    if np.linalg.eigvalsh(pearson)[0] < SINGULAR:
        pearson = corr_clipped(pearson, 1e-6)
        warnings.append(
            "The correlations are not positive definite, from uneven blanks or items that others determine. "
            "They were smoothed."
        )
    loadings = np.empty((n_items, 0))
    between = np.empty((0, 0))
    communalities = np.zeros(n_items)
    if wanted:
        axes = principal_axes(matrix, wanted)
        (loadings, between) = rotated(axes, rotation, seed)
        communalities = (axes**2).sum(axis=1)
        warnings += _doubts(matrix, axes, names, wanted)
    titles = pd.Index([f"F{number + 1}" for number in range(loadings.shape[1])], name="factor")
    is_isolated = (np.abs(loadings) < SALIENT).all(axis=1)
    if wanted and is_isolated.any():
        warnings.append(f"Isolated, with no loading of {SALIENT} or more: {named(list(names[is_isolated]))}.")
    if thin := list(titles[(np.abs(loadings) >= SALIENT).sum(axis=0) < 3]):
        warnings.append(f"Fewer than three items load on {named(thin)}. There may be too many factors.")
    return Factors(
        loadings=pd.DataFrame(loadings, names, titles),
        communalities=pd.Series(communalities, names),
        correlations=pd.DataFrame(between, titles, titles),
        variance=pd.Series(explained(loadings, between), titles),
        parallel=pd.DataFrame(
            {"eigenvalue": eigenvalues, "chance": chance}, pd.RangeIndex(1, n_items + 1, name="rank")
        ),
        suggested=suggested,
        rotation=rotation if len(titles) > 1 else "none",
        n_rows=n_rows,
        correlation="polychoric" if is_polychoric else "pearson",
        kmo=_kmo(pearson),
        isolated=list(names[is_isolated]),
        warnings=warnings,
        notes=[*map(printable, intake.notes), *notes],
    )


def _unrelated(values: pd.DataFrame, counts: np.ndarray, seed: int) -> Iterator[np.ndarray]:
    """Correlations with each item's answers shuffled, and its blanks in place.

    In a long table these are as good as normal items', which are drawn directly, each pair with its own count.
    """
    random = np.random.default_rng(seed)
    shuffled = centred(values).copy()
    identity = np.eye(len(counts))
    known = ~np.isnan(shuffled)
    for _ in range(DRAWS):
        if values.size > MOST_SHUFFLED_CELLS:
            drawn = cov2corr(wishart.rvs(len(values) - 1, identity, random_state=random))
            drawn *= np.sqrt((len(values) - 1) / (counts - 1))
        else:
            for column, rows in zip(shuffled.T, known.T, strict=True):
                column[rows] = random.permutation(column[rows])
            drawn = np.nan_to_num(correlations(pair_sums(shuffled)))
        yield np.where(identity, 1, drawn)


def _doubts(matrix: np.ndarray, axes: np.ndarray, names: pd.Index, wanted: int) -> Iterator[str]:
    n_items, n_factors = axes.shape
    if n_factors < wanted:
        yield f"Only {n_factors} of the {wanted} factors have any variance."
    if (n_items - n_factors) ** 2 < n_items + n_factors:
        yield f"{n_items} items do not determine {n_factors} factors: other loadings fit as well. Use fewer factors."
    if improper := list(names[(axes**2).sum(axis=1) > 0.999]):
        yield f"The communality reaches 1 for {named(improper)} (a Heywood case). Use fewer factors or more rows."
    elif not has_settled(matrix, axes):
        yield "The loadings did not settle. Use fewer factors or more rows."


def _kmo(matrix: np.ndarray) -> float:
    plain_squares, partial_squares = (
        (np.triu(each, 1) ** 2).sum() for each in (matrix, cov2corr(np.linalg.inv(matrix)))
    )
    return float(plain_squares / (plain_squares + partial_squares)) if plain_squares else np.nan
