"""A comparison as plain text."""

from collections import Counter
from collections.abc import Iterator
from textwrap import fill

import numpy as np

from glasswood.evaluation.comparison import Comparison
from glasswood.evaluation.preparation import named
from glasswood.models.phrases import counted, percent, printable

WIDTH = 100
MOST_NAMED_COLUMNS = 60
_SHORT_TITLES = {"balanced_accuracy": "balanced", "cost": "cost"}


def comparison_text(result: Comparison) -> str:
    title = f"Predicting {printable(result.target.name)} from {counted(result.n_rows, 'row')}; {result.validation}."
    notes = [f"{printable(name)} has no score: {printable(reason)}." for name, reason in result.skipped.items()]
    notes += [f"{printable(name)} {remark}." for name, remark in result.remarks.items()]
    legend = f"Best first by {result.metrics[result.metric].title}. ± is half a 95% interval; → is recommended" + (
        "; @ gives a size limit." if any("@" in name for name in result.table.index) else "."
    )
    blocks = [
        [title, *_kinds(result)],
        [_bullet(finding.text) for finding in result.findings if not finding.is_warning],
        list(_table(result)),
        [legend, *map(_bullet, notes)],
        [
            result.verdict.headline,
            *(_bullet(f"Warning: {finding.text}") for finding in result.findings if finding.is_warning),
            *map(_bullet, result.verdict.sentences),
        ],
        [result.recommended.describe()],
    ]
    return "\n\n".join("\n".join(block) for block in blocks if block)


def _bullet(text: str) -> str:
    return fill(
        text, WIDTH, initial_indent="- ", subsequent_indent="  ", break_long_words=False, break_on_hyphens=False
    )


def _kinds(result: Comparison) -> Iterator[str]:
    for kind, count in Counter(result.kinds.values()).most_common():
        names = [name for name, own in result.kinds.items() if own == kind]
        listed = ", ".join(map(printable, names)) if count <= MOST_NAMED_COLUMNS else named(names)
        yield fill(listed, WIDTH, initial_indent=f"  {kind:<11}", subsequent_indent=" " * 13, break_on_hyphens=False)


def _table(result: Comparison) -> Iterator[str]:
    table = result.table
    marks = [f"{'→' if name == result.verdict.recommended else ' '} {printable(name)}" for name in table.index]
    sizes = [
        f"{size:,.0f}" if readable else "black box"
        for size, readable in zip(table["size"], table["readable"], strict=True)
    ]
    columns = [["  learner", *marks], ["size", *sizes]]
    for key, metric in result.metrics.items():
        margins = (table[f"{key}_high"] - table[f"{key}_low"]) / 2
        spreads = ["" if np.isnan(each) else f"±{metric.text(each).removesuffix('%')}" for each in margins]
        width = max(map(len, spreads))
        cells = [f"{metric.text(score)} {spread:<{width}}" for score, spread in zip(table[key], spreads, strict=True)]
        columns.append([_SHORT_TITLES.get(key, metric.title), *cells])
    columns += [
        [f"{metric.title}, no twin", *map(metric.text, table[f"{key}_no_twin"])]
        for key, metric in result.metrics.items()
        if f"{key}_no_twin" in table
    ]
    if "selected" in table:
        columns.append(["selected", *map(percent, table["selected"])])
    columns.append(["fit, s", *(f"{seconds:.2f}" for seconds in table["fit_time"])])
    widths = [max(map(len, column)) for column in columns]
    for name, *cells in zip(*columns, strict=True):
        yield "  ".join([name.ljust(widths[0]), *map(str.rjust, cells, widths[1:])])
