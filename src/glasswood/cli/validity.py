from typing import Annotated, Any

from typer import Option

from glasswood.cli import fitting, options


@options.reads_table
def validity(
    file: options.TableFile,
    target: Annotated[str, Option(help="The criterion: a number, an ordered rating or two classes.")],
    predictors: Annotated[
        list[str] | None, Option("--predictors", "--base", help="The base set. [default: all other columns]")
    ] = None,
    add: Annotated[list[str] | None, Option(help="Predictors whose gain over the base set is wanted.")] = None,
    learner: Annotated[str, Option(help="A key from `glasswood learners`.")] = "linear",
    exclude: fitting.Exclude = None,
    kind: options.Kinds = None,
    folds: Annotated[int, Option(help="How many folds.")] = 10,
    repeats: fitting.Repeats = 1,
    group: fitting.Group = None,
    no_group: fitting.NoGroup = False,
    time: fitting.Time = None,
    seed: fitting.Seed = 0,
    jobs: fitting.Jobs = -1,
    as_json: options.Json = False,
    *,
    reading: dict[str, Any],
) -> None:
    """Correlate held-out predictions with a criterion, and show what more predictors gain."""
    import glasswood as gw

    options.refuse_both("--group", "--no-group", group and no_group)
    file_kinds, kinds = options.kinds(kind)
    table = options.read_and_tell(file, file_kinds, reading)
    result = gw.validity(
        table,
        target,
        options.names(predictors, table.columns) if predictors else None,
        add=options.names(add or [], table.columns),
        learner=learner,
        exclude=options.names(exclude or [], table.columns),
        kinds=kinds,
        folds=folds,
        repeats=repeats,
        group=False if no_group else group,
        time=time,
        seed=seed,
        n_jobs=jobs,
        progress=True,
    )
    options.show(result, as_json)
