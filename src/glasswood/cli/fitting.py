"""The options that `compare` and `train` share."""

import hashlib
import shlex
from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Any

from typer import Context, Option

from glasswood.cli import options
from glasswood.errors import GlasswoodError

if TYPE_CHECKING:
    import pandas as pd

Target = Annotated[str | None, Option(help="The column to predict from all others.")]
Formula = Annotated[str | None, Option(help="In place of --target, such as 'y ~ x + log(z)' or 'y ~ . - id'.")]
Metric = Annotated[str | None, Option(help="What to rank by. [default: cost if given, else log_loss or rmse]")]
Task = Annotated[str | None, Option(help="classification or regression. [default: inferred]")]
Exclude = Annotated[list[str] | None, Option(help="Columns to leave out.")]
Sentiment = Annotated[list[str] | None, Option(help="Text columns that also get a sentiment score.")]
Weights = Annotated[str | None, Option(help="A column of case weights, for the fits and the scores.")]
Select = Annotated[int | None, Option(help="Keep this many columns, chosen within each fold.")]
Repeats = Annotated[int, Option(help="How many times to draw the folds.")]
Group = Annotated[str | None, Option(help="Keep rows that share this column's value in one fold.")]
NoGroup = Annotated[bool, Option("--no-group", help="Do not let a repeated identifier group the folds.")]
Time = Annotated[str | None, Option(help="Test only on rows later than the training rows, by this column.")]
Horizon = Annotated[int | None, Option(help="Predict each --group's outcome this many periods of --time ahead.")]
Lag = Annotated[list[str] | None, Option(help="With --horizon, columns whose earlier values and change are used too.")]
Lags = Annotated[int, Option(help="How many periods --lag looks back.")]
Cost = Annotated[
    list[str] | None,
    Option(help="ACTUAL:DECIDED=PRICE for an error, or ACTUAL=PRICE for missing a class. Other errors cost 1."),
]
Cutoff = Annotated[float | None, Option(help="Decide for the positive class from this probability.")]
SelectTop = Annotated[float | None, Option(help="Decide for the positive class for this share of rows.")]
Positive = Annotated[str | None, Option(help="The positive class. [default: yes, true or 1; else the rarer]")]
Favourable = Annotated[str | None, Option(help="The outcome that people want. It scores high on the scorecard.")]
Codes = Annotated[
    list[str] | None, Option(help="COLUMN=A,B: numbers that are no amounts. Each gets its own row on the scorecard.")
]
Points = Annotated[bool, Option("--points", help="Give the scorecard bands only, to add up by hand.")]
Bedside = Annotated[bool, Option("--bedside", help="As --points, with each column's points starting from 0.")]
Rules = Annotated[
    list[str] | None, Option("--rule", help="A policy rule that decides before the model, such as 'no if age < 18'.")
]
BaseScore = Annotated[float | None, Option(help="The scorecard's points at --base-odds, such as 600.")]
BaseOdds = Annotated[float | None, Option(help="The odds of the favourable class at --base-score, such as 50.")]
PointsToDouble = Annotated[float | None, Option(help="The scorecard's points that double the odds, such as 20.")]
Seed = Annotated[int, Option(help="Fixes the folds and all that learners draw at random.")]
Jobs = Annotated[int, Option("--jobs", "--n-jobs", help="Cores to use; -1 for all.")]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="Run the folds on this Dask scheduler's workers, which see the table.")
]
_NO_PART_OF_THE_MODEL = ("file", "out", "jobs", "scheduler", "as_json")
_POINT_SCALE = ("base_score", "base_odds", "points_to_double")
_AS_GIVEN = (
    "metric",
    "task",
    "weights",
    "select",
    "folds",
    "repeats",
    "time",
    "horizon",
    "lags",
    "cutoff",
    "select_top",
    "positive",
    "favourable",
    "seed",
    "scheduler",
)


def read(given: Mapping[str, Any]) -> tuple["pd.DataFrame", str, dict[str, Any]]:
    """From a command's parameters: its table, its target or formula, and the keywords that both calls take."""
    import glasswood as gw

    if (given["target"] is None) == (given["formula"] is None):
        raise GlasswoodError("Say what to predict with either --target COLUMN or --formula 'y ~ x + z'.")
    options.refuse_both("--group", "--no-group", given["group"] and given["no_group"])
    file_kinds, kinds = options.kinds(given["kind"])
    table = gw.read(given["file"], kinds=file_kinds, **given["reading"])
    table.attrs["as_number"] = given["reading"]["as_number"]
    with given["file"].expanduser().open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    table.attrs["origin"] = {
        "file": _encodable(str(given["file"])),
        "file_hash": digest,
        "command": _encodable(_command(given["context"])),
    }
    keywords = {name: given[name] for name in _AS_GIVEN} | {
        "kinds": kinds,
        "exclude": options.names(given["exclude"] or [], table.columns),
        "sentiment": options.names(given["sentiment"] or [], table.columns),
        "lag": options.names(given["lag"] or [], table.columns),
        "group": False if given["no_group"] else given["group"],
        "cost": options.assignments(given["cost"], "--cost", "bad:good=5") if given["cost"] else None,
        "codes": _codes(given["codes"] or []),
        "rules": given["rules"] or (),
        "n_jobs": given["jobs"],
        "progress": True,
    }
    keywords |= {name: given[name] for name in _POINT_SCALE if given[name] is not None}
    if given["bedside"]:
        keywords["points"] = "bedside"
    elif given["points"]:
        keywords["points"] = True
    return table, given["target"] if given["formula"] is None else given["formula"], keywords


def _codes(texts: list[str]) -> dict[str, list[float]]:
    """A column may be named again, with more codes."""
    codes: dict[str, list[float]] = {}
    for text in texts:
        [(column, listed)] = options.assignments([text], "--codes", "bureau=-7,-8").items()
        try:
            codes.setdefault(column, []).extend(map(float, listed.split(",")))
        except ValueError:
            raise GlasswoodError(
                f"The codes of {column!r} are {listed!r}. Give numbers with commas between them, such as -7,-8."
            ) from None
    return codes


def _command(context: Context) -> str:
    """For a POSIX shell. Without --out, it gives the same bytes wherever they go, and replaces no file."""
    file = str(context.params["file"])
    words = ["glasswood", str(context.info_name), "./" * file.startswith("-") + file]
    for option in context.command.params:
        value = context.params.get(option.name or "")
        if option.name in _NO_PART_OF_THE_MODEL or value is None or (value == option.default and option.name != "seed"):
            continue
        if isinstance(value, bool):
            words.append((option.opts if value else option.secondary_opts)[0])
        else:
            words += [word for each in (value if option.multiple else [value]) for word in (option.opts[0], str(each))]
    return shlex.join(words)


def _encodable(text: str) -> str:
    """A file's name may hold bytes that are no text."""
    return text.encode(errors="backslashreplace").decode()
