"""A sheet as lines of plain text, in aligned columns."""

from collections.abc import Iterator, Sequence
from itertools import batched
from textwrap import wrap

from glasswood.models.sheet import Line, Sheet, Table

GAP = "  "
WIDEST_TITLE = 28
"""A longer name gets a line of its own, rather than push every row to the right."""
WIDEST_LABEL = 48
MOST_SCORES_HEADED_ONCE = 2
"""With more, each block repeats the headings, since nobody can keep them in mind down a page."""
TOTALS_IN_A_LINE = 12


def sheet_lines(sheet: Sheet, *, spaced: bool = True) -> Iterator[str]:
    """Without `spaced`, as in a tree's leaf, no line is empty."""
    listed = [table for table in sheet.tables if not table.across]
    headings = Line("", sheet.point_headings, sheet.figure_headings)
    lines = [headings, sheet.start, *(line for table in listed for line in table.lines)]
    title_width = max(len(title) for title in ["start", *(each.title for each in listed)] if len(title) <= WIDEST_TITLE)
    label_width = min(max(len(line.label) for line in lines), WIDEST_LABEL)
    widths = [title_width, label_width, *_widths([[*line.points, *line.figures] for line in lines])]
    heading = _aligned(["", "", *headings.points, *headings.figures], widths, 2)
    yield heading
    yield _aligned(["start", "", *sheet.start.points, *sheet.start.figures], widths, 2)
    previous_length = 0
    for table in sheet.tables:
        is_in_a_list = len(table.lines) == previous_length == 1 and not table.across
        if spaced and not is_in_a_list:
            yield ""
            if len(sheet.point_headings) > MOST_SCORES_HEADED_ONCE and previous_length:
                yield heading
        yield from _grid_lines(table) if table.across else _listed_lines(table, widths)
        previous_length = len(table.lines)


def totals_lines(totals: Sequence[tuple[str, str]]) -> Iterator[str]:
    for batch in batched(totals, TOTALS_IN_A_LINE, strict=False):
        rows = [list(row) for row in zip(("total", "chance"), *batch, strict=True)]
        yield ""
        yield from (_aligned(row, _widths(rows), 1) for row in rows)


def _listed_lines(table: Table, widths: Sequence[int]) -> Iterator[str]:
    title = table.title
    if len(title) > widths[0]:
        yield title
        title = ""
    for line in table.lines:
        first, *rest = wrap(
            line.label, WIDEST_LABEL, subsequent_indent=GAP, break_long_words=False, break_on_hyphens=False
        )
        yield _aligned([title, first, *line.points, *line.figures], widths, 2)
        yield from (_aligned(["", more], widths, 2) for more in rest)
        title = ""


def _grid_lines(table: Table) -> Iterator[str]:
    columns = []
    for place, heading in enumerate(table.across):
        points = [line.points[place] for line in table.lines]
        figures = [f" ({line.figures[place]})" if line.figures and line.figures[place] else "" for line in table.lines]
        width = max(map(len, figures))
        columns.append([heading, *(own + more.ljust(width) for own, more in zip(points, figures, strict=True))])
    labels = [table.title, *(GAP + line.label for line in table.lines)]
    rows = [list(row) for row in zip(labels, *columns, strict=True)]
    widths = _widths(rows)
    yield from (_aligned(row, widths, 1) for row in rows)


def _widths(rows: Sequence[Sequence[str]]) -> list[int]:
    return [max(map(len, cells)) for cells in zip(*rows, strict=True)]


def _aligned(cells: Sequence[str], widths: Sequence[int], n_left: int) -> str:
    """The first `n_left` cells are words, and the rest are figures."""
    padded = [
        cell.ljust(width) if place < n_left else cell.rjust(width)
        for place, (cell, width) in enumerate(zip(cells, widths, strict=False))
    ]
    return GAP.join(padded).rstrip()
