from typing import Annotated, Any

from typer import Option

from glasswood.cli import options


@options.reads_table
def advise(
    file: options.TableFile,
    target: Annotated[str | None, Option(help="The column to predict.")] = None,
    aim: Annotated[
        str | None, Option(help="predict, group or reduce. [default: predict with --target, else the other two]")
    ] = None,
    task: Annotated[str | None, Option(help="classification or regression. [default: inferred]")] = None,
    kind: options.Kinds = None,
    as_json: options.Json = False,
    *,
    reading: dict[str, Any],
) -> None:
    """Say which methods suit a table and an aim, why, and how to run each."""
    import glasswood as gw

    result = gw.advise(file, target, aim, task=task, kinds=options.kinds(kind)[1], **reading)
    options.show(result, as_json)
