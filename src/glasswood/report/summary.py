"""The classical table as plain text, laid out as R prints it."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from glasswood.models.phrases import counted, label, printable
from glasswood.report.layout import aligned, hanging
from glasswood.scoring.intervals import CONFIDENCE

if TYPE_CHECKING:
    from glasswood.regression.summary import Summary

SMALLEST_P = 2e-16
DIGITS = 4
_STARS = {0.001: "***", 0.01: "**", 0.05: "*", 0.1: "."}
_LEGEND = "Signif. codes:  0 '***' 0.001 '**' 0.01 '*' 0.05 '.' 0.1 ' ' 1"


def summary_text(summary: "Summary") -> str:
    blocks = [[hanging("", _title(summary))]]
    if summary.residual_quartiles and summary.df_residual:
        quartiles = [["", "Min", "1Q", "Median", "3Q", "Max"], ["", *_figures(np.array(summary.residual_quartiles))]]
        blocks.append(["Residuals:", *aligned(quartiles)])
    parts = [("", summary.table)]
    if summary.family == "multinomial":
        size = len(summary.table) // (len(summary.classes) - 1)
        first = label(summary.classes[0])
        parts = [
            (f", {label(each)} against {first}", summary.table.iloc[index * size : (index + 1) * size].droplevel(0))
            for index, each in enumerate(summary.classes[1:])
        ]
    singular = f" ({len(summary.aliased):,} not defined because of singularities)" if summary.aliased else ""
    letter = "z" if summary.classes else "t"
    blocks += [[f"Coefficients{which}:{singular}", *_coefficients(table, letter)] for which, table in parts]
    blocks[-1] += ["---", _LEGEND]
    if summary.classes:
        terms = slice(1 - len(summary.classes)) if summary.family == "ordered" else slice(1, None)
        parts = [(which, table.iloc[terms]) for which, table in parts]
        blocks += [[f"Odds ratios{which}:", *_odds_ratios(table)] for which, table in parts if len(table)]
    blocks.append(_likelihood(summary) if summary.classes else _variance(summary))
    blocks.append([hanging("- ", note) for note in summary.notes])
    return "\n\n".join("\n".join(block) for block in blocks if block)


def _title(summary: "Summary") -> str:
    target = printable(summary.target)
    rows = counted(summary.n_rows, "row")
    if summary.family == "ordered":
        return f"Ordered logistic regression on {rows}: {target} is {' < '.join(map(label, summary.classes))}."
    if summary.family == "logistic":
        first, second = map(label, summary.classes)
        return f"Logistic regression on {rows}: the log-odds that {target} is {second} rather than {first}."
    return f"{'Multinomial logistic regression' if summary.classes else 'Least squares'} for {target} on {rows}."


def _coefficients(table: pd.DataFrame, letter: str) -> list[str]:
    amounts = _figures(np.concatenate([table["estimate"], table["std_error"]]))
    stars = [next((mark for level, mark in _STARS.items() if p < level), "") for p in table["p_value"]]
    columns = [
        ["", *map(printable, table.index)],
        ["Estimate", *amounts[: len(table)]],
        ["Std. Error", *amounts[len(table) :]],
        [f"{letter} value", *(_figure(value, ".3f" if abs(value) < 1e6 else ".3e") for value in table["statistic"])],
        [f"Pr(>|{letter}|)", *(_p_value(p, 3) for p in table["p_value"])],
    ]
    lines = aligned(zip(*columns, strict=True))
    return [f"{line} {mark}".rstrip() for line, mark in zip(lines, ["", *stars], strict=True)]


def _odds_ratios(table: pd.DataFrame) -> list[str]:
    tail = 50 * (1 - CONFIDENCE)
    ratios = table[["odds_ratio", "odds_low", "odds_high"]]
    rows = [[printable(name), *(_figure(value, "#.4g") for value in values)] for name, *values in ratios.itertuples()]
    return aligned([["", "Odds ratio", f"{tail:.1f} %", f"{100 - tail:.1f} %"], *rows])


def _variance(summary: "Summary") -> list[str]:
    lines = [f"Residual standard error: {_figure(summary.residual_error)} on {summary.df_residual} degrees of freedom"]
    if summary.df_model:
        lines.append(
            f"Multiple R-squared: {_figure(summary.r_squared)},  "
            f"Adjusted R-squared: {_figure(summary.adjusted_r_squared)}"
        )
    if summary.f_df:
        lines.append(
            f"F-statistic: {_figure(summary.f_statistic)} on {summary.f_df[0]} and {summary.f_df[1]} DF,  "
            f"p-value: {_p_value(summary.f_p_value, DIGITS)}"
        )
    return [*lines, f"AIC: {_figure(summary.aic, '.2f')}"]


def _likelihood(summary: "Summary") -> list[str]:
    df_null = summary.df_residual + summary.df_model
    return [
        f"    Null deviance: {summary.null_deviance:.3f} on {df_null} degrees of freedom",
        f"Residual deviance: {summary.deviance:.3f} on {summary.df_residual} degrees of freedom",
        f"AIC: {_figure(summary.aic, '.3f')}",
    ]


def _figures(values: np.ndarray) -> list[str]:
    """With the decimals that the smallest needs for its digits, or with exponents where that would be too wide."""
    sizes = np.abs(values[np.isfinite(values) & (values != 0)])
    lowest, highest = np.floor(np.log10([sizes.min(), sizes.max()])).astype(int) if len(sizes) else (0, 0)
    decimals = max(DIGITS - 1 - lowest, 1)
    style = f".{decimals}f" if max(highest, 0) + decimals <= 9 else f".{DIGITS - 1}e"
    return [_figure(value, style) for value in values]


def _figure(value: float | None, style: str = f".{DIGITS}g") -> str:
    return "NA" if value is None or np.isnan(value) else format(value, style).rstrip(".")


def _p_value(p: float | None, digits: int) -> str:
    return f"<{SMALLEST_P:g}" if p is not None and p < SMALLEST_P else _figure(p, f"#.{digits}g")
