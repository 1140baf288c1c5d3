"""An Excel workbook whose formulas score the rows that are pasted into it."""

import io
import math
from collections.abc import Sequence
from datetime import datetime
from typing import Any

import pandas as pd
from xlsxwriter import Workbook
from xlsxwriter.utility import xl_col_to_name
from xlsxwriter.worksheet import Worksheet

from glasswood.errors import GlasswoodError
from glasswood.exports.builder import build
from glasswood.exports.card_cells import CardCells
from glasswood.exports.expressions import Program, call, first
from glasswood.exports.formulas import CASES, ROW, Formulas
from glasswood.exports.language import PRECOMPUTED_NOTE
from glasswood.exports.reading import read_from_text
from glasswood.models.additive import Additive
from glasswood.models.cells import CellRule
from glasswood.models.model import Model

USUAL_ROWS = 1000
MOST_FORMULAS = 100_000
"""A large model gets fewer rows, so that the file still opens in seconds."""
MOST_COLUMNS = 16_384
LONGEST_TEXT = 32_767
SERIAL_OF_1970 = 25_569
SERIALS = (61, 2_958_466)
"""From March 1900, before which Excel and LibreOffice count differently, to the year 10000."""
MILLISECONDS_A_DAY = 86_400_000.0
COLUMN_WIDTH = 18
WIDE_COLUMN_WIDTH = 120
CREATED = datetime(2000, 1, 1)
"""Fixed, so that one model always gives the same bytes."""


