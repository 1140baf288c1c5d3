from pathlib import Path
from typing import Annotated

from typer import Option

from glasswood.cli import options
from glasswood.errors import GlasswoodError


def export(
    model: options.ModelFile,
    to: Annotated[str, Option(help="sql, python, javascript, svg or png.")],
    out: Annotated[Path | None, Option(help="A file to write, in place of standard output.")] = None,
    table: Annotated[str, Option(help="The table that the SQL reads.")] = "cases",
    keep: Annotated[list[str] | None, Option(help="Columns that the SQL passes on, such as an identifier.")] = None,
    reasons: Annotated[int | None, Option(help="How many reason codes. [default: 3, or 0 past 100 columns]")] = None,
) -> None:
    """Write a readable model as code that runs without Glasswood, or as a drawing."""
    import glasswood as gw
    from glasswood.output import write_atomically

    if to == "png" and not out:
        raise GlasswoodError("A PNG needs a file. Give --out model.png.")
    loaded = gw.load(model)
    content = gw.export(loaded, to, table=table, keep=options.names(keep or [], loaded.schema.names), reasons=reasons)
    if out:
        options.protect_inputs([out], [model])
        options.tell(f"Wrote {write_atomically(out, content if to == 'png' else content.encode())}")
    else:
        options.print_content(content.encode())
