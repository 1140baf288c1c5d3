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
    reasons: Annotated[int | None, Option(help="Add this many reasons to each row. [default: 3 with --top]")] = None,
    top: Annotated[int | None, Option(help="Give only a watchlist: so many rows, ranked, with reasons.")] = None,
    watch: Annotated[str | None, Option(help="The class that --top ranks by; for a number, highest or lowest.")] = None,
    text_columns: Annotated[
        bool, Option("--text-columns", help="Add the word and sentiment columns that an export reads.")
    ] = False,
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

    if watch is not None and top is None:
        raise GlasswoodError("--watch is for a watchlist. Say how long with --top.")
    if out:
        options.protect_inputs([out], [model, file])
        if out.suffix.lower() in (".xlsx", ".xls", ".parquet", ".gz", ".gw", ".sav", ".dta", ".tsv"):
            raise GlasswoodError(f"predict writes CSV, not {out.suffix}. Use --out {out.with_suffix('.csv')}.")
    loaded = load(model)
    cases, text, notes = read_cases(loaded, file, **reading)
    more = dict(gw.reasons(loaded, cases, reasons).items()) if reasons and top is None else {}
    if top is not None:
        ranked = gw.watchlist(loaded, cases, top, watch, reasons=3 if reasons is None else reasons)
        cases, text = (each.loc[ranked.index].reset_index(drop=True) for each in (cases, text))
        more = dict(ranked.drop(columns="prediction").reset_index(drop=True).items())
    more |= dict(loaded.text_columns(cases).items()) if text_columns else {}
    table, renamings = scored(loaded, cases, text, more)
    for note in notes + renamings:
        options.tell(note)
    content = msgspec.json.encode(table.to_dict("records")) + b"\n" if as_json else csv_bytes(table)
    if out:
        write_atomically(out, content)
        options.tell(f"Wrote {len(table):,} rows to {out}")
    else:
        options.print_content(content)
