from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Context, Option

from glasswood.cli import fitting, options
from glasswood.cli.shared import Shared, takes
from glasswood.common.options import ALL_GROUPS

if TYPE_CHECKING:
    from glasswood.workflows.comparison import Comparison


@options.reads_table
@takes(*ALL_GROUPS)
def compare(
    context: Context,
    file: options.TableFile,
    target: fitting.Target = None,
    formula: fitting.Formula = None,
    out: Annotated[Path | None, Option(help="A folder for report.html, model.gw and comparison.csv.")] = None,
    learners: Annotated[list[str] | None, Option(help="Keys with commas between them, or 'all'.")] = None,
    tune: Annotated[bool, Option("--tune", help="Tune each learner within each fold.")] = False,
    max_size: Annotated[int, Option(help="The largest model to recommend; 60 is about a page.")] = 60,
    as_json: options.Json = False,
    *,
    shared: Shared,
    reading: dict[str, Any],
) -> None:
    """Compare learners on a table and recommend a readable model."""
    import glasswood as gw
    from glasswood.workflows.comparison import OUTPUT_FILES

    if out:
        options.check_out_folder(out, OUTPUT_FILES, [file])
    wanted = fitting.wanted(target, formula)
    table = fitting.read(context, file, shared.file_kinds, reading)
    keys = options.names(learners or [])
    result = gw.compare(
        table,
        wanted,
        learners="all" if keys == ["all"] else keys or None,
        tune=tune,
        max_size=max_size,
        **shared.keywords(table.columns),
    )
    deliver(result, out, as_json)


def deliver(result: "Comparison", out: Path | None, as_json: bool) -> None:
    # Files first: a reader that closes the pipe early must not cost the user the run.
    written = result.save(out) if out else []
    options.show(result, as_json)
    options.tell(
        f"Wrote {', '.join(map(str, written))}" if out else "To keep the model and a report, add --out FOLDER."
    )
