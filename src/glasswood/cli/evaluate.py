from pathlib import Path
from typing import Annotated, Any

from typer import Exit, Option

from glasswood.cli import options
from glasswood.cli.destinations import check_out_file

PAST_A_LIMIT = 3
"""The exit status. Bad input gives 1, and a bad option 2."""


@options.reads_table
def evaluate(
    model: options.ModelFile,
    file: options.TableFile,
    target: Annotated[str | None, Option(help="The column of outcomes. [default: as in training, if present]")] = None,
    by: Annotated[str | None, Option(help="A column of dates or segments to part the rows by.")] = None,
    period: Annotated[str | None, Option(help="day, week, month, quarter or year. [default: to suit --by]")] = None,
    max_psi: Annotated[
        float | None, Option(help="Exit with status 3 if the score or a column drifts past this, such as 0.25.")
    ] = None,
    max_drop: Annotated[
        list[str] | None, Option(help="METRIC=AMOUNT, such as auc=0.05: exit with status 3 if it is so much worse.")
    ] = None,
    out: Annotated[Path | None, Option(help="An HTML page to write, such as monitoring.html.")] = None,
    kind: options.Kinds = None,
    as_json: options.Json = False,
    *,
    reading: dict[str, Any],
) -> None:
    """Check a saved model on later rows: its scores, its calibration and drift."""
    import glasswood as gw
    from glasswood.data.files.dispatch import read_with_text
    from glasswood.data.history import history_of, with_history
    from glasswood.models.outcomes import outcome_column
    from glasswood.models.scoring import used_kinds

    drops = options.assignments(max_drop or [], "--max-drop", "auc=0.05")
    limits = {key: options.number(text) for key, text in drops.items()}
    if out:
        check_out_file(out, "page", [model, file])
    loaded = gw.load(model)
    usual, outcome_kind = outcome_column(loaded)
    kinds = dict.fromkeys([target or usual, loaded.target.name], outcome_kind)
    if record := loaded.record:
        roles = ((record.weights, "number"), (record.counts, "number"), (record.group, "category"))
        kinds |= {name: own for name, own in roles if name}
    kinds |= options.kinds(kind)[0] | used_kinds(loaded)
    if by is None or by in kinds:  # Then no other column is typed, so none can stop a scheduled job.
        table, text = read_with_text(file, kinds=kinds, **reading)
        table = with_history(table.join(text.drop(columns=table.columns, errors="ignore")), history_of(table))
    else:
        table = gw.read(file, kinds=kinds, **reading)
    result = gw.evaluate(loaded, table, target, by=by, period=period, max_psi=max_psi, max_drop=limits)
    if out:
        options.tell(f"Wrote {result.report(out)}")
    options.show(result, as_json)
    if not result.passed:
        raise Exit(PAST_A_LIMIT)
