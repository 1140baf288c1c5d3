from typing import Annotated, Any

from typer import Option

from glasswood.cli import options
from glasswood.cli.shared import Shared, takes
from glasswood.common.options import FoldOptions, RunOptions, TableOptions


@options.reads_table
@takes(TableOptions, FoldOptions, RunOptions)
def validity(
    file: options.TableFile,
    target: Annotated[str, Option(help="The criterion: a number, an ordered rating or two classes.")],
    predictors: Annotated[
        list[str] | None, Option("--predictors", "--base", help="The base set. [default: all other columns]")
    ] = None,
    add: Annotated[list[str] | None, Option(help="Predictors whose gain over the base set is wanted.")] = None,
    learner: Annotated[str, Option(help="A key from `glasswood learners`.")] = "linear",
    as_json: options.Json = False,
    *,
    shared: Shared,
    reading: dict[str, Any],
) -> None:
    """Correlate held-out predictions with a criterion, and show what more predictors gain."""
    import glasswood as gw

    table = options.read_and_tell(file, shared.file_kinds, reading)
    result = gw.validity(
        table,
        target,
        options.names(predictors, table.columns) if predictors else None,
        add=options.names(add or [], table.columns),
        learner=learner,
        **shared.keywords(table.columns),
    )
    options.show(result, as_json)
