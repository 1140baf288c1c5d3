from typing import Annotated

from typer import Context, Option

from glasswood.cli import options


def importance(
    context: Context,
    model: options.ModelFile,
    file: options.TableFile,
    repeats: Annotated[int, Option(help="How many times to shuffle each column.")] = 5,
    seed: int = 0,
    as_json: options.Json = False,
    sheet: options.Sheet = None,
    header_row: options.HeaderRow = None,
    last_row: options.LastRow = None,
    separator: options.Separator = None,
    encoding: options.Encoding = None,
    decimal: options.Decimal = None,
    day_first: options.DayFirst = None,
) -> None:
    """Show how much the loss rises when each column is shuffled. Give rows that the model was not trained on."""
    import glasswood as gw
    from glasswood.models.phrases import printable, rounded
    from glasswood.report.layout import aligned

    loaded = gw.load(model)
    kinds = {name: loaded.kinds_[name] for name in loaded.columns_}
    table = gw.importance(
        loaded, gw.read(file, kinds=kinds, **options.reading_options(context.params)), repeats=repeats, seed=seed
    )
    if as_json:
        options.print_json(table.reset_index().to_dict("records"))
        return
    rows = [[printable(name), *(rounded(each, 3) for each in own)] for name, *own in table.itertuples()]
    print(
        *aligned([["column", f"rise in {'RMSE' if loaded.target.is_numeric else 'log loss'}", "deviation"], *rows]),
        sep="\n",
    )