def workbook(model: Model, n_reasons: int | None, keep: Sequence[str]) -> bytes:
    card = CardCells(model, model.learned) if isinstance(model.learned, Additive) else None
    program = build(model, n_reasons, _read, figures=card)
    kept = {f"input_{name}" if name in program.outputs else name: call("column", name) for name in keep}
    program.outputs = kept | program.outputs
    formulas = Formulas(program)
    if len(formulas.workings) >= MOST_COLUMNS:
        raise GlasswoodError(f"As a workbook this model needs over {MOST_COLUMNS:,} columns. Export it as Python.")
    n_rows = max(min(USUAL_ROWS, MOST_FORMULAS // (len(formulas.workings) + len(formulas.outputs))), 1)

    file = io.BytesIO()
    with Workbook(file, {"in_memory": True}) as book:
        book.set_properties({"created": CREATED})
        _about(book, model, program, n_rows)
        _sheet(book, "Cases", list(formulas.columns))
        _scores(book, formulas, len(kept), n_rows)
        if card:
            _card(book, card.frame)
        _workings(book, formulas, n_rows)
        _lookups(book, formulas)
    return file.getvalue()


def _read(program: Program, index: int, rule: CellRule) -> Any:
    """A date may also be the spreadsheet's own count of days, whose last digits are noise."""
    from_text = read_from_text(program, index, rule)
    if rule.column.kind != "date":
        return from_text
    cell = call("column", rule.column.name)
    milliseconds = call("floor", call("+", call("*", call("-", cell, SERIAL_OF_1970), MILLISECONDS_A_DAY), 0.5))
    is_serial = call("and", call("is_number", cell), call("<=", SERIALS[0], cell), call("<", cell, SERIALS[1]))
    return first([(is_serial, call("/", milliseconds, MILLISECONDS_A_DAY))], from_text)


def _put(sheet: Worksheet, row: int, column: int, value: Any, style: Any = None) -> None:
    """Text is never taken for a formula, a link or a number."""
    if isinstance(value, float) and math.isinf(value):
        value = str(value)
    if not isinstance(value, str):
        if not pd.isna(value):
            sheet.write(row, column, value, style)
    elif len(value) > LONGEST_TEXT:
        raise GlasswoodError(f"A cell cannot hold the {len(value):,} characters that start {value[:40]!r}.")
    elif value.startswith("<r>"):  # XlsxWriter would pass it on as markup.
        sheet.write_rich_string(row, column, value[0], value[1], value[2:])
    elif value:
        sheet.write_string(row, column, value, style)


def _sheet(book: Workbook, name: str, headings: Sequence[str]) -> Worksheet:
    sheet = book.add_worksheet(name)
    bold = book.add_format({"bold": True})
    for column, heading in enumerate(headings):
        _put(sheet, 0, column, heading, bold)
        sheet.set_column(column, column, max(COLUMN_WIDTH, min(len(heading) + 2, 2 * COLUMN_WIDTH)))
    sheet.freeze_panes(1, 0)
    return sheet


def _fill(sheet: Worksheet, formulas: Sequence[str], n_rows: int) -> None:
    """Each result is stored as empty, which it is until cases are pasted."""
    for row in range(1, n_rows + 1):
        for column, formula in enumerate(formulas):
            sheet.write_formula(row, column, formula.replace(ROW, str(row + 1)), None, "")


def _about(book: Workbook, model: Model, program: Program, n_rows: int) -> None:
    lines = [
        "Paste your table into Cases at A1, with its headings. Columns may be in any order, with others among them.",
        "Scores then has each row's answer, in the same row.",
        "#N/A means that Cases lacks a column or has it twice; Lookups shows which. #VALUE! means a cell that is not "
        "the number or date that it should be; Workings shows which.",
        f"There are formulas for {n_rows:,} rows. For more, fill the last row of Workings and of Scores down.",
    ]
    if isinstance(model.learned, Additive):
        lines.append(
            "The formulas read their points from Card. Editing its bands, or its other columns, changes nothing."
        )
    if program.precomputed:
        lines += [*PRECOMPUTED_NOTE, *program.precomputed]
    sheet = _sheet(book, "About", [f"The {program.title}"])
    sheet.set_column(0, 0, WIDE_COLUMN_WIDTH)
    wrapped = book.add_format({"text_wrap": True})
    for row, line in enumerate(lines, 1):
        _put(sheet, row, 0, line, wrapped)
    fixed_width = book.add_format({"font_name": "Courier New"})
    for row, line in enumerate(model.describe().splitlines(), len(lines) + 2):
        _put(sheet, row, 0, line[:LONGEST_TEXT], fixed_width)


def _scores(book: Workbook, formulas: Formulas, n_kept: int, n_rows: int) -> None:
    sheet = _sheet(book, "Scores", list(formulas.outputs))
    # A missing column or a bad cell stops the whole row, even where its answer does not turn on it.
    fault = f"Workings!{xl_col_to_name(len(formulas.workings) + 1)}{ROW}"
    shown = list(formulas.outputs.values())
    shown[n_kept:] = [f"IF({fault}=0,{formula})" for formula in shown[n_kept:]]
    _fill(sheet, [f'IF(Workings!$A{ROW}=1,{formula},"")' for formula in shown], n_rows)
    is_short = "COUNTA(Cases!$A:$A)>COUNTA(Workings!$A:$A)"
    warning = f'IF({is_short},"Not all rows are scored. Fill Workings and Scores down.","")'
    sheet.write_formula(0, len(shown), warning, book.add_format({"bold": True, "font_color": "#b04812"}), "")


def _workings(book: Workbook, formulas: Formulas, n_rows: int) -> None:
    sheet = _sheet(book, "Workings", ["holds a case", *(heading for heading, _ in formulas.workings), "faults"])
    is_case = f'IF(COUNTA(INDEX({CASES},ROW(),0))>0,1,"")'
    steps = [*(formula for _, formula in formulas.workings), formulas.faults]
    _fill(sheet, [is_case, *(f'IF($A{ROW}=1,{formula},"")' for formula in steps)], n_rows)


def _card(book: Workbook, frame: pd.DataFrame) -> None:
    sheet = _sheet(book, "Card", list(frame.columns))
    sheet.set_column(0, 1, 2 * COLUMN_WIDTH)
    for row, values in enumerate(frame.astype(object).to_numpy().tolist(), 1):
        for column, value in enumerate(values):
            _put(sheet, row, column, value)


def _lookups(book: Workbook, formulas: Formulas) -> None:
    sheet = book.add_worksheet("Lookups")
    sheet.set_column(0, 1, 2 * COLUMN_WIDTH)
    for row, pair in enumerate(formulas.lookups):
        for column, value in enumerate(pair):
            _put(sheet, row, column, value)
    headings = f"INDEX({CASES},1,0)"
    for place, row in enumerate(formulas.columns.values(), 1):
        matches = f"EXACT(TRIM({headings}),TRIM(A{row}))"
        found = f"IF(SUMPRODUCT(1*{matches})=1,SUMPRODUCT({matches}*COLUMN({headings})),NA())"
        sheet.write_formula(row - 1, 1, found, None, place)
