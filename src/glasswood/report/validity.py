"""Criterion validity as text."""

from typing import TYPE_CHECKING

from glasswood.models.phrases import counted, named, printable, with_caution
from glasswood.report.estimates import bullets, with_interval
from glasswood.report.layout import aligned, hanging, joined

if TYPE_CHECKING:
    from glasswood.scoring.added_terms import AddedTerms
    from glasswood.workflows.validity import Validity

_TITLES = {"r": "r", "r2": "R²", "auc": "AUC"}


def validity_text(result: "Validity") -> str:
    table = result.table
    keys = [key for key in _TITLES if key in result.table]
    base = named(result.predictors) if result.predictors else "no predictor"
    verdict = f"Predictions from {base} correlate {with_interval(table.loc['base'], 'r', 3)} with "
    verdict += f"{printable(result.target)} on held-out rows."
    if (gain := result.gain) is not None:
        change = "raises r" if gain.low > 0 else "lowers r" if gain.high < 0 else "makes no clear difference to r"
        verdict += f" Adding {named(result.added)} {change}: the gain is {with_interval(table.loc['gain'], 'r', 3)}."
    verdict = with_caution(verdict, result.giveaway)
    if result.test:
        verdict += f" {_test_text(result.test)}"
    rows = [[str(name), *(with_interval(own, key, 3) for key in keys)] for name, own in table.iterrows()]
    how = f"Learner {printable(result.learner)}; {counted(result.n_rows, 'row')}; {result.validation}."
    caveat = "Intervals are 95%. Nothing is corrected for unreliability or for restriction of range."
    return joined(
        [hanging("", verdict)],
        aligned([["", *(_TITLES[key] for key in keys)], *rows]),
        bullets([how, *result.notes, caveat]),
    )


def _test_text(test: "AddedTerms") -> str:
    name = f"χ²({test.n_terms})" if test.residual_freedom is None else f"F({test.n_terms}, {test.residual_freedom})"
    p_value = "p < 0.001" if test.p_value < 0.001 else f"p = {test.p_value:.3f}"
    return f"In a linear model on all rows, the {test.name} gives {name} = {test.statistic:,.2f}, {p_value}."
