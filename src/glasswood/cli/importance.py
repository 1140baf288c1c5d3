from typing import Annotated, Any

from typer import Option

from glasswood.cli import options


@options.reads_table
def importance(
    model: options.ModelFile,
    file: options.TableFile,
    repeats: Annotated[int, Option(help="How many times to shuffle each column.")] = 5,
    seed: Annotated[int, Option(help="Fixes the shuffles.")] = 0,
    kind: options.Kinds = None,
    as_json: options.Json = False,
    *,
    reading: dict[str, Any],
) -> None:
    """Show how much the loss rises when each column is shuffled. Give rows that the model was not trained on."""
    import glasswood as gw
    from glasswood.models.phrases import printable, rounded
    from glasswood.models.scoring import used_kinds
    from glasswood.report.layout import aligned

    loaded = gw.load(model)
    cases = options.read_and_tell(file, options.kinds(kind)[0] | used_kinds(loaded), reading)
    table = gw.importance(loaded, cases, repeats=repeats, seed=seed)
    if as_json:
        options.print_json(table.reset_index().to_dict("records"))
        return
    rows = [[printable(name), *(rounded(each, 3) for each in own)] for name, *own in table.itertuples()]
    print(
        *aligned([["column", f"rise in {'RMSE' if loaded.target.is_numeric else 'log loss'}", "deviation"], *rows]),
        sep="\n",
    )
