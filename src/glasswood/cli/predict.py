import sys
from pathlib import Path
from typing import Annotated

from typer import Context, Option

from glasswood.cli import options
from glasswood.errors import GlasswoodError


def predict(
    context: Context,
    model: options.ModelFile,
    file: options.TableFile,
    out: Annotated[Path | None, Option(help="A CSV file to write, in place of standard output.")] = None,
    reasons: Annotated[int, Option(help="Add this many reasons to each row.")] = 0,
    as_json: options.Json = False,
    sheet: options.Sheet = None,
    header_row: options.HeaderRow = None,
    last_row: options.LastRow = None,
    separator: options.Separator = None,
    encoding: options.Encoding = None,
    decimal: options.Decimal = None,
    day_first: options.DayFirst = None,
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
    cases, text, notes = read_cases(loaded, file, **options.reading_options(context.params))
    table, renamings = scored(loaded, cases, text, dict(gw.reasons(loaded, cases, reasons).items()) if reasons else {})
    for note in notes + renamings:
        options.tell(note)
    content = msgspec.json.encode(table.to_dict("records")) + b"\n" if as_json else csv_bytes(table)
    if out:
        write_atomically(out, content)
        options.tell(f"Wrote {len(table):,} rows to {out}")
    elif sys.stdout.isatty():
        from glasswood.models.phrases import printable

        print(*map(printable, content.decode().rstrip("\n").split("\n")), sep="\n")
    else:
        sys.stdout.buffer.write(content)
        sys.stdout.buffer.flush()
