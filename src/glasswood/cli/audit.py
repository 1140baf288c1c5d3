from pathlib import Path
from typing import Annotated, Any

from typer import Option

from glasswood.cli import options
from glasswood.errors import GlasswoodError


@options.reads_table
def audit(
    file: options.TableFile,
    protected: Annotated[
        list[str], Option(help="Groups: a column, a band such as 'Age>=40', or a set such as 'race=black|hispanic'.")
    ],
    favourable: Annotated[str, Option(help="The outcome that people want.")],
    decisions: Annotated[str | None, Option(help="A column of past decisions to audit.")] = None,
    model: Annotated[Path | None, Option(help="A saved model to audit on these rows.")] = None,
    target: Annotated[str | None, Option(help="The actual outcome. Alone, it audits a new model out of fold.")] = None,
    score: Annotated[str | None, Option(help="A column of scores, such as a test's. [default: the model's]")] = None,
    criterion: Annotated[str | None, Option(help="An outcome as a number, such as later performance.")] = None,
    learners: Annotated[list[str] | None, Option(help="The learners from which a new model is chosen.")] = None,
    weights: Annotated[str | None, Option(help="A column of sampling weights. Their scale plays no part.")] = None,
    counts: Annotated[str | None, Option(help="A column that says how many cases each row stands for.")] = None,
    reference: options.Reference = None,
    kind: options.Kinds = None,
    as_json: options.Json = False,
    *,
    reading: dict[str, Any],
) -> None:
    """Check decisions for adverse impact on protected groups."""
    import glasswood as gw
    from glasswood.models.scoring import used_kinds

    if decisions and model:
        raise GlasswoodError("--decisions and --model both say what to audit. Give one of them.")
    loaded = gw.load(model) if model else None
    file_kinds, kinds = options.kinds(kind)
    table = options.read_and_tell(file, file_kinds | (used_kinds(loaded) if loaded else {}), reading)
    settings: dict[str, Any] = {"learners": options.names(learners)} if learners else {}
    if not (loaded or decisions):
        settings["progress"] = True
    result = gw.audit(
        table,
        options.names(protected, table.columns),
        favourable,
        decisions=loaded or decisions,
        target=target,
        reference=reference or (),
        score=score,
        criterion=criterion,
        kinds=kinds or None,
        weights=weights,
        counts=counts,
        **settings,
    )
    options.show(result, as_json)
