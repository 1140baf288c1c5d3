from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Context, Option

from glasswood.cli import fitting, options
from glasswood.cli.destinations import check_out_file
from glasswood.cli.shared import Shared, takes
from glasswood.common.options import FoldOptions, InputOptions, RunOptions, TableOptions


@options.reads_table
@takes(TableOptions, InputOptions, FoldOptions, RunOptions)
def refit(
    context: Context,
    card: Annotated[Path, Argument(metavar="CARD", help="A card as a workbook or a CSV file, or a saved model.")],
    file: options.TableFile,
    target: Annotated[str | None, Option(help="The column to predict. [default: that of the card's model]")] = None,
    keep_points: Annotated[bool, Option("--keep-points", help="Take the card just as written.")] = False,
    test: Annotated[Path | None, Option(help="A table on which to score the card, in place of folds.")] = None,
    reason: Annotated[str | None, Option(help="For the record, why the card was edited.")] = None,
    out: Annotated[Path | None, Option(help="Save the new model here.")] = None,
    report: Annotated[Path | None, Option(help="Write an HTML page of the result here.")] = None,
    as_json: options.Json = False,
    *,
    shared: Shared,
    reading: dict[str, Any],
) -> None:
    """Make a model of an edited or typed card, and show what the edits cost."""
    import glasswood as gw

    inputs = [card, file, *filter(None, [test])]
    if out:
        check_out_file(out, "model", inputs)
    if report:
        check_out_file(report, "page", [*inputs, *filter(None, [out])])
    given = gw.load(card) if card.suffix.lower() == ".gw" else card
    table = fitting.read(context, file, shared.file_kinds, reading)
    later = options.read_and_tell(test, shared.file_kinds, reading) if test else None
    (table if later is None else later).index += 1  # As `explain --row` counts them.
    keywords = shared.keywords(table.columns)
    result = gw.refit(given, table, target, keep_points=keep_points, test=later, reason=reason, **keywords)
    written = result.save(out) if out else None
    if report:
        options.tell(f"Wrote {result.report(report)}")
    options.show(result, as_json)
    options.tell(f"Wrote {written}" if written else "To keep the model, add --out model.gw.")
