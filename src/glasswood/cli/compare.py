from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from glasswood.cli import options
from glasswood.errors import GlasswoodError

if TYPE_CHECKING:
    from glasswood.evaluation.comparison import Comparison


@options.reads_table
def compare(
    file: options.TableFile,
    target: Annotated[str, Option(help="The column to predict.")],
    out: Annotated[Path | None, Option(help="A folder for report.html, model.gw and comparison.csv.")] = None,
    learners: Annotated[list[str] | None, Option(help="Keys with commas between them, or 'all'.")] = None,
    metric: Annotated[
        str | None, Option(help="What to rank by. [default: cost if given, else log_loss or rmse]")
    ] = None,
    max_size: Annotated[int, Option(help="The largest model to recommend; 60 is about a page.")] = 60,
    task: Annotated[str | None, Option(help="classification or regression. [default: inferred]")] = None,
    kind: options.Kinds = None,
    exclude: Annotated[list[str] | None, Option(help="Columns to leave out.")] = None,
    folds: Annotated[int, Option(help="How many folds.")] = 10,
    repeats: Annotated[int, Option(help="How many times to draw the folds.")] = 1,
    group: Annotated[str | None, Option(help="Keep rows that share this column's value in one fold.")] = None,
    no_group: Annotated[bool, Option("--no-group", help="Do not let a repeated identifier group the folds.")] = False,
    time: Annotated[str | None, Option(help="Test only on rows later than the training rows, by this column.")] = None,
    cost: Annotated[
        list[str] | None,
        Option(help="ACTUAL:DECIDED=PRICE for an error, or ACTUAL=PRICE for missing a class. Other errors cost 1."),
    ] = None,
    cutoff: Annotated[float | None, Option(help="Decide for the positive class from this probability.")] = None,
    select_top: Annotated[float | None, Option(help="Decide for the positive class for this share of rows.")] = None,
    positive: Annotated[
        str | None, Option(help="The positive class. [default: yes, true or 1; else the rarer]")
    ] = None,
    monotone: Annotated[
        list[str] | None,
        Option(help="COLUMN=up or COLUMN=down: how the target, or the positive class's chance, may move with it."),
    ] = None,
    force: Annotated[list[str] | None, Option(help="Columns that the scorecard must hold.")] = None,
    products: Annotated[bool, Option(help="Let a scorecard's line read two columns.")] = True,
    points: Annotated[bool, Option("--points", help="Give the scorecard whole points, to add up by hand.")] = False,
    protected: Annotated[list[str] | None, Option(help=f"{options.PROTECTED_HELP} Kept out of the model.")] = None,
    favourable: Annotated[str | None, Option(help="The outcome that people want, for --protected.")] = None,
    reference: options.Reference = None,
    use_protected: Annotated[bool, Option("--use-protected", help="Let the model read protected columns.")] = False,
    seed: Annotated[int, Option(help="Fixes the folds and all that learners draw at random.")] = 0,
    jobs: Annotated[int, Option("--jobs", "--n-jobs", help="Cores to use; -1 for all.")] = -1,
    as_json: options.Json = False,
    *,
    reading: dict[str, Any],
) -> None:
    """Compare learners on a table and recommend a readable model."""
    import glasswood as gw
    from glasswood.evaluation.comparison import OUTPUT_FILES

    if group and no_group:
        raise GlasswoodError("--group and --no-group contradict each other. Give one of them.")
    if out:
        options.require_writable_folder(out)
        options.protect_inputs([out / name for name in OUTPUT_FILES], [file])
    file_kinds, kinds = options.kinds(kind)
    table = gw.read(file, kinds=file_kinds, **reading)
    keys = options.names(learners or [])
    result = gw.compare(
        table,
        target,
        learners="all" if keys == ["all"] else keys or None,
        metric=metric,
        max_size=max_size,
        task=task,
        kinds=kinds,
        exclude=options.names(exclude or [], table.columns),
        folds=folds,
        repeats=repeats,
        group=False if no_group else group,
        time=time,
        cost=options.assignments(cost, "--cost", "bad:good=5") if cost else None,
        cutoff=cutoff,
        select_top=select_top,
        positive=positive,
        monotone=options.assignments(monotone or [], "--monotone", "income=up"),
        force=options.names(force or [], table.columns),
        products=products,
        points=points,
        protected=options.names(protected or [], table.columns),
        favourable=favourable,
        reference=reference or (),
        use_protected=use_protected,
        seed=seed,
        n_jobs=jobs,
        progress=True,
    )
    deliver(result, out, as_json)


def deliver(result: "Comparison", out: Path | None, as_json: bool) -> None:
    # Files first: a reader that closes the pipe early must not cost the user the run.
    written = result.save(out) if out else []
    if as_json:
        options.print_json(result.to_dict())
    else:
        print(result, end="\n\n", flush=True)
    options.tell(
        f"Wrote {', '.join(map(str, written))}" if out else "To keep the model and a report, add --out FOLDER."
    )
