"""A comparison as plain text."""

from collections.abc import Iterator
from textwrap import fill

from glasswood.evaluation.comparison import Comparison
from glasswood.models.phrases import counted, printable
from glasswood.report import wording

WIDTH = 100


def comparison_text(result: Comparison) -> str:
    title = f"Predicting {printable(result.target.name)} from {counted(result.n_rows, 'row')}; {result.validation}."
    blocks = [
        [title, *(_hanging(f"  {kind:<11}", names) for kind, names in wording.columns_by_kind(result).items())],
        [_hanging("- ", finding.text) for finding in result.findings if not finding.is_warning],
        list(_table(result)),
        [wording.legend(result), *(_hanging("- ", note) for note in wording.learner_notes(result))],
        [
            result.verdict.headline,
            *(_hanging("- ", f"Warning: {finding.text}") for finding in result.findings if finding.is_warning),
            *(_hanging("- ", sentence) for sentence in result.verdict.sentences),
        ],
        [result.recommended.describe()],
    ]
    return "\n\n".join("\n".join(block) for block in blocks if block)


def _hanging(lead: str, text: str) -> str:
    margin = " " * len(lead)
    return fill(
        text, WIDTH, initial_indent=lead, subsequent_indent=margin, break_long_words=False, break_on_hyphens=False
    )


def _table(result: Comparison) -> Iterator[str]:
    marks = [f"{'→' if name == result.verdict.recommended else ' '} {printable(name)}" for name in result.table.index]
    columns = [["  learner", *marks]]
    for title, cells, margins in wording.score_columns(result):
        width = max(map(len, margins))
        padded = [f" {margin:<{width}}" if width else "" for margin in margins]
        columns.append([title, *map(str.__add__, cells, padded)])
    widths = [max(map(len, column)) for column in columns]
    for name, *cells in zip(*columns, strict=True):
        yield "  ".join([name.ljust(widths[0]), *map(str.rjust, cells, widths[1:])])
