"""A comparison as plain text."""

from glasswood.evaluation.comparison import Comparison
from glasswood.models.phrases import counted, printable
from glasswood.report import wording
from glasswood.report.layout import aligned, hanging


def comparison_text(result: Comparison) -> str:
    title = f"Predicting {printable(result.target.name)} from {counted(result.n_rows, 'row')}; {result.validation}."
    blocks = [
        [title, *(hanging(f"  {kind:<11}", names) for kind, names in wording.columns_by_kind(result).items())],
        [hanging("- ", finding.text) for finding in result.findings if not finding.is_warning],
        _table(result),
        [hanging("", wording.legend(result)), *(hanging("- ", note) for note in wording.learner_notes(result))],
        [
            result.verdict.headline,
            *(hanging("- ", f"Warning: {finding.text}") for finding in result.findings if finding.is_warning),
            *(hanging("- ", sentence) for sentence in result.verdict.sentences),
        ],
        [result.recommended.describe()],
        [repr(result.audit)] if result.audit else [],
    ]
    return "\n\n".join("\n".join(block) for block in blocks if block)


def _table(result: Comparison) -> list[str]:
    marks = [f"{'→' if name == result.verdict.recommended else ' '} {printable(name)}" for name in result.table.index]
    columns = [["  learner", *marks]]
    for title, cells, margins in wording.score_columns(result):
        width = max(map(len, margins))
        padded = [f" {margin:<{width}}" if width else "" for margin in margins]
        columns.append([title, *map(str.__add__, cells, padded)])
    return aligned(zip(*columns, strict=True))
