from pathlib import Path
from typing import Annotated, Any

from typer import Option

from glasswood.cli import options
from glasswood.cli.destinations import check_out_file
from glasswood.errors import GlasswoodError


@options.reads_table
def rules(
    model: options.ModelFile,
    out: Annotated[Path, Option(help="The model file to write.")],
    rule: Annotated[list[str] | None, Option(help="Such as 'no if age < 18'. The first that matches decides.")] = None,
    data: Annotated[Path | None, Option(help="A table with the columns that the rules read.")] = None,
    clear: Annotated[bool, Option("--clear", help="Drop the rules that the model already has.")] = False,
    *,
    reading: dict[str, Any],
) -> None:
    """Write a copy of a model with policy rules that override it."""
    import glasswood as gw
    from glasswood.models.phrases import named
    from glasswood.models.scoring import used_kinds

    if not rule and not clear:
        raise GlasswoodError('Give a rule, such as --rule "no if age < 18", or --clear.')
    check_out_file(out, "model", [model, *filter(None, [data])])
    loaded = gw.load(model)
    table = options.read_and_tell(data, {}, reading) if data else None
    ruled = gw.with_rules(loaded, rule or [], table, keep=not clear)
    needed = {*loaded.columns_, *used_kinds(loaded)}
    if added := [f"{name} ({kind})" for name, kind in used_kinds(ruled).items() if name not in needed]:
        options.tell(f"New rows must now also have {named(added)}.")
    options.tell(f"Wrote {gw.save(ruled, out)}")
    print(ruled.describe())
