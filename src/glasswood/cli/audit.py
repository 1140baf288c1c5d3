from pathlib import Path
from typing import Annotated, Any

from typer import Context, Option

from glasswood.cli import options
from glasswood.errors import GlasswoodError


def audit(
    context: Context,
    file: options.TableFile,
    protected: Annotated[list[str], Option(help=options.PROTECTED_HELP)],
    favourable: Annotated[str, Option(help="The outcome that people want.")],
    decisions: Annotated[str | None, Option(help="A column of past decisions to audit.")] = None,
    model: Annotated[Path | None, Option(help="A saved model to audit on these rows.")] = None,
    target: Annotated[str | None, Option(help="The actual outcome. Alone, it audits a new model out of fold.")] = None,
    learners: Annotated[list[str] | None, Option(help="The learners from which a new model is chosen.")] = None,
    reference: options.Reference = None,
    as_json: options.Json = False,
    sheet: options.Sheet = None,
    header_row: options.HeaderRow = None,
    last_row: options.LastRow = None,
    separator: options.Separator = None,
    encoding: options.Encoding = None,
    decimal: options.Decimal = None,
    day_first: options.DayFirst = None,
) -> None:
    """Check decisions for adverse impact on protected groups."""
    import glasswood as gw

    if decisions and model:
        raise GlasswoodError("--decisions and --model both say what to audit. Give one of them.")
    loaded = gw.load(model) if model else None
    kinds = {name: loaded.kinds_[name] for name in loaded.columns_} if loaded else {}
    table = gw.read(file, kinds=kinds, **options.reading_options(context.params))
    settings: dict[str, Any] = {"learners": options.names(learners)} if learners else {}
    result = gw.audit(
        table,
        options.names(protected, table.columns),
        favourable,
        decisions=loaded or decisions,
        target=target,
        reference=reference or (),
        **settings | ({} if loaded or decisions else {"progress": True}),
    )
    if as_json:
        options.print_json(result.to_dict())
    else:
        print(result)
