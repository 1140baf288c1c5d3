"""One sheet of an Excel or OpenDocument workbook, as a grid of cells."""

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from glasswood.data.files.grid import CellGrid, columns_of, written
from glasswood.data.files.layout import EDGE_ROWS
from glasswood.data.files.limits import MOST_SHEET_CELLS, require_cells_within
from glasswood.data.files.open_document import is_ods, merged_ranges
from glasswood.data.files.reading import Reading, listing, option
from glasswood.data.files.stated import folded
from glasswood.errors import GlasswoodError, suggest

# A sheet this many times smaller than the largest is a cover, a summary or notes.
MINOR_SHEET_RATIO = 5


def load(reading: Reading) -> CellGrid:
    with reading.parsing("a workbook"), reading.path.open("rb") as file:
        book = CalamineWorkbook.from_filelike(file)
        listed = [each for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
        is_open_document = is_ods(reading.path)
        sheets = {each.name: _sheet(book, each.name, not is_open_document) for each in listed}
    if reading.sheet is None:
        visible = [sheets[each.name] for each in listed if each.visible == SheetVisibleEnum.Visible]
        sheet = _main_sheet(visible, reading)
        if others := [name for name, other in sheets.items() if name != sheet.name and other.height]:
            reading.note(f"Sheet {sheet.name!r} was read, not {listing(others)}; use {option('sheet', others[0])}.")
    else:
        sheet = _named_sheet(sheets, reading)
    if not sheet.height:
        raise GlasswoodError(f"Sheet {sheet.name!r} of {reading.path.name} is empty.")
    with reading.parsing("a workbook"):
        rows = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    columns, _ = columns_of([cell.value if type(cell) is CellError else written(cell) for cell in row] for row in rows)
    errors = {cell.value for row in rows for cell in row if type(cell) is CellError}
    fractions = {repr(cell) for row in rows for cell in row if isinstance(cell, float) and not cell.is_integer()}
    with reading.parsing("a workbook"):
        merged = merged_ranges(reading.path, sheet.name) if is_open_document else sheet.merged_cell_ranges
    return CellGrid(columns, stored_numbers=fractions, stored_errors=errors, merged=merged or ())


def _sheet(book: CalamineWorkbook, name: str, has_ranges: bool) -> CalamineSheet:
    remedy = "Delete any stray cell far from the table, or save the table as CSV."
    try:
        sheet = book.get_sheet_by_name(name, load_merged_cells=has_ranges)
    except CalamineError as error:
        if "limit exceeded" not in str(error):
            raise
        raise GlasswoodError(
            f"Sheet {name!r} spans more than the limit of {MOST_SHEET_CELLS:,} cells. {remedy}"
        ) from error
    last_row, last_column = sheet.end or (0, 0)
    require_cells_within(MOST_SHEET_CELLS, last_row + 1, last_column + 1, f"Sheet {name!r}", remedy)
    return sheet


def _named_sheet(sheets: dict[str, CalamineSheet], reading: Reading) -> CalamineSheet:
    known = {str(position): sheet for position, sheet in enumerate(sheets.values(), 1)} | sheets
    if str(reading.sheet) not in known:
        raise GlasswoodError(f"{reading.path.name} has no sheet {reading.sheet!r}. {suggest(reading.sheet, sheets)}")
    return known[str(reading.sheet)]


def _main_sheet(sheets: list[CalamineSheet], reading: Reading) -> CalamineSheet:
    """The first sheet that has the known columns and is not much smaller than the rest."""
    if not (sheets := [sheet for sheet in sheets if sheet.height]):
        raise GlasswoodError(f"{reading.path.name} is empty: no visible sheet has any cells.")

    expected = set(map(folded, reading.kinds))

    def known_columns(sheet: CalamineSheet) -> int:
        top = sheet.to_python(nrows=EDGE_ROWS) if reading.kinds else []
        return max((sum(folded(written(cell)) in expected for cell in row) for row in top), default=0)

    most_known = max(map(known_columns, sheets))
    sheets = [sheet for sheet in sheets if known_columns(sheet) == most_known]
    sheets = [sheet for sheet in sheets if sheet.width > 1] or sheets
    largest = max(sheet.height * sheet.width for sheet in sheets)
    return next(sheet for sheet in sheets if sheet.height * sheet.width * MINOR_SHEET_RATIO > largest)
