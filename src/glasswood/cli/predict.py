from pathlib import Path
from typing import Annotated, Any

from typer import Option

from glasswood.cli import options
from glasswood.errors import GlasswoodError


@options.reads_table
def predict(
    model: options.ModelFile,
    file: options.TableFile,
    out: Annotated[Path | None, Option(help="A CSV file to write, in place of standard output.")] = None,
    reasons: Annotated[int, Option(help="Add this many reasons to each row.")] = 0,
    as_json: options.Json = False,
    *,
    reading: dict[str, Any],
) -> None:
    """Score a file's rows: each row as it came, then the prediction and the probabilities."""
    import msgspec

    import glasswood as gw
    from glasswood.models.file import load
    from glasswood.models.scoring import read_cases, scored
    from glasswood.output import csv_bytes, write_atomically

    if out:
        options.protect_inputs([out], [model, file])
        if out.suffix.lower() in (".xlsx", ".xls", ".parquet", ".gz", ".gw", ".sav", ".dta", ".tsv"):
            raise GlasswoodError(f"predict writes CSV, not {out.suffix}. Use --out {out.with_suffix('.csv')}.")
    loaded = load(model)
    cases, text, notes = read_cases(loaded, file, **reading)
    table, renamings = scored(loaded, cases, text, dict(gw.reasons(loaded, cases, reasons).items()) if reasons else {})
    for note in notes + renamings:
        options.tell(note)
    content = msgspec.json.encode(table.to_dict("records")) + b"\n" if as_json else csv_bytes(table)
    if out:
        write_atomically(out, content)
        options.tell(f"Wrote {len(table):,} rows to {out}")
    else:
        options.print_content(content)
