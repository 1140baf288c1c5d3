"""A readable model as a picture of its own, for slides and papers."""

import io
import re
from collections.abc import Iterable
from textwrap import wrap
from typing import NamedTuple

from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.text import Annotation

from glasswood.errors import GlasswoodError
from glasswood.models import outline
from glasswood.models.model import Model
from glasswood.models.sheet_text import sheet_lines, totals_lines
from glasswood.report.canvas import ACCENT, INK, MUTED, house_style
from glasswood.report.model import drawing

MOST_ROWS = 400
NOTE_WIDTH = 130
TABLE_FONTS = ["DejaVu Sans Mono", "monospace"]
ROW_INCHES, INDENT = 0.25, 0.22


class _Row(NamedTuple):
    depth: int
    text: str
    parent: int | None = None
    """The row that its line hangs from."""
    answer: outline.Answer | None = None
    is_aligned: bool = False
    """Whether it is a line of a table, which needs letters of one width."""


def _table_rows(lines: Iterable[str], depth: int) -> list[_Row]:
    # A browser would close up a run of plain spaces in an SVG, and the columns with it.
    padded = (re.sub(" {2,}", lambda run: "\N{NO-BREAK SPACE}" * len(run[0]), line) for line in lines)
    return [_Row(depth, line, is_aligned=True) for line in padded]


def _rows(shown: dict) -> list[_Row]:
    rows = [
        _Row(0, f"Policy rule {at}: if {rule}", answer=given) for at, (rule, given) in enumerate(shown["policy"], 1)
    ]
    rows += [_Row(0, "")] * bool(rows)
    if "sheet" in shown:
        rows += _table_rows([*sheet_lines(shown["sheet"]), *totals_lines(shown["totals"])], 0)
        if shown["cuts"]:
            rows += _table_rows(["", *(f"cut point {words}: {cut}" for cut, words in shown["cuts"])], 0)
        return rows
    if "rules" in shown:
        return rows + [
            _Row(0, f"{number}. {rule}", answer=answer) for number, (rule, answer) in enumerate(shown["rules"], 1)
        ]
    row_of = {}
    for _, branch in shown["branches"]:
        row_of[branch.node] = len(rows)
        words = f"{branch.subject} {branch.requirement}" if branch.depth else "all cases"
        rows.append(_Row(branch.depth, words, row_of.get(branch.parent), branch.answer))
        if branch.score:
            rows += _table_rows(sheet_lines(branch.score, spaced=False), branch.depth + 1)
            rows += [_Row(branch.depth + 1, line) for line in wrap(branch.score.blanks, NOTE_WIDTH)]
    return rows


def draw_model(model: Model, kind: str) -> str | bytes:
    if model.size_ > 2 * MOST_ROWS or len(rows := _rows(shown := drawing(model, None))) > MOST_ROWS:
        raise GlasswoodError(
            f"A drawing holds {MOST_ROWS} lines, too few for size {model.size_:,}. Use `glasswood show`."
        )
    said = [shown["policy_note"]] * bool(shown["policy"]) + shown["notes"]
    notes = [line for note in said for line in wrap(note, NOTE_WIDTH, break_long_words=False)]
    with house_style():
        sheet = Figure((1, 1))  # Of one inch, so that places are in inches; the picture grows to hold it.
        place: dict = {"transform": sheet.transFigure, "va": "center", "color": INK}
        sheet.text(0, 1.5 * ROW_INCHES, shown["title"], weight="bold", size=11, **place)
        for index, row in enumerate(rows):
            x, y = row.depth * INDENT, -index * ROW_INCHES
            if row.parent is not None:
                corner = [x - INDENT + 0.06] * 2 + [x - 0.03], [-(row.parent + 0.4) * ROW_INCHES, y, y]
                sheet.add_artist(Line2D(*corner, color=MUTED, lw=0.8, transform=sheet.transFigure))
            last = sheet.text(x, y, row.text, **place)
            if row.is_aligned:
                last.set_fontfamily(TABLE_FONTS)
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
