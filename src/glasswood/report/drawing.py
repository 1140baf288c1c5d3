"""A readable model as a picture of its own, for slides and papers."""

import io
from itertools import batched
from textwrap import wrap
from typing import NamedTuple

from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.text import Annotation

from glasswood.errors import GlasswoodError
from glasswood.models import outline
from glasswood.models.model import Model
from glasswood.report.canvas import ACCENT, INK, MUTED, house_style
from glasswood.report.model import drawing

MOST_ROWS = 400
NOTE_WIDTH = 130
ROW_INCHES, INDENT = 0.25, 0.22


class _Row(NamedTuple):
    depth: int
    text: str
    parent: int | None = None
    """The row that its line hangs from."""
    answer: outline.Answer | None = None
    cells: tuple[str, ...] = ()


def _sum_rows(total: outline.Sum, depth: int) -> list[_Row]:
    lines = zip([total.headings, *total.cells], ["", *total.labels], strict=True)
    return [_Row(depth, words, cells=tuple(cells)) for cells, words in lines]


def _rows(shown: dict) -> list[_Row]:
    rows = [
        _Row(0, f"Policy rule {at}: if {rule}", answer=given) for at, (rule, given) in enumerate(shown["policy"], 1)
    ]
    rows += [_Row(0, "")] * bool(rows)
    if "groups" in shown:
        cuts = [_Row(0, f"cut point {words}", cells=(cut,)) for cut, words in shown["cuts"]]
        return [*rows, *_sum_rows(shown["total"], 0), *[_Row(0, "")] * bool(cuts), *cuts]
    if "rules" in shown:
        return rows + [
            _Row(0, f"{number}. {rule}", answer=answer) for number, (rule, answer) in enumerate(shown["rules"], 1)
        ]
    row_of = {}
    for _, branch in shown["branches"]:
        row_of[branch.node] = len(rows)
        words = f"{branch.subject} {branch.requirement}" if branch.depth else "all cases"
        rows.append(_Row(branch.depth, words, row_of.get(branch.parent), branch.answer))
        rows += _sum_rows(branch.score, branch.depth + 1) if branch.score else []
    return rows


def draw_model(model: Model, kind: str) -> str | bytes:
    if model.size_ > 2 * MOST_ROWS or len(rows := _rows(shown := drawing(model, None))) > MOST_ROWS:
        raise GlasswoodError(
            f"A drawing holds {MOST_ROWS} lines, too few for size {model.size_:,}. Use `glasswood show`."
        )
    table = shown.get("points", [])
    said = [shown["policy_note"]] * bool(shown["policy"]) + shown["notes"]
    notes = [
        *(line for note in said for line in wrap(note, NOTE_WIDTH, break_long_words=False)),
        *("   ".join(map(": ".join, line)) for line in batched(table, 9, strict=False)),
    ]
    cell_inches = 0.085 * max((len(cell) for row in rows for cell in row.cells), default=0) + 0.1
    with house_style():
        sheet = Figure((1, 1))  # Of one inch, so that places are in inches; the picture grows to hold it.
        place: dict = {"transform": sheet.transFigure, "va": "center", "color": INK}
        sheet.text(0, 1.5 * ROW_INCHES, shown["title"], weight="bold", size=11, **place)
        for index, row in enumerate(rows):
            x, y = row.depth * INDENT, -index * ROW_INCHES
            if row.parent is not None:
                corner = [x - INDENT + 0.06] * 2 + [x - 0.03], [-(row.parent + 0.4) * ROW_INCHES, y, y]
                sheet.add_artist(Line2D(*corner, color=MUTED, lw=0.8, transform=sheet.transFigure))
            for position, cell in enumerate(row.cells, 1):
                sheet.text(x + position * cell_inches, y, cell, ha="right", weight="bold", **place)
            last = sheet.text(
                x + len(row.cells) * (cell_inches + 0.02), y, f"{' ' * bool(row.cells)}{row.text}", **place
            )
            if row.answer:
                colour = ACCENT if row.answer.decided is None else shown["colours"][row.answer.decided]
                chip: dict = {
                    "color": "white",
                    "weight": "bold",
                    "bbox": {"boxstyle": "round,pad=0.25", "fc": colour, "lw": 0},
                }
                for text, style in ((row.answer.text, chip), (row.answer.detail, {"color": MUTED, "size": 8})):
                    after = Annotation(text, (1, 0.5), (9, 0), last, "offset points", va="center", **style)
                    sheet.add_artist(last := after)
        for index, note in enumerate(notes, len(rows) + 1):
            sheet.text(0, -index * ROW_INCHES, note, size=8, **place).set_color(MUTED)
        sink = io.BytesIO()
        sheet.savefig(
            sink, format=kind, dpi=150, bbox_inches="tight", metadata={"Date": None} if kind == "svg" else None
        )
    return sink.getvalue().decode() if kind == "svg" else sink.getvalue()
