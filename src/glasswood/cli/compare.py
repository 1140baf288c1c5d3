from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Context, Option

from glasswood.cli import fitting, options

if TYPE_CHECKING:
    from glasswood.workflows.comparison import Comparison


@options.reads_table
def compare(
    context: Context,
    file: options.TableFile,
    target: fitting.Target = None,
    formula: fitting.Formula = None,
    out: Annotated[Path | None, Option(help="A folder for report.html, model.gw and comparison.csv.")] = None,
    learners: Annotated[list[str] | None, Option(help="Keys with commas between them, or 'all'.")] = None,
    tune: Annotated[bool, Option("--tune", help="Tune each learner within each fold.")] = False,
    metric: fitting.Metric = None,
    max_size: Annotated[int, Option(help="The largest model to recommend; 60 is about a page.")] = 60,
    task: fitting.Task = None,
    kind: options.Kinds = None,
    exclude: fitting.Exclude = None,
    sentiment: fitting.Sentiment = None,
    weights: fitting.Weights = None,
    select: fitting.Select = None,
    folds: Annotated[int, Option(help="How many folds.")] = 10,
    repeats: fitting.Repeats = 1,
    group: fitting.Group = None,
    no_group: fitting.NoGroup = False,
    time: fitting.Time = None,
    horizon: fitting.Horizon = None,
    lag: fitting.Lag = None,
    lags: fitting.Lags = 1,
    cost: fitting.Cost = None,
    cutoff: fitting.Cutoff = None,
    select_top: fitting.SelectTop = None,
    positive: fitting.Positive = None,
    monotone: Annotated[
        list[str] | None,
        Option(help="COLUMN=up or COLUMN=down: how the target, or the favourable class's chance, may move with it."),
    ] = None,
    codes: fitting.Codes = None,
    force: Annotated[list[str] | None, Option(help="Columns that the scorecard must hold.")] = None,
    products: Annotated[bool, Option(help="Let the scorecard hold grids of two columns.")] = True,
    points: fitting.Points = False,
    bedside: fitting.Bedside = False,
    protected: Annotated[list[str] | None, Option(help=f"{options.PROTECTED_HELP} Kept out of the model.")] = None,
    favourable: fitting.Favourable = None,
    reference: options.Reference = None,
    use_protected: Annotated[bool, Option("--use-protected", help="Let the model read protected columns.")] = False,
    rules: fitting.Rules = None,
    base_score: fitting.BaseScore = None,
    base_odds: fitting.BaseOdds = None,
    points_to_double: fitting.PointsToDouble = None,
    seed: fitting.Seed = 0,
    jobs: fitting.Jobs = -1,
    scheduler: fitting.Scheduler = None,
    as_json: options.Json = False,
    *,
    reading: dict[str, Any],
) -> None:
    """Compare learners on a table and recommend a readable model."""
    given = dict(locals())
    import glasswood as gw
    from glasswood.workflows.comparison import OUTPUT_FILES

    if out:
        options.check_out_folder(out, OUTPUT_FILES, [file])
    table, wanted, keywords = fitting.read(given)
    keys = options.names(learners or [])
    result = gw.compare(
        table,
        wanted,
        learners="all" if keys == ["all"] else keys or None,
        tune=tune,
        max_size=max_size,
        monotone=options.assignments(monotone or [], "--monotone", "income=up"),
        force=options.names(force or [], table.columns),
        products=products,
        protected=options.names(protected or [], table.columns),
        reference=reference or (),
        use_protected=use_protected,
        **keywords,
    )
    deliver(result, out, as_json)


def deliver(result: "Comparison", out: Path | None, as_json: bool) -> None:
    # Files first: a reader that closes the pipe early must not cost the user the run.
    written = result.save(out) if out else []
    options.show(result, as_json)
    options.tell(
        f"Wrote {', '.join(map(str, written))}" if out else "To keep the model and a report, add --out FOLDER."
    )
