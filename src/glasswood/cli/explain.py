import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from glasswood.cli import options
from glasswood.cli.destinations import check_out_file
from glasswood.errors import GlasswoodError

Names = list[str] | None
_STDOUT = 1


@options.reads_table
def explain(
    model: options.ModelFile,
    file: options.TableFile,
    row: Annotated[int, Option(help="Which row of data, from 1.")] = 1,
    want: Annotated[
        str | None,
        Option(help="Also advise how to get this class, 'Yellow or better', or a range like 30.. or 20..30."),
    ] = None,
    probability: Annotated[float | None, Option(help="Aim for this chance of the wanted class.")] = None,
    changeable: Annotated[Names, Option(help="The only columns that may move. [default: numbers, ordered]")] = None,
    fixed: Annotated[Names, Option(help="Columns that may not move.")] = None,
    up_only: Annotated[Names, Option(help="Columns that may only rise.")] = None,
    down_only: Annotated[Names, Option(help="Columns that may only fall.")] = None,
    ranges: Annotated[Names, Option("--range", help="COLUMN=LOW..HIGH, in place of the range in training.")] = None,
    levels: Annotated[Names, Option(help="COLUMN=A|B: the levels that it may take.")] = None,
    cost: Annotated[Names, Option(help="COLUMN=COST of moving it by its spread. Others cost 1.")] = None,
    max_changes: Annotated[int | None, Option(help="The most columns to change.")] = None,
    n_options: Annotated[int, Option("--options", help="How many alternatives to give.")] = 3,
    time_limit: Annotated[float, Option(help="Seconds to search for.")] = 10.0,
    save_limits: Annotated[Path | None, Option(help="Write a copy of the model that stores these limits.")] = None,
    as_json: options.Json = False,
    *,
    reading: dict[str, Any],
) -> None:
    """Give the reasons for one row's answer, and the cheapest way to change it."""
    import glasswood as gw
    from glasswood.models.scoring import read_cases

    if save_limits:
        check_out_file(save_limits, "model", [model, file])
    loaded = gw.load(model)
    cases, _, notes = read_cases(loaded, file, **reading)
    for note in notes:
        options.tell(note)
    if not 1 <= row <= len(cases):
        raise GlasswoodError(f"--row is {row}, and {file} has rows 1 to {len(cases):,}.")
    lists = {"changeable": changeable, "fixed": fixed, "up_only": up_only, "down_only": down_only}
    limits: dict[str, Any] = {name: options.names(given, loaded.schema.names) for name, given in lists.items() if given}
    for name, given, example, read in (
        ("ranges", ranges, "--range income=0..90000", _range),
        ("levels", levels, "--levels account=current|savings", lambda text: text.split("|")),
        ("costs", cost, "--cost income=2", options.number),
    ):
        if given:
            limits[name] = {column: read(text) for column, text in options.assignments(given, *example.split()).items()}
    limits |= {} if max_changes is None else {"max_changes": max_changes}
    if (limits or probability) and want is None and not save_limits:
        raise GlasswoodError("These options are for advice. Say which outcome to aim for with --want.")
    loaded, case = gw.with_limits(loaded, **limits), cases.iloc[[row - 1]]
    results = {"explanation": gw.explain(loaded, case)}
    if want is not None:
        goal = _range(want) if loaded.target.is_numeric else want
        with _quiet_solver():
            results["advice"] = gw.recourse(
                loaded, case, goal, probability=probability, n_options=n_options, time_limit=time_limit
            )
    if save_limits:
        options.tell(f"Wrote {gw.save(loaded, save_limits)}")
    if as_json:
        options.print_json({name: result.to_dict() for name, result in results.items()})
    else:
        print(*results.values(), sep="\n\n")


@contextmanager
def _quiet_solver() -> Iterator[None]:
    """SciPy's integer solver now and then prints a line of its own from C, which would spoil --json."""
    kept = os.dup(_STDOUT)
    try:
        with open(os.devnull, "wb") as nowhere:
            os.dup2(nowhere.fileno(), _STDOUT)
        yield
    finally:
        os.dup2(kept, _STDOUT)
        os.close(kept)


def _range(text: str) -> tuple[str | None, str | None]:
    low, dots, high = text.partition("..")
    if not dots:
        raise GlasswoodError(f"{text!r} is not a range. Write 20..30, 30.. or ..30.")
    return low or None, high or None
