"""The commands that read items: `scales` and `factors`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

from glasswood.cli import options
from glasswood.cli.answering import Blank, Items, Levels, Range, answering
from glasswood.cli.destinations import check_out_file
from glasswood.errors import GlasswoodError


@options.reads_table
def scales(
    file: options.TableFile,
    scale: Annotated[list[str], Option(help="NAME=ITEMS, such as 'Extraversion=-E1,-E2,E3:E5'. A minus reverses.")],
    out: Annotated[Path | None, Option(help="A CSV file for the rows as they came, with the scores.")] = None,
    response_range: Range = None,
    levels: Levels = None,
    blank: Blank = None,
    min_answered: Annotated[float, Option(help="The share of its items that a score needs.")] = 0.5,
    score: Annotated[str, Option(help="mean or sum.")] = "mean",
    seed: options.Seed = 0,
    as_json: options.Json = False,
    *,
    reading: dict[str, Any],
) -> None:
    """Score questionnaire scales, and show how reliable they are."""
    import glasswood as gw
    from glasswood.data.files.dispatch import read_with_text
    from glasswood.output import csv_bytes, is_a_stream, write_atomically

    if out:
        check_out_file(out, "scores", [file])
        if out.suffix.lower() != ".csv" and not is_a_stream(out):
            raise GlasswoodError(f"scales writes CSV. Give --out a name that ends in .csv, not {out}.")
    table = options.read_and_tell(file, {}, reading)
    keys = {}
    for text in scale:
        name, _, items = map(str.strip, text.partition("="))
        if not (name and items):
            raise GlasswoodError(f"--scale {text} is not of the form --scale 'Extraversion=-E1,E2,E3'.")
        if name in keys or (out and name in table):
            raise GlasswoodError(f"There is already a scale or column named {name!r}. Give the scale another name.")
        keys[name] = options.names([items])
    stated = answering(response_range, levels, blank)
    result = gw.scales(table, keys, min_answered=min_answered, score=score, seed=seed, **stated)
    if out:
        as_written = read_with_text(file, kinds={}, **reading)[1]
        write_atomically(out, csv_bytes(as_written.join(result.scores)))
        options.tell(f"Wrote {len(table):,} rows to {out}")
    options.show(result, as_json)


@options.reads_table
def factors(
    file: options.TableFile,
    items: Items = None,
    exclude: options.Exclude = None,
    n_factors: Annotated[
        int | None, Option("--factors", "--n-factors", help="How many. [default: by parallel analysis]")
    ] = None,
    rotation: Annotated[str, Option(help="oblimin, which lets factors correlate, varimax or none.")] = "oblimin",
    response_range: Range = None,
    levels: Levels = None,
    blank: Blank = None,
    seed: options.Seed = 0,
    as_json: options.Json = False,
    *,
    reading: dict[str, Any],
) -> None:
    """Find the common factors behind a set of items."""
    import glasswood as gw

    table = options.read_and_tell(file, {}, reading)
    result = gw.factors(
        table,
        options.names(items, table.columns) if items else None,
        n_factors=n_factors,
        rotation=rotation,
        exclude=options.names(exclude or [], table.columns),
        seed=seed,
        **answering(response_range, levels, blank),
    )
    options.show(result, as_json)
