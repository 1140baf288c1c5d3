from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from glasswood.cli import options
from glasswood.cli.destinations import check_out_file
from glasswood.errors import GlasswoodError

if TYPE_CHECKING:
    import pandas as pd

    from glasswood.models.model import Model

    _Part = tuple[pd.DataFrame, pd.DataFrame]


@options.reads_table
def predict(
    model: options.ModelFile,
    file: Annotated[Path, Argument(metavar="FILE", help="A table of any length, or - for CSV on standard input.")],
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
    """Score a file's rows: each row as it came, then the prediction, the probabilities and a card's points."""
    from glasswood.data.files.ahead import ahead
    from glasswood.models.file import load
    from glasswood.models.scoring import Cases, in_whole_batches, scored
    from glasswood.output import write_atomically

    if watch is not None and top is None:
        raise GlasswoodError("--watch is for a watchlist. Say how long with --top.")
    if out:
        check_out_file(out, "predictions", [model, file])
        if out.suffix.lower() in (".xlsx", ".xls", ".parquet", ".gz", ".gw", ".sav", ".dta", ".tsv"):
            raise GlasswoodError(f"predict writes CSV, not {out.suffix}. Use --out {out.with_suffix('.csv')}.")
    loaded = load(model)
    ranker = None if top is None else loaded.ranker
    source = Cases(ranker or loaded, file, **reading)
    n_rows = 0
    renamings: list[str] = []

    def tables(parts: "Iterable[_Part]") -> "Iterator[pd.DataFrame]":
        nonlocal n_rows, renamings
        if top is None:
            answered = ((cases, text, _reasons(loaded, cases, reasons)) for cases, text in parts)
        else:
            answered = (each for each in [_watchlist(loaded, parts, top, watch, 3 if reasons is None else reasons)])
        for cases, text, more in answered:
            more |= dict(loaded.text_columns(cases).items()) if text_columns else {}
            table, renamings = scored(loaded, cases, text, more)
            n_rows += len(table)
            yield table

    with closing(ahead(source if source.chunks.is_piped else in_whole_batches(loaded, source))) as parts:
        pieces = (_as_json if as_json else _as_csv)(tables(filter(None, parts)))
        if out:
            write_atomically(out, pieces)
        else:
            for piece in pieces:
                options.print_content(piece)
    for note in source.notes + renamings:
        options.tell(note)
    if ranker:
        from glasswood.models.notes import ranker_note

        options.tell(ranker_note(ranker))
    if out:
        options.tell(f"Wrote {n_rows:,} rows to {out}")


def _reasons(model: "Model", cases: "pd.DataFrame", count: int | None) -> dict[str, Any]:
    import glasswood as gw

    return dict(gw.reasons(model, cases, count).items()) if count else {}


def _watchlist(
    model: "Model", parts: "Iterable[_Part]", top: int, watch: str | None, reasons: int
) -> "tuple[pd.DataFrame, pd.DataFrame, dict[str, Any]]":
    import pandas as pd

    from glasswood.answers.watchlist import last_merit, watchlist
    from glasswood.models.phrases import counted

    def n_without_room(ranked: pd.DataFrame) -> int:
        return int(ranked["rank"].iloc[-1] + ranked["tied"].iloc[-1] - 1 - len(ranked))

    rest = iter(parts)
    cases, text = next(rest)
    dropped_ties = Counter[float]()
    for more_cases, more_text in rest:
        ranked = watchlist(model, cases, top, watch, reasons=0)
        if len(ranked):
            dropped_ties[last_merit(ranked)] += n_without_room(ranked)
        leaders = ranked.index.sort_values()  # Rows that tie stay in the file's order.
        cases = pd.concat([cases.loc[leaders], more_cases], ignore_index=True)
        text = pd.concat([text.loc[leaders], more_text], ignore_index=True)
    ranked = watchlist(model, cases, top, watch, reasons=reasons)
    if len(ranked):
        ranked.loc[ranked["rank"] == ranked["rank"].iloc[-1], "tied"] += dropped_ties[last_merit(ranked)]
        if n_more := n_without_room(ranked):
            options.tell(f"The list ends within a tie, and leaves out {counted(n_more, 'row')} of the same rank.")
    cases, text = (each.loc[ranked.index].reset_index(drop=True) for each in (cases, text))
    return cases, text, dict(ranked.drop(columns="prediction").reset_index(drop=True).items())


def _as_csv(tables: "Iterable[pd.DataFrame]") -> Iterator[bytes]:
    from glasswood.output import csv_bytes

    for index, table in enumerate(tables):
        yield csv_bytes(table, header=not index)


def _as_json(tables: "Iterable[pd.DataFrame]") -> Iterator[bytes]:
    import msgspec

    for index, table in enumerate(tables):
        rows = zip(*(cells.tolist() for _, cells in table.items()), strict=True)
        names = list(table.columns)
        yield (b"," if index else b"[") + msgspec.json.encode([dict(zip(names, row, strict=True)) for row in rows])[
            1:-1
        ]
    yield b"]\n"
