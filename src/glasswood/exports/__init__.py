"""A readable model as code, a workbook or PMML that runs without Glasswood, or as a drawing."""

from collections.abc import Sequence
from typing import Any

from glasswood.common.arguments import as_list, require_choice
from glasswood.errors import GlasswoodError

FORMATS = ("sql", "python", "javascript", "pmml", "xlsx", "csv", "svg", "png")
BINARY_FORMATS = ("xlsx", "png")


def export(
    model: Any,
    to: str,
    *,
    dialect: str | None = None,
    table: str = "cases",
    keep: Sequence[str] = (),
    reasons: int | None = None,
) -> Any:
    """The model as SQL, Python, JavaScript, PMML, CSV or SVG text, or as the bytes of an Excel workbook or a PNG.

    SQL reads `table`. Its `dialect` is sqlite, duckdb, postgresql, mysql, mariadb or spark; without one it runs on the
    first three. SQL and the workbook pass on the `keep` columns. Code, PMML and the workbook give the prediction, the
    probabilities, a card's points, and the names of the columns that are the first `reasons` for it: by default three,
    or none past 100 columns. CSV holds the rows of `model.card()`.
    """
    from glasswood.exports import builder, inputs, javascript, python, reading, sql
    from glasswood.exports.dialects import dialect_named
    from glasswood.models.model import frozen
    from glasswood.output import csv_bytes

    model = frozen(model)
    require_choice("export format", to, FORMATS)
    if dialect is not None and to != "sql":
        raise GlasswoodError(f"Only SQL has a dialect. Leave it out for {to}.")
    if not model.form.readable:
        raise GlasswoodError(f"{model.learner} is a black box. Only a readable model can be exported.")
    if to in ("svg", "png"):
        from glasswood.report.drawing import draw_model

        return draw_model(model, to)
    if to == "csv":
        from glasswood.exports.card_cells import plain_card

        return csv_bytes(plain_card(model)).decode()
    if to == "pmml":
        from glasswood.exports.pmml import pmml

        return pmml(model, reasons)
    if to == "xlsx":
        from glasswood.exports.workbook import workbook

        return workbook(model, reasons, as_list(keep))
    if to == "sql":
        program = builder.build(model, reasons, reading.read_in_database)
        has_times = any(rule.column.kind == "date" for rule in model.cell_rules.values())
        return sql.sql(program, dialect_named(dialect), table, as_list(keep), has_times=has_times)
    program = builder.build(model, reasons, inputs.read_in_script)
    return python.python(program) if to == "python" else javascript.javascript(program)
