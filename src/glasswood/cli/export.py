from pathlib import Path
from typing import Annotated

from typer import Option

from glasswood.cli import options
from glasswood.cli.destinations import check_out_file
from glasswood.errors import GlasswoodError


def export(
    model: options.ModelFile,
    to: Annotated[str, Option(help="sql, python, javascript, pmml, xlsx, csv, svg or png.")],
    out: Annotated[Path | None, Option(help="A file to write, in place of standard output.")] = None,
    dialect: Annotated[
        str | None,
        Option(help="sqlite, duckdb, postgresql, mysql, mariadb or spark. [default: SQL for all of the first three]"),
    ] = None,
    table: Annotated[str, Option(help="The table that the SQL reads.")] = "cases",
    keep: Annotated[
        list[str] | None, Option(help="Columns that the SQL or the workbook passes on, such as an identifier.")
    ] = None,
    reasons: Annotated[int | None, Option(help="How many reason codes. [default: 3, or 0 past 100 columns]")] = None,
) -> None:
    """Write a readable model as code, PMML or a workbook that runs without Glasswood, or as a drawing."""
    import glasswood as gw
    from glasswood.exports import BINARY_FORMATS
    from glasswood.output import write_atomically

    if to in BINARY_FORMATS and not out:
        raise GlasswoodError(f"{to.upper()} is not text, so it needs a file. Give --out model.{to}.")
    loaded = gw.load(model)
    kept = options.names(keep or [], loaded.schema.names)
    content = gw.export(loaded, to, dialect=dialect, table=table, keep=kept, reasons=reasons)
    if out:
        check_out_file(out, to, [model])
        options.tell(f"Wrote {write_atomically(out, content if to in BINARY_FORMATS else content.encode())}")
    else:
        options.print_content(content.encode())
