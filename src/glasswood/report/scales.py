"""Scales and factors as text."""

from typing import TYPE_CHECKING

import pandas as pd

from glasswood.models.phrases import counted, printable, rounded
from glasswood.report.estimates import bullets, fixed, with_interval
from glasswood.report.layout import aligned, hanging, joined

if TYPE_CHECKING:
    from glasswood.exploring.questionnaires.factors import Factors
    from glasswood.exploring.questionnaires.scales import Scales


def scales_text(result: "Scales") -> str:
    blocks = []
    for name, own in result.table.iterrows():
        rows = [["item", "answered", "mean", "sd", "item-rest", "loading", "alpha if dropped", ""]]
        for item, row in result.items.loc[name].iterrows():
            figures = map(fixed, row[["mean", "sd", "item_rest", "loading", "alpha_if_dropped"]])
            mark = "runs against" if row["runs_against"] else ("weak" if row["weak"] else "")
            rows.append(
                [f"{('-' if row['reversed'] else '')}{printable(item)}", f"{row['answered']:,}", *figures, mark]
            )
        omega = "needs three items" if own["items"] < 3 else with_interval(own, "omega")
        unscored = f" ({own['unscored']:,.0f} answered too few)" if own["unscored"] else ""
        about = (
            f"Answers run from {rounded(own['lowest'])} to {rounded(own['highest'])}, and {own['needed']:.0f} of "
            f"{own['items']:.0f} are needed. Scored {counted(own['scored'], 'row')}"
            f"{unscored}: mean {fixed(own['mean'])}, sd {fixed(own['sd'])}."
        )
        title = f"{printable(name)}: alpha {with_interval(own, 'alpha')}, omega {omega}"
        blocks.append([title, hanging("", about), *aligned(rows)])
    notes = bullets(
        [*result.notes, "Intervals are 95%. Item-rest is an item's correlation with the sum of the others."]
    )
    return joined(bullets(result.warnings), *blocks, _matrix("Correlations of the scores:", result.correlations), notes)


def factors_text(result: "Factors") -> str:
    loadings = result.loadings
    found = counted(result.suggested, "factor")
    found = found if result.suggested else "no factor: the items relate no more than by chance"
    title = f"{len(loadings)} items, {counted(result.n_rows, 'row')}; sampling adequacy (KMO) {fixed(result.kmo)}."
    shown = result.parallel.head(max(result.suggested, result.n_factors) + 2)
    parallel = [
        f"Parallel analysis finds {found}.",
        *aligned([["", *map(str, shown.index)], *([name, *map(fixed, own)] for name, own in shown.items())]),
    ]
    pattern = []
    if result.n_factors:
        sizes = loadings.abs()
        home = pd.DataFrame({"factor": sizes.to_numpy().argmax(axis=1), "size": -sizes.max(axis=1)})
        order = home.assign(alone=home.index.isin(result.isolated)).sort_values(["alone", "factor", "size"]).index
        rows = [[printable(item), *map(fixed, [*loadings.loc[item], result.communalities[item]])] for item in order]
        shares = [f"{each:.0%}" for each in (*result.variance, result.variance.sum())]
        turned = "unrotated" if result.rotation == "none" else f"rotated by {result.rotation}"
        basis = " of polychoric correlations" if result.correlation == "polychoric" else ""
        pattern = [
            f"Loadings by principal axes{basis}, {turned}:",
            *aligned([["item", *loadings.columns, "communality"], *rows, ["variance", *shares]]),
        ]
    between = _matrix("Correlations of the factors:", result.correlations) if result.rotation == "oblimin" else []
    return joined([title, *bullets(result.warnings)], parallel, pattern, between, bullets(result.notes))


def _matrix(caption: str, matrix: pd.DataFrame) -> list[str]:
    rows = [[printable(name), *map(fixed, own)] for name, own in matrix.iterrows()]
    return [caption, *aligned([["", *map(printable, matrix.columns)], *rows])] if len(matrix) > 1 else []
