from typing import Annotated, Any

from typer import Option

from glasswood.cli import options


@options.reads_table
def importance(
    model: options.ModelFile,
    file: options.TableFile,
    repeats: Annotated[int, Option(help="How many times to shuffle each column.")] = 5,
    seed: int = 0,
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
    table = gw.importance(loaded, gw.read(file, kinds=used_kinds(loaded), **reading), repeats=repeats, seed=seed)
    if as_json:
        options.print_json(table.reset_index().to_dict("records"))
        return
    rows = [[printable(name), *(rounded(each, 3) for each in own)] for name, *own in table.itertuples()]
    print(
        *aligned([["column", f"rise in {'RMSE' if loaded.target.is_numeric else 'log loss'}", "deviation"], *rows]),
        sep="\n",
    )
